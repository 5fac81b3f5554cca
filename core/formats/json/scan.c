#include "formats/json/scan.h"

#ifdef MSV_TARGET_AVX2
#include <immintrin.h>

MSV_TARGET_AVX2 static const char *skip_wide(const char *at) {
  typedef int8_t wide [[gnu::vector_size(2 * sizeof(msv_byte_vector)), gnu::aligned(1), gnu::may_alias]];
  for (const wide *next = (const wide *)at;; next += 2) {
    uint64_t low = (unsigned)_mm256_movemask_epi8((__m256i)MSV_FLAG_STRING_SPECIALS(next[0]));
    uint64_t high = (unsigned)_mm256_movemask_epi8((__m256i)MSV_FLAG_STRING_SPECIALS(next[1]));
    if (low | high)
      return (const char *)next + __builtin_ctzll(low | high << 32);
  }
}
#endif

const char *msv_skip_long_unescaped(const char *position) {
#ifdef MSV_TARGET_AVX2
  if (MSV_HAS_AVX2)
    return skip_wide(position);
#endif
  for (;; position += MSV_STRIDE_BYTES) {
    uint64_t stops = msv_mask_stride_specials(position);
    if (stops)
      return position + msv_simd_find_first_lane(stops);
  }
}

/* Negative unless all four bytes are hexadecimal digits. */
static inline int32_t four_hex_digits(const char *at) {
  return msv_get_hex_value(at[0]) * 0x1000 | msv_get_hex_value(at[1]) * 0x100 | msv_get_hex_value(at[2]) * 0x10 |
         msv_get_hex_value(at[3]);
}

static const char MEANINGS[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                   ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};

MSV_INLINE const char *scan_escape(const char *at, uint32_t *code_point) {
  *code_point = (uint32_t)MEANINGS[(unsigned char)at[1]];
  if (*code_point)
    return at + 2;
  int32_t high = at[1] == 'u' ? four_hex_digits(at + 2) : -1;
  *code_point = (uint32_t)high;
  if (high < 0xD800 || high > 0xDFFF)
    return high < 0 ? nullptr : at + 6;
  int32_t low = high < 0xDC00 && at[6] == '\\' && at[7] == 'u' ? four_hex_digits(at + 8) : -1;
  if (low < 0xDC00 || low > 0xDFFF)
    return nullptr;
  *code_point = (uint32_t)(0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00));
  return at + 12;
}

const char *msv_scan_escape(const char *position, uint32_t *code_point) {
  return scan_escape(position, code_point);
}

/* Goes through the stops of one stride after another, so that an escape costs no new load. With `out`, it decodes. */
MSV_INLINE const char *walk_string(const char *at, msv_buffer *out) {
  constexpr int LONGEST_CHARACTER = 4;
  for (const char *stride = at;; stride += MSV_STRIDE_BYTES) {
    /* A stride's text, a character that runs past it, and a whole stride for the last copy. */
    char *to = out ? msv_buffer_reserve(out, MSV_STRIDE_BYTES + LONGEST_CHARACTER + MSV_STRIDE_BYTES) : nullptr;
    for (uint64_t stops = msv_mask_stride_specials(stride); stops; stops &= stops - 1) {
      const char *stop = stride + msv_simd_find_first_lane(stops);
      if (stop < at)
        continue;
      if (out)
        to = (char *)memcpy(to, at, MSV_STRIDE_BYTES) + (stop - at);
      uint32_t code_point;
      if (*stop != '\\' || !(at = scan_escape(stop, &code_point))) {
        if (out)
          out->size = (size_t)(to - out->data);
        return stop;
      }
      if (out && code_point < 0x80) {
        *to++ = (char)code_point;
        if (MSV_UNLIKELY(code_point == '<'))
          out->ws->may_have_tag = true;
      } else if (out) {
        to += msv_utf8_encode(to, code_point);
      }
    }
    const char *end = at > stride + MSV_STRIDE_BYTES ? at : stride + MSV_STRIDE_BYTES;
    if (out)
      out->size = (size_t)((char *)memcpy(to, at, MSV_STRIDE_BYTES) + (end - at) - out->data);
    at = end;
  }
}

const char *msv_skip_string(const char *position) {
  return walk_string(position, nullptr);
}

const char *msv_decode_string(msv_workspace *ws, const char *start, msv_scanned_string *string) {
  msv_buffer out = {.ws = ws};
  const char *end = walk_string(start, &out);
  ws->has_escapes = true;
  *string = (msv_scanned_string){out.data, out.size};
  return end;
}

bool msv_is_json_number(msv_workspace *ws, const char *bytes, size_t size) {
  constexpr int USUAL_SIZE = 64;
  if (size == 0 || !msv_is_digit(bytes[size - 1]))
    return false;
  char usual[USUAL_SIZE];
  char *copy = memcpy(size < USUAL_SIZE ? usual : msv_alloc(ws, size + 1), bytes, size);
  copy[size] = '\0';
  msv_scanned_number number;
  return msv_scan_number(copy, &number) == copy + size;
}
