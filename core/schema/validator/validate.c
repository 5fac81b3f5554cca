#include "schema/validator/validate.h"
#include "document/compare.h"
#include "schema/validator/meta_schema.h"
#include "schema/validator/open_object.h"
#include "schema/validator/union_dispatch.h"
#include "schema/validator/validator.h"

/* A level of the value may take a reference, a union and a few more rules, each a frame on the C stack. */
constexpr int RULES_FOR_A_LEVEL = 6;
constexpr int FEW_FLAGS = 32;

/* After a fault, only a report with room for more issues goes on. */
static inline bool stops(const msv_validator *validator, bool fine) {
  return !fine && (!validator->reports_issues || validator->ws->issues.count >= validator->ws->limits->issues);
}

MSV_INLINE msv_scalar_error own_fault(msv_workspace *ws, const msv_rule *rule, const msv_node *value) {
  if (!(rule->declared_types & MSV_TYPE_BIT(value->type)))
    return MSV_SCALAR_ERROR_TYPE;
  if (rule->enum_values && msv_enum_find(ws, rule->enum_values, value) == MSV_NOT_FOUND)
    return MSV_SCALAR_ERROR_ENUM;
  if (value->type == MSV_STRING && rule->string)
    return msv_check_string(ws, rule->string, value->text, value->size);
  if (value->type == MSV_NUMBER && (rule->number || rule->requires_integer))
    return msv_check_number(rule, value->text, value->size);
  return MSV_SCALAR_OK;
}

/* Settles a valid scalar under a plain rule, which most children are, without the general path's frame. */
MSV_INLINE bool apply_to_child(msv_validator *validator, const msv_rule *rule, const msv_node *value,
                               const msv_path *path) {
  rule = rule->entry;
  if (value->type < MSV_ARRAY && !rule->has_combinators && own_fault(validator->ws, rule, value) == MSV_SCALAR_OK)
    return true;
  return msv_apply_rule(validator, rule, &(msv_instance){value, path, nullptr});
}

static inline void mark(const msv_instance *subject, size_t index) {
  if (subject->evaluated)
    subject->evaluated[index] = true;
}

static inline bool check_count(const msv_validator *validator, const msv_instance *subject, msv_count_unit counted,
                               msv_count_range range, size_t count) {
  bool fine = msv_is_in_count_range(range, count);
  if (!fine && validator->reports_issues)
    msv_report_count_mismatch(validator->ws, subject, counted, range, count);
  return fine;
}

static bool check_contains(msv_validator *validator, const msv_array_rules *array, const msv_instance *subject) {
  size_t matches = 0, index = 0;
  MSV_EACH_ITEM (item, subject->value) {
    bool matched = msv_apply_rule_silently(validator, array->contains, &(msv_instance){item, nullptr, nullptr});
    if (matched && array->contains_marks_evaluated)
      mark(subject, index);
    matches += matched;
    index++;
  }
  return check_count(validator, subject, MSV_UNIT_MATCHES, array->contains_range, matches);
}

static bool check_unique(const msv_validator *validator, const msv_instance *subject) {
  size_t earlier, later;
  msv_charge_work(validator->ws, subject->value->node_count);
  if (!msv_find_duplicate_items(validator->ws, subject->value, &earlier, &later))
    return true;
  if (validator->reports_issues)
    msv_report_issue(validator->ws, subject, "uniqueItems", "expected distinct items but item %zu repeats item %zu",
                     later, earlier);
  return false;
}

static bool check_array(msv_validator *validator, const msv_array_rules *array, const msv_instance *subject) {
  bool fine = check_count(validator, subject, MSV_UNIT_ITEMS, array->item_count_range, subject->value->size);
  msv_path step = {subject->path, nullptr, 0};
  MSV_EACH_ITEM (item, subject->value) {
    const msv_rule *rule = msv_get_item_rule(array, step.size);
    if (!rule || stops(validator, fine))
      break;
    fine &= apply_to_child(validator, rule, item, &step);
    mark(subject, step.size++);
  }
  if (array->unique && !stops(validator, fine))
    fine &= check_unique(validator, subject);
  if (array->contains && !stops(validator, fine))
    fine &= check_contains(validator, array, subject);
  return fine;
}

static bool apply_to_extra(msv_validator *validator, const msv_object_rules *object, const msv_rule *rule,
                           const msv_instance *member, const char *code) {
  if (rule->declared_types != 0 || !object)
    return apply_to_child(validator, rule, member->value, member->path);
  if (validator->reports_issues)
    msv_report_unknown_key(validator->ws, object, member, code);
  return false;
}

