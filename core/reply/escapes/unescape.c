#include "reply/escapes/unescape.h"
#include "base/simd_wide.h"
#include "reply/escapes/backslashes.h"
#include "reply/escapes/code_escapes.h"
#include "reply/escapes/latex_decode.h"
#include "reply/escapes/latex_evidence.h"
#include "reply/lexer/punctuation.h"
#include "reply/lexer/word_list.h"

static bool is_small(char byte) {
  return byte >= 'a' && byte <= 'z';
}

/* Whether the letters after \n can continue a command. */
static inline bool may_continue_n_command(const char *letters) {
  switch (letters[0]) {
  case 'e':
    return !is_small(letters[1]) || msv_is_one_of(letters[1], "agqw") || MSV_MATCH_LITERAL(letters, "exis");
  case 'i':
    return !is_small(letters[1]) || letters[1] == 'c';
  case 'u':
    return !is_small(letters[1]);
  case 'o':
    return msv_is_one_of(letters[1], "bilnrt");
  case 'a':
    return letters[1] == 'b' || letters[1] == 't';
  case 'l':
    return MSV_MATCH_LITERAL(letters, "leq") || MSV_MATCH_LITERAL(letters, "les") || MSV_MATCH_LITERAL(letters, "lef");
  case 'g':
    return MSV_MATCH_LITERAL(letters, "geq") || MSV_MATCH_LITERAL(letters, "gtr");
  case 's':
    return MSV_MATCH_LITERAL(letters, "sim") || MSV_MATCH_LITERAL(letters, "su");
  case 'p':
    return MSV_MATCH_LITERAL(letters, "para") || MSV_MATCH_LITERAL(letters, "prec");
  default:
    return MSV_MATCH_LITERAL(letters, "mid") || MSV_MATCH_LITERAL(letters, "cong") ||
           MSV_MATCH_LITERAL(letters, "righ") || MSV_MATCH_LITERAL(letters, "vdas") ||
           MSV_MATCH_LITERAL(letters, "warr");
  }
}

/* A quick test: false means that the control escape at `backslash` is no evidence of LaTeX by itself. It leaves out
 * the short commands that an indented line of code may start with. */
MSV_INLINE bool may_start_command(const char *backslash) {
  const char *name = backslash + 1;
  if (*name == 'n' && !may_continue_n_command(name + 1))
    return false;
  if (*name == 't' && msv_follows_control_escape(backslash) &&
      !(MSV_MATCH_LITERAL(name, "text") || MSV_MATCH_LITERAL(name, "ther") || MSV_MATCH_LITERAL(name, "thet") ||
        MSV_MATCH_LITERAL(name, "time") || MSV_MATCH_LITERAL(name, "tan") || MSV_MATCH_LITERAL(name, "tau") ||
        MSV_MATCH_LITERAL(name, "tria") || MSV_MATCH_LITERAL(name, "tild") || MSV_MATCH_LITERAL(name, "tfra")))
    return false;
  return msv_scan_colliding_command(backslash).syntax != MSV_LATEX_UNKNOWN;
}

bool msv_may_contain_latex_command(const char *start, const char *end) {
  MSV_EACH_BACKSLASH (backslash, start, end) {
    if (msv_is_control_escape(backslash) && may_start_command(backslash))
      return msv_get_latex_evidence((msv_span){start, end}) != MSV_LATEX_ABSENT;
  }
  return false;
}

static bool is_drive(const char *at) {
  return msv_is_letter(at[0]) && at[1] == ':' && at[2] == '\\' && !msv_is_alphanumeric(at[-1]) && at[-1] != '\\';
}

bool msv_starts_windows_path(const char *position) {
  if (*position == '%') {
    const char *end = position + 1;
    while (msv_is_letter(*end))
      end++;
    return end > position + 1 && MSV_MATCH_LITERAL(end, "%\\");
  }
  return is_drive(position) || MSV_MATCH_LITERAL(position, ".\\") || MSV_MATCH_LITERAL(position, "..\\") ||
         MSV_MATCH_LITERAL(position, "~\\") || (MSV_MATCH_LITERAL(position, "\\\\") && msv_is_letter(position[2]));
}

