/* The rules that a value must meet, and the names that they know. */
#include "base/normalize_name.h"
#include "document/compare.h"
#include "reply/coerce/coercer.h"
#include "schema/validator/open_object.h"
#include "schema/validator/validate.h"

void msv_constraints_add_rule(msv_coercer *coercer, msv_constraint_set *constraints, const msv_rule *rule) {
  if (!rule)
    return;
  msv_charge_work(coercer->ws, constraints->count / 8);
  for (size_t index = 0; index < constraints->count; index++)
    if (msv_constraints_get_rule(coercer, *constraints, index) == rule)
      return;
  *MSV_LIST_PUSH(coercer->ws, coercer->constraint_stack) = (msv_constraint){rule, 0};
  constraints->count++;
  constraints->allowed_types &= rule->allowed_types;
  constraints->strict |= rule->strict;
  constraints->has_combinators |=
      rule->any_of || rule->one_of || rule->if_rule || (rule->object && rule->object->dependency_count);
  msv_constraints_add_rule(coercer, constraints, rule->ref);
  msv_constraints_add_rule(coercer, constraints, rule->dynamic_ref);
  for (uint32_t index = 0; index < rule->all_of.count; index++)
    msv_constraints_add_rule(coercer, constraints, rule->all_of.items[index]);
}

msv_constraint_set msv_constraints_copy(msv_coercer *coercer, msv_constraint_set constraints,
                                        uint8_t resolved_combinators) {
  msv_constraint_set copy = constraints;
  copy.first_index = coercer->constraint_stack.count;
  for (size_t index = 0; index < constraints.count; index++) {
    msv_constraint demand = coercer->constraint_stack.items[constraints.first_index + index];
    demand.resolved_combinators |= resolved_combinators;
    *MSV_LIST_PUSH(coercer->ws, coercer->constraint_stack) = demand;
  }
  return copy;
}

msv_constraint_set msv_constraints_create_for_item(msv_coercer *coercer, msv_constraint_set array_constraints,
                                                   size_t index) {
  msv_constraint_set item = msv_constraints_create(coercer);
  for (size_t each = 0; each < array_constraints.count; each++) {
    const msv_array_rules *array = msv_constraints_get_rule(coercer, array_constraints, each)->array;
    msv_constraints_add_rule(coercer, &item, array ? msv_get_item_rule(array, index) : nullptr);
  }
  return item;
}

bool msv_constraints_accept(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *value) {
  if (!msv_constraints_allow_type(constraints, value->type))
    return false;
  for (size_t index = 0; index < constraints.count; index++)
    if (!msv_rule_accepts(coercer->ws, msv_constraints_get_rule(coercer, constraints, index), value))
      return false;
  return true;
}

static void add_folded(msv_workspace *ws, msv_string_map *names, const char *name, size_t size, uint32_t index) {
  char *folded = msv_alloc(ws, MSV_NORMALIZED_NAME_CAPACITY(size));
  size = msv_normalize_name(name, size, folded);
  if (msv_string_map_add(ws, names, folded, size, index) != index)
    msv_string_map_get_slot(names, folded, size)->index = MSV_MULTIPLE_MATCHES;
}

static uint32_t find_folded(msv_workspace *ws, const msv_string_map *names, const msv_node *text) {
  constexpr int LONGEST_NAME = 512;
  char folded[MSV_NORMALIZED_NAME_CAPACITY(LONGEST_NAME)];
  size_t size = text->size <= LONGEST_NAME ? msv_normalize_name(text->text, text->size, folded) : 0;
  msv_charge_work(ws, 1);
  return size > 0 && names->slots ? msv_string_map_find(names, folded, size) : MSV_NOT_FOUND;
}

static msv_string_map *folded_names(msv_coercer *coercer, const msv_rule *rule) {
  if (!coercer->normalized_names)
    coercer->normalized_names =
        msv_alloc_zeroed_array(coercer->ws, 2 * coercer->schema->rule_count, sizeof(msv_string_map));
  return &coercer->normalized_names[2 * rule->index];
}

uint32_t msv_match_enum_member(msv_coercer *coercer, const msv_rule *rule, const msv_node *text) {
  msv_string_map *names = folded_names(coercer, rule);
  for (uint32_t index = names->slots ? rule->enum_values->count : 0; index < rule->enum_values->count; index++) {
    const msv_node *member = rule->enum_values->members[index];
    if (member->type == MSV_STRING)
      add_folded(coercer->ws, names, member->text, member->size, index);
  }
  return find_folded(coercer->ws, names, text);
}

