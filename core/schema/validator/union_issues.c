/* Finds the branch that a refused value was meant for. */
#include "schema/validator/union_dispatch.h"
#include "schema/validator/validator.h"

constexpr int FITS = 2;
constexpr int NAMED = 1;
constexpr int WRONG_CONSTANT = -2;
constexpr int UNKNOWN = -1;

static long score_member(msv_validator *validator, const msv_object_parts *parts, const msv_node *key, long *required) {
  long score = UNKNOWN;
  for (size_t part = 0; part < parts->count; part++) {
    const msv_property *property = msv_find_property(parts->objects[part], key->text, key->size);
    if (!property)
      continue;
    *required -= property->required;
    const msv_rule *rule = property->rule ? property->rule->entry : nullptr;
    bool fits = rule && key[1].node_count == 1 &&
                msv_apply_rule_silently(validator, rule, &(msv_instance){key + 1, nullptr, nullptr});
    score = fits ? FITS : rule && rule->enum_values && rule->enum_values->count == 1 ? WRONG_CONSTANT : NAMED;
  }
  return score;
}

/* Judges by the value's own members only, so that nested unions do not multiply the work. */
static long resemblance(msv_validator *validator, const msv_rule *branch, const msv_node *value) {
  if (value->type == MSV_ARRAY) {
    const msv_rule *first = branch->entry->array && value->size ? msv_get_item_rule(branch->entry->array, 0) : nullptr;
    return first && (first->allowed_types & MSV_TYPE_BIT(value[1].type));
  }
  msv_object_parts parts = msv_collect_object_parts(branch);
  long score = 0, missing = 0;
  msv_charge_work(validator->ws, value->size);
  for (size_t part = 0; part < parts.count; part++)
    missing += parts.objects[part]->required_count;
  MSV_EACH_KEY (key, value) {
    score += score_member(validator, &parts, key, &missing);
  }
  return score - missing;
}

static const msv_rule *closest_branch(msv_validator *validator, const msv_union *choice, const msv_node *value) {
  const msv_rule *closest = nullptr;
  long best = 0;
  for (size_t index = 0; index < choice->branches.count; index++) {
    const msv_rule *branch = choice->branches.items[index];
    if (!(branch->allowed_types & MSV_TYPE_BIT(value->type)))
      continue;
    long score = resemblance(validator, branch, value);
    if (!closest || score > best) {
      closest = branch;
      best = score;
    }
  }
  return closest;
}

/* A scalar gives no hint, so this joins what each of the first few branches of its type says. */
static void report_alternatives(msv_validator *validator, const msv_union *choice, const msv_instance *subject) {
  constexpr int MOST_JOINED = 4;
  msv_workspace *ws = validator->ws;
  msv_buffer message = {.ws = ws};
  size_t first = ws->issues.count, joined = 0;
  for (size_t index = 0; index < choice->branches.count && joined < MOST_JOINED; index++) {
    const msv_rule *branch = choice->branches.items[index];
    if (!(branch->allowed_types & MSV_TYPE_BIT(subject->value->type)) || msv_apply_rule(validator, branch, subject))
      continue;
    if (ws->issues.count > first)
      msv_append_format(&message, "%s%s", joined++ ? "; or " : "", ws->issues.items[first].message);
    ws->issues.count = first;
  }
  msv_report_issue(ws, subject, choice->is_one_of ? "oneOf" : "anyOf", "%s", msv_buffer_get_text(&message));
}

static void report_tag(msv_workspace *ws, const msv_union *choice, const msv_node *tag, const msv_instance *subject) {
  msv_path step = {subject->path, choice->discriminator->name, choice->discriminator->name_size};
  if (tag)
    msv_report_enum_mismatch(ws, &choice->by_discriminator->values, &(msv_instance){tag, &step, nullptr});
  else
    msv_report_missing_discriminator(ws, &choice->by_discriminator->values,
                                     &(msv_instance){subject->value, &step, nullptr});
}

void msv_report_union_mismatch(msv_validator *validator, const msv_rule *rule, const msv_union *union_rule,
                               const msv_instance *instance) {
  msv_workspace *ws = validator->ws;
  const msv_node *value = instance->value;
  unsigned types = 0;
  for (size_t index = 0; index < union_rule->branches.count; index++)
    types |= union_rule->branches.items[index]->allowed_types;
  const msv_node *tag = union_rule->discriminator ? msv_find_member_sized(value, union_rule->discriminator->name,
                                                                          union_rule->discriminator->name_size)
                                                  : nullptr;

  if (union_rule->by_value)
    msv_report_enum_mismatch(ws, &union_rule->by_value->values, instance);
  else if (!(types & MSV_TYPE_BIT(value->type)))
    msv_report_type_mismatch(ws, rule, types, instance);
  else if (value->type < MSV_ARRAY)
    report_alternatives(validator, union_rule, instance);
  else if (tag || (value->type == MSV_OBJECT && union_rule->discriminator && union_rule->discriminator->required))
    report_tag(ws, union_rule, tag, instance);
  else
    msv_apply_rule(validator, closest_branch(validator, union_rule, value),
                   &(msv_instance){value, instance->path, nullptr});
}
