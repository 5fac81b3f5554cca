#include "reply/escapes/latex_scan.h"
#include "reply/lexer/punctuation.h"

/* The size of \( or \\( when `bracket` is '(', or 0. */
static size_t get_delimiter_size(const char *position, char bracket) {
  if (*position != '\\')
    return 0;
  return position[1] == bracket ? 2 : position[1] == '\\' && position[2] == bracket ? 3 : 0;
}

static bool is_line_break(const char *position) {
  return *position == '\n' || (MSV_MATCH_LITERAL(position, "\\n") && !msv_scan_colliding_command(position).syntax);
}

/* Prices and shell variables also have dollar signs. Math has a space inside both or neither, and no name after it. */
static bool are_math_dollars(const char *opening, const char *closing) {
  return (opening[1] == ' ') == (closing[-1] == ' ') && !msv_is_alphanumeric(closing[1]) &&
         !msv_is_one_of(closing[1], "({_");
}

/* Records the span that a dollar sign opens, if it opens one. Returns the position at which to continue. */
static const char *open_dollar_span(msv_latex_scanner *scanner, const char *opening) {
  size_t size = opening[1] == '$' ? 2 : 1;
  const char *start = opening + size, *closing = start;
  for (; closing < scanner->text.end && *closing != '$'; closing += *closing == '\\' ? 2 : 1)
    if (size == 1 && is_line_break(closing))
      return start;
  if (closing < scanner->text.end && (size == 2 ? closing[1] == '$' : are_math_dollars(opening, closing))) {
    scanner->math = (msv_span){start, closing};
    scanner->math_end = closing + size;
    scanner->mode = size == 2 ? MSV_MATH_MULTILINE : MSV_MATH_INLINE;
  }
  return start;
}

/* The search stops at the next opening delimiter of the same kind, so each byte is searched once for each kind. */
static void open_bracket_span(msv_latex_scanner *scanner, const char *backslash, char opener, char closer) {
  size_t size = get_delimiter_size(backslash, opener);
  if (!size)
    return;
  bool is_multiline = opener == '[';
  for (const char *position = backslash + size; position < scanner->text.end; position += *position == '\\' ? 2 : 1) {
    size_t closing_size = get_delimiter_size(position, closer);
    if (closing_size) {
      scanner->math = (msv_span){backslash + size, position};
      scanner->math_end = position + closing_size;
      scanner->mode = is_multiline ? MSV_MATH_MULTILINE : MSV_MATH_INLINE;
      return;
    }
    if (get_delimiter_size(position, opener))
      return;
    is_multiline = is_multiline || is_line_break(position);
  }
}

static void track_environment(msv_latex_scanner *scanner, const char *backslash) {
  const char *name = backslash + 1 + (backslash[1] == '\\');
  if (MSV_MATCH_LITERAL(name, "begin{")) {
    scanner->environment_depth++;
    scanner->has_doubled_begin = backslash[1] == '\\';
  } else if (MSV_MATCH_LITERAL(name, "end{") && scanner->environment_depth > 0) {
    scanner->environment_depth--;
  }
}

static bool is_in_span(const msv_latex_scanner *scanner, const char *position) {
  return scanner->math_end && position < scanner->math_end;
}

bool msv_scan_next_latex_backslash(msv_latex_scanner *scanner) {
  const char *position = scanner->backslash ? scanner->backslash + 2 : scanner->text.start;
  while (position < scanner->text.end && *position != '\\')
    position = *position == '$' && !is_in_span(scanner, position) ? open_dollar_span(scanner, position) : position + 1;
  if (position >= scanner->text.end)
    return false;
  scanner->backslash = position;
  scanner->command = msv_scan_latex_command(position);
  track_environment(scanner, position);
  if (!is_in_span(scanner, position)) {
    scanner->mode = scanner->environment_depth > 0 ? MSV_MATH_MULTILINE : MSV_MATH_NONE;
    open_bracket_span(scanner, position, '(', ')');
    open_bracket_span(scanner, position, '[', ']');
  }
  return true;
}