/* "Plan C:\nrun" and "Q:\nwhy" are text. `at` is the backslash after a drive's colon. */
static bool is_plain_drive_path(const char *start, const char *at, const char *end) {
  const char *drive = at - 2, *after = msv_skip_file_name(at + 1);
  if (at[1] != 'n' && at[1] != 't')
    return true;
  if (msv_equals_any_word(at + 1, (size_t)(after - at - 1), "temp|tmp|test|tests|tools|new|nginx|node|nodejs|notes"))
    return true;
  /* After a second folder, so many lines or cells that start with small letters would be a coincidence. */
  const char *second = after;
  while (second < end && second - after < 32 && (msv_is_alphanumeric(*second) || *second == ' '))
    second++;
  if (*second == '\\' && msv_is_control_escape(second) && is_small(second[2])) {
    const char *last = msv_skip_file_name(second + 1);
    if ((*last == '.' && is_small(last[1])) || (second[1] != 'n' && second[1] != 't') ||
        (drive == start && at[1] != second[1] && second == after))
      return true;
  }
  const char *word = drive - (drive > start);
  while (word > start && drive - word < 12 && msv_is_letter(word[-1]))
    word--;
  bool labelled = drive > start && drive[-1] == ' ' &&
                  !msv_equals_any_word(word, (size_t)(drive - 1 - word),
                                       "at|to|in|from|under|into|open|is|see|run|file|folder|path|");
  bool goes_on = after == end || (*after == '\\' && is_small(after[1]) && is_small(after[2])) ||
                 (*after == '.' && is_small(after[1]));
  return goes_on && !labelled && !msv_is_one_of(msv_ascii_to_lower(*drive), "abq");
}

/* A word between two \b. */
static bool is_bounded_word(const char *start, const char *at, const char *end) {
  if (at[1] != 'b' || (at > start && msv_is_alphanumeric(at[-1])))
    return false;
  const char *next = msv_find_backslash(at + 2, end);
  return next && next[1] == 'b' && next - at > 4 && (msv_is_alphanumeric(at[2]) || at[2] == '(' || at[2] == '[') &&
         !msv_is_alphanumeric(next[2]);
}

bool msv_may_be_relative_path(const char *start, const char *end) {
  const char *position = msv_skip_file_name(start);
  while (position < end && ((*position == '\\' && msv_is_control_escape(position) && is_small(position[2])) ||
                            *position == '.' || *position == ':'))
    position = msv_skip_file_name(position + 1);
  return position == end;
}

/* A name with an extension, after folders of which one starts with \b, \f or \r. */
static bool is_file_path(const char *start, const char *end) {
  bool odd = false;
  const char *at = msv_skip_file_name(start);
  for (; at < end && *at == '\\' && msv_is_control_escape(at) && is_small(at[2]); at = msv_skip_file_name(at + 1))
    odd |= at[1] != 'n' && at[1] != 't';
  return odd && *at == '.' && is_small(at[1]) && msv_skip_file_name(at + 1) == end;
}

static bool is_suspect(const char *at) {
  if (at[-1] == '\\' && at[-2] != '\\')
    return false;
  if (at[1] == '\\')
    return at[-1] == '"' || at[-1] == '\'';
  if ((at[1] != 'n' && at[1] != 't') || at[-1] == '%' || at[-1] == '~')
    return true;
  return is_drive(at - 2) || (at[-1] == '.' && !msv_is_alphanumeric(at[-2])) || may_start_command(at);
}

/* Flags each backslash that is_suspect must examine, given the bytes at offsets 0, 1 and 2. */
#define SUSPECT_FLAGS(first, letter, next)                                                                             \
  (((first) == '\\') & (((((letter) == 'n') | ((letter) == 't') | ((letter) == 'r')) & ((next) - 'a' <= 'z' - 'a')) |  \
                        ((letter) == 'b') | ((letter) == 'f') | ((letter) == '\\')))

MSV_INLINE bool has_suspect_lane(const char *at, const char *end, uint64_t suspects) {
  for (; suspects; suspects = msv_simd_clear_first_lane(suspects)) {
    const char *backslash = at + msv_simd_find_first_lane(suspects);
    if (backslash < end && is_suspect(backslash))
      return true;
  }
  return false;
}

#ifdef MSV_TARGET_AVX2
MSV_TARGET_AVX2 static bool has_suspect_escapes_wide(const char *at, const char *end) {
  for (; at < end; at += MSV_AVX2_LANE_COUNT) {
    msv_avx2_byte_vector letter = msv_avx2_load(at + 1);
    if (has_suspect_lane(at, end, msv_avx2_to_mask(SUSPECT_FLAGS(msv_avx2_load(at), letter, msv_avx2_load(at + 2)))))
      return true;
  }
  return false;
}
#endif

