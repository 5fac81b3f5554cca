/* Detects prose after a value that states a different value.
 *
 * The rule on numbers applies in any language. */
#ifndef MSV_REPLY_PROSE_CONTRADICTION_H
#define MSV_REPLY_PROSE_CONTRADICTION_H

#include "document/document.h"
#include "reply/prose/sentences.h"

/* Returns the start of the sentence that contradicts `value`, or nullptr. `index` is that of `sentences`.
 * `repeats_prompt` says that the prose may be a copy of a prompt, whose numbers are unrelated to `value`. */
const char *msv_find_contradiction(const msv_node *value, const msv_sentence_list *sentences,
                                   const msv_sentence_index *index, bool repeats_prompt);

#endif
