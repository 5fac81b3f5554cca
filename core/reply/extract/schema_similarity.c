#include "reply/extract/schema_similarity.h"
#include "base/normalize_name.h"
#include "reply/context.h"

typedef struct survey {
  msv_root_summary *outline;
  bool *seen;
  MSV_LIST(const msv_rule *) pending;
} survey;

static void visit(survey *walk, const msv_rule *rule) {
  if (rule && !walk->seen[rule->index]) {
    walk->seen[rule->index] = true;
    *MSV_LIST_PUSH(walk->outline->ws, walk->pending) = rule;
  }
}

static void visit_all(survey *walk, msv_rule_list rules) {
  for (uint32_t index = 0; index < rules.count; index++)
    visit(walk, rules.items[index]);
}

static void take_in(survey *walk, const msv_rule *rule) {
  msv_root_summary *outline = walk->outline;
  for (uint32_t index = 0; rule->object && index < rule->object->property_count; index++) {
    const msv_property *property = &rule->object->properties[index];
    char *folded = msv_alloc(outline->ws, MSV_NORMALIZED_NAME_CAPACITY(property->name_size));
    msv_string_map_add(outline->ws, &outline->keys, folded,
                       msv_normalize_name(property->name, property->name_size, folded), 0);
  }
  if (rule->array) {
    outline->item_types |=
        rule->array->items && !rule->array->prefix.count ? rule->array->items->allowed_types : MSV_ANY_TYPE;
    visit(walk, rule->array->items);
    visit_all(walk, rule->array->prefix);
  }
  visit(walk, rule->ref);
  visit(walk, rule->dynamic_ref);
  visit(walk, rule->then_rule);
  visit(walk, rule->else_rule);
  visit_all(walk, rule->all_of);
  visit_all(walk, rule->any_of ? rule->any_of->branches : (msv_rule_list){});
  visit_all(walk, rule->one_of ? rule->one_of->branches : (msv_rule_list){});
}

msv_root_summary msv_summarize_root(msv_workspace *ws, const msv_schema *schema) {
  msv_root_summary summary = {.ws = ws, .types = msv_get_answer_types(schema)};
  survey walk = {.outline = &summary, .seen = msv_alloc_zeroed(ws, schema->rule_count + 1)};
  visit(&walk, schema->root);
  while (walk.pending.count > 0)
    take_in(&walk, walk.pending.items[--walk.pending.count]);
  if (!summary.item_types && (summary.types & MSV_TYPE_BIT(MSV_ARRAY)))
    summary.item_types = MSV_ANY_TYPE;
  return summary;
}

static bool is_known(const msv_root_summary *outline, const msv_node *key) {
  constexpr int MAX_KEY_SIZE = 256;
  char folded[MSV_NORMALIZED_NAME_CAPACITY(MAX_KEY_SIZE)];
  return key->size <= MAX_KEY_SIZE &&
         msv_string_map_find(&outline->keys, folded, msv_normalize_name(key->text, key->size, folded)) != MSV_NOT_FOUND;
}

static msv_schema_similarity likeness_of_object(const msv_root_summary *outline, const msv_node *object) {
  if (object->size == 0 || outline->keys.count == 0)
    if ((outline->types | outline->item_types) & MSV_TYPE_BIT(MSV_OBJECT))
      return MSV_SIMILARITY_HIGH;
  size_t known = 0;
  msv_schema_similarity inside = MSV_SIMILARITY_NONE;
  MSV_EACH_KEY (key, object) {
    known += is_known(outline, key);
    msv_schema_similarity member = key[1].node_count > 1 && inside != MSV_SIMILARITY_HIGH
                                       ? msv_compute_schema_similarity(outline, key + 1)
                                       : MSV_SIMILARITY_NONE;
    inside = member > inside ? member : inside;
  }
  if (2 * known > object->size || (known > 0 && known == outline->keys.count) ||
      (object->size == 1 && inside == MSV_SIMILARITY_HIGH))
    return MSV_SIMILARITY_HIGH;
  return known > 0 || inside || msv_find_member(object, "error") ? MSV_SIMILARITY_PARTIAL : MSV_SIMILARITY_NONE;
}

msv_schema_similarity msv_compute_schema_similarity(const msv_root_summary *summary, const msv_node *value) {
  if (value->type == MSV_OBJECT)
    return likeness_of_object(summary, value);
  if (value->type != MSV_ARRAY)
    return MSV_SIMILARITY_HIGH;
  if (value->size > 0 && value[1].type >= MSV_ARRAY)
    return msv_compute_schema_similarity(summary, value + 1);
  if (!(summary->types & MSV_TYPE_BIT(MSV_ARRAY)))
    return MSV_SIMILARITY_NONE;
  return value->size == 0 || (summary->item_types & MSV_TYPE_BIT(value[1].type)) ? MSV_SIMILARITY_HIGH
                                                                                 : MSV_SIMILARITY_PARTIAL;
}
