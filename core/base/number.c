#include "base/number.h"
#include "base/text.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const double msv_powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static const double LAST_SAFE_INTEGER = 9007199254740992.0;
static const int64_t LARGEST_EXPONENT = INT64_MAX / 40;

static int64_t exponent_of(const char *at, const char *end) {
  bool negative = *at == '-';
  int64_t value = 0;
  for (at += !msv_is_digit(*at); at < end; at++)
    value = value < LARGEST_EXPONENT ? value * 10 + (*at - '0') : value;
  return negative ? -value : value;
}

msv_decimal msv_decimal_parse(const char *text, size_t size) {
  const char *end = text + size, *first = text + (*text == '-'), *point = first;
  while (point < end && msv_is_digit(*point))
    point++;
  const char *last = point;
  if (last < end && *last == '.')
    for (last++; last < end && msv_is_digit(*last);)
      last++;
  int64_t exponent = last < end ? exponent_of(last + 1, end) : 0;

  while (first < last && (*first == '0' || *first == '.'))
    first++;
  while (last > first && (last[-1] == '0' || last[-1] == '.'))
    last--;
  if (first == last)
    return (msv_decimal){.digits = first};
  bool split = first < point && point < last;
  return (msv_decimal){.digits = first,
                       .digit_count = (size_t)(last - first) - split,
                       .point_index = split ? (size_t)(point - first) : SIZE_MAX,
                       .exponent = exponent + (point - first) + (first > point),
                       .is_negative = *text == '-'};
}

static int sign_of(const msv_decimal *number) {
  return number->digit_count == 0 ? 0 : number->is_negative ? -1 : 1;
}

int msv_decimal_compare(const msv_decimal *left, const msv_decimal *right) {
  int sign = sign_of(left);
  if (sign != sign_of(right))
    return sign - sign_of(right);
  if (left->exponent != right->exponent)
    return left->exponent > right->exponent ? sign : -sign;
  for (size_t index = 0; index < left->digit_count && index < right->digit_count; index++) {
    int difference = msv_decimal_get_digit(left, index) - msv_decimal_get_digit(right, index);
    if (difference != 0)
      return sign * difference;
  }
  return sign * ((left->digit_count > right->digit_count) - (left->digit_count < right->digit_count));
}

/* The power of ten of the last digit. */
static int64_t scale_of(const msv_decimal *number) {
  return number->exponent - (int64_t)number->digit_count;
}

static uint64_t digits_of(const msv_decimal *number) {
  uint64_t digits = 0;
  size_t index = 0,
         integer_count = number->point_index < number->digit_count ? number->point_index : number->digit_count;
  for (; index < integer_count; index++)
    digits = digits * 10 + (uint64_t)(number->digits[index] - '0');
  for (; index < number->digit_count; index++)
    digits = digits * 10 + (uint64_t)(number->digits[index + 1] - '0');
  return digits;
}

bool msv_decimal_is_multiple(const msv_decimal *number, const msv_decimal *divisor) {
  /* A divisor has fewer than 64 factors of 2 or 5, so further zeros change nothing. */
  constexpr int ZEROS_THAT_MATTER = 64;
  int64_t zeros = scale_of(number) - scale_of(divisor);
  if (number->digit_count == 0 || zeros < 0)
    return number->digit_count == 0;
  uint64_t modulus = digits_of(divisor), rest = 0;
  if (modulus <= 1)
    return modulus == 1;
  for (size_t index = 0; index < number->digit_count; index++)
    rest = (rest * 10 + (uint64_t)(msv_decimal_get_digit(number, index) - '0')) % modulus;
  for (int64_t zero = 0; zero < zeros && zero < ZEROS_THAT_MATTER && rest != 0; zero++)
    rest = rest * 10 % modulus;
  return rest == 0;
}

/* strtod reads digits and an exponent alike in every locale, as long as there is no point. */
static double magnitude_by_libc(const msv_decimal *number) {
  constexpr int DIGITS_THAT_MATTER = 770;
  constexpr int EXPONENT_TEXT = 24;
  char text[DIGITS_THAT_MATTER + EXPONENT_TEXT];
  size_t count = number->digit_count < DIGITS_THAT_MATTER ? number->digit_count : DIGITS_THAT_MATTER;
  for (size_t index = 0; index < count; index++)
    text[index] = msv_decimal_get_digit(number, index);
  if (count < number->digit_count)
    text[count - 1] = '1'; /* stands for the rest, which is not zero */
  int64_t scale = number->exponent - (int64_t)count;
  text[count++] = 'e';
  text[count++] = scale < 0 ? '-' : '+';
  text[count + msv_uint_to_text((uint64_t)llabs(scale), text + count)] = '\0';
  return strtod(text, nullptr);
}

