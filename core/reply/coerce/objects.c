/* Members: the spelling of keys, null for absent, unknown keys and defaults. */
#include "document/duplicate_keys.h"
#include "formats/json/write.h"
#include "reply/coerce/coercer.h"
#include "reply/markup/tool_markup.h"
#include "schema/regex/pattern.h"
#include "schema/validator/open_object.h"
#include "schema/validator/validate.h"

typedef struct object_fit {
  msv_coercer *coercer;
  msv_constraint_set target;
  const msv_node *object;
  msv_coerce_context place;
  size_t opened, size;
  size_t known, dropped, absent;
  bool renamed;
  const msv_node *misspelled_key; /* that strict mode may not rename */
  enum : uint8_t { UNTESTED, VALID, INVALID } as_written;
} object_fit;

typedef struct member {
  msv_constraint_set target;
  bool declared, required;
  bool described; /* by a pattern, or by a schema for other keys */
  bool closed;
} member;

static member member_named(object_fit *fit, const char *name, size_t size) {
  msv_coercer *coercer = fit->coercer;
  member found = {.target = msv_constraints_create(coercer)};
  for (size_t index = 0; index < fit->target.count; index++) {
    const msv_object_rules *rules = msv_constraints_get_rule(coercer, fit->target, index)->object;
    if (!rules)
      continue;
    const msv_property *property = msv_find_property(rules, name, size);
    bool covered = property && property->rule;
    found.declared |= property != nullptr;
    found.required |= property && property->required;
    msv_constraints_add_rule(coercer, &found.target, property ? property->rule : nullptr);
    for (uint32_t each = 0; each < rules->pattern_count; each++) {
      if (msv_pattern_matches(coercer->ws, rules->patterns[each].pattern, name, size)) {
        msv_constraints_add_rule(coercer, &found.target, rules->patterns[each].rule);
        covered = found.described = true;
      }
    }
    const msv_rule *others = rules->additional ? rules->additional : rules->unevaluated;
    if (!covered && others) {
      msv_constraints_add_rule(coercer, &found.target, rules->additional);
      found.closed |= others->allowed_types == 0;
      found.described |= others->allowed_types != 0 && others->source->type == MSV_OBJECT && others->source->size > 0;
    }
  }
  return found;
}

/* An object that is valid as written keeps its keys, unless they would be dropped. */
static bool may_rename(object_fit *fit) {
  if (fit->place.strict || fit->coercer->schema->drop_unknown_keys)
    return !fit->place.strict;
  if (fit->as_written == UNTESTED)
    fit->as_written = msv_constraints_accept(fit->coercer, fit->target, fit->object) ? VALID : INVALID;
  return fit->as_written == INVALID;
}

/* Whether a caller would lose `key`, which an open schema accepts, for want of the absent `property` that it spells. */
static bool hides_property(object_fit *fit, const msv_node *key, const msv_property *property) {
  msv_charge_work(fit->coercer->ws, fit->object->size / 8);
  return msv_is_usable_property(property) && !msv_find_member_sized(fit->object, property->name, property->name_size) &&
         msv_is_undescribed_key(fit->coercer, fit->target, key);
}

/* Python's None may as well be an enum's "none". */
static bool names_a_member(msv_coercer *coercer, msv_constraint_set target) {
  return msv_matches_any_enum_member(coercer, target, &(msv_node){.text = "none", .size = 4});
}

static bool allows_null(msv_coercer *coercer, msv_constraint_set target) {
  return msv_constraints_accept(coercer, target, &(msv_node){.node_count = 1, .type = MSV_NULL});
}

static bool defaults_to_null(const msv_coercer *coercer, msv_constraint_set target) {
  for (size_t index = 0; index < target.count; index++) {
    const msv_node *default_value = msv_constraints_get_rule(coercer, target, index)->default_value;
    if (default_value)
      return default_value->type == MSV_NULL;
  }
  return false;
}

