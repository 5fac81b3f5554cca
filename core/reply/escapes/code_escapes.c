#include "reply/escapes/code_escapes.h"
#include "reply/escapes/backslashes.h"
#include "reply/lexer/punctuation.h"
#include "reply/lexer/word_list.h"

static const char SHELL_COMMANDS[] = "awk|cat|cd|cp|cut|echo|egrep|git|grep|ls|mkdir|mv|perl|printf|rg|rm|sed|tr";
static const char CODE_SIGNS[] = "==|!=|);|()|=>|&&|$(|${";

/* What a pass over the string has found. A "literal" is a string literal of the quoted code. */
typedef struct code_scanner {
  msv_span text;
  char open_quote;            /* of the current literal, or 0 */
  bool is_code_literal;       /* that literal has code syntax, such as = or the prefix r before it */
  size_t pending_apostrophes; /* \' in that literal */
  bool is_in_backticks, has_escaped_quotes;
  size_t kept_apostrophes;     /* \' in a closed '...' literal, or in the shell idiom '\'' */
  size_t other_apostrophes;    /* any other \' */
  size_t unpaired_apostrophes; /* those of the others that are not inside or after a word, modulo 2 */
  bool has_code_apostrophe;    /* a kept \' lies in such a literal */
  bool has_ambiguous_repair;   /* \', \_, \x or \u{ where code would keep the backslash and prose would not */
  bool has_pattern_escape, has_sign_escape, has_word_boundary;
  bool has_unquoted_escape;  /* a backslash that forms no JSON escape, outside any literal */
  bool has_control_escape;   /* \n, \r or \t outside any literal */
  bool has_ambiguous_escape; /* an escape that is valid in both JSON and the code */
} code_scanner;

static bool has_literal_prefix(const char *quote) {
  return msv_is_one_of(quote[-1], "bfruL") &&
         (!msv_is_alphanumeric(quote[-2]) || msv_follows_control_escape(quote - 1));
}

static void open_literal(code_scanner *scanner, const char *position, char quote) {
  char previous = position[-1 - (position[-1] == ' ')];
  scanner->open_quote = quote;
  scanner->is_code_literal = scanner->is_in_backticks || has_literal_prefix(position) ||
                             msv_is_one_of(previous, "=[{+") || MSV_MATCH_LITERAL(position - 5, "LIKE ") ||
                             (position[-1] == '(' && msv_is_alphanumeric(position[-2]));
}

static void close_literal(code_scanner *scanner) {
  if (scanner->open_quote == '\'') {
    scanner->kept_apostrophes += scanner->pending_apostrophes;
    scanner->has_code_apostrophe |= scanner->pending_apostrophes > 0 && scanner->is_code_literal;
  } else {
    scanner->other_apostrophes += scanner->pending_apostrophes;
    scanner->has_ambiguous_repair |= scanner->pending_apostrophes > 0 && scanner->is_code_literal;
  }
  scanner->open_quote = 0;
  scanner->pending_apostrophes = 0;
}

/* `position` is at the quote, or at the backslash of \". */
static void scan_quote(code_scanner *scanner, const char *position, char quote) {
  bool follows_word = (msv_is_alphanumeric(position[-1]) || !msv_is_ascii(position[-1])) &&
                      !msv_follows_control_escape(position) && !has_literal_prefix(position);
  if (!scanner->open_quote && (quote == '"' || !follows_word))
    open_literal(scanner, position, quote);
  else if (scanner->open_quote == quote && (quote == '"' || !follows_word || !msv_is_letter(position[1])))
    close_literal(scanner);
}

static void scan_escaped_apostrophe(code_scanner *scanner, const char *backslash) {
  if (backslash[-1] == '\'' && backslash[-2] != '\\' && backslash[2] == '\'' && backslash > scanner->text.start)
    scanner->has_code_apostrophe = true;
  if (scanner->open_quote) {
    scanner->pending_apostrophes++;
    /* Prose has apostrophes only in or after a word. */
    scanner->is_code_literal |=
        scanner->open_quote == '\'' && msv_is_ascii(backslash[-1]) && !msv_is_alphanumeric(backslash[-1]);
  } else if (backslash[-1] == '\'' && backslash[-2] != '\\') {
    scanner->kept_apostrophes++;
  } else {
    bool is_in_word =
        msv_is_alphanumeric(backslash[-1]) && (msv_is_letter(backslash[2]) || !msv_is_ascii(backslash[2]));
    scanner->other_apostrophes++;
    scanner->unpaired_apostrophes ^= !is_in_word;
    scanner->has_ambiguous_repair |= is_in_word && scanner->is_in_backticks;
  }
}