constexpr int DIGITS_IN_A_WORD = 19;
constexpr int MOST_FIVES = 27;

static uint64_t power_of_five(int64_t exponent) {
  uint64_t power = 1;
  for (uint64_t square = 5; exponent > 0; exponent >>= 1, square *= square)
    power *= exponent & 1 ? square : 1;
  return power;
}

/* Divides exactly to some 63 bits, and keeps any remainder in the last, so that the one rounding is right. */
static double long_fraction(uint64_t digits, int64_t decimals) {
  uint64_t fives = power_of_five(decimals);
  int up = __builtin_clzll(digits) + 62 - __builtin_clzll(fives);
  __uint128_t scaled = (__uint128_t)digits << up;
  uint64_t quotient = (uint64_t)(scaled / fives);
  return ldexp((double)(int64_t)(quotient | ((__uint128_t)quotient * fives != scaled)), -up - (int)decimals);
}

double msv_decimal_to_double(const msv_decimal *number) {
  int64_t scale = scale_of(number);
  double magnitude;
  bool fits_words =
      number->digit_count > 0 && number->digit_count <= DIGITS_IN_A_WORD && scale < 0 && -scale <= MOST_FIVES;
  if (number->digit_count > MSV_MAX_EXACT_DIGITS || llabs(scale) > MSV_MAX_EXACT_POWER)
    magnitude = fits_words ? long_fraction(digits_of(number), -scale) : magnitude_by_libc(number);
  else if (scale < 0)
    magnitude = (double)digits_of(number) / msv_powers_of_ten[-scale];
  else
    magnitude = (double)digits_of(number) * msv_powers_of_ten[scale];
  return number->is_negative ? -magnitude : magnitude;
}

bool msv_number_to_double(const char *text, size_t size, double *value) {
  msv_short_number brief;
  if (!msv_read_short_number(text, size, &brief))
    return msv_long_number_to_double(text, size, value);
  *value = msv_short_number_to_double(brief, *text == '-');
  return true;
}

bool msv_long_number_to_double(const char *text, size_t size, double *value) {
  msv_decimal number = msv_decimal_parse(text, size);
  *value = msv_decimal_to_double(&number);
  if (isinf(*value) || *value == 0)
    return number.digit_count == 0;
  if (fabs(*value) < LAST_SAFE_INTEGER || !msv_decimal_is_integer(&number))
    return true;
  /* Written out in full, it must encode digit for digit; with an exponent, as the same number. */
  bool in_full = !memchr(text, 'e', size) && !memchr(text, 'E', size);
  if (in_full && fabs(*value) > LAST_SAFE_INTEGER)
    return false;
  char shortest[MSV_DOUBLE_TEXT_SIZE];
  msv_decimal again = msv_decimal_parse(shortest, msv_double_to_text(*value, shortest));
  return msv_decimal_compare(&number, &again) == 0;
}

/* Writes the last `size` digits of `count`, and returns the others. */
static inline uint64_t put_last_digits(uint64_t count, char *out, size_t size) {
  for (; size >= 2; size -= 2, count /= 100) {
    unsigned pair = (unsigned)(count % 100), tens = pair * 103 >> 10;
    out[size - 2] = (char)('0' + tens);
    out[size - 1] = (char)('0' + pair - 10 * tens);
  }
  if (size)
    *out = (char)('0' + count % 10);
  return size ? count / 10 : count;
}

static inline size_t count_digits(uint64_t count) {
  size_t size = 1;
  for (; count >= 10000; count /= 10000)
    size += 4;
  return size + (count >= 10) + (count >= 100) + (count >= 1000);
}

size_t msv_uint_to_text(uint64_t value, char *out) {
  size_t size = count_digits(value);
  put_last_digits(value, out, size);
  return size;
}

constexpr int MOST_LEADING_ZEROS = 5;

/* Lays out 0.DIGITS times ten to the `exponent` as JavaScript does, but with an exponent wherever plain digits would
 * claim more precision than a double has. */
