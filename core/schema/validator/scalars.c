#include "schema/validator/scalars.h"
#include "document/compare.h"

uint32_t msv_enum_find_non_string(msv_workspace *ws, const msv_enum *enum_values, const msv_node *value) {
  if (enum_values->value_hashes.count == 0)
    return MSV_NOT_FOUND;
  uint32_t as_written = value->type == MSV_NUMBER
                            ? msv_string_map_find(&enum_values->number_literals, value->text, value->size)
                            : MSV_NOT_FOUND;
  if (as_written != MSV_NOT_FOUND)
    return as_written;
  msv_charge_work(ws, value->node_count);
  uint64_t hash = msv_hash_value(value);
  /* Members whose hashes collide lie at or after the first that has the hash. */
  for (uint32_t index = msv_string_map_find(&enum_values->value_hashes, (const char *)&hash, sizeof hash);
       index < enum_values->count; index++)
    if (msv_values_equal(ws, enum_values->members[index], value))
      return index;
  return MSV_NOT_FOUND;
}

bool msv_enum_add(msv_workspace *ws, msv_enum *enum_values, const msv_node *member) {
  if (msv_enum_find(ws, enum_values, member) != MSV_NOT_FOUND)
    return false;
  if (member->type == MSV_STRING) {
    msv_string_map_add(ws, &enum_values->strings, member->text, member->size, enum_values->count);
  } else {
    uint64_t *hash = msv_alloc(ws, sizeof *hash);
    *hash = msv_hash_value(member);
    msv_string_map_add(ws, &enum_values->value_hashes, (const char *)hash, sizeof *hash, enum_values->count);
  }
  if (member->type == MSV_NUMBER)
    msv_string_map_add(ws, &enum_values->number_literals, member->text, member->size, enum_values->count);
  enum_values->members[enum_values->count++] = member;
  return true;
}

/* `inward` is 1 for a minimum and -1 for a maximum. */
static bool within(const msv_bound *bound, const msv_decimal *number, int inward) {
  return !bound->source || msv_decimal_compare(number, &bound->value) * inward >= (int)bound->exclusive;
}

static bool is_plain_digits(const char *text, size_t size) {
  for (size_t index = *text == '-'; index < size; index++)
    if (!msv_is_digit(text[index]))
      return false;
  return true;
}

msv_scalar_error msv_check_number_exact(const msv_rule *rule, const char *text, size_t size) {
  msv_decimal number = msv_decimal_parse(text, size);
  if (rule->requires_integer &&
      !(rule->requires_integer_literal ? is_plain_digits(text, size) : msv_decimal_is_integer(&number)))
    return MSV_SCALAR_ERROR_TYPE;
  const msv_number_rules *rules = rule->number;
  if (!rules)
    return MSV_SCALAR_OK;
  if (!within(&rules->minimum, &number, 1))
    return MSV_SCALAR_ERROR_MINIMUM;
  if (!within(&rules->maximum, &number, -1))
    return MSV_SCALAR_ERROR_MAXIMUM;
  bool divides = !rules->divisor.source || msv_decimal_is_multiple(&number, &rules->divisor.value);
  return divides ? MSV_SCALAR_OK : MSV_SCALAR_ERROR_MULTIPLE_OF;
}
