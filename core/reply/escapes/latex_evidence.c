#include "reply/escapes/latex_evidence.h"
#include "reply/escapes/backslashes.h"
#include "reply/lexer/punctuation.h"
#include "reply/lexer/word_list.h"

/* Whether a command name or a math delimiter follows `backslash`. */
static bool starts_latex_token(const char *backslash) {
  return msv_is_one_of(backslash[1], "()[]") || msv_scan_latex_command(backslash).syntax;
}

msv_escape_usage msv_get_escape_usage(msv_span text) {
  msv_escape_usage usage = {.has_equals_sign = memchr(text.start, '=', msv_span_get_size(text)) != nullptr,
                            .has_pattern_syntax = msv_span_contains_any_word(text, "'^|\"^|$'|[^|(?")};
  MSV_EACH_BACKSLASH (backslash, text.start, text.end) {
    if (backslash[1] == '\\') {
      usage.has_doubled_commands = usage.has_doubled_commands || starts_latex_token(backslash + 1);
    } else if (msv_is_control_escape(backslash) && !MSV_MATCH_LITERAL(backslash, "\\r\\n") &&
               !msv_scan_colliding_command(backslash).syntax) {
      usage.control_letters |= 1U << (backslash[1] - 'a');
      usage.has_trailing_spaces |= backslash[1] == 'n' && backslash[-1] == ' ';
    }
  }
  return usage;
}

static bool follows_single_space(const char *backslash) {
  return backslash[-1] == ' ' && !msv_is_space(backslash[-2]) && !msv_follows_control_escape(backslash - 1);
}

static bool follows_word(const char *position) {
  return msv_is_letter(position[-1]) && msv_is_letter(position[-2]);
}

static bool starts_word(const char *position) {
  return msv_is_letter(position[0]) && (msv_is_letter(position[1]) || !msv_is_ascii(position[1]));
}

/* A number, a one-letter variable or a closing bracket ends at `position`. */
static bool follows_operand(const char *position) {
  return (msv_is_alphanumeric(position[-1]) && !follows_word(position) && !msv_follows_control_escape(position)) ||
         msv_is_one_of(position[-1], ")]}|");
}

/* A number, a one-letter variable, a command or an opening bracket starts at `position`. */
static bool starts_operand(const char *position) {
  position += *position == '-';
  if (*position == '\\') {
    /* Two short commands in a row, as in 1\to\tan, may be table cells. */
    bool may_be_cell = position[-1] != ' ' && msv_scan_colliding_command(position).syntax > MSV_LATEX_DISTINCT;
    return !may_be_cell && starts_latex_token(position + (position[1] == '\\'));
  }
  return (msv_is_alphanumeric(*position) && !starts_word(position)) || msv_is_one_of(*position, "(|");
}

static bool has_relation_context(const char *backslash, const char *end) {
  bool is_short = end - backslash == 3, is_spaced = follows_single_space(backslash);
  if (*end == ' ' ? !starts_operand(end + 1) : (is_short && *end != '\\') || *end == '(' || !starts_operand(end))
    return false;
  /* Italian "casa \ne a scuola" has a word before the escape and no number after it. */
  return follows_operand(backslash - is_spaced) ||
         (is_spaced && follows_word(backslash - 1) && (!is_short || !msv_is_letter(end[1])));
}

/* Whether a term of a formula can start at the scanner's backslash. */
static bool can_start_term(const msv_latex_scanner *scanner, const msv_escape_usage *usage) {
  const char *backslash = scanner->backslash;
  if (follows_single_space(backslash))
    return backslash[1] != 'n' || !msv_is_one_of(backslash[-2], ";{");
  return backslash == scanner->text.start || msv_is_one_of(backslash[-1], "$(=/+*^_") ||
         (usage->has_equals_sign && follows_operand(backslash) && *msv_skip_inline_space(scanner->command.end) != '=');
}

/* Whether the letters up to `end` begin an identifier or an abbreviation: u_open, u8, u.name, u'text'. */
static bool continues_identifier(const char *backslash, const char *end) {
  if (*end == '_')
    return backslash[1] == 'n' && msv_is_letter(end[1]) && (msv_is_alphanumeric(end[2]) || end[2] == '_');
  /* Vim script indents "au BufEnter". */
  if (*end == ' ')
    return MSV_MATCH_LITERAL(end, " :=") || (end[1] != msv_ascii_to_lower(end[1]) && starts_word(end + 1));
  return msv_is_digit(*end) || (msv_is_one_of(*end, ".'-") && msv_is_letter(end[1])) || MSV_MATCH_LITERAL(end, "->") ||
         *end == ':' || !msv_is_ascii(*end);
}

