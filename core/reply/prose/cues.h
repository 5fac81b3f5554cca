/* Recognizes elisions, null literals, list markers and remarks in one line or cell.
 *
 * Every span must be non-empty, and in padded text. */
#ifndef MSV_REPLY_PROSE_CUES_H
#define MSV_REPLY_PROSE_CUES_H

#include "base/text.h"

/* Returns whether `text` replaces omitted data, as `...` and `and 3 more` do. */
bool msv_is_elision(msv_span text);

bool msv_ends_with_ellipsis(msv_span text);

/* Returns whether `text` is a word for no value, such as `None` or `N/A`. */
bool msv_is_null_literal(msv_span text);

/* Returns the size of the list marker, such as `- ` or `2. `, that `text` starts with; else 0. */
size_t msv_match_list_marker(msv_span text);

/* Returns whether `text` starts with a greeting or ends with a colon, so that more paragraphs may follow. */
bool msv_is_letter_opening(msv_span text);

/* Returns whether `text` has final punctuation, or is too long for a name. */
bool msv_is_sentence_like(msv_span text);

/* Returns whether `line` starts with a phrase such as "Let me know". */
bool msv_starts_with_sign_off(msv_span line);

/* Returns whether `line` starts with an apology, such as "I am sorry". */
bool msv_starts_with_refusal(msv_span line);

/* Returns whether `line` addresses the reader, with a sign-off, a refusal or a lead-in. */
bool msv_starts_with_remark(msv_span line);

/* Returns whether `line` is a remark, a heading, a horizontal rule or a comment on the answer. */
bool msv_is_commentary(msv_span line);

/* Returns whether `key`, the text before a colon, is a label such as `Note` or `Answer`. */
bool msv_is_remark_label(msv_span key);

#endif
