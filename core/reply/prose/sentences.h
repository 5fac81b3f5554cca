/* Splits the prose of a reply into sentences. */
#ifndef MSV_REPLY_PROSE_SENTENCES_H
#define MSV_REPLY_PROSE_SENTENCES_H

#include "reply/phrases/search.h"

/* The first `head_count` sentences of a text and its last ones, in order. Initialize `head_count` and `capacity`, which
 * is at most MSV_MAX_SENTENCE_COUNT, and zero the rest. */
typedef struct msv_sentence_list {
  size_t head_count, capacity, count;
  msv_span items[MSV_MAX_SENTENCE_COUNT];
} msv_sentence_list;

/* Appends the sentences of padded `text`, without list markers, fences, tokens, reasoning blocks and JSON objects. A
 * sentence longer than MSV_MAX_SENTENCE_BYTES is split. */
void msv_split_sentences(msv_sentence_list *list, msv_span text);

/* Returns the size of the sentence terminator of any common script at `position`, or 0. An ASCII one counts only before
 * a space. The text must be padded. */
size_t msv_get_terminator_size(const char *position);

/* Whether non-empty `text` ends with a sentence terminator or a colon. */
bool msv_has_final_punctuation(msv_span text);

#endif