/* In a nullable field "" could mean null or absent, which differ unless the default is null. In tool arguments it is
 * never absent: without its filter or limit, a handler may do more than the model asked. */
static bool is_absent_string(object_fit *fit, const member *expected, const msv_node *value) {
  msv_coercer *coercer = fit->coercer;
  msv_constraint_set target = expected->target;
  if (expected->required || !expected->declared || target.allowed_types == 0 ||
      msv_constraints_allow_type(target, MSV_STRING) || fit->place.strict || target.strict)
    return false;
  if (msv_node_equals_text(value, ""))
    return !coercer->schema->tool_name && (!allows_null(coercer, target) || defaults_to_null(coercer, target));
  return msv_is_stringified_null(coercer, target, value) && !allows_null(coercer, target);
}

[[nodiscard]] static bool is_absent(object_fit *fit, const member *wanted, const msv_node *value,
                                    const msv_path *path) {
  msv_coercer *coercer = fit->coercer;
  if (!msv_is_null_value(value))
    return value->type == MSV_STRING && is_absent_string(fit, wanted, value);
  if (wanted->required)
    return false;
  if (allows_null(coercer, wanted->target))
    return (value->flags & MSV_NODE_UNDEFINED) &&
           msv_record_ambiguity(coercer, path, value, "undefined could mean null or absent");
  bool forbidden =
      (fit->place.strict || wanted->target.strict) && !(value->flags & (MSV_NODE_UNTYPED | MSV_NODE_UNDEFINED));
  return wanted->declared && !forbidden &&
         !((value->flags & MSV_NODE_BARE_WORD) && names_a_member(coercer, wanted->target));
}

[[nodiscard]] static bool fit_member(object_fit *fit, const msv_node *key) {
  msv_coercer *coercer = fit->coercer;
  msv_path path = {fit->place.path, key->text, key->size};
  member wanted = member_named(fit, key->text, key->size);
  const msv_property *meant = wanted.declared ? nullptr : msv_constraints_find_property(coercer, fit->target, key);
  if (meant && (may_rename(fit) || (!fit->place.strict && hides_property(fit, key, meant)))) {
    path = (msv_path){fit->place.path, meant->name, meant->name_size};
    coercer->constraint_stack.count = wanted.target.first_index;
    wanted = member_named(fit, meant->name, meant->name_size);
    msv_record_coercion(coercer, &path, key, "key_spelling");
    fit->renamed = true;
  } else if (meant && fit->place.strict && !meant->required && hides_property(fit, key, meant)) {
    fit->misspelled_key = key;
  }
  fit->known += wanted.declared || wanted.described;

  bool fits = true, unknown = !wanted.declared && !wanted.described;
  if (unknown && coercer->schema->drop_unknown_keys && !meant &&
      (wanted.closed || msv_constraints_have_properties(coercer, fit->target))) {
    msv_record_coercion(coercer, &path, key, "unknown_key");
    fit->dropped++;
    if (msv_has_markup_in_key(key))
      fits = msv_record_ambiguity(coercer, &path, key, MSV_LEAKED_MARKUP_MESSAGE);
  } else if (is_absent(fit, &wanted, key + 1, &path)) {
    msv_record_coercion(coercer, &path, key + 1, "null_as_absent");
    fit->absent++;
  } else {
    msv_doc_append_node(&coercer->out, MSV_STRING, path.key, path.size, key->offset);
    fits = msv_coerce_value(coercer, wanted.target, key + 1, msv_create_child_context(fit->place, &path));
    fit->size++;
  }
  coercer->constraint_stack.count = wanted.target.first_index;
  return fits;
}

static const char TWO_SPELLINGS[] = "two spellings of one key have different values";

