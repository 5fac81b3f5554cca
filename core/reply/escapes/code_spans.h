/* Finds Markdown code spans and fenced blocks inside a JSON string, whose quotes do not end the string. */
#ifndef MSV_REPLY_ESCAPES_CODE_SPANS_H
#define MSV_REPLY_ESCAPES_CODE_SPANS_H

#include "base/text.h"

/* Returns the contents of the span that the backticks at `opening` start, or nullptr pointers if they start none. A
 * span closes on its line. A fenced block needs the name of a language other than JSON, which could be a second answer.
 * `string_start` is after the string's opening quote, and `text_end` is the end of the padded text. */
msv_span msv_find_code_span(const char *opening, const char *string_start, const char *text_end);

/* Whether the text from `start` up to `end` has an odd number of backticks. */
bool msv_has_open_code_span(const char *start, const char *end);

#endif
