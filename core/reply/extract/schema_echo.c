#include "reply/extract/schema_echo.h"
#include "document/compare.h"
#include "reply/lexer/word_list.h"

/* Models drop and reword descriptions when they repeat a schema. */
static bool looks_like_subschema(msv_workspace *ws, const msv_node *value, const msv_node *own) {
  if (value->type != MSV_OBJECT || own->type != MSV_OBJECT)
    return msv_values_equal(ws, value, own);
  const msv_node *type = msv_find_member(value, "type"), *own_type = msv_find_member(own, "type");
  if (type && own_type)
    return msv_values_equal(ws, type, own_type);
  if (value->size == 0 || (type && msv_find_member(own, "$ref")))
    return true;
  return msv_find_member_sized(own, value[1].text, value[1].size) != nullptr;
}

/* Some of the names, and no others. */
static bool repeats_names(msv_workspace *ws, const msv_node *value, const msv_node *own, bool with_subschemas) {
  if (!own || value->type != MSV_OBJECT || own->type != MSV_OBJECT || value->size == 0 || value->size > own->size)
    return false;
  MSV_EACH_KEY (key, value) {
    msv_charge_work(ws, own->size / 8);
    const msv_node *subschema = msv_find_member_sized(own, key->text, key->size);
    if (!subschema || (with_subschemas && !looks_like_subschema(ws, key + 1, subschema)))
      return false;
  }
  return true;
}

/* Cheap enough for every clean reply. */
static inline bool may_be_keyword(const msv_node *key) {
  char first = key->size >= 4 ? *key->text : '\0';
  return key->size == 5
             ? first == 'i' || first == 'a' || first == 'o' || first == '$'
             : (key->size >= 10 && (first == 'p' || first == 'd' || first == 'a')) || (key->size == 4 && first == 'e');
}

static bool repeats(msv_workspace *ws, const msv_node *value, const msv_node *source, bool filled_in) {
  MSV_EACH_KEY (key, value) {
    const msv_node *member = key + 1;
    const msv_node *own =
        member->node_count > 1 && may_be_keyword(key) ? msv_find_member_sized(source, key->text, key->size) : nullptr;
    if (!own)
      continue;
    const msv_node *type = msv_find_member(value, "type"), *own_type = msv_find_member(source, "type");
    bool same_type = type && own_type && msv_values_equal(ws, type, own_type);
    if (msv_node_equals_text(key, "properties")) {
      bool declared = msv_find_member(own, "properties") != nullptr;
      if ((!declared || member->size == own->size) &&
          repeats_names(ws, member, own, declared || !filled_in || !same_type))
        return true;
    } else if (msv_equals_any_word(key->text, key->size, "$defs|definitions")) {
      if (repeats_names(ws, member, own, true))
        return true;
    } else if (msv_equals_any_word(key->text, key->size, "items|additionalproperties")) {
      if (same_type && looks_like_subschema(ws, member, own))
        return true;
    } else if (msv_equals_any_word(key->text, key->size, "anyof|oneof|allof|prefixitems|patternproperties|enum")) {
      if (msv_values_equal(ws, member, own))
        return true;
    }
  }
  return false;
}

/* Such as the schema's own title and description, and nothing else. */
static bool is_excerpt(msv_workspace *ws, const msv_node *value, const msv_node *source) {
  if (value->size < 2 || value[1].size < 4 || (*value[1].text != 't' && *value[1].text != 'd' && *value[1].text != '$'))
    return false;
  MSV_EACH_KEY (key, value) {
    const msv_node *own = msv_find_member_sized(source, key->text, key->size);
    if (!own || !msv_values_equal(ws, own, key + 1))
      return false;
  }
  return true;
}

bool msv_is_schema_echo(msv_workspace *ws, const msv_schema *schema, const msv_node *value,
                        bool matches_filled_schema) {
  if (value->type != MSV_OBJECT)
    return false;
  if (is_excerpt(ws, value, schema->root->source))
    return true;
  if (value->node_count == 2 * value->size + 1)
    return false;
  bool has_keyword = value->size == 1;
  MSV_EACH_KEY (key, value) {
    has_keyword |= key[1].node_count > 1 && may_be_keyword(key);
  }
  if (!has_keyword)
    return false;
  const msv_node *inner = value + 2;
  if (value->size == 1 && inner->type == MSV_OBJECT && repeats(ws, inner, schema->root->source, false))
    return true;
  for (const msv_rule *rule = schema->root; rule; rule = rule->ref) {
    if (repeats(ws, value, rule->source, matches_filled_schema))
      return true;
    /* The root of an optional or a union says nothing itself. */
    const msv_rule *branch = rule->any_of ? rule->any_of->branch_by_type[MSV_OBJECT] : nullptr;
    if (branch && repeats(ws, value, branch->entry->source, matches_filled_schema))
      return true;
  }
  return false;
}

bool msv_is_properties_echo(msv_workspace *ws, const msv_schema *schema, const msv_node *value) {
  for (const msv_rule *rule = schema->root; rule; rule = rule->ref)
    if (repeats_names(ws, value, msv_find_member(rule->source, "properties"), true))
      return true;
  return false;
}
