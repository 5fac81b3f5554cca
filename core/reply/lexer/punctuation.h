/* Recognizes the Unicode whitespace, punctuation and quotes that models write in place of JSON's.
 *
 * Every position must be in padded text. */
#ifndef MSV_REPLY_LEXER_PUNCTUATION_H
#define MSV_REPLY_LEXER_PUNCTUATION_H

#include "formats/json/scan.h"

/* Evaluates to the size of the string literal `literal` if the text at `position` starts with it, else 0. */
#define MSV_MATCH_LITERAL(position, literal)                                                                           \
  (memcmp(position, literal, sizeof(literal) - 1) == 0 ? sizeof(literal) - 1 : 0)

static inline bool msv_is_ascii(char byte) {
  return (unsigned char)byte < 0x80;
}

/* Returns the size of the whitespace character at `position` if it is one that JSON does not allow, else 0. */
size_t msv_match_unicode_space(const char *position);

/* Skips JSON and Unicode whitespace. */
const char *msv_skip_unicode_space(const char *position);

/* As msv_skip_unicode_space, but stops at a line feed. */
const char *msv_skip_inline_space(const char *position);

/* Returns the end of [`start`, `end`) without its trailing JSON whitespace. */
const char *msv_trim_trailing_space(const char *start, const char *end);

/* The ASCII equivalent of a character, and the character's size in bytes. */
typedef struct msv_punctuation {
  char ascii;
  uint8_t size;
} msv_punctuation;

/* The slow path of msv_read_punctuation, for a non-ASCII byte. */
msv_punctuation msv_read_full_width_punctuation(const char *position);

/* Maps a full-width bracket, comma, colon or semicolon at `position` to ASCII. Returns any other byte unchanged,
 * with size 1. */
static inline msv_punctuation msv_read_punctuation(const char *position) {
  return msv_is_ascii(*position) ? (msv_punctuation){*position, 1} : msv_read_full_width_punctuation(position);
}

typedef enum msv_quote_family : uint8_t {
  MSV_QUOTE_NONE,
  MSV_QUOTE_DOUBLE,
  MSV_QUOTE_SINGLE,
  MSV_QUOTE_BACKTICK,
  MSV_QUOTE_GUILLEMET,
  MSV_QUOTE_CORNER
} msv_quote_family;

/* A quotation mark. A `size` above 1 means a typographic one. */
typedef struct msv_quote {
  msv_quote_family family;
  uint8_t size;
} msv_quote;

/* Returns the quote at `position`. Its family is MSV_QUOTE_NONE if there is none. */
msv_quote msv_read_quote(const char *position);

/* Returns whether the character at `position` is non-ASCII punctuation or a non-ASCII symbol. */
bool msv_is_unicode_symbol(const char *position);

/* Returns the end of the unquoted key at `position`, or `position` if there is none. */
const char *msv_skip_bare_key(const char *position);

/* Each returns whether a short key and its colon start at `position`: `"name":`, `name:` and `\"name\":`
 * respectively. */
bool msv_is_quoted_key_at(const char *position);
bool msv_is_bare_key_at(const char *position);
bool msv_is_escaped_key_at(const char *position);

#endif
