/* Iterates over the backslashes of a JSON string as written, and tracks the LaTeX math span that each lies in. */
#ifndef MSV_REPLY_ESCAPES_LATEX_SCAN_H
#define MSV_REPLY_ESCAPES_LATEX_SCAN_H

#include "reply/escapes/latex_commands.h"

typedef enum msv_math_mode : uint8_t {
  MSV_MATH_NONE,
  MSV_MATH_INLINE,   /* $...$ or \(...\) on one line */
  MSV_MATH_MULTILINE /* $$...$$, \[...\], an environment, or \(...\) with a line break */
} msv_math_mode;

/* Initialize `text` and leave the rest zero. */
typedef struct msv_latex_scanner {
  msv_span text;
  const char *backslash; /* the current one; a doubled backslash is visited once */
  msv_latex_command command;
  msv_math_mode mode;
  msv_span math;            /* the contents of the latest delimited span */
  const char *math_end;     /* after that span's closing delimiter */
  size_t environment_depth; /* \begin minus \end */
  bool has_doubled_begin;   /* the innermost environment was opened by \\begin */
} msv_latex_scanner;

/* Advances to the next backslash. Returns false at the end of `text`. A whole iteration takes linear time. */
bool msv_scan_next_latex_backslash(msv_latex_scanner *scanner);

#endif
