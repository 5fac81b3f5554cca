/* Checks on strings, numbers and enums, shared by the validator and its fast path. */
#ifndef MSV_SCHEMA_VALIDATOR_SCALARS_H
#define MSV_SCHEMA_VALIDATOR_SCALARS_H

#include "base/text.h"
#include "schema/regex/pattern.h"
#include <math.h>

/* The keyword that a scalar violates. */
typedef enum msv_scalar_error : uint8_t {
  MSV_SCALAR_OK,
  MSV_SCALAR_ERROR_TYPE,
  MSV_SCALAR_ERROR_ENUM,
  MSV_SCALAR_ERROR_LENGTH,
  MSV_SCALAR_ERROR_PATTERN,
  MSV_SCALAR_ERROR_FORMAT,
  MSV_SCALAR_ERROR_MINIMUM,
  MSV_SCALAR_ERROR_MAXIMUM,
  MSV_SCALAR_ERROR_MULTIPLE_OF
} msv_scalar_error;

static inline bool msv_is_in_count_range(msv_count_range range, size_t count) {
  return count >= range.min && count <= range.max;
}

/* Adds `member`, which is borrowed, unless `enum_values` has an equal one. Returns whether it did. `members` must
 * have capacity for it. */
bool msv_enum_add(msv_workspace *ws, msv_enum *enum_values, const msv_node *member);

/* The slow path of msv_enum_find. */
uint32_t msv_enum_find_non_string(msv_workspace *ws, const msv_enum *enum_values, const msv_node *value);

/* Returns the index of the member that equals `value`, or MSV_NOT_FOUND. */
MSV_INLINE uint32_t msv_enum_find(msv_workspace *ws, const msv_enum *enum_values, const msv_node *value) {
  return value->type == MSV_STRING ? msv_string_map_find(&enum_values->strings, value->text, value->size)
                                   : msv_enum_find_non_string(ws, enum_values, value);
}

/* Returns the first keyword of `rules` that `text` violates. `text` must be valid UTF-8. */
MSV_INLINE msv_scalar_error msv_check_string(msv_workspace *ws, const msv_string_rules *rules, const char *text,
                                             size_t size) {
  /* A code point has one to four bytes, so `size` usually decides the length check without counting. */
  bool is_length_in_range = size <= rules->length_range.max && (size + 3) / 4 >= rules->length_range.min;
  if (!is_length_in_range && !msv_is_in_count_range(rules->length_range, msv_utf8_count_code_points(text, size)))
    return MSV_SCALAR_ERROR_LENGTH;
  if (rules->pattern && !msv_pattern_matches(ws, rules->pattern, text, size))
    return MSV_SCALAR_ERROR_PATTERN;
  if (rules->format.accepts &&
      !rules->format.accepts(rules->is_built_in_format ? ws : rules->format.context, text, size))
    return MSV_SCALAR_ERROR_FORMAT;
  return MSV_SCALAR_OK;
}

/* The slow path of msv_check_number, which uses decimal arithmetic. */
msv_scalar_error msv_check_number_exact(const msv_rule *rule, const char *text, size_t size);

/* An int64_t holds any integer with this many digits. */
constexpr int MSV_MAX_INT64_DIGITS = 18;

/* Returns true only if `significand` / 10^`fraction_digit_count` satisfies `rule`. False is inconclusive.
 * `digit_count` is at most MSV_MAX_INT64_DIGITS. */
MSV_INLINE bool msv_accepts_short_number(const msv_rule *rule, int64_t significand, size_t digit_count,
                                         size_t fraction_digit_count) {
  if (rule->requires_integer && fraction_digit_count > 0)
    return false;
  const msv_number_rules *rules = rule->number;
  if (!rules)
    return true;
  double value = (double)significand;
  if (fraction_digit_count > 0)
    value /= msv_powers_of_ten[fraction_digit_count];
  /* Past MSV_MAX_EXACT_DIGITS, this exceeds the sum of the rounding errors of the value and a bound. */
  double rounding_error = MSV_LIKELY(digit_count <= MSV_MAX_EXACT_DIGITS) ? 0 : fabs(value) * 0x1p-48;
  return value - rounding_error > rules->fast_accept_above && value + rounding_error < rules->fast_accept_below &&
         !rules->divisor.source;
}

/* Returns the first keyword of `rule` that the JSON number `text` violates. `rule` has `requires_integer` or
 * `number`. */
MSV_INLINE msv_scalar_error msv_check_number(const msv_rule *rule, const char *text, size_t size) {
  msv_short_number number;
  if (msv_read_short_number(text, size, &number) &&
      msv_accepts_short_number(rule, *text == '-' ? -(int64_t)number.significand : (int64_t)number.significand, size,
                               number.fraction_digit_count))
    return MSV_SCALAR_OK;
  return msv_check_number_exact(rule, text, size);
}

#endif