[[nodiscard]] static bool nulls_agree(object_fit *fit) {
  msv_coercer *coercer = fit->coercer;
  MSV_EACH_KEY (key, fit->object) {
    const msv_property *property = msv_is_null_value(key + 1) || msv_may_mean_absent(key + 1)
                                       ? msv_constraints_find_property(coercer, fit->target, key)
                                       : nullptr;
    if (!property)
      continue;
    msv_charge_work(coercer->ws, fit->size / 8);
    const msv_node *kept = msv_find_member_sized(&coercer->out.nodes[fit->opened], property->name, property->name_size);
    if (kept && !msv_may_mean_absent(kept))
      return msv_record_ambiguity(coercer, fit->place.path, key, TWO_SPELLINGS);
  }
  return true;
}

[[nodiscard]] static bool merge_spellings(object_fit *fit) {
  msv_coercer *coercer = fit->coercer;
  msv_workspace *ws = coercer->ws;
  const msv_node *object = &coercer->out.nodes[fit->opened];
  if (!msv_may_have_duplicate_keys(ws, object))
    return true;
  msv_charge_work(ws, 8 * (size_t)object->node_count);
  const msv_node *merged = msv_try_merge_duplicate_keys(ws, object, MSV_DUPLICATES_REJECT_CONFLICTS);
  if (!merged)
    return msv_record_ambiguity(coercer, fit->place.path, fit->object, TWO_SPELLINGS);
  if (merged != object) {
    coercer->out.count = fit->opened;
    msv_doc_append_value(&coercer->out, merged);
    fit->size = merged->size;
  }
  return true;
}

static void fill_default(object_fit *fit, const msv_property *property) {
  msv_coercer *coercer = fit->coercer;
  const msv_rule *holder = property->rule;
  while (holder && !holder->default_value)
    holder = holder->ref ? holder->ref : holder->all_of.count == 1 ? holder->all_of.items[0] : nullptr;
  if (!holder)
    return;
  msv_charge_work(coercer->ws, 1 + fit->size / 8);
  if (msv_find_member_sized(&coercer->out.nodes[fit->opened], property->name, property->name_size))
    return;
  member wanted = member_named(fit, property->name, property->name_size);
  bool usable = !wanted.required && msv_constraints_accept(coercer, wanted.target, holder->default_value);
  coercer->constraint_stack.count = wanted.target.first_index;
  if (!usable)
    return;
  msv_charge_work(coercer->ws, holder->default_value->node_count);
  size_t first = coercer->out.count;
  msv_doc_append_node(&coercer->out, MSV_STRING, property->name, property->name_size, MSV_NODE_NO_OFFSET);
  msv_doc_append_value(&coercer->out, holder->default_value);
  for (size_t index = first; index < coercer->out.count; index++)
    coercer->out.nodes[index].offset = MSV_NODE_NO_OFFSET;
  msv_doc_close_container(&coercer->out, fit->opened, ++fit->size);
  msv_path path = {fit->place.path, property->name, property->name_size};
  msv_add_repair(coercer->ws, &path, msv_node_get_offset(fit->object), "default");
}

static void fill_defaults(object_fit *fit) {
  for (size_t index = 0; index < fit->target.count; index++) {
    const msv_object_rules *rules = msv_constraints_get_rule(fit->coercer, fit->target, index)->object;
    for (uint32_t each = 0; rules && each < rules->property_count; each++)
      if (!rules->properties[each].required)
        fill_default(fit, &rules->properties[each]);
  }
}

/* A closer that was supplied at the end may belong earlier: then the last inner object holds this one's keys. */
[[nodiscard]] static bool closer_is_in_place(object_fit *fit, const msv_node *last) {
  if (!(fit->object->flags & MSV_NODE_UNCLOSED) || !last || last->type != MSV_OBJECT || last->size < 2)
    return true;
  const msv_node *final = last + 1;
  MSV_EACH_KEY (key, last) {
    final = key;
  }
  const msv_property *property = msv_constraints_find_property(fit->coercer, fit->target, final);
  if (!property || msv_find_member_sized(fit->object, final->text, final->size))
    return true;
  return msv_record_ambiguity(fit->coercer, fit->place.path, final,
                              "a closing brace is missing, before this key or after it");
}

