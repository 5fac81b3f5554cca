#include "formats/toon/token.h"
#include "base/hash.h"
#include "base/number.h"
#include "base/simd.h"
#include "base/text.h"
#include "formats/toon/toon.h"

/* Copies up to MSV_LANE_COUNT bytes, at least one, without a call. Returns lanes that hold each of them and nothing
 * else. */
MSV_INLINE msv_byte_vector copy_short(char *to, const char *text, size_t size) {
  uint64_t low, high;
  if (size >= 8) {
    low = msv_load_word(text, 8);
    high = msv_load_word(text + size - 8, 8);
    memcpy(to, &low, 8);
    memcpy(to + size - 8, &high, 8);
  } else if (size >= 4) {
    low = high = msv_load_word(text, 4) | msv_load_word(text + size - 4, 4) << 32;
    memcpy(to, text, 4);
    memcpy(to + size - 4, text + size - 4, 4);
  } else {
    uint64_t first = (uint8_t)(to[0] = text[0]), middle = (uint8_t)(to[size / 2] = text[size / 2]);
    uint64_t last = (uint8_t)(to[size - 1] = text[size - 1]);
    low = high = (first * 0x101 | middle << 16 | last << 24) * 0x100000001U;
  }
  typedef uint64_t halves [[gnu::vector_size(sizeof(msv_byte_vector))]];
  return (msv_byte_vector)(halves){low, high};
}

typedef msv_flag_vector (*byte_test)(msv_byte_vector bytes, char delimiter);

/* Writes text that is not empty, unless one of its bytes is `unfit`. */
MSV_INLINE bool put_unless(msv_buffer *out, const char *text, size_t size, byte_test unfit, char delimiter) {
  char *to = msv_buffer_reserve(out, size);
  size_t last = size > MSV_LANE_COUNT ? size - MSV_LANE_COUNT : 0;
  msv_flag_vector found = unfit(copy_short(to + last, text + last, size - last), delimiter);
  for (size_t at = 0; at < last; at += MSV_LANE_COUNT) {
    memcpy(to + at, text + at, MSV_LANE_COUNT);
    found |= unfit(msv_simd_load(text + at), delimiter);
  }
  if (msv_simd_to_mask(found))
    return false;
  out->size += size;
  return true;
}

MSV_INLINE msv_flag_vector needs_escape(msv_byte_vector bytes, [[maybe_unused]] char delimiter) {
  return (bytes <= 0x1F) | (bytes == '"') | (bytes == '\\');
}

MSV_INLINE msv_flag_vector needs_quotes(msv_byte_vector bytes, char delimiter) {
  msv_byte_vector folded = bytes | 0x20;
  return needs_escape(bytes, 0) | (bytes == ':') | (bytes == (uint8_t)delimiter) | (folded == '{') | (folded == '}');
}

MSV_INLINE msv_flag_vector is_not_in_keys(msv_byte_vector bytes, [[maybe_unused]] char delimiter) {
  return ~(((bytes | 0x20) - 'a' < 26) | (bytes - '0' < 10) | (bytes == '_') | (bytes == '.'));
}

MSV_INLINE msv_flag_vector is_exponent(msv_byte_vector bytes, [[maybe_unused]] char delimiter) {
  return (bytes | 0x20) == 'e';
}

