/* Determines whether a JSON string holds LaTeX whose backslashes were not escaped. */
#ifndef MSV_REPLY_ESCAPES_LATEX_EVIDENCE_H
#define MSV_REPLY_ESCAPES_LATEX_EVIDENCE_H

#include "reply/escapes/latex_scan.h"

typedef enum msv_latex_evidence : uint8_t {
  MSV_LATEX_ABSENT,
  MSV_LATEX_POSSIBLE, /* an escape also matches a command name; that matters only if the value has other errors */
  MSV_LATEX_LIKELY,   /* an escape has two reasonable readings */
  MSV_LATEX_CERTAIN
} msv_latex_evidence;

/* How one string uses the escapes that match no command name. */
typedef struct msv_escape_usage {
  uint32_t control_letters; /* bit `letter - 'a'` is set for each such \b, \f, \n, \r and \t */
  bool has_trailing_spaces; /* before such a \n */
  bool has_doubled_commands;
  bool has_equals_sign;
  bool has_pattern_syntax; /* of a regular expression, which escapes brackets too */
} msv_escape_usage;

/* `text` is a string as written, without its quotes, in padded text. */
msv_escape_usage msv_get_escape_usage(msv_span text);

/* The strongest evidence of any backslash in `text`. */
msv_latex_evidence msv_get_latex_evidence(msv_span text);

/* Whether the text around the scanner's current command fits its msv_latex_class, as operands beside a relation do. */
bool msv_has_formula_context(const msv_latex_scanner *scanner, const msv_escape_usage *usage);

/* Whether the string uses the escape with `letter` as a control character elsewhere. */
static inline bool msv_uses_control_escape(const msv_escape_usage *usage, char letter) {
  return usage->control_letters >> (letter - 'a') & 1;
}

#endif
