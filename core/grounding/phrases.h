/* Finds phrases in folded text, as whole words. */
#ifndef MSV_GROUNDING_PHRASES_H
#define MSV_GROUNDING_PHRASES_H

#include "grounding/folded_text.h"

typedef struct msv_phrase_index msv_phrase_index;

/* Returns an index allocated in `text->ws`, in linear time. `text` must outlive it. */
msv_phrase_index *msv_index_phrases(const msv_folded_text *text);

/* Appends the occurrences of `phrase`, a text of one segment, in source order. A phrase with a digit is a code, so
 * neither "INV-10" nor "100" is in "INV-100". The time is that of the positions that start like the phrase, each of
 * which is sorted once for each byte of the longest such phrase; it counts against the limit on work. */
void msv_find_phrase(msv_phrase_index *index, const msv_folded_text *phrase, msv_source_span_list *spans);

#endif