static bool check_name(msv_validator *validator, const msv_rule *rule, const msv_node *key, const msv_path *path) {
  msv_workspace *ws = validator->ws;
  size_t first = ws->issues.count;
  if (apply_to_child(validator, rule, key, path))
    return true;
  for (msv_issue *issue = ws->issues.items + first; validator->reports_issues && first < ws->issues.count;
       first++, issue++) {
    msv_buffer message = {.ws = ws};
    msv_append_format(&message, "this key is not allowed: %s", issue->message);
    issue->code = "propertyNames";
    issue->message = msv_buffer_get_text(&message);
  }
  return false;
}

/* Everything about a member but its entry in `properties`. */
static bool check_member(msv_validator *validator, const msv_object_rules *object, const msv_node *key,
                         const msv_path *path, bool *covered) {
  bool fine = !object->property_names || check_name(validator, object->property_names, key, path);
  msv_charge_work(validator->ws, object->pattern_count);
  for (size_t index = 0; index < object->pattern_count && !stops(validator, fine); index++) {
    if (msv_pattern_matches(validator->ws, object->patterns[index].pattern, key->text, key->size)) {
      fine &= apply_to_child(validator, object->patterns[index].rule, key + 1, path);
      *covered = true;
    }
  }
  if (*covered || !object->additional || stops(validator, fine))
    return fine;
  *covered = true;
  msv_instance member = {key + 1, path, nullptr};
  return apply_to_extra(validator, object, object->additional, &member, "additionalProperties") && fine;
}

static bool has_key(msv_workspace *ws, const msv_node *object, const msv_node *key) {
  msv_charge_work(ws, 1 + object->size / 8);
  return msv_find_member_sized(object, key->text, key->size) != nullptr;
}

static bool check_dependency(msv_validator *validator, const msv_dependency *dependency, const msv_instance *subject) {
  if (!has_key(validator->ws, subject->value, dependency->key))
    return true;
  if (dependency->rule)
    return msv_apply_rule(validator, dependency->rule, subject);
  bool fine = true;
  MSV_EACH_ITEM (name, dependency->required) {
    if (stops(validator, fine) || has_key(validator->ws, subject->value, name))
      continue;
    fine = false;
    msv_instance missing = {subject->value, &(msv_path){subject->path, name->text, name->size}, nullptr};
    if (validator->reports_issues)
      msv_report_issue(validator->ws, &missing, "dependentRequired",
                       "this field is required with \"%.*s\" but is missing", (int)dependency->key->size,
                       dependency->key->text);
  }
  return fine;
}

/* One part of an `allOf` may declare none of the keys that an earlier part declared. */
static void inspect_open_object(msv_validator *validator, const msv_object_rules *object, const msv_node *value,
                                size_t declared_count, uint32_t undeclared_initials) {
  if (declared_count > 0)
    validator->recognized_object = value;
  if (declared_count < object->open_property_count && declared_count < value->size)
    validator->has_suspect_object |=
        validator->recognized_object != value || msv_may_have_misspelled_key(object, value, undeclared_initials);
}

static bool check_object(msv_validator *validator, const msv_object_rules *object, const msv_instance *subject) {
  bool fine = check_count(validator, subject, MSV_UNIT_FIELDS, object->member_count_range, subject->value->size);
  bool examines_all_keys = object->property_names || object->pattern_count > 0;
  const msv_property *next = object->properties, *end = next + object->property_count;
  size_t required = 0, index = 0, undeclared_count = 0;
  uint32_t undeclared_initials = 0;
  MSV_EACH_KEY (key, subject->value) {
    if (stops(validator, fine))
      return false;
    msv_path step = {subject->path, key->text, key->size};
    bool in_order = next < end && next->name_size == key->size && msv_bytes_equal(next->name, key->text, key->size);
    const msv_property *property = in_order ? next : msv_find_property(object, key->text, key->size);
    bool covered = property && property->rule;
    if (property) {
      required += property->required;
      next = property + 1;
    } else {
      undeclared_count++;
      undeclared_initials |= key->size > 0 ? msv_get_initial_bits(*key->text) : 0;
    }
    if (covered)
      fine &= apply_to_child(validator, property->rule, key + 1, &step);
    if (examines_all_keys || (!covered && object->additional))
      fine &= check_member(validator, object, key, &step, &covered);
    if (covered)
      mark(subject, index);
    index++;
  }
  if (required < object->required_count) {
    if (validator->reports_issues)
      msv_report_missing_properties(validator->ws, object, subject);
    fine = false;
  }
  if (validator->inspects_open_objects && fine)
    inspect_open_object(validator, object, subject->value, index - undeclared_count, undeclared_initials);
  for (index = 0; index < object->dependency_count && !stops(validator, fine); index++)
    fine &= check_dependency(validator, &object->dependencies[index], subject);
  return fine;
}

