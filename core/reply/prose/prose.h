/* Decides whether the prose around a value disqualifies it as the answer, in any format. */
#ifndef MSV_REPLY_PROSE_PROSE_H
#define MSV_REPLY_PROSE_PROSE_H

#include "base/text.h"
#include "document/document.h"

/* Spans of the reply's text. Either may be empty. */
typedef struct msv_prose {
  msv_span before, after;
  const char *lead_in_start;  /* in `before`: the end of the previous value, if there is one */
  bool is_inline;             /* the value is part of a sentence, or may be a citation */
  bool has_invalid_successor; /* a value that is not valid follows */
  bool repeats_prompt;        /* a template follows */
} msv_prose;

/* Fails and returns false if the prose calls `value` an example, refuses the task, retracts `value`, says that it is
 * incomplete (all MSV_NO_ANSWER), or contradicts it (MSV_AMBIGUOUS). */
[[nodiscard]] bool msv_check_prose(msv_workspace *ws, msv_padded_text text, const msv_node *value,
                                   const msv_prose *prose);

/* As msv_check_prose, for a value that a user's grammar read between the two spans. Also fails if the answer ends in
 * unquoted text that ends in a sign-off or, unless `is_fenced`, may continue. */
[[nodiscard]] bool msv_check_grammar_answer(msv_workspace *ws, msv_padded_text text, const msv_node *value,
                                            const msv_prose *prose, bool is_fenced);

/* Whether `text` says that what precedes it is wrong, or is an incomplete list. */
bool msv_has_retraction(msv_span text);

#endif
