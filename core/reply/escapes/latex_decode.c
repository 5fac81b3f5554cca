#include "reply/escapes/latex_decode.h"
#include "reply/escapes/backslashes.h"
#include "reply/escapes/latex_evidence.h"
#include "reply/lexer/punctuation.h"

/* What to do with a backslash and the byte after it. */
typedef enum reading : uint8_t { KEEP_BOTH, DECODE_ESCAPE, DROP_BACKSLASH, AMBIGUOUS, UNRELATED } reading;

typedef struct latex_decoder {
  msv_latex_scanner scanner;
  msv_escape_usage usage;
  char quote;
  const char *directory_end; /* of the latest command outside math, when read as a directory name */
  const char *separator_end; /* of the latest run of four backslashes */
} latex_decoder;

/* A line can start with the "e" of \ne or the "u" of \nu, so only the surrounding text can decide. */
static reading read_short_n_command(const latex_decoder *decoder) {
  const msv_latex_scanner *scanner = &decoder->scanner;
  const char *backslash = scanner->backslash;
  bool is_spaced = backslash[-1] == ' ' && !decoder->usage.has_trailing_spaces;
  bool is_only_use = !msv_uses_control_escape(&decoder->usage, 'n');
  bool has_context = msv_has_formula_context(scanner, &decoder->usage);
  if (scanner->mode == MSV_MATH_INLINE)
    return has_context || is_spaced || is_only_use || backslash[-1] == '{' ? KEEP_BOTH : AMBIGUOUS;
  if (scanner->mode == MSV_MATH_MULTILINE && backslash == scanner->math.start)
    return AMBIGUOUS;
  if (scanner->command.syntax == MSV_LATEX_RELATION) {
    if (has_context && (is_spaced || is_only_use || scanner->mode))
      return KEEP_BOTH;
    /* No relation precedes these: the line is "e = 2", "e^x" or the list item "e)". */
    if (msv_is_one_of(*msv_skip_inline_space(scanner->command.end), "=^).") && backslash[-1] != ' ')
      return DECODE_ESCAPE;
    if (is_spaced && scanner->command.end - backslash > 3)
      return KEEP_BOTH;
  } else if (has_context && (is_only_use || (is_spaced && scanner->mode))) {
    return KEEP_BOTH;
  }
  bool follows_sentence = !scanner->mode && msv_is_one_of(backslash[-1], ".:") && !has_context;
  return follows_sentence && !msv_is_one_of(*scanner->command.end, "_{") ? DECODE_ESCAPE : AMBIGUOUS;
}

static reading read_known_command(const latex_decoder *decoder) {
  const msv_latex_scanner *scanner = &decoder->scanner;
  const char *backslash = scanner->backslash;
  if (scanner->command.syntax == MSV_LATEX_DISTINCT)
    return KEEP_BOTH;
  if (backslash[1] == 'n')
    return read_short_n_command(decoder);
  bool is_literal = scanner->mode || !msv_uses_control_escape(&decoder->usage, backslash[1]) ||
                    msv_has_formula_context(scanner, &decoder->usage);
  return is_literal ? KEEP_BOTH : AMBIGUOUS;
}

/* Whether the current backslash may lie in a path that also has a command's name: beta\new, D:\new\beta. */
static bool may_separate_directories(const latex_decoder *decoder) {
  const char *backslash = decoder->scanner.backslash, *end = decoder->scanner.command.end;
  if (decoder->scanner.mode)
    return false;
  bool follows_drive = backslash[-1] == ':' && msv_is_letter(backslash[-2]) && !msv_is_alphanumeric(backslash[-3]);
  bool precedes_directory =
      end - backslash > 3 && *end == '\\' &&
      (msv_scan_latex_command(end).syntax || (msv_is_letter(end[1]) && !msv_is_control_escape(end)));
  return backslash == decoder->directory_end || follows_drive || precedes_directory;
}

/* A control escape that matches no known command. */
static reading read_control_escape(const latex_decoder *decoder) {
  const msv_latex_scanner *scanner = &decoder->scanner;
  const char *backslash = scanner->backslash, *end = scanner->command.end;
  bool has_name = backslash[2] >= 'a' && backslash[2] <= 'z';
  if (backslash[1] == 'b' || backslash[1] == 'f')
    return has_name && (scanner->mode || *end == '{') ? KEEP_BOTH : UNRELATED;
  /* A macro such as \rank{A} or \tr(A). */
  if (has_name && backslash[1] != 'n' && (scanner->mode == MSV_MATH_INLINE || MSV_MATCH_LITERAL(backslash, "\\text")))
    return KEEP_BOTH;
  if (has_name && may_separate_directories(decoder))
    return UNRELATED;
  if (has_name && (*end == '{' || (*end == '}' && backslash[-1] == '{') || backslash[1] == 'r' ||
                   (backslash[1] == 't' ? !msv_follows_control_escape(backslash)
                                        : scanner->mode && backslash[-1] == ' ' && end - backslash > 4 &&
                                              !decoder->usage.has_trailing_spaces)))
    return AMBIGUOUS;
  /* In print("a\n"), the escape belongs to the quoted program. */
  const char *next = backslash + 2 + (backslash[2] == '\\');
  return msv_is_one_of(*next, "'\"") && next < scanner->text.end && msv_is_one_of(next[1], "),;") ? AMBIGUOUS
                                                                                                  : DECODE_ESCAPE;
}

