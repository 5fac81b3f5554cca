/* Spans, padded input text, UTF-8 and ASCII character classes. */
#ifndef MSV_BASE_TEXT_H
#define MSV_BASE_TEXT_H

#include "base/buffer.h"

/* The borrowed range [`start`, `end`). Both are nullptr for an absent span. */
typedef struct msv_span {
  const char *start, *end;
} msv_span;

static inline size_t msv_span_get_size(msv_span span) {
  return (size_t)(span.end - span.start);
}

/* The number of NUL bytes after padded text. */
constexpr int MSV_PADDING_BYTES = 64;

/* A byte that valid UTF-8 never contains. */
constexpr int MSV_INVALID_UTF8_BYTE = 0xFF;

/* A copy of an input, owned by a workspace, with 8 NUL bytes before it and MSV_PADDING_BYTES after it. Scanners read
 * it without bounds checks, and a document's strings may point into it. */
typedef struct msv_padded_text {
  const char *start, *end;
  bool is_valid_utf8;
} msv_padded_text;

/* Copies `bytes` into `ws`, validates the UTF-8, and adds `size` to `ws->input_size`. The first copy in a call
 * becomes `ws->source`. */
msv_padded_text msv_copy_padded(msv_workspace *ws, const char *bytes, size_t size);

/* Returns `text.is_valid_utf8`. If that is false, fails with MSV_SYNTAX at the first invalid byte. */
[[nodiscard]] bool msv_require_utf8(msv_workspace *ws, msv_padded_text text);

bool msv_is_all_ascii(const char *bytes, size_t size);

/* Returns the size of the longest prefix of `bytes` that is valid UTF-8. */
size_t msv_utf8_get_valid_size(const char *bytes, size_t size);

/* Decodes the character at `position` into *code_point. Returns its size in bytes, or 0 if it is invalid or extends
 * past `end`. */
size_t msv_utf8_decode(const char *position, const char *end, uint32_t *code_point);

/* Writes `code_point` to `out`, and returns the number of bytes, 1 to 4. */
size_t msv_utf8_encode(char *out, uint32_t code_point);

/* `bytes` must be valid UTF-8. */
size_t msv_utf8_count_code_points(const char *bytes, size_t size);

/* Returns the size of the longest prefix of `bytes` that has at most `max_size` bytes and ends at a character
 * boundary. `bytes` must be valid UTF-8. */
size_t msv_utf8_truncate(const char *bytes, size_t size, size_t max_size);

/* Returns 3 if `bytes` starts with a UTF-8 byte-order mark, else 0. */
static inline size_t msv_get_bom_size(const char *bytes, size_t size) {
  return size >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

/* Unlike those of <ctype.h>, these character classes are ASCII-only and ignore the locale. */
static inline bool msv_is_digit(char byte) {
  return (unsigned char)(byte - '0') < 10;
}

static inline bool msv_is_letter(char byte) {
  return (unsigned char)((byte | 0x20) - 'a') < 26;
}

static inline bool msv_is_alphanumeric(char byte) {
  return msv_is_letter(byte) || msv_is_digit(byte);
}

static inline char msv_ascii_to_lower(char byte) {
  return msv_is_letter(byte) ? (char)(byte | 0x20) : byte;
}

/* Returns whether the NUL-terminated `set` contains `byte`. A literal `set` compiles to a few comparisons. */
static inline bool msv_is_one_of(char byte, const char *set) {
  size_t size = strlen(set);
#pragma GCC unroll 16
  for (size_t index = 0; index < size; index++)
    if (set[index] == byte)
      return true;
  return false;
}

/* The value of each hexadecimal digit plus 1, or 0 for another byte. A table avoids unpredictable branches. */
extern const int8_t msv_hex_values_plus_one[256];

/* Returns 0 to 15, or -1 if `byte` is not a hexadecimal digit. */
static inline int msv_get_hex_value(char byte) {
  return msv_hex_values_plus_one[(unsigned char)byte] - 1;
}

static inline bool msv_is_uppercase(char byte) {
  return byte >= 'A' && byte <= 'Z';
}

/* `suffix` is NUL-terminated. */
static inline bool msv_has_suffix(msv_span text, const char *suffix) {
  size_t size = strlen(suffix);
  return msv_span_get_size(text) >= size && memcmp(text.end - size, suffix, size) == 0;
}

/* Returns the first byte of the last UTF-8 character of `text`, which must not be empty. */
static inline const char *msv_find_last_character(msv_span text) {
  const char *last = text.end - 1;
  while (last > text.start && (*last & 0xC0) == 0x80)
    last--;
  return last;
}

/* Returns the number of occurrences of `byte` in `text`. */
static inline size_t msv_count_byte(msv_span text, char byte) {
  size_t count = 0;
  for (const char *position = text.start; position < text.end; position++)
    count += *position == byte;
  return count;
}

#endif