bool msv_has_formula_context(const msv_latex_scanner *scanner, const msv_escape_usage *usage) {
  const char *backslash = scanner->backslash, *end = scanner->command.end;
  switch (scanner->command.syntax) {
  case MSV_LATEX_RELATION:
    return has_relation_context(backslash, end);
  case MSV_LATEX_SYMBOL:
    return can_start_term(scanner, usage) && !continues_identifier(backslash, end);
  case MSV_LATEX_PREFIX:
    return (can_start_term(scanner, usage) || (backslash[1] == 't' && follows_operand(backslash))) &&
           (msv_is_one_of(*end, "(^") || (*end == '{' && end[1] != '}') || MSV_MATCH_LITERAL(backslash, "\\not=") ||
            ((*end == ' ' || *end == '\\') && starts_operand(end + (*end == ' '))));
  case MSV_LATEX_BRACED:
    return (*end == '{' && end[1] != '}') || (backslash[-1] == '{' && *end == ' ' && end - backslash == 3);
  case MSV_LATEX_MATH_ONLY:
    return backslash[1] == 't' && (backslash[-1] == '^' || MSV_MATCH_LITERAL(backslash - 2, "^{"));
  default:
    return true;
  }
}

static msv_latex_evidence rate_distinct_command(const msv_latex_scanner *scanner, bool is_only_use) {
  const char *backslash = scanner->backslash, *end = scanner->command.end;
  if (scanner->mode == MSV_MATH_INLINE)
    return MSV_LATEX_CERTAIN;
  if (backslash[1] == 't' && msv_follows_control_escape(backslash))
    return is_only_use ? MSV_LATEX_CERTAIN : MSV_LATEX_ABSENT;
  /* "foo\bar" may be a path or a backspace, and "\ref" a carriage return. */
  bool is_short = end - backslash <= 5 && *end != '{';
  return is_short && (follows_word(backslash) || !is_only_use) ? MSV_LATEX_LIKELY : MSV_LATEX_CERTAIN;
}

/* For a short command outside inline math whose context is not that of a formula. */
static msv_latex_evidence rate_command_in_prose(const msv_latex_scanner *scanner) {
  const char *backslash = scanner->backslash, *end = scanner->command.end;
  bool is_spaced = follows_single_space(backslash), is_whole = end >= scanner->text.end;
  /* \ne is excluded because "e" is a word in Italian and Portuguese. */
  bool is_operator =
      (scanner->command.syntax == MSV_LATEX_RELATION && !(end - backslash == 3 && backslash[1] == 'n')) ||
      MSV_MATCH_LITERAL(backslash, "\\tan");
  if (is_operator &&
      ((is_spaced && (is_whole || (*end == ' ' && end[1] != '='))) || (backslash == scanner->text.start && is_whole)))
    return MSV_LATEX_LIKELY;
  /* Lines do start with "e)", "e-mail" and "u_max", but seldom after a space or as the last word. */
  bool starts_term = backslash == scanner->text.start || msv_is_one_of(backslash[-1], " $({=");
  bool is_possible = backslash[1] != 'n' || is_whole || (starts_term && !msv_is_one_of(*end, ".-)_"));
  return is_possible ? MSV_LATEX_POSSIBLE : MSV_LATEX_ABSENT;
}

