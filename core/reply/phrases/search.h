/* Searches text for the phrases of a table, after normalizing its case, punctuation and numbers. */
#ifndef MSV_REPLY_PHRASES_SEARCH_H
#define MSV_REPLY_PHRASES_SEARCH_H

#include "base/text.h"
#include "reply/phrases/tables.h"

constexpr int MSV_MAX_SENTENCE_COUNT = 32;
constexpr int MSV_MAX_SENTENCE_BYTES = 384;

/* Bit N represents sentence N of an msv_sentence_index. */
typedef uint32_t msv_sentence_set;

/* Normalized sentences, prepared for searches of several tables. */
typedef struct msv_sentence_index {
  size_t size, sentence_count;
  bool has_non_latin;
  uint16_t sentence_ends[MSV_MAX_SENTENCE_COUNT];
  uint64_t bloom_filter[128]; /* of every four consecutive bytes */
  char text[MSV_MAX_SENTENCE_COUNT * (MSV_MAX_SENTENCE_BYTES + 2) + 4];
} msv_sentence_index;

/* Fills *index from the first MSV_MAX_SENTENCE_BYTES of each of `sentences`, without quotations and inline code. The
 * text is copied. `count` is at most MSV_MAX_SENTENCE_COUNT. */
void msv_index_sentences(msv_sentence_index *index, const msv_span *sentences, size_t count);

/* Returns the sentences that contain a phrase of `table` and none of its exceptions. */
msv_sentence_set msv_find_matching_sentences(const msv_sentence_index *index, const msv_phrase_table *table);

/* As msv_find_matching_sentences, for the single sentence `text`. Reads MSV_MAX_SENTENCE_BYTES at each of its ends. */
bool msv_contains_phrase(msv_span text, const msv_phrase_table *table);

/* These three ignore `table->exceptions`, and phrases with '^' or '$'. msv_equals_phrase ignores a final period. The
 * others skip spaces and periods between the phrase and that end of `text`. */
bool msv_equals_phrase(msv_span text, const msv_phrase_table *table);
bool msv_starts_with_phrase(msv_span text, const msv_phrase_table *table);
bool msv_ends_with_phrase(msv_span text, const msv_phrase_table *table);

/* Returns the size of the decimal digit of any common script at `position`, or 0. Sets *digit to its value. */
size_t msv_scan_digit(const char *position, const char *end, int *digit);

/* Returns the end of the quotation or inline code that opens at `position` and closes on its line, or nullptr. */
const char *msv_skip_quotation(const char *position, const char *end);

#endif