bool msv_has_suspect_escapes(const char *position, const char *end) {
#ifdef MSV_TARGET_AVX2
  if (MSV_HAS_AVX2)
    return has_suspect_escapes_wide(position, end);
#endif
  for (; position < end; position += MSV_LANE_COUNT) {
    msv_byte_vector letter = msv_simd_load(position + 1);
    if (has_suspect_lane(position, end,
                         msv_simd_to_mask(SUSPECT_FLAGS(msv_simd_load(position), letter, msv_simd_load(position + 2)))))
      return true;
  }
  return false;
}

/* A share, or a path from `.`, `~` or a variable, with nothing after its start but names of two letters or more. */
static bool is_rooted_path(const char *start, const char *end) {
  const char *first = msv_find_backslash(start + MSV_MATCH_LITERAL(start, "\\\\"), end);
  if (!first || !msv_starts_windows_path(start) || is_drive(start) || !is_small(first[2]))
    return false;
  for (const char *at = start + 2; at < end; at++) {
    bool fits = *at == '\\' ? msv_is_control_escape(at) && msv_skip_file_name(at + 1) > at + 2
                            : msv_is_alphanumeric(*at) || msv_is_one_of(*at, "._-$%*/@+()") || !msv_is_ascii(*at);
    if (!fits)
      return false;
  }
  return true;
}

/* Only a program that escapes with care writes a control character by its number. */
static bool shows_an_encoder(const char *start, const char *end) {
  MSV_EACH_BACKSLASH (at, start, end) {
    if (MSV_MATCH_LITERAL(at, "\\u000") || MSV_MATCH_LITERAL(at, "\\u001"))
      return true;
  }
  return false;
}

bool msv_has_literal_backslashes(const char *start, const char *end) {
  if (!msv_has_suspect_escapes(start, end) || shows_an_encoder(start, end))
    return false;
  if (is_rooted_path(start, end))
    return *start != '\\' || msv_scan_colliding_command(start + 1).syntax != MSV_LATEX_DISTINCT;
  bool has_command = false;
  MSV_EACH_BACKSLASH (position, start, end) {
    if (!msv_is_control_escape(position))
      continue;
    has_command = has_command || (is_small(position[2]) && may_start_command(position));
    if (is_bounded_word(start, position, end))
      return true;
    if (position - start >= 2 && is_drive(position - 2) && is_small(position[2]) &&
        is_plain_drive_path(start, position, end))
      return true;
  }
  return is_file_path(start, end) ||
         (has_command && msv_get_latex_evidence((msv_span){start, end}) >= MSV_LATEX_LIKELY);
}

/* Python's \xe9 and \U0001F600, and JavaScript's \u{1F600}. Returns the end, or nullptr. */
static const char *scan_foreign_escape(const char *at, uint32_t *code_point) {
  bool braced = at[1] == 'u' && at[2] == '{';
  size_t most = at[1] == 'x' ? 2 : at[1] == 'U' ? 8 : braced ? 6 : 0, count = 0;
  const char *digits = at + 2 + braced;
  for (*code_point = 0; count < most && msv_get_hex_value(digits[count]) >= 0; count++)
    *code_point = *code_point << 4 | (uint32_t)msv_get_hex_value(digits[count]);
  bool whole = count > 0 && (braced ? digits[count] == '}' : count == most);
  bool character = *code_point <= 0x10FFFF && (*code_point < 0xD800 || *code_point > 0xDFFF);
  return whole && character ? digits + count + braced : nullptr;
}

/* What the backslashes of one string say about it. */
typedef struct evidence {
  bool needless; /* \' or a Markdown \_ */
  bool foreign, broken;
  bool letters, signs; /* follow a backslash, and make no escape */
  bool path, rare_controls;
} evidence;

static bool is_needless(const char *at, char quote) {
  if (at[1] == '_')
    return msv_is_alphanumeric(at[-1]) || msv_is_alphanumeric(at[2]) || at[-1] == '_' || at[2] == '\\' ||
           !msv_is_ascii(at[2]);
  return at[1] == '\'' || msv_read_quote(at + 1).size > 1 || (at[1] == '`' && quote == '`');
}

/* \0, \a, \e and \v are control characters elsewhere. */
static bool is_c_escape(const char *at) {
  return at[1] == '0' || (msv_is_one_of(at[1], "aev") && !msv_is_letter(at[2]));
}

