#include "reply/lexer/punctuation.h"

constexpr int LONGEST_KEY = 128;

static uint32_t character_at(const char *at, size_t *size) {
  uint32_t character = 0;
  *size = msv_utf8_decode(at, at + 4, &character);
  return *size ? character : 0;
}

size_t msv_match_unicode_space(const char *position) {
  if (msv_is_ascii(*position))
    return *position == '\f' || *position == '\v';
  size_t size;
  uint32_t space = character_at(position, &size);
  bool is_space = space == 0xA0 || (space >= 0x2000 && space <= 0x200F) || space == 0x2028 || space == 0x2029 ||
                  space == 0x202F || space == 0x2060 || space == 0x3000 || space == 0xFEFF;
  return is_space ? size : 0;
}

const char *msv_skip_unicode_space(const char *position) {
  for (size_t size; (size = msv_match_unicode_space(position = msv_skip_space(position)));)
    position += size;
  return position;
}

const char *msv_skip_inline_space(const char *position) {
  for (size_t size;
       (size = *position == ' ' || *position == '\t' || *position == '\r' ? 1 : msv_match_unicode_space(position));)
    position += size;
  return position;
}

const char *msv_trim_trailing_space(const char *start, const char *end) {
  while (end > start && msv_is_space(end[-1]))
    end--;
  return end;
}

msv_punctuation msv_read_full_width_punctuation(const char *position) {
  constexpr int FULL_WIDTH_SHIFT = 0xFEE0;
  constexpr int IDEOGRAPHIC_COMMA = 0x3001;
  constexpr int ARABIC_COMMA = 0x60C;
  size_t size;
  uint32_t character = character_at(position, &size);
  if (character == IDEOGRAPHIC_COMMA || character == ARABIC_COMMA)
    return (msv_punctuation){',', (uint8_t)size};
  uint32_t ascii = character - FULL_WIDTH_SHIFT;
  if (ascii < 0x80 && msv_is_one_of((char)ascii, "{}[],:;"))
    return (msv_punctuation){(char)ascii, (uint8_t)size};
  return (msv_punctuation){*position, 1};
}

msv_quote msv_read_quote(const char *position) {
  size_t size = 1;
  switch (msv_is_ascii(*position) ? (uint32_t)*position : character_at(position, &size)) {
  case '"':
  case 0x201C:
  case 0x201D:
  case 0x201E:
  case 0x201F:
  case 0x275D:
  case 0x275E:
  case 0x301D:
  case 0x301E:
  case 0x301F:
  case 0xFF02:
    return (msv_quote){MSV_QUOTE_DOUBLE, (uint8_t)size};
  case '\'':
  case 0x2018:
  case 0x2019:
  case 0x201A:
  case 0xFF07:
    return (msv_quote){MSV_QUOTE_SINGLE, (uint8_t)size};
  case '`':
    return (msv_quote){MSV_QUOTE_BACKTICK, 1};
  case 0xAB:
  case 0xBB:
  case 0x2039:
  case 0x203A:
    return (msv_quote){MSV_QUOTE_GUILLEMET, (uint8_t)size};
  case 0x300C:
  case 0x300D:
  case 0x300E:
  case 0x300F:
  case 0xFF62:
  case 0xFF63:
    return (msv_quote){MSV_QUOTE_CORNER, (uint8_t)size};
  default:
    return (msv_quote){MSV_QUOTE_NONE, 0};
  }
}

bool msv_is_unicode_symbol(const char *position) {
  size_t size;
  uint32_t sign = character_at(position, &size);
  return (sign >= 0xA1 && sign <= 0xBF) || (sign >= 0x2B9 && sign <= 0x2DF) || (sign >= 0x2010 && sign <= 0x2E7F) ||
         (sign >= 0x3001 && sign <= 0x3020) || sign == 0x30FB || (sign >= 0xFE10 && sign <= 0xFE6F) ||
         (sign >= 0xFF01 && sign <= 0xFF0F);
}

static inline bool is_key_byte(const char *at) {
  if (msv_is_ascii(*at))
    return msv_is_alphanumeric(*at) || *at == '_' || *at == '$' || *at == '@';
  return !msv_read_quote(at).family && msv_read_punctuation(at).size == 1 && !msv_match_unicode_space(at) &&
         !MSV_MATCH_LITERAL(at, "…");
}

const char *msv_skip_bare_key(const char *position) {
  const char *start = position;
  while (position - start < LONGEST_KEY &&
         (is_key_byte(position) || (position > start && (*position == '-' || *position == '.' || *position == ' ') &&
                                    is_key_byte(position + 1))))
    position++;
  return position - start < LONGEST_KEY ? position : start;
}

static bool colon_at(const char *at) {
  for (int spaces = 0; spaces < 8 && *at == ' '; spaces++)
    at++;
  return msv_read_punctuation(at).ascii == ':' || MSV_MATCH_LITERAL(at, "=>");
}

bool msv_is_quoted_key_at(const char *position) {
  msv_quote opening = msv_read_quote(position);
  if (!opening.family)
    return false;
  const char *limit = position + LONGEST_KEY;
  for (position += opening.size; position < limit && (unsigned char)*position >= ' '; position++) {
    msv_quote closing = msv_read_quote(position);
    if (closing.family == opening.family)
      return colon_at(position + closing.size);
  }
  return false;
}

bool msv_is_bare_key_at(const char *position) {
  const char *end = msv_skip_bare_key(position);
  return end > position && colon_at(end + (*end == '"'));
}

bool msv_is_escaped_key_at(const char *position) {
  return MSV_MATCH_LITERAL(position, "\\\"") && msv_is_quoted_key_at(position + 1);
}
