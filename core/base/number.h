/* Exact, locale-independent arithmetic on the text of JSON numbers. */
#ifndef MSV_BASE_NUMBER_H
#define MSV_BASE_NUMBER_H

#include <stddef.h>
#include <stdint.h>

/* The value 0.DIGITS * 10^`exponent`, without leading or trailing zeros. Zero has no digits. */
typedef struct msv_decimal {
  const char *digits;              /* borrowed; may contain a decimal point, so use msv_decimal_get_digit */
  size_t digit_count, point_index; /* `point_index` is SIZE_MAX if `digits` contains no point */
  int64_t exponent;
  bool is_negative;
} msv_decimal;

/* `text` must be a valid JSON number, and must outlive the result. */
msv_decimal msv_decimal_parse(const char *text, size_t size);

/* Returns digit `index` of `number`, as an ASCII character. */
static inline char msv_decimal_get_digit(const msv_decimal *number, size_t index) {
  return number->digits[index + (index >= number->point_index)];
}

static inline bool msv_decimal_is_integer(const msv_decimal *number) {
  return (int64_t)number->digit_count <= number->exponent;
}

/* Returns a negative, zero or positive value, as strcmp does. */
int msv_decimal_compare(const msv_decimal *left, const msv_decimal *right);

constexpr int MSV_MAX_DIVISOR_DIGITS = 18;

/* Returns whether `number` is an integer multiple of `divisor`, which has at most MSV_MAX_DIVISOR_DIGITS digits. */
bool msv_decimal_is_multiple(const msv_decimal *number, const msv_decimal *divisor);

/* Returns the nearest double, which is infinite or zero if `number` is out of range. */
double msv_decimal_to_double(const msv_decimal *number);

/* Sets *value to the double nearest to the JSON number `text`. Returns false if that rounds an integer, overflows or
 * underflows. */
bool msv_number_to_double(const char *text, size_t size, double *value);

/* As msv_number_to_double, without the fast path for a short number. */
bool msv_long_number_to_double(const char *text, size_t size, double *value);

constexpr int MSV_DOUBLE_TEXT_SIZE = 32;

/* Writes the finite `value` to `out` as the shortest JSON number that round-trips, and returns its size. */
size_t msv_double_to_text(double value, char out[MSV_DOUBLE_TEXT_SIZE]);

/* Writes `value` in decimal to `out`, without a NUL. Returns the number of digits, at most 20. */
size_t msv_uint_to_text(uint64_t value, char *out);

/* Decimals with at most this many digits map to distinct doubles, in the same order. */
constexpr int MSV_MAX_EXACT_DIGITS = 15;

/* The largest power of ten that a double represents exactly. */
constexpr int MSV_MAX_EXACT_POWER = 22;
extern const double msv_powers_of_ten[MSV_MAX_EXACT_POWER + 1];

/* The magnitude `significand` / 10^`fraction_digit_count`. */
typedef struct msv_short_number {
  uint64_t significand;
  size_t fraction_digit_count;
} msv_short_number;

/* The fast path for a JSON number of at most MSV_MAX_EXACT_DIGITS bytes with no exponent. Sets *number to its
 * magnitude. Returns false for any other number. */
static inline bool msv_read_short_number(const char *text, size_t size, msv_short_number *number) {
  *number = (msv_short_number){0, 0};
  if (size > MSV_MAX_EXACT_DIGITS)
    return false;
  for (size_t index = *text == '-'; index < size; index++) {
    unsigned digit = (unsigned char)text[index] - '0';
    if (digit < 10)
      number->significand = number->significand * 10 + digit;
    else if (text[index] == '.')
      number->fraction_digit_count = size - index - 1;
    else
      return false;
  }
  return true;
}

static inline double msv_short_number_to_double(msv_short_number number, bool is_negative) {
  double digits = (double)(int64_t)number.significand;
  double magnitude = number.fraction_digit_count ? digits / msv_powers_of_ten[number.fraction_digit_count] : digits;
  return is_negative ? -magnitude : magnitude;
}

#endif