static size_t lay_out(const char *digits, size_t count, int exponent, char *out) {
  constexpr int LONGEST_PLAIN = 16;
  while (count > 1 && digits[count - 1] == '0')
    count--;
  bool scientific = exponent >= LONGEST_PLAIN + (exponent < (int)count) || exponent < -MOST_LEADING_ZEROS;
  int point = scientific ? 1 : exponent;
  char *at = out;
  for (int place = point > 0 ? 0 : point - 1; place < (int)count || place < point; place++) {
    if (place == point)
      *at++ = '.';
    *at++ = place >= 0 && place < (int)count ? digits[place] : '0';
  }
  if (scientific) {
    *at++ = 'e';
    *at++ = exponent > 0 ? '+' : '-';
    at += msv_uint_to_text((uint64_t)abs(exponent - 1), at);
  }
  return (size_t)(at - out);
}

static size_t write_by_libc(double magnitude, char *out) {
  constexpr int ALWAYS_ENOUGH_DIGITS = 17;
  constexpr int ROOM = 48;
  for (int wanted = isnormal(magnitude) ? MSV_MAX_EXACT_DIGITS : 1;; wanted++) {
    char printed[ROOM], digits[ROOM] = "";
    snprintf(printed, sizeof printed, "%.*e", wanted - 1, magnitude);
    size_t count = 0;
    const char *at = printed;
    for (; *at != 'e'; at++) /* leaves out the locale's point */
      if (msv_is_digit(*at))
        digits[count++] = *at;
    msv_decimal number = {digits, count, SIZE_MAX, exponent_of(at + 1, at + strlen(at)) + 1, false};
    if (wanted == ALWAYS_ENOUGH_DIGITS || msv_decimal_to_double(&number) == magnitude)
      return lay_out(digits, count, (int)number.exponent, out);
  }
}

/* Writes `digits` over ten to the `decimals`, which is not a whole number. */
static size_t write_fraction(uint64_t digits, size_t decimals, char *out) {
  for (; digits % 10 == 0; digits /= 10)
    decimals--;
  size_t count = count_digits(digits);
  if (decimals > count + MOST_LEADING_ZEROS) {
    char text[MSV_DOUBLE_TEXT_SIZE] = "";
    return lay_out(text, msv_uint_to_text(digits, text), (int)count - (int)decimals, out);
  }
  size_t whole = count > decimals ? count - decimals : 1;
  put_last_digits(put_last_digits(digits, out + whole + 1, decimals), out, whole);
  out[whole] = '.';
  return whole + 1 + decimals;
}

/* A double is a mantissa over a power of two, so in the usual range 128 bits hold it times a power of ten exactly. The
 * first rounding of that within half a unit of the double is the shortest. Fewer `decimals` must be too few.
 * At a power of two the gaps on each side differ, and the C library takes over. */
static size_t write_long_fraction(double magnitude, int decimals, char *out) {
  constexpr int MANTISSA_BITS = 53;
  int exponent;
  uint64_t mantissa = (uint64_t)(frexp(magnitude, &exponent) * (double)((uint64_t)1 << MANTISSA_BITS));
  uint64_t fives = power_of_five(decimals);
  for (; mantissa & (mantissa - 1); decimals++, fives *= 5) {
    int shift = MANTISSA_BITS - exponent - decimals;
    if (decimals > MOST_FIVES || shift < 1 || shift > 120)
      break;
    __uint128_t exact = (__uint128_t)mantissa * fives, half = (__uint128_t)1 << (shift - 1);
    __uint128_t digits = (exact + half - 1 + (exact >> shift & 1)) >> shift, rounded = digits << shift;
    if (2 * (rounded > exact ? rounded - exact : exact - rounded) < fives)
      return write_fraction((uint64_t)digits, (size_t)decimals, out);
  }
  return write_by_libc(magnitude, out);
}

static size_t write_magnitude(double magnitude, char *out) {
  if (magnitude <= LAST_SAFE_INTEGER && magnitude == (double)(int64_t)magnitude)
    return msv_uint_to_text((uint64_t)magnitude, out);
  int decimals = 2;
  for (; decimals <= MSV_MAX_EXACT_POWER; decimals += 2) {
    double scaled = magnitude * msv_powers_of_ten[decimals];
    if (scaled >= msv_powers_of_ten[MSV_MAX_EXACT_DIGITS])
      break;
    int64_t rounded = (int64_t)(scaled + 0.5); /* NOLINT(bugprone-incorrect-roundings): checked on the next line */
    if ((double)rounded / msv_powers_of_ten[decimals] == magnitude)
      return write_fraction((uint64_t)rounded, (size_t)decimals, out);
  }
  return write_long_fraction(magnitude, decimals - 1, out);
}

size_t msv_double_to_text(double value, char out[MSV_DOUBLE_TEXT_SIZE]) {
  size_t sign = signbit(value) != 0;
  out[0] = '-';
  return sign + write_magnitude(fabs(value), out + sign);
}
