/* Scanners for the tokens of a line in padded text, shared by the line-based formats. */
#ifndef MSV_FORMATS_TOON_SCAN_H
#define MSV_FORMATS_TOON_SCAN_H

#include "document/document.h"
#include "formats/json/scan.h"

/* Returns the first occurrence of `first`, `second` or `third` in [`position`, `end`), or `end`. */
MSV_INLINE const char *msv_find_any_byte(const char *position, const char *end, char first, char second, char third) {
  for (; position < end; position += MSV_LANE_COUNT) {
    msv_byte_vector bytes = msv_simd_load(position);
    uint64_t matches =
        msv_simd_to_mask((bytes == (uint8_t)first) | (bytes == (uint8_t)second) | (bytes == (uint8_t)third));
    if (matches) {
      position += msv_simd_find_first_lane(matches);
      break;
    }
  }
  return position < end ? position : end;
}

/* Returns the first occurrence of `byte` in [`position`, `end`), or `end`. */
MSV_INLINE const char *msv_find_byte(const char *position, const char *end, char byte) {
  return msv_find_any_byte(position, end, byte, byte, byte);
}

/* Returns the unescaped double quote that closes the one at `position`, or `end`. */
static inline const char *msv_find_closing_quote(const char *position, const char *end) {
  for (position++;; position += 2) {
    position = msv_find_any_byte(position, end, '"', '\\', '\\');
    if (position == end || *position == '"')
      return position;
  }
}

/* Returns the first occurrence of `first` or `second` outside double quotes, or `end`. */
MSV_INLINE const char *msv_find_unquoted(const char *position, const char *end, char first, char second) {
  for (;; position++) {
    position = msv_find_any_byte(position, end, first, second, '"');
    if (MSV_LIKELY(position == end || *position != '"'))
      return position;
    position = msv_find_closing_quote(position, end);
  }
}

/* Skips spaces, but not tabs, up to `end`. */
MSV_INLINE const char *msv_skip_blanks(const char *position, const char *end) {
  while (position < end && *position == ' ')
    position++;
  return position;
}

/* Returns the end of [`start`, `end`) without its trailing spaces. */
MSV_INLINE const char *msv_trim_trailing_blanks(const char *start, const char *end) {
  while (end > start && end[-1] == ' ')
    end--;
  return end;
}

/* Returns the node for the unquoted token [`start`, `end`): a literal, a number, or else a string. It borrows the
 * token. */
MSV_INLINE msv_node msv_parse_unquoted_value(const char *start, const char *end, size_t offset) {
  size_t size = (size_t)(end - start);
  msv_node value = {start, (uint32_t)size, 1, (uint32_t)offset, MSV_STRING, 0};
  if (size && (msv_is_digit(*start) || *start == '-')) {
    msv_scanned_number number;
    if (msv_scan_number(start, &number) == end)
      value.type = MSV_NUMBER;
  } else if (size == 4 && memcmp(start, "null", 4) == 0) {
    value = (msv_node){nullptr, 0, 1, value.offset, MSV_NULL, 0};
  } else if ((size == 4 && memcmp(start, "true", 4) == 0) || (size == 5 && memcmp(start, "false", 5) == 0)) {
    value = (msv_node){nullptr, size == 4, 1, value.offset, MSV_BOOLEAN, 0};
  }
  return value;
}

/* An error in part of a line. */
typedef struct msv_syntax_error {
  const char *position;
  const char *message; /* static; nullptr if there is no error */
} msv_syntax_error;

/* Decodes the token [`start`, `end`), which starts with a quote, by TOON's escapes. Sets the `text` and `size` of
 * *string. The text points into the token, or into `ws` if it had escapes. */
[[nodiscard]] msv_syntax_error msv_toon_unquote(msv_workspace *ws, const char *start, const char *end,
                                                msv_node *string);

#endif