/* Two backslashes are one escaped backslash or LaTeX's row separator. */
static reading read_doubled_backslash(latex_decoder *decoder) {
  const msv_latex_scanner *scanner = &decoder->scanner;
  const char *backslash = scanner->backslash;
  bool is_in_environment = scanner->environment_depth > 0;
  if (backslash + 2 == decoder->separator_end)
    return DECODE_ESCAPE;
  if (MSV_MATCH_LITERAL(backslash, "\\\\\\\\")) {
    decoder->separator_end = backslash + 4;
    return is_in_environment ? DECODE_ESCAPE : AMBIGUOUS;
  }
  bool has_row_spacing = backslash[2] == '[' && scanner->math.start != backslash + 3;
  if (is_in_environment && !scanner->has_doubled_begin) {
    bool may_be_command = msv_is_letter(backslash[2]) || (msv_is_one_of(backslash[2], "()[]{},") && !has_row_spacing);
    return may_be_command ? AMBIGUOUS : KEEP_BOTH;
  }
  msv_latex_command command = msv_scan_latex_command(backslash + 1);
  if (command.syntax || (command.end - backslash > 4 && (scanner->mode || *command.end == '{')) ||
      (msv_is_one_of(backslash[2], "()[]{}$%,;!|&#") && !has_row_spacing))
    return DECODE_ESCAPE;
  bool ends_row = backslash[2] == ' ' ? backslash[-1] == ' ' && scanner->mode != MSV_MATH_INLINE
                                      : backslash[2] == '\n' || MSV_MATCH_LITERAL(backslash + 2, "\\n");
  return ends_row && !decoder->usage.has_doubled_commands ? KEEP_BOTH : AMBIGUOUS;
}

/* \' and \" are escaped quotes, or the accents of caf\'e and Schr\"odinger. */
static reading read_quote(const latex_decoder *decoder) {
  const char *backslash = decoder->scanner.backslash;
  bool is_in_word = msv_is_letter(backslash[-1]) && !msv_follows_control_escape(backslash);
  if (backslash[2] == '{' || (is_in_word && msv_is_one_of(backslash[2], "aeiou")))
    return AMBIGUOUS;
  bool is_delimiter = backslash[1] == '"' || decoder->quote == '\'';
  return is_delimiter || is_in_word ? DROP_BACKSLASH : AMBIGUOUS;
}

static reading read_backslash(latex_decoder *decoder) {
  const msv_latex_scanner *scanner = &decoder->scanner;
  const char *backslash = scanner->backslash, *end = scanner->command.end;
  uint32_t code_point;
  if (backslash + 1 >= scanner->text.end)
    return UNRELATED;
  if (msv_is_control_escape(backslash))
    return scanner->command.syntax ? read_known_command(decoder) : read_control_escape(decoder);
  if (backslash[1] == '\\')
    return read_doubled_backslash(decoder);
  if (backslash[1] == '"' || backslash[1] == '\'')
    return read_quote(decoder);
  if (msv_scan_escape(backslash, &code_point))
    return DECODE_ESCAPE;
  if (end - backslash > 2 && !(backslash[1] == 'u' && msv_is_digit(*end)))
    return scanner->command.syntax || scanner->mode || *end == '{' ? KEEP_BOTH : UNRELATED;
  bool is_literal =
      msv_is_one_of(backslash[1], "()[]{}$%&#,;: |") || (scanner->mode && msv_is_one_of(backslash[1], "!_>"));
  return is_literal ? KEEP_BOTH : UNRELATED;
}

msv_latex_result msv_decode_latex(msv_workspace *ws, msv_span text, char quote, msv_scanned_string *decoded) {
  latex_decoder decoder = {.scanner = {.text = text}, .usage = msv_get_escape_usage(text), .quote = quote};
  msv_buffer output = {.ws = ws};
  msv_buffer_reserve(&output, msv_span_get_size(text));
  const char *copied_end = text.start;
  while (msv_scan_next_latex_backslash(&decoder.scanner)) {
    const char *backslash = decoder.scanner.backslash;
    /* The second half of a surrogate pair was decoded with the first. */
    if (backslash < copied_end)
      continue;
    reading found = read_backslash(&decoder);
    if (found == AMBIGUOUS || found == UNRELATED)
      return found == AMBIGUOUS ? MSV_LATEX_AMBIGUOUS : MSV_LATEX_UNRELATED;
    if (found == KEEP_BOTH && !decoder.scanner.mode && decoder.scanner.command.syntax)
      decoder.directory_end = msv_skip_file_name(decoder.scanner.command.end);
    if (found == KEEP_BOTH)
      continue;
    msv_append_bytes(&output, copied_end, (size_t)(backslash - copied_end));
    copied_end = backslash + 1;
    if (found == DECODE_ESCAPE) {
      uint32_t code_point;
      copied_end = msv_scan_escape(backslash, &code_point);
      output.size += msv_utf8_encode(msv_buffer_reserve(&output, 4), code_point);
    }
  }
  msv_append_bytes(&output, copied_end, (size_t)(text.end - copied_end));
  *decoded = (msv_scanned_string){output.data, output.size};
  return MSV_LATEX_DECODED;
}