static void put_escaped(msv_buffer *out, const char *text, size_t size) {
  static const char escaped[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
  for (const char *at = text; at < text + size; at++) {
    if ((unsigned char)*at >= ' ' && *at != '"' && *at != '\\') {
      msv_append_char(out, *at);
    } else if (msv_is_one_of(*at, escaped)) {
      msv_append_char(out, '\\');
      msv_append_char(out, letters[strchr(escaped, *at) - escaped]);
    } else {
      msv_append_format(out, "\\u%04x", (unsigned)*at);
    }
  }
}

[[gnu::noinline]] static void put_quoted(msv_buffer *out, const msv_node *string) {
  msv_append_char(out, '"');
  if (string->size && !put_unless(out, string->text, string->size, needs_escape, 0))
    put_escaped(out, string->text, string->size);
  msv_append_char(out, '"');
}

void msv_append_toon_key(msv_buffer *out, const msv_node *key) {
  bool starts_well =
      key->size && !(key->flags & MSV_NODE_FORCE_QUOTES) && (msv_is_letter(*key->text) || *key->text == '_');
  if (!starts_well || !put_unless(out, key->text, key->size, is_not_in_keys, 0))
    put_quoted(out, key);
}

/* nullptr when there are none. */
static const char *after_digits(const char *at, const char *end) {
  const char *first = at;
  while (at < end && msv_is_digit(*at))
    at++;
  return at > first ? at : nullptr;
}

static bool is_numeric_like(const char *at, const char *end) {
  at = after_digits(at + (*at == '+'), end);
  if (at && at < end && *at == '.')
    at = after_digits(at + 1, end);
  if (at && end - at > 1 && (*at | 0x20) == 'e')
    at = after_digits(at + 1 + (at[1] == '+' || at[1] == '-'), end);
  return at == end;
}

MSV_INLINE bool starts_like_a_string(const msv_node *string) {
  char first = *string->text;
  if (first > '9')
    return !msv_node_equals_text(string, "true") && !msv_node_equals_text(string, "false") &&
           !msv_node_equals_text(string, "null");
  return first != ' ' && first != '-' && first != '#' && !is_numeric_like(string->text, string->text + string->size);
}

MSV_INLINE void put_string(msv_buffer *out, const msv_node *string, char delimiter) {
  if (!string->size || (string->flags & MSV_NODE_FORCE_QUOTES) || string->text[string->size - 1] == ' ' ||
      !starts_like_a_string(string) || !put_unless(out, string->text, string->size, needs_quotes, delimiter))
    put_quoted(out, string);
}

/* The digits from `first` up to `last`, with zeros where the number has none. */
static void put_digits(msv_buffer *out, const msv_decimal *number, int64_t first, int64_t last) {
  for (int64_t index = first; index < last; index++)
    msv_append_char(
        out, index >= 0 && index < (int64_t)number->digit_count ? msv_decimal_get_digit(number, (size_t)index) : '0');
}

[[gnu::noinline]] static void put_canonical(msv_buffer *out, const msv_node *value) {
  constexpr int LEAST_PLAIN = -5;
  constexpr int MOST_PLAIN = 21;
  msv_decimal number = msv_decimal_parse(value->text, value->size);
  if (number.digit_count == 0) {
    msv_append_char(out, '0');
    return;
  }
  if (number.exponent > INT32_MAX || number.exponent < INT32_MIN) { /* the exponent may have been capped */
    msv_append_bytes(out, value->text, value->size);
    return;
  }
  bool plain = number.exponent >= LEAST_PLAIN && number.exponent <= MOST_PLAIN;
  int64_t point = plain ? number.exponent : 1;
  if (number.is_negative)
    msv_append_char(out, '-');
  put_digits(out, &number, point > 0 ? 0 : point - 1, point);
  if ((int64_t)number.digit_count > point) {
    msv_append_char(out, '.');
    put_digits(out, &number, point, (int64_t)number.digit_count);
  }
  if (!plain)
    msv_append_format(out, "e%+lld", (long long)number.exponent - 1);
}

MSV_INLINE bool has_point(const char *text, size_t size) {
  while (size && text[size - 1] != '.')
    size--;
  return size > 0;
}

MSV_INLINE void put_number(msv_buffer *out, const msv_node *number) {
  const char *text = number->text;
  size_t size = number->size;
  bool has_spare_zero = text[size - 1] == '0' && size > 1 && (*text == '-' || has_point(text, size));
  if (has_spare_zero || !put_unless(out, text, size, is_exponent, 0))
    put_canonical(out, number);
}

MSV_INLINE void put_primitive(msv_buffer *out, const msv_node *value, char delimiter) {
  if (value->type == MSV_STRING)
    put_string(out, value, delimiter);
  else if (value->type == MSV_NUMBER)
    put_number(out, value);
  else if (value->type == MSV_NULL)
    msv_append_text(out, "null");
  else if (value->size)
    msv_append_text(out, "true");
  else
    msv_append_text(out, "false");
}

void msv_append_toon_primitive(msv_buffer *out, const msv_node *value, char delimiter) {
  put_primitive(out, value, delimiter);
}

void msv_append_toon_cells(msv_buffer *out, const msv_node *nodes, size_t count, size_t stride, char delimiter) {
  for (size_t index = 0; index < count; index += stride) {
    if (nodes[index].type < MSV_ARRAY) {
      put_primitive(out, &nodes[index], delimiter);
      msv_append_char(out, delimiter);
    }
  }
  out->size--;
}