static bool *new_flags(msv_workspace *ws, const msv_node *container, bool few[FEW_FLAGS]) {
  msv_charge_work(ws, container->size);
  return container->size <= FEW_FLAGS ? memset(few, 0, FEW_FLAGS) : msv_alloc_zeroed(ws, container->size);
}

static void merge_flags(const msv_instance *into, const bool *flags) {
  for (size_t index = 0; into->evaluated && index < into->value->size; index++)
    into->evaluated[index] |= flags[index];
}

bool msv_apply_rule_silently(msv_validator *validator, const msv_rule *rule, const msv_instance *instance) {
  bool few[FEW_FLAGS], reports = validator->reports_issues;
  msv_instance trial = {instance->value, nullptr,
                        instance->evaluated ? new_flags(validator->ws, instance->value, few) : nullptr};
  validator->reports_issues = false;
  bool accepted = msv_apply_rule(validator, rule, &trial);
  validator->reports_issues = reports;
  if (accepted && trial.evaluated)
    merge_flags(instance, trial.evaluated);
  return accepted;
}

static bool check_union(msv_validator *validator, const msv_rule *rule, const msv_union *choice,
                        const msv_instance *subject) {
  const msv_rule *branch = nullptr;
  bool narrowed = msv_narrow_union(validator->ws, choice, subject->value, &branch);
  if (branch)
    return msv_apply_rule(validator, branch, subject);
  size_t matches = 0, enough = choice->is_one_of ? 2 : subject->evaluated ? SIZE_MAX : 1;
  for (size_t index = 0; !narrowed && index < choice->branches.count && matches < enough; index++)
    matches += msv_apply_rule_silently(validator, choice->branches.items[index], subject);
  if (matches == 1 || (matches > 1 && !choice->is_one_of))
    return true;
  if (validator->reports_issues && matches == 0)
    msv_report_union_mismatch(validator, rule, choice, subject);
  else if (validator->reports_issues)
    msv_report_issue(validator->ws, subject, "oneOf", "expected exactly one alternative to fit but more than one does");
  return false;
}

static const msv_rule *dynamic_target(const msv_validator *validator, const msv_rule *rule) {
  const msv_rule *outermost = rule->dynamic_ref;
  for (const msv_dynamic_scope *scope = validator->scope; scope; scope = scope->parent) {
    msv_charge_work(validator->ws, rule->dynamic_targets.count / 8);
    for (size_t index = 0; index < rule->dynamic_targets.count; index++)
      if (rule->dynamic_targets.items[index]->resource == scope->resource)
        outermost = rule->dynamic_targets.items[index];
  }
  return outermost;
}

static bool check_negation(msv_validator *validator, const msv_rule *rule, const msv_instance *subject) {
  if (!msv_apply_rule_silently(validator, rule->not_rule, &(msv_instance){subject->value, nullptr, nullptr}))
    return true;
  if (validator->reports_issues)
    msv_report_negation(validator->ws, rule->not_rule, subject);
  return false;
}

static bool check_as_schema(const msv_validator *validator, msv_draft draft, const msv_instance *subject) {
  msv_workspace *ws = validator->ws;
  msv_schema_error flaw = msv_find_schema_error(ws, subject->value, draft);
  if (flaw.value && validator->reports_issues)
    msv_add_issue_at_node(ws, subject->value, subject->path, flaw.value, "$ref", msv_describe_schema_error(ws, flaw));
  if (subject->evaluated && subject->value->type == MSV_OBJECT) {
    size_t index = 0;
    MSV_EACH_KEY (key, subject->value) {
      subject->evaluated[index++] |=
          msv_find_keyword(key, (msv_dialect){draft, MSV_DEFAULT_VOCABULARIES}) != MSV_KW_UNKNOWN;
    }
  }
  return !flaw.value;
}

static bool check_combinators(msv_validator *validator, const msv_rule *rule, const msv_instance *subject) {
  bool fine = !rule->ref || msv_apply_rule(validator, rule->ref, subject);
  if (rule->dynamic_ref && !stops(validator, fine))
    fine &= msv_apply_rule(validator, dynamic_target(validator, rule), subject);
  for (size_t index = 0; index < rule->all_of.count && !stops(validator, fine); index++)
    fine &= msv_apply_rule(validator, rule->all_of.items[index], subject);
  if (rule->any_of && !stops(validator, fine))
    fine &= check_union(validator, rule, rule->any_of, subject);
  if (rule->one_of && !stops(validator, fine))
    fine &= check_union(validator, rule, rule->one_of, subject);
  if (rule->not_rule && !stops(validator, fine))
    fine &= check_negation(validator, rule, subject);
  if (rule->if_rule && !stops(validator, fine)) {
    const msv_rule *consequence =
        msv_apply_rule_silently(validator, rule->if_rule, subject) ? rule->then_rule : rule->else_rule;
    fine &= !consequence || msv_apply_rule(validator, consequence, subject);
  }
  if (rule->meta_schema && !stops(validator, fine))
    fine &= check_as_schema(validator, rule->meta_schema, subject);
  return fine;
}