bool msv_matches_any_enum_member(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *text) {
  for (size_t index = 0; index < constraints.count; index++) {
    const msv_rule *rule = msv_constraints_get_rule(coercer, constraints, index);
    if (rule->enum_values && msv_match_enum_member(coercer, rule, text) != MSV_NOT_FOUND)
      return true;
  }
  return false;
}

uint32_t msv_match_property(msv_coercer *coercer, const msv_rule *rule, const msv_node *key) {
  msv_string_map *names = folded_names(coercer, rule) + 1;
  const msv_object_rules *object = rule->object;
  for (uint32_t index = names->slots ? object->property_count : 0; index < object->property_count; index++)
    add_folded(coercer->ws, names, object->properties[index].name, object->properties[index].name_size, index);
  return find_folded(coercer->ws, names, key);
}

const msv_property *msv_constraints_find_property(msv_coercer *coercer, msv_constraint_set constraints,
                                                  const msv_node *key) {
  const msv_property *found = nullptr;
  bool exact = false;
  for (size_t index = 0; index < constraints.count && !(exact && found->rule); index++) {
    const msv_object_rules *object = msv_constraints_get_rule(coercer, constraints, index)->object;
    uint32_t named = object ? msv_string_map_find(&object->property_index, key->text, key->size) : MSV_NOT_FOUND;
    if (named != MSV_NOT_FOUND) {
      found = &object->properties[named];
      exact = true;
    }
  }
  if (exact)
    return found;
  for (size_t index = 0; index < constraints.count; index++) {
    const msv_rule *rule = msv_constraints_get_rule(coercer, constraints, index);
    uint32_t spelled = rule->object ? msv_match_property(coercer, rule, key) : MSV_NOT_FOUND;
    if (spelled == MSV_NOT_FOUND)
      continue;
    if (spelled == MSV_MULTIPLE_MATCHES)
      return nullptr;
    const msv_property *property = &rule->object->properties[spelled];
    if (found &&
        (found->name_size != property->name_size || memcmp(found->name, property->name, found->name_size) != 0))
      return nullptr;
    found = found && found->rule ? found : property;
  }
  return found;
}

bool msv_constraints_have_properties(const msv_coercer *coercer, msv_constraint_set constraints) {
  for (size_t index = 0; index < constraints.count; index++) {
    const msv_object_rules *object = msv_constraints_get_rule(coercer, constraints, index)->object;
    if (object && object->property_count > 0)
      return true;
  }
  return false;
}

static bool describes_key(msv_workspace *ws, const msv_rule *rule, const msv_node *key, bool follows_combinators);

static bool any_describes_key(msv_workspace *ws, msv_rule_list rules, const msv_node *key) {
  for (uint32_t index = 0; index < rules.count; index++)
    if (describes_key(ws, rules.items[index], key, true))
      return true;
  return false;
}

static bool dependency_describes_key(msv_workspace *ws, const msv_dependency *dependency, const msv_node *key) {
  if (msv_values_equal(ws, dependency->key, key))
    return true;
  if (dependency->rule)
    return describes_key(ws, dependency->rule, key, true);
  MSV_EACH_ITEM (name, dependency->required) {
    if (msv_values_equal(ws, name, key))
      return true;
  }
  return false;
}

/* A target already holds its references, `allOf` and chosen branches, so `follows_combinators` is false for it. */
static bool describes_key(msv_workspace *ws, const msv_rule *rule, const msv_node *key, bool follows_combinators) {
  if (!rule)
    return false;
  const msv_object_rules *object = rule->object;
  msv_charge_work(ws, 1);
  if (rule->uses_dynamic_scope || rule->meta_schema ||
      (object && (msv_describes_other_keys(object) || msv_find_property(object, key->text, key->size))))
    return true;
  for (uint32_t index = 0; object && index < object->dependency_count; index++)
    if (dependency_describes_key(ws, &object->dependencies[index], key))
      return true;
  if (any_describes_key(ws, (msv_rule_list){(const msv_rule *[]){rule->if_rule, rule->then_rule, rule->else_rule}, 3},
                        key))
    return true;
  return follows_combinators && (describes_key(ws, rule->ref, key, true) || any_describes_key(ws, rule->all_of, key) ||
                                 (rule->any_of && any_describes_key(ws, rule->any_of->branches, key)) ||
                                 (rule->one_of && any_describes_key(ws, rule->one_of->branches, key)));
}

bool msv_is_undescribed_key(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *key) {
  for (size_t index = 0; index < constraints.count; index++)
    if (describes_key(coercer->ws, msv_constraints_get_rule(coercer, constraints, index), key, false))
      return false;
  return true;
}
