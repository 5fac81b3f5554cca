/* Detects backslashes that belong to source code or a regular expression in a JSON string, as in grep \"a\|b\". */
#ifndef MSV_REPLY_ESCAPES_CODE_ESCAPES_H
#define MSV_REPLY_ESCAPES_CODE_ESCAPES_H

#include "base/text.h"

typedef enum msv_code_escape_class : uint8_t {
  MSV_CODE_ABSENT,   /* nothing shows that a backslash belongs to code */
  MSV_CODE_LITERAL,  /* each backslash that forms no JSON escape is literal, and so is \b */
  MSV_CODE_AMBIGUOUS /* a backslash may belong to the code or to the JSON */
} msv_code_escape_class;

/* `text` is an undecoded string, without its quotes, in padded text. `quote` is the first byte of its opening quote.
 * `is_pattern` means that the string has other evidence of a regular expression. */
msv_code_escape_class msv_classify_code_escapes(msv_span text, char quote, bool is_pattern);

#endif