static msv_latex_evidence rate_colliding_command(const msv_latex_scanner *scanner, const msv_escape_usage *usage) {
  const char *backslash = scanner->backslash, *end = scanner->command.end;
  bool is_line_feed = backslash[1] == 'n', is_only_use = !msv_uses_control_escape(usage, backslash[1]);
  if (scanner->command.syntax == MSV_LATEX_DISTINCT)
    return rate_distinct_command(scanner, is_only_use);
  bool has_context = msv_has_formula_context(scanner, usage);
  if (scanner->mode == MSV_MATH_INLINE) {
    /* Correctly escaped TeX may wrap a line inside a formula. */
    if (is_line_feed && usage->has_doubled_commands && !is_only_use && scanner->command.syntax == MSV_LATEX_SYMBOL &&
        !msv_is_one_of(backslash[-1], " $"))
      return MSV_LATEX_LIKELY;
    if (has_context || (is_only_use && !usage->has_doubled_commands))
      return MSV_LATEX_CERTAIN;
    return usage->has_doubled_commands && !is_only_use ? MSV_LATEX_POSSIBLE : MSV_LATEX_LIKELY;
  }
  if (!is_line_feed && msv_follows_control_escape(backslash))
    return is_only_use && (scanner->mode || (has_context && *end == '{')) ? MSV_LATEX_LIKELY : MSV_LATEX_ABSENT;
  if (!has_context)
    return is_only_use ? rate_command_in_prose(scanner) : MSV_LATEX_ABSENT;

  bool is_spaced = follows_single_space(backslash) && !(is_line_feed && usage->has_trailing_spaces);
  if (is_line_feed && scanner->command.syntax == MSV_LATEX_RELATION && is_spaced && end - backslash > 3)
    return MSV_LATEX_CERTAIN;
  if (!is_only_use)
    return is_spaced || (*end == '{' && !is_line_feed) ? MSV_LATEX_LIKELY : MSV_LATEX_ABSENT;
  /* French "au" and the "o" of a table cell can follow a tab. */
  bool is_in_sentence = scanner->command.syntax == MSV_LATEX_SYMBOL && *end == ' ' && starts_word(end + 1);
  bool may_be_cell = !is_spaced && backslash > scanner->text.start && !msv_is_one_of(*end, "{(^");
  return is_line_feed || (!scanner->mode && (is_in_sentence || may_be_cell)) ? MSV_LATEX_LIKELY : MSV_LATEX_CERTAIN;
}

/* Markdown escapes brackets too: \(except Mondays\), item\(s\), \[1\], \(2024\) and \(555\) 0100 are not math. */
static bool is_math_content(const msv_latex_scanner *scanner) {
  const char *opening = scanner->math.start - (scanner->math.start[-3] == '\\' ? 3 : 2);
  bool has_word = false, has_operator = false;
  size_t digit_count = 0;
  for (const char *position = scanner->math.start; position < scanner->math.end; position++) {
    has_operator |= msv_is_one_of(*position, "=^<>+_{") ||
                    (MSV_MATCH_LITERAL(position, "\\\\") && starts_latex_token(position + 1));
    digit_count += msv_is_digit(*position);
    /* Consecutive letters name points or factors: ABC, xyz. */
    has_word |= !msv_is_ascii(*position) || (msv_is_letter(*position) && follows_word(position) &&
                                             position[-3] != '\\' && *position != position[-1] + 1);
    position += *position == '\\';
  }
  size_t size = msv_span_get_size(scanner->math);
  if (has_operator || has_word || scanner->math.start[-1] == '[' || size == 0)
    return has_operator;
  bool is_phone_or_year = digit_count == size && (size == 4 || msv_is_digit(*msv_skip_inline_space(scanner->math_end)));
  return !is_phone_or_year && (!msv_is_alphanumeric(opening[-1]) || msv_follows_control_escape(opening));
}

static msv_latex_evidence rate_backslash(const msv_latex_scanner *scanner, const msv_escape_usage *usage) {
  const char *backslash = scanner->backslash, *end = scanner->command.end;
  if (msv_is_control_escape(backslash))
    return scanner->command.syntax ? rate_colliding_command(scanner, usage) : MSV_LATEX_ABSENT;
  uint32_t code_point;
  bool is_certain;
  if (msv_is_one_of(backslash[1], "()[]") && (scanner->math.start == backslash + 2 || scanner->math.end == backslash))
    is_certain = !usage->has_pattern_syntax && is_math_content(scanner);
  else if (end - backslash < 3)
    is_certain = !usage->has_pattern_syntax && scanner->mode && msv_is_one_of(backslash[1], "{}%,;");
  else
    is_certain = !msv_scan_escape(backslash, &code_point) &&
                 (scanner->mode || *end == '{' || (scanner->command.syntax && !follows_word(backslash)));
  return is_certain ? MSV_LATEX_CERTAIN : MSV_LATEX_ABSENT;
}

msv_latex_evidence msv_get_latex_evidence(msv_span text) {
  msv_escape_usage usage = msv_get_escape_usage(text);
  msv_latex_scanner scanner = {.text = text};
  msv_latex_evidence strongest = MSV_LATEX_ABSENT;
  while (strongest != MSV_LATEX_CERTAIN && msv_scan_next_latex_backslash(&scanner)) {
    msv_latex_evidence evidence = rate_backslash(&scanner, &usage);
    strongest = evidence > strongest ? evidence : strongest;
  }
  return strongest;
}