static void scan_escape(code_scanner *scanner, const char *backslash, char quote) {
  char next = backslash[1];
  if (next == '"') {
    scanner->has_escaped_quotes = true;
    scan_quote(scanner, backslash, '"');
  } else if (next == '\'') {
    if (quote == '\'')
      scan_quote(scanner, backslash, '\'');
    else
      scan_escaped_apostrophe(scanner, backslash);
  } else if (msv_is_one_of(next, "nrt")) {
    *(scanner->open_quote ? &scanner->has_ambiguous_escape : &scanner->has_control_escape) = true;
  } else if (msv_is_one_of(next, "\\/fu\r\n") || backslash + 1 == scanner->text.end) {
    scanner->has_ambiguous_escape = true;
    scanner->has_ambiguous_repair |= scanner->open_quote && MSV_MATCH_LITERAL(backslash, "\\u{");
  } else {
    scanner->has_ambiguous_repair |= next == 'x' && scanner->open_quote == '\'';
    scanner->has_unquoted_escape |= !scanner->open_quote;
    scanner->has_word_boundary |= next == 'b';
    scanner->has_sign_escape |= !msv_is_one_of(next, "_b") && msv_is_ascii(next);
    scanner->has_ambiguous_repair |=
        next == '_' && (scanner->is_in_backticks || (scanner->open_quote && scanner->is_code_literal));
    scanner->has_pattern_escape |=
        scanner->open_quote && (scanner->is_code_literal || msv_is_one_of(next, "dswDSW")) && next != '_';
  }
}

static code_scanner scan_code(msv_span text, char quote) {
  code_scanner scanner = {.text = text};
  for (const char *position = text.start; position < text.end; position++) {
    if (*position == '\\')
      scan_escape(&scanner, position++, quote);
    else if ((*position == '\'' && quote != '\'') || *position == '"')
      scan_quote(&scanner, position, *position);
    else if (*position == '`')
      scanner.is_in_backticks = !scanner.is_in_backticks;
  }
  scanner.other_apostrophes += scanner.pending_apostrophes;
  scanner.has_ambiguous_repair |= scanner.pending_apostrophes > 0 && scanner.open_quote == '"';
  return scanner;
}

static bool is_shell_command(msv_span text) {
  return (*text.start == msv_ascii_to_lower(*text.start) && msv_starts_with_any_word(text, SHELL_COMMANDS)) ||
         msv_span_contains_any_word(text, "grep|sed -|awk|-exec");
}

msv_code_escape_class msv_classify_code_escapes(msv_span text, char quote, bool is_pattern) {
  code_scanner found = scan_code(text, quote);
  bool is_shell = is_shell_command(text), is_code = is_shell || msv_span_contains_any_word(text, CODE_SIGNS);
  bool has_pattern = (found.has_sign_escape || found.has_word_boundary) && found.has_escaped_quotes &&
                     (is_pattern || is_code || found.has_pattern_escape);
  if (!has_pattern && found.kept_apostrophes == 0) {
    bool may_be_code = found.other_apostrophes > 0 && (is_code || is_pattern) &&
                       (found.unpaired_apostrophes || (is_shell && found.other_apostrophes % 2));
    return found.has_ambiguous_repair || may_be_code ? MSV_CODE_AMBIGUOUS : MSV_CODE_ABSENT;
  }
  /* With a line break and an unquoted or unclosed pattern, it is unknown which of the two a \n belongs to. */
  bool is_ambiguous = found.has_ambiguous_escape || found.other_apostrophes > 0 ||
                      (found.has_control_escape && (found.has_unquoted_escape || found.open_quote)) ||
                      !(has_pattern || found.has_code_apostrophe || is_code);
  return is_ambiguous ? MSV_CODE_AMBIGUOUS : MSV_CODE_LITERAL;
}
