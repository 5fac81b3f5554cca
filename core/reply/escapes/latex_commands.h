/* Recognizes LaTeX commands, and classifies those whose first letter also forms a JSON escape. */
#ifndef MSV_REPLY_ESCAPES_LATEX_COMMANDS_H
#define MSV_REPLY_ESCAPES_LATEX_COMMANDS_H

#include "base/text.h"

/* The classes after MSV_LATEX_DISTINCT also read as a control character and a short word: \nu is a line feed and "u".
 */
typedef enum msv_latex_class : uint8_t {
  MSV_LATEX_UNKNOWN,
  MSV_LATEX_DISTINCT, /* \frac, \times: "rac" and "imes" are not words */
  MSV_LATEX_RELATION, /* \neq, \to: between two operands */
  MSV_LATEX_SYMBOL,   /* \nu, \tau: an operand */
  MSV_LATEX_PREFIX,   /* \tan, \neg: before an operand */
  MSV_LATEX_BRACED,   /* \text{...}, {\rm ...} */
  MSV_LATEX_MATH_ONLY /* \top, \ni: recognized by math delimiters or a superscript alone */
} msv_latex_class;

typedef struct msv_latex_command {
  msv_latex_class syntax;
  const char *end; /* after the name, known or not */
} msv_latex_command;

/* Both scan the command name after `backslash`, in padded text. msv_scan_colliding_command recognizes only the
 * commands that start with b, f, n, r or t; msv_scan_latex_command recognizes all. */
msv_latex_command msv_scan_colliding_command(const char *backslash);
msv_latex_command msv_scan_latex_command(const char *backslash);

#endif