MSV_INLINE bool check_structure(msv_validator *validator, const msv_rule *rule, const msv_instance *subject) {
  bool fine = true;
  if (subject->value->type == MSV_OBJECT && rule->object)
    fine = check_object(validator, rule->object, subject);
  else if (subject->value->type == MSV_ARRAY && rule->array)
    fine = check_array(validator, rule->array, subject);
  if (rule->has_combinators && !stops(validator, fine))
    fine &= check_combinators(validator, rule, subject);
  return fine;
}

/* Once something else is wrong, what was evaluated is not known, so no child is blamed for being left over. */
static bool check_with_leftovers(msv_validator *validator, const msv_rule *rule, const msv_rule *leftovers,
                                 const msv_instance *subject) {
  const msv_node *value = subject->value;
  bool few[FEW_FLAGS], keyed = value->type == MSV_OBJECT, fine = true;
  msv_instance tracked = {value, subject->path, new_flags(validator->ws, value, few)};
  if (!check_structure(validator, rule, &tracked)) {
    merge_flags(subject, tracked.evaluated);
    return false;
  }
  const msv_node *child = value + 1;
  for (size_t index = 0; index < value->size && !stops(validator, fine);
       index++, child = msv_get_next_sibling(child + keyed)) {
    msv_path step = {subject->path, keyed ? child->text : nullptr, keyed ? child->size : index};
    if (!tracked.evaluated[index])
      fine &= apply_to_extra(validator, keyed ? rule->object : nullptr, leftovers,
                             &(msv_instance){child + keyed, &step, nullptr}, "unevaluatedProperties");
    mark(subject, index);
  }
  return fine;
}

static const msv_rule *leftovers_rule(const msv_rule *rule, const msv_node *value) {
  if (value->type == MSV_OBJECT)
    return rule->object ? rule->object->unevaluated : nullptr;
  return value->type == MSV_ARRAY && rule->array ? rule->array->unevaluated : nullptr;
}

bool msv_apply_rule(msv_validator *validator, const msv_rule *rule, const msv_instance *instance) {
  msv_workspace *ws = validator->ws;
  const msv_node *value = instance->value;
  rule = rule->entry;
  msv_charge_work(ws, 1 + (value->type >= MSV_ARRAY ? value->size : value->size / 16));
  msv_scalar_error fault = own_fault(ws, rule, value);
  if (fault != MSV_SCALAR_OK) {
    if (validator->reports_issues)
      msv_report_scalar_error(ws, rule, instance, fault);
    return false;
  }
  if (++validator->depth > RULES_FOR_A_LEVEL * ws->limits->depth)
    msv_abort_depth(ws, msv_node_get_offset(value));
  msv_dynamic_scope scope = {validator->scope, rule->resource};
  if (rule->uses_dynamic_scope && (!scope.parent || scope.parent->resource != rule->resource))
    validator->scope = &scope;
  const msv_rule *leftovers = leftovers_rule(rule, value);
  bool fine = leftovers ? check_with_leftovers(validator, rule, leftovers, instance)
                        : check_structure(validator, rule, instance);
  validator->scope = scope.parent;
  validator->depth--;
  return fine;
}

bool msv_rule_accepts(msv_workspace *ws, const msv_rule *rule, const msv_node *value) {
  return msv_apply_rule(&(msv_validator){.ws = ws}, rule, &(msv_instance){.value = value});
}

bool msv_rule_accepts_unchanged(msv_workspace *ws, const msv_rule *rule, const msv_node *value) {
  msv_validator validator = {.ws = ws, .inspects_open_objects = true};
  return msv_apply_rule(&validator, rule, &(msv_instance){.value = value}) && !validator.has_suspect_object;
}

bool msv_validate_value(msv_workspace *ws, const msv_rule *rule, const msv_node *value) {
  size_t earlier_issues = ws->issues.count;
  ws->issues.count = 0;
  if (msv_apply_rule(&(msv_validator){.ws = ws, .reports_issues = true}, rule, &(msv_instance){.value = value})) {
    ws->issues.count = earlier_issues;
    return true;
  }
  msv_fail_with_issues(ws, MSV_INVALID);
  return false;
}