static evidence weigh(const char *start, const char *end, char quote) {
  evidence seen = {.path = msv_starts_windows_path(start)};
  const char *next = start; /* a surrogate pair has two backslashes */
  MSV_EACH_BACKSLASH (at, start, end) {
    uint32_t code_point;
    seen.path |= at - start >= 2 && is_drive(at - 2) && at[1] != 'n';
    if (at < next)
      continue;
    const char *after = at + 1 < end ? msv_scan_escape(at, &code_point) : nullptr;
    next = after ? after : at;
    if (after)
      seen.rare_controls |= at[1] == 'b' || at[1] == 'f';
    else if (is_needless(at, quote))
      seen.needless = true;
    else if (scan_foreign_escape(at, &code_point))
      seen.foreign = true;
    else if (at[1] == '\n' || at[1] == '\r' ||
             (at[1] == 'u' && msv_get_hex_value(at[2]) >= 0 && msv_get_hex_value(at[3]) >= 0) ||
             (at[1] == 'u' && !is_small(at[2])) || (!seen.path && is_c_escape(at)))
      seen.broken = true;
    else if (msv_is_alphanumeric(at[1]) ||
             (!msv_is_ascii(at[1]) && !memchr(start, ' ', (size_t)(at - start < 64 ? at - start : 64))))
      seen.letters = true;
    else
      seen.signs = true;
  }
  return seen;
}

static bool is_pattern(const char *start, const char *end) {
  size_t size = (size_t)(end - start);
  if (*start == '^' || (end[-1] == '$' && end[-2] != '\\' && *start != '$'))
    return true;
  MSV_EACH_BACKSLASH (at, start, end) {
    if (msv_is_one_of(at[1], "dwsDWS") && !msv_is_letter(at[2]))
      return true;
  }
  return msv_contains_any_word(start, size, "]+|]{|(?|(.*|.+") ||
         (!memchr(start, ' ', size) && msv_contains_any_word(start, size, "\\.|\\*."));
}

/* Whether the text between two backslashes is more than a folder's name, such as "Program Files". */
static bool leaves_path(const char *text, size_t size, bool whole_path) {
  if (whole_path)
    return msv_contains_any_word(text, size, ". |, |: ");
  for (const char *at = text; at < text + size; at++)
    if (*at == ' ' && (!msv_is_alphanumeric(at[-1]) || is_small(at[1])))
      return true;
  return false;
}

/* Whether no escape in the string could as well have been meant as one. */
static bool all_can_be_literal(const char *start, const char *end, bool path, bool pattern) {
  bool whole_path = msv_starts_windows_path(start), spaced = memchr(start, ' ', (size_t)(end - start)) != nullptr;
  bool lettered = false, in_path = whole_path || (!spaced && !pattern);
  const char *previous = start;
  MSV_EACH_BACKSLASH (at, start, end) {
    size_t gap = (size_t)(at - previous);
    if (at - start >= 2 && is_drive(at - 2))
      in_path = true;
    else if (leaves_path(previous, gap, whole_path))
      in_path = false;
    previous = at;
    uint32_t code_point;
    if (at + 1 == end)
      return path;
    if (at[1] == '\\') {
      if (at > start && (path || pattern || (at[2] != ' ' && at[2] != '\n')))
        return false;
    } else if (at[1] == '"' || at[1] == '\'') {
      return false;
    } else if (at[1] == '/' || (at[1] == 'u' && msv_scan_escape(at, &code_point))) {
      if (!pattern || spaced)
        return false;
    } else if (at[1] == 'n' || at[1] == 't' || at[1] == 'r') {
      bool names_folder = in_path && (path || lettered || is_small(at[2])) && !msv_is_one_of(at[-1], ".:,") &&
                          (is_small(at[2]) || msv_is_digit(at[2]) || at[2] == '_');
      bool after_root = in_path && path && (at[-1] == ':' || at - start <= 2) && msv_is_alphanumeric(at[2]);
      msv_latex_class syntax = msv_scan_colliding_command(at).syntax;
      bool is_command = syntax == MSV_LATEX_DISTINCT || (syntax && !path && at[1] != 'n');
      if (!names_folder && !after_root && !(pattern && !spaced) && !is_command)
        return false;
    } else {
      lettered = true;
    }
  }
  return true;
}

