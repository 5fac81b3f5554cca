/* What the compiler works out for the one-pass check. */
#include "schema/validator/fast_path.h"
#include "schema/validator/key_match.h"
#include <math.h>

constexpr int MASKED_PROPERTIES = 64;
constexpr int MOST_TAGS_SPELT = 16;

#define ALL_INTEGERS {INT64_MIN, UINT64_MAX}

const msv_rule msv_accept_all_rule = {.declared_types = MSV_ANY_TYPE,
                                      .allowed_types = MSV_ANY_TYPE,
                                      .direct_types = MSV_ANY_TYPE,
                                      .fast_accept_sizes = ALL_INTEGERS,
                                      .fast_accept_integers = ALL_INTEGERS,
                                      .entry = &msv_accept_all_rule};
const msv_property msv_property_sentinel = {.quoted_prefix = {MSV_INVALID_UTF8_BYTE}, .quoted_prefix_mask = 1};

static void plan_properties(msv_object_rules *object) {
  for (size_t index = 0; index < object->property_count; index++) {
    msv_property *property = &object->properties[index];
    property->presence_bit = index < MASKED_PROPERTIES ? (uint64_t)1 << index : 0;
    property->entry = msv_get_entry_rule(property->rule ? property->rule : object->additional);
    msv_prepare_key_match(property);
  }
  object->properties[object->property_count] = msv_property_sentinel;
}

static bool takes_any_name(const msv_rule *names) {
  const msv_rule *rule = msv_get_entry_rule(names);
  return (rule->declared_types & MSV_TYPE_BIT(MSV_STRING)) && !rule->string && !rule->enum_values &&
         !rule->has_combinators;
}

static msv_integer_range from_to(int64_t first, int64_t last) {
  return (msv_integer_range){first, first <= last ? (uint64_t)(last - first) + 1 : 0};
}

/* A character takes one to four bytes. */
static msv_integer_range sure_sizes(const msv_string_rules *rules) {
  if (!rules)
    return msv_accept_all_rule.fast_accept_sizes;
  bool only_counts = !rules->pattern && !rules->format.accepts;
  return only_counts ? from_to(4 * (int64_t)rules->length_range.min - 3, rules->length_range.max)
                     : (msv_integer_range){};
}

static int64_t clamped(double whole) {
  const double longest = msv_powers_of_ten[MSV_MAX_EXACT_DIGITS];
  return (int64_t)fmax(-longest, fmin(longest, whole));
}

static msv_integer_range sure_integers(const msv_number_rules *rules) {
  if (!rules)
    return msv_accept_all_rule.fast_accept_integers;
  return rules->divisor.source
             ? (msv_integer_range){}
             : from_to(clamped(floor(rules->fast_accept_above)) + 1, clamped(ceil(rules->fast_accept_below)) - 1);
}

static bool read_integer(const msv_node *value, int64_t *integer) {
  msv_short_number number;
  if (value->type != MSV_NUMBER || !msv_read_short_number(value->text, value->size, &number) ||
      number.fraction_digit_count > 0)
    return false;
  *integer = *value->text == '-' ? -(int64_t)number.significand : (int64_t)number.significand;
  return true;
}

/* An enum's integers get a flag each when they lie close together, as codes and grades do. */
static void list_integers(msv_workspace *ws, msv_rule *rule) {
  constexpr int FLAGS_FOR_A_MEMBER = 64;
  const msv_enum *choices = rule->enum_values;
  int64_t least = INT64_MAX, most = INT64_MIN, integer;
  for (size_t index = 0; index < choices->count; index++) {
    if (read_integer(choices->members[index], &integer)) {
      least = integer < least ? integer : least;
      most = integer > most ? integer : most;
    }
  }
  msv_integer_range span = from_to(least, most), allowed = sure_integers(rule->number);
  if (span.count == 0 || span.count > (uint64_t)FLAGS_FOR_A_MEMBER * choices->count)
    return;
  bool *listed = msv_alloc_zeroed(ws, span.count);
  for (size_t index = 0; index < choices->count; index++)
    if (read_integer(choices->members[index], &integer))
      listed[integer - least] = msv_is_in_integer_range(allowed, integer);
  rule->fast_accept_integers = span;
  rule->enum_integer_flags = listed;
}

/* Whether the rule's own keywords can be checked on the way. */
static bool can_be_direct(const msv_rule *rule) {
  const msv_array_rules *array = rule->array;
  const msv_object_rules *object = rule->object;
  bool direct = !array || !(array->contains || array->unevaluated || array->unique);
  if (object)
    direct &= !object->pattern_count && !object->dependency_count && !object->unevaluated &&
              takes_any_name(object->property_names);
  /* If the enum has no member of these types, `allowed_types` rejects them. */
  const unsigned unlisted = MSV_TYPE_BIT(MSV_BOOLEAN) | MSV_TYPE_BIT(MSV_ARRAY) | MSV_TYPE_BIT(MSV_OBJECT);
  return direct && !(rule->enum_values && (rule->allowed_types & unlisted));
}

void msv_fast_path_plan_rule(msv_workspace *ws, msv_rule *rule, bool has_only_combinator) {
  if (rule->object)
    plan_properties(rule->object);
  rule->plan = MSV_PLAN_DOCUMENT;
  if (rule->uses_dynamic_scope || !can_be_direct(rule))
    return;
  if (has_only_combinator && (rule->any_of || rule->one_of))
    rule->plan = MSV_PLAN_BRANCH;
  if (rule->has_combinators)
    return;
  rule->plan = MSV_PLAN_DIRECT;
  rule->direct_types = rule->allowed_types;
  if (rule->enum_values) {
    list_integers(ws, rule);
    return;
  }
  rule->fast_accept_sizes = sure_sizes(rule->string);
  rule->fast_accept_integers = sure_integers(rule->number);
}

/* Whether choosing the branch by its tag has checked all that its first property asks. */
static bool tag_settles_first_property(const msv_rule *branch, const msv_property *tag) {
  if (branch->plan != MSV_PLAN_DIRECT ||
      msv_string_map_find(&branch->object->property_index, tag->name, tag->name_size) != 0)
    return false;
  const msv_rule *first = branch->object->properties->entry;
  return first->plan == MSV_PLAN_DIRECT && !first->string && (first->allowed_types & MSV_TYPE_BIT(MSV_STRING));
}

void msv_fast_path_plan_discriminator(msv_workspace *ws, msv_union *union_rule) {
  const msv_enum *values = &union_rule->by_discriminator->values;
  msv_discriminator_case *cases = msv_alloc_zeroed_array(ws, values->count, sizeof *cases);
  for (size_t index = 0; index < values->count; index++) {
    const msv_node *value = values->members[index];
    const msv_rule *branch = union_rule->by_discriminator->branches[index]->entry;
    if (value->type == MSV_STRING)
      cases[index].literal = (msv_property){.name = value->text, .name_size = value->size};
    msv_prepare_key_match(&cases[index].literal);
    cases[index].branch = branch;
    cases[index].remaining_rules =
        tag_settles_first_property(branch, union_rule->discriminator) ? branch->object : nullptr;
  }
  union_rule->cases = cases;
  union_rule->literal_case_count = values->count <= MOST_TAGS_SPELT ? values->count : 0;
}
