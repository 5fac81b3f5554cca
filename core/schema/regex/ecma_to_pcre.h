/* Translates an ECMA-262 pattern to a PCRE2 pattern with the same meaning. */
#ifndef MSV_SCHEMA_REGEX_ECMA_TO_PCRE_H
#define MSV_SCHEMA_REGEX_ECMA_TO_PCRE_H

#include "base/buffer.h"

/* Appends the translation of `text` to `out`. Returns nullptr on success, or an error message. Syntax that only
 * PCRE2 has is an error. */
[[nodiscard]] const char *msv_translate_pattern(msv_buffer *out, const char *text, size_t size);

#endif