/* With `is_code`, a backslash is kept unless it escapes `quote` or starts \", \n, \r or \t. */
static void decode(msv_workspace *ws, const char *at, const char *end, char quote, bool is_code,
                   msv_scanned_string *string) {
  char *text = msv_alloc(ws, (size_t)(end - at)), *out = text;
  while (at < end) {
    if (is_code && *at == '\\' && at[1] != quote && !msv_is_one_of(at[1], "\"nrt")) {
      *out++ = *at++;
      continue;
    }
    uint32_t code_point;
    const char *after = *at == '\\' ? msv_scan_escape(at, &code_point) : nullptr;
    if (*at == '\\' && (after || (after = scan_foreign_escape(at, &code_point)))) {
      out += msv_utf8_encode(out, code_point);
      at = after;
    } else {
      at += *at == '\\';
      *out++ = *at++;
    }
  }
  *string = (msv_scanned_string){text, (size_t)(out - text)};
}

/* UTF-8 written byte by byte, as in \xc3\xa9, would decode to other letters. */
static bool has_byte_sequence(const char *start, const char *end) {
  MSV_EACH_BACKSLASH (at, start, end) {
    if (at[1] == 'x' && msv_get_hex_value(at[2]) >= 0xC && at[4] == '\\' && at[5] == 'x')
      return true;
  }
  return false;
}

/* For a string with a backslash that forms no JSON escape, and no decodable LaTeX. */
static msv_unescape_result unescape_malformed(msv_workspace *ws, msv_span text, char quote, evidence seen,
                                              msv_scanned_string *string) {
  const char *start = text.start, *end = text.end;
  bool pattern = is_pattern(start, end) && !seen.path;
  bool lone_path = seen.path && (seen.letters || seen.signs || !msv_span_contains_any_word(text, "\\\\|\\'"));
  bool has_literal_backslash =
      lone_path || (!seen.broken && (seen.letters || (pattern && (seen.signs || (seen.foreign && quote == '"')))));
  if (has_literal_backslash && all_can_be_literal(start, end, seen.path, pattern))
    return MSV_ESCAPES_LITERAL;
  msv_code_escape_class code = seen.path ? MSV_CODE_ABSENT : msv_classify_code_escapes(text, quote, pattern);
  if (code == MSV_CODE_LITERAL) {
    decode(ws, start, end, quote, true, string);
    return MSV_ESCAPES_MIXED;
  }
  if (has_literal_backslash || code == MSV_CODE_AMBIGUOUS || seen.signs || seen.broken || seen.rare_controls ||
      (seen.foreign && has_byte_sequence(start, end)) || msv_has_literal_backslashes(start, end))
    return MSV_ESCAPES_AMBIGUOUS;
  decode(ws, start, end, quote, false, string);
  return MSV_ESCAPES_REPAIRED;
}

msv_unescape_result msv_unescape_string(msv_workspace *ws, const char *start, const char *end, char quote,
                                        msv_scanned_string *string) {
  msv_span text = {start, end};
  *string = (msv_scanned_string){start, (size_t)(end - start)};
  if (!msv_find_backslash(start, end))
    return MSV_ESCAPES_VALID;
  evidence seen = weigh(start, end, quote);
  bool malformed = seen.needless || seen.foreign || seen.broken || seen.letters || seen.signs;
  bool is_suspect_string = malformed || msv_has_literal_backslashes(start, end);
  /* \\alpha starts as a network share does. */
  bool is_path = msv_starts_windows_path(start) && !(*start == '\\' && msv_scan_latex_command(start + 1).syntax);
  if (is_suspect_string && !is_path && msv_get_latex_evidence(text) == MSV_LATEX_CERTAIN) {
    msv_latex_result result = msv_decode_latex(ws, text, quote, string);
    if (result != MSV_LATEX_UNRELATED)
      return result == MSV_LATEX_DECODED ? MSV_ESCAPES_MIXED : MSV_ESCAPES_AMBIGUOUS;
  }
  if (malformed)
    return unescape_malformed(ws, text, quote, seen, string);
  if (is_suspect_string) {
    bool is_whole_path = is_drive(start) && !memchr(start, ' ', string->size);
    return is_whole_path && all_can_be_literal(start, end, true, false) ? MSV_ESCAPES_LITERAL : MSV_ESCAPES_AMBIGUOUS;
  }
  decode(ws, start, end, quote, false, string);
  return MSV_ESCAPES_VALID;
}
