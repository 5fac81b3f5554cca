#include "base/text.h"
#include "base/hash.h"

const int8_t msv_hex_values_plus_one[256] = {['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,
                                             ['6'] = 7,  ['7'] = 8,  ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12,
                                             ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16, ['A'] = 11, ['B'] = 12,
                                             ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16};

static inline bool is_ascii(msv_byte_vector bytes) {
  return msv_simd_to_mask((msv_flag_vector)bytes < 0) == 0;
}

bool msv_require_utf8(msv_workspace *ws, msv_padded_text text) {
  if (text.is_valid_utf8)
    return true;
  size_t offset = msv_utf8_get_valid_size(text.start, (size_t)(text.end - text.start));
  bool wide = memcmp(text.start, "\xFF\xFE", 2) == 0 || memcmp(text.start, "\xFE\xFF", 2) == 0;
  if (wide)
    msv_fail(ws, MSV_SYNTAX, 0, "expected UTF-8 but found UTF-16: save the text as UTF-8");
  else
    msv_fail(ws, MSV_SYNTAX, offset, "expected UTF-8 but found byte 0x%02X", (unsigned char)text.start[offset]);
  return false;
}

size_t msv_utf8_decode(const char *position, const char *end, uint32_t *code_point) {
  static const uint32_t SMALLEST[] = {0, 0, 0x80, 0x800, 0x10000};
  if (position >= end)
    return 0;
  uint32_t value = (unsigned char)*position;
  size_t size = value < 0x80 ? 1 : value < 0xC0 ? 0 : value < 0xE0 ? 2 : value < 0xF0 ? 3 : value < 0xF8 ? 4 : 0;
  if (size == 0 || size > (size_t)(end - position))
    return 0;
  if (size > 1)
    value &= 0x7FU >> size;
  for (size_t index = 1; index < size; index++) {
    if ((position[index] & 0xC0) != 0x80)
      return 0;
    value = value << 6 | (position[index] & 0x3F);
  }
  *code_point = value;
  return value >= SMALLEST[size] && value <= 0x10FFFF && (value < 0xD800 || value > 0xDFFF) ? size : 0;
}

bool msv_is_all_ascii(const char *bytes, size_t size) {
  msv_byte_vector seen = {};
  if (size < MSV_LANE_COUNT)
    return is_ascii(msv_simd_load(memcpy(&seen, bytes, size)));
  seen = msv_simd_load(bytes + size - MSV_LANE_COUNT);
#pragma GCC unroll 4
  for (size_t done = 0; done + MSV_LANE_COUNT < size; done += MSV_LANE_COUNT)
    seen |= msv_simd_load(bytes + done);
  return is_ascii(seen);
}

size_t msv_utf8_get_valid_size(const char *bytes, size_t size) {
  const char *position = bytes, *end = bytes + size;
  while (position < end) {
    uint32_t code_point;
    size_t step = end - position >= MSV_LANE_COUNT && is_ascii(msv_simd_load(position))
                      ? MSV_LANE_COUNT
                      : msv_utf8_decode(position, end, &code_point);
    if (step == 0)
      break;
    position += step;
  }
  return (size_t)(position - bytes);
}

size_t msv_utf8_encode(char *out, uint32_t code_point) {
  static const unsigned char LEADS[] = {0, 0, 0xC0, 0xE0, 0xF0};
  size_t size = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
#pragma GCC unroll 3
  for (size_t index = size - 1; index > 0; index--, code_point >>= 6)
    out[index] = (char)(0x80 | (code_point & 0x3F));
  out[0] = (char)(LEADS[size] | code_point);
  return size;
}

static inline size_t count_continuations(const char *at, msv_byte_vector wanted) {
  msv_key_prefix ones;
  msv_byte_vector flags = (msv_byte_vector)((msv_flag_vector)msv_simd_load(at) < (int8_t)0xC0) & wanted;
  memcpy(&ones, &flags, sizeof ones);
  return (ones.low + ones.high) * 0x0101010101010101U >> 56;
}

size_t msv_utf8_count_code_points(const char *bytes, size_t size) {
  static const uint8_t ZEROS_THEN_ONES[] = {[MSV_LANE_COUNT] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
  size_t continuations = 0, done = 0;
  for (; size - done >= MSV_LANE_COUNT; done += MSV_LANE_COUNT)
    continuations += count_continuations(bytes + done, msv_simd_load(ZEROS_THEN_ONES + MSV_LANE_COUNT));
  if (done > 0)
    return size - continuations -
           count_continuations(bytes + size - MSV_LANE_COUNT, msv_simd_load(ZEROS_THEN_ONES + (size - done)));
  for (; done < size; done++)
    continuations += (bytes[done] & 0xC0) == 0x80;
  return size - continuations;
}

size_t msv_utf8_truncate(const char *bytes, size_t size, size_t max_size) {
  if (size <= max_size)
    return size;
  while (max_size > 0 && (bytes[max_size] & 0xC0) == 0x80)
    max_size--;
  return max_size;
}