/* Whether an open schema accepts the object only because it ignores every key. */
static bool has_only_ignored_keys(object_fit *fit) {
  msv_coercer *coercer = fit->coercer;
  bool declares_properties = false;
  for (size_t index = 0; index < fit->target.count; index++) {
    const msv_object_rules *rules = msv_constraints_get_rule(coercer, fit->target, index)->object;
    declares_properties |= rules && rules->open_property_count > 0;
  }
  if (!declares_properties || fit->object->size == 0)
    return false;
  MSV_EACH_KEY (key, fit->object) {
    if (!msv_is_undescribed_key(coercer, fit->target, key))
      return false;
  }
  return msv_constraints_accept(coercer, fit->target, fit->object);
}

/* An open schema takes any object, which says nothing of whether this one was meant. */
static bool lacks_expected_keys(object_fit *fit) {
  /* `{"arguments": {}}` is a call without arguments. */
  bool is_empty_call = fit->coercer->schema->tool_name && fit->object->size == 0 && fit->place.is_unwrapped;
  if (fit->known > 0 || is_empty_call)
    return false;
  return fit->dropped > 0 ||
         (fit->place.restructure_count > 0 && msv_constraints_have_properties(fit->coercer, fit->target)) ||
         has_only_ignored_keys(fit);
}

/* Lists the keys, except in a trial, where they may be those of the wrong branch. */
static const char *describe_expected_keys(const object_fit *fit) {
  constexpr int MAX_LISTED_COUNT = 20;
  msv_coercer *coercer = fit->coercer;
  msv_buffer message = {.ws = coercer->ws};
  size_t listed_count = 0;
  msv_append_text(&message, "this object has none of the expected keys");
  for (size_t index = 0; index < fit->target.count && coercer->trial_depth == 0 && !coercer->ambiguity.message;
       index++) {
    const msv_object_rules *rules = msv_constraints_get_rule(coercer, fit->target, index)->object;
    for (uint32_t each = 0; rules && each < rules->property_count && listed_count < MAX_LISTED_COUNT; each++) {
      const msv_property *property = &rules->properties[each];
      msv_append_text(&message, listed_count++ == 0 ? ", such as " : ", ");
      msv_append_excerpt(&message,
                         &(msv_node){property->name, property->name_size, 1, MSV_NODE_NO_OFFSET, MSV_STRING, 0});
    }
  }
  return msv_buffer_get_text(&message);
}

bool msv_coerce_members(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *object,
                        msv_coerce_context context) {
  object_fit fit = {.coercer = coercer, .target = constraints, .object = object, .place = context};
  fit.opened = msv_doc_open_container(&coercer->out, MSV_OBJECT, object->offset);
  bool fits = true;
  const msv_node *last = nullptr;
  MSV_EACH_KEY (key, object) {
    fits &= fit_member(&fit, key);
    last = key + 1;
    if (!fits && coercer->trial_depth > 0)
      break;
  }
  msv_doc_close_container(&coercer->out, fit.opened, fit.size);
  if ((fit.renamed && (!merge_spellings(&fit) || (fit.absent > 0 && !nulls_agree(&fit)))) ||
      !closer_is_in_place(&fit, last))
    return false;
  if (fit.misspelled_key)
    return msv_record_ambiguity(coercer, &(msv_path){context.path, fit.misspelled_key->text, fit.misspelled_key->size},
                                fit.misspelled_key, "this key differs from a declared key in case or separators");
  if (lacks_expected_keys(&fit))
    return msv_record_ambiguity(coercer, context.path, object, describe_expected_keys(&fit));
  if (fits && coercer->fill_defaults)
    fill_defaults(&fit);
  return fits;
}
