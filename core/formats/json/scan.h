/* Scanners for JSON tokens in padded text, shared by every reader. */
#ifndef MSV_FORMATS_JSON_SCAN_H
#define MSV_FORMATS_JSON_SCAN_H

#include "base/simd.h"
#include "base/text.h"

static inline bool msv_is_space(char byte) {
  return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

/* Returns the first byte from `position` on that is not JSON whitespace. */
MSV_INLINE const char *msv_skip_space(const char *position) {
  if (MSV_LIKELY((unsigned char)*position > ' '))
    return position;
  if (*position == ' ' && (unsigned char)position[1] > ' ')
    return position + 1;
  for (;; position += MSV_LANE_COUNT) {
    msv_byte_vector bytes = msv_simd_load(position);
    uint64_t non_spaces = msv_simd_to_mask(~((bytes == ' ') | (bytes == '\n') | (bytes == '\r') | (bytes == '\t')));
    if (non_spaces)
      return position + msv_simd_find_first_lane(non_spaces);
  }
}

/* Flags the special bytes, which a JSON string must escape: quotes, backslashes and control characters. The XOR
 * moves the quote next to the control characters, and flips the sign bit for one signed comparison. */
#define MSV_FLAG_STRING_SPECIALS(bytes) ((((bytes) ^ (int8_t)0x82) < INT8_MIN + 0x21) | ((bytes) == '\\'))

MSV_INLINE uint64_t msv_mask_string_specials(msv_byte_vector bytes) {
  return msv_simd_to_mask(MSV_FLAG_STRING_SPECIALS((msv_flag_vector)bytes));
}

/* The number of bytes that one mask covers. A wide stride reduces branch mispredictions on strings of mixed lengths. */
constexpr int MSV_STRIDE_BYTES = MSV_MASK_BITS_PER_LANE == 1 ? 2 * MSV_LANE_COUNT : MSV_LANE_COUNT;

/* Returns the mask of the special bytes among the MSV_STRIDE_BYTES at `position`. */
MSV_INLINE uint64_t msv_mask_stride_specials(const char *position) {
  uint64_t specials = msv_mask_string_specials(msv_simd_load(position));
  return MSV_MASK_BITS_PER_LANE == 1
             ? specials | msv_mask_string_specials(msv_simd_load(position + MSV_LANE_COUNT)) << MSV_LANE_COUNT
             : specials;
}

/* The slow path of msv_skip_unescaped, which uses AVX2 if available. */
[[gnu::pure]] const char *msv_skip_long_unescaped(const char *position);

/* Returns the first special byte from `position` on. The padding guarantees that there is one. */
MSV_INLINE const char *msv_skip_unescaped(const char *position) {
  constexpr int LONG_STRING_BYTES = 256;
  uint64_t specials = msv_mask_stride_specials(position);
  for (const char *start = position; MSV_UNLIKELY(!specials); specials = msv_mask_stride_specials(position))
    if ((position += MSV_STRIDE_BYTES) - start == LONG_STRING_BYTES)
      return msv_skip_long_unescaped(position);
  return position + msv_simd_find_first_lane(specials);
}

/* Decodes the escape or surrogate pair that starts with the backslash at `position` into *code_point. Returns its
 * end, or nullptr if it is invalid. */
const char *msv_scan_escape(const char *position, uint32_t *code_point);

/* A decoded string. It points into the source, or into the workspace if it had escapes. */
typedef struct msv_scanned_string {
  const char *text; /* at least 16 bytes are readable here */
  size_t size;
} msv_scanned_string;

/* Validates the rest of a string from `position`, which is inside it. Returns its closing quote, or the position of
 * the error. */
const char *msv_skip_string(const char *position);

/* The slow path of msv_scan_string. Decodes into `ws`, and sets `ws->has_escapes`. */
const char *msv_decode_string(msv_workspace *ws, const char *start, msv_scanned_string *string);

/* Decodes the string whose contents start at `position` into *string. Returns its closing quote, or the position of
 * the error. */
MSV_INLINE const char *msv_scan_string(msv_workspace *ws, const char *position, msv_scanned_string *string) {
  const char *end = msv_skip_unescaped(position);
  if (MSV_UNLIKELY(*end == '\\'))
    return msv_decode_string(ws, position, string);
  *string = (msv_scanned_string){position, (size_t)(end - position)};
  return end;
}

/* The digits of a number, without its sign and exponent. */
typedef struct msv_scanned_number {
  uint64_t significand; /* all the digits as one integer; overflows past 19 digits */
  size_t digit_count, fraction_digit_count;
  bool has_exponent;
} msv_scanned_number;

/* Accumulates the decimal digits at `position` into *value, and returns their end. */
MSV_INLINE const char *msv_scan_digits(const char *position, uint64_t *value) {
  for (; msv_is_digit(*position); position++)
    *value = *value * 10 + (uint64_t)(*position - '0');
  return position;
}

/* As msv_scan_digits, eight digits at a time, for the fraction of a printed double. The text must be padded. */
MSV_INLINE const char *msv_scan_long_digits(const char *position, uint64_t *value) {
  for (uint64_t digits;; position += sizeof digits) {
    memcpy(&digits, position, sizeof digits);
    digits ^= 0x3030303030303030U;
    if ((digits | (digits + 0x7676767676767676U)) & 0x8080808080808080U)
      return msv_scan_digits(position, value);
    uint64_t pairs = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FFU;
    uint64_t quads = (pairs * 100 + (pairs >> 16)) & 0x0000FFFF0000FFFFU;
    *value = *value * 100000000 + (uint32_t)(quads * 10000 + (quads >> 32));
  }
}

/* Scans the JSON number at `position` into *number. Returns its end, or nullptr if it is invalid. Unless
 * `is_padded`, the only requirement is that a byte that cannot continue a number follows it. */
MSV_INLINE const char *msv_scan_number_generic(bool is_padded, const char *position, msv_scanned_number *number) {
  *number = (msv_scanned_number){};
  const char *digits_start = position + (*position == '-');
  position = msv_scan_digits(digits_start, &number->significand);
  number->digit_count = (size_t)(position - digits_start);
  if (number->digit_count == 0 || (*digits_start == '0' && number->digit_count > 1))
    return nullptr;
  if (*position == '.') {
    digits_start = position + 1;
    position = is_padded ? msv_scan_long_digits(digits_start, &number->significand)
                         : msv_scan_digits(digits_start, &number->significand);
    number->fraction_digit_count = (size_t)(position - digits_start);
    number->digit_count += number->fraction_digit_count;
    if (number->fraction_digit_count == 0)
      return nullptr;
  }
  if (MSV_LIKELY((*position | 0x20) != 'e'))
    return position;
  uint64_t exponent = 0;
  number->has_exponent = true;
  digits_start = position + 1 + (position[1] == '+' || position[1] == '-');
  position = msv_scan_digits(digits_start, &exponent);
  return position > digits_start ? position : nullptr;
}

MSV_INLINE const char *msv_scan_number(const char *position, msv_scanned_number *number) {
  return msv_scan_number_generic(false, position, number);
}

MSV_INLINE const char *msv_scan_padded_number(const char *position, msv_scanned_number *number) {
  return msv_scan_number_generic(true, position, number);
}

/* Returns whether `bytes`, which need not be padded or terminated, is exactly one JSON number. */
bool msv_is_json_number(msv_workspace *ws, const char *bytes, size_t size);

#endif
