/* Decodes JSON strings whose backslashes may not have been meant as escapes.
 *
 * [`start`, `end`) is an undecoded string, without its quotes, in padded text. */
#ifndef MSV_REPLY_ESCAPES_UNESCAPE_H
#define MSV_REPLY_ESCAPES_UNESCAPE_H

#include "formats/json/scan.h"

/* Returns whether valid escapes are evidently part of a Windows path, a LaTeX command or a pattern, as in
 * "\frac{1}{2}". */
bool msv_has_literal_backslashes(const char *start, const char *end);

/* A fast filter for any range of padded text. If it returns false, so does msv_has_literal_backslashes for every
 * string in the range. */
bool msv_has_suspect_escapes(const char *position, const char *end);

/* Returns whether an escape and the letters after it could be a short LaTeX command, as in "n\to infinity". */
bool msv_may_contain_latex_command(const char *start, const char *end);

/* Returns whether the text at `position` starts with a drive, a share, `.\`, `..\`, `~\` or `%NAME%\`. */
bool msv_starts_windows_path(const char *position);

/* Returns whether the whole string could be a relative Windows path, such as "logs\new". */
bool msv_may_be_relative_path(const char *start, const char *end);

/* How a string's backslashes were interpreted. */
typedef enum msv_unescape_result : uint8_t {
  MSV_ESCAPES_VALID,    /* as JSON defines them */
  MSV_ESCAPES_REPAIRED, /* unnecessary backslashes were removed */
  MSV_ESCAPES_LITERAL,  /* every backslash was kept */
  MSV_ESCAPES_MIXED,    /* those of LaTeX or quoted code were kept, and the others decoded */
  MSV_ESCAPES_AMBIGUOUS /* there are several reasonable interpretations, so the string is unusable */
} msv_unescape_result;

/* Sets *string to the decoded text, which points into the source or into `ws`. `quote` is the first byte of the
 * string's opening quote. */
msv_unescape_result msv_unescape_string(msv_workspace *ws, const char *start, const char *end, char quote,
                                        msv_scanned_string *string);

#endif
