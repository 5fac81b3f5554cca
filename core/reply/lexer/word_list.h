/* Matches text against short word lists, ignoring ASCII case.
 *
 * `words` is a NUL-terminated list of lowercase words, separated by '|'. Multilingual phrases are in reply/phrases. */
#ifndef MSV_REPLY_LEXER_WORD_LIST_H
#define MSV_REPLY_LEXER_WORD_LIST_H

#include "base/text.h"

/* Returns whether `text` equals one of `words`. */
bool msv_equals_any_word(const char *text, size_t size, const char *words);

/* Returns whether `text` contains one of `words` as a whole word. No word boundary is required at an end of the word
 * that is '*' or is not a letter. */
bool msv_contains_any_word(const char *text, size_t size, const char *words);

static inline bool msv_span_contains_any_word(msv_span text, const char *words) {
  return msv_contains_any_word(text.start, msv_span_get_size(text), words);
}

/* Returns whether `text` starts with one of `words`. A word that ends in a letter must end at a word boundary. */
bool msv_starts_with_any_word(msv_span text, const char *words);

#endif
