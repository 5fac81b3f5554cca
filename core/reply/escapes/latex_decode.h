/* Decodes a JSON string that mixes unescaped LaTeX with JSON escapes, deciding each backslash separately. */
#ifndef MSV_REPLY_ESCAPES_LATEX_DECODE_H
#define MSV_REPLY_ESCAPES_LATEX_DECODE_H

#include "formats/json/scan.h"

typedef enum msv_latex_result : uint8_t {
  MSV_LATEX_DECODED,
  MSV_LATEX_AMBIGUOUS, /* a backslash has two reasonable readings */
  MSV_LATEX_UNRELATED  /* a backslash belongs to neither LaTeX nor JSON, as in a path or a regular expression */
} msv_latex_result;

/* `text` is a string as written whose evidence is MSV_LATEX_CERTAIN, and `quote` is the first byte of its opening
 * quote. Sets *decoded, in the arena of `ws`, only with MSV_LATEX_DECODED. */
msv_latex_result msv_decode_latex(msv_workspace *ws, msv_span text, char quote, msv_scanned_string *decoded);

#endif
