/* Strings: other quotes, raw control characters, and quotes inside that were not escaped.
 *
 * A quote ends the string when JSON goes on after it. Any other must pair up as a quotation does, or be an inch mark
 * or an apostrophe, or lie in a code span. A quote that could be both makes the string unreadable. */
#include "formats/json/read.h"
#include "reply/escapes/code_spans.h"
#include "reply/escapes/unescape.h"
#include "reply/repair/repairer.h"

typedef struct scan {
  msv_repairer *mender;
  msv_token_role slot;
  msv_quote opening;
  const char *start;
  const char *quotation; /* where an inner one opened, until it closes */
  bool other_quotation;  /* the same in the quote's other shape, straight or typographic */
  size_t inner_count;
  const char *code_end; /* the closing backtick of the latest code span whose quotes are all text */
  bool has_key_line;    /* a line starts as a member does; only the first such line can end the string */
  bool is_unterminated; /* the next member's key ended it */
  const char *next_quote;
  bool next_quote_ends;
  bool may_be_cut_off;         /* it is sound JSON up to the very end */
  const char *inner, *control; /* the first of each */
} scan;

typedef enum sequel : uint8_t { TEXT_FOLLOWS, JSON_MAY_FOLLOW, JSON_FOLLOWS } sequel;

static const char *skip_spaces(const char *at) {
  for (size_t size; (size = msv_match_whitespace_substitute(at = msv_skip_unicode_space(at)));)
    at += size;
  return at;
}

static bool key_at(const char *at) {
  return msv_is_quoted_key_at(at) || msv_is_bare_key_at(at) || msv_is_escaped_key_at(at);
}

static sequel after_comma(const scan *string, const char *at) {
  at = skip_spaces(at);
  char next = msv_read_punctuation(at).ascii;
  if (next == msv_get_closing_bracket(string->slot) || msv_is_answer_end(string->mender, at))
    return JSON_FOLLOWS;
  if (string->slot == MSV_ROLE_MEMBER_VALUE)
    return key_at(at) || msv_is_comment_at(at) ? JSON_FOLLOWS : JSON_MAY_FOLLOW;
  return msv_read_quote(at).family || next == '{' || next == '[' || msv_is_comment_at(at) ? JSON_FOLLOWS
                                                                                          : JSON_MAY_FOLLOW;
}

static bool may_open_quotation(const scan *string, const char *quote) {
  /* Opening emphasis, backticks or another quote may precede it: **"a"**, '"a"'. */
  for (int count = 0; count < 4 && quote > string->start + 1 && msv_is_one_of(quote[-1], "*_`'~"); count++)
    quote--;
  return quote == string->start || (quote == string->start + 1 && msv_is_one_of(quote[-1], "*_`'~")) ||
         msv_is_one_of(quote[-1], " \t\n=([{:,>-/") || !msv_is_ascii(quote[-1]) ||
         (quote - string->start >= 2 && quote[-2] == '\\');
}

/* Whether a double quote occurs before the next space, as in "#1e90ff" and "//cdn.example.com". */
static bool is_quoted_word(const char *position) {
  while ((unsigned char)*position > ' ' && *position != '"')
    position++;
  return *position == '"';
}

static sequel what_follows(const scan *string, const char *quote, const char *after) {
  const char *at = skip_spaces(after);
  msv_punctuation next = msv_read_punctuation(at);
  if (string->slot == MSV_ROLE_KEY)
    return JSON_FOLLOWS;
  bool new_line = at > after && memchr(after, '\n', (size_t)(at - after));
  if (string->slot == MSV_ROLE_ROOT)
    return new_line || msv_is_answer_end(string->mender, at + (*at == '.')) ? JSON_FOLLOWS : TEXT_FOLLOWS;
  if (next.ascii == ',')
    return after_comma(string, at + next.size);
  if (next.ascii == msv_get_closing_bracket(string->slot))
    return JSON_FOLLOWS;
  if (next.ascii == ';' && string->slot == MSV_ROLE_MEMBER_VALUE) {
    at = msv_skip_unicode_space(at + next.size);
    return key_at(at) ? JSON_FOLLOWS : *at == '}' ? JSON_MAY_FOLLOW : TEXT_FOLLOWS;
  }
  bool may_open = quote > string->start && may_open_quotation(string, quote) && msv_is_ascii(quote[-1]);
  if (msv_is_answer_end(string->mender, at))
    return may_open && !new_line ? TEXT_FOLLOWS : JSON_FOLLOWS;
  if (msv_is_comment_at(at))
    return at == after && (may_open || (*quote == '"' && is_quoted_word(at))) ? TEXT_FOLLOWS : JSON_FOLLOWS;
  if (next.ascii == '}' || next.ascii == ']')
    return may_open ? TEXT_FOLLOWS : JSON_MAY_FOLLOW;
  if (string->slot == MSV_ROLE_MEMBER_VALUE)
    return msv_is_quoted_key_at(at) || (new_line && msv_is_bare_key_at(at)) ? JSON_FOLLOWS : TEXT_FOLLOWS;
  bool item = msv_read_quote(at).family == string->opening.family || (new_line && (*at == '{' || *at == '['));
  return item && at > after ? JSON_FOLLOWS : TEXT_FOLLOWS;
}

/* "TV 55"" ends in inches, and "OP-2291"" in a quote too many. */
static bool ends_measure(const char *start, const char *end) {
  const char *at = end;
  while (at > start && end - at < 3 && msv_is_digit(at[-1]))
    at--;
  if (at - start > 1 && (at[-1] == '.' || at[-1] == '/') && msv_is_digit(at[-2]))
    at -= 2 + (at - start > 2 && msv_is_digit(at[-3]));
  else if (end - at > 2)
    return false;
  return at == start || msv_is_one_of(at[-1], " x'");
}

/* 14" and dogs' stand alone. */
static bool is_lone_mark(const scan *string, const char *quote) {
  if (quote == string->start)
    return false;
  if (msv_read_quote(quote + 1).family && msv_is_digit(quote[-1]))
    return ends_measure(string->start, quote);
  return msv_is_digit(quote[-1]) || MSV_MATCH_LITERAL(quote - 2, "½") ||
         (string->opening.family == MSV_QUOTE_SINGLE && (quote[-1] == 's' || MSV_MATCH_LITERAL(quote - 2, "in")));
}

static bool is_apostrophe(const scan *string, const char *quote, const char *after) {
  if (string->opening.family != MSV_QUOTE_SINGLE || quote == string->start)
    return false;
  bool letter_follows = msv_is_letter(*after) || ((unsigned char)*after >= 0xC3 && (unsigned char)*after <= 0xD4);
  bool decade = msv_is_digit(after[0]) && msv_is_digit(after[1]) && after[2] == 's';
  return decade || (letter_follows && (msv_is_alphanumeric(quote[-1]) || !msv_is_ascii(quote[-1])));
}

static bool closes_quotation(const scan *string, const char *quote, const char *after) {
  if (quote == string->quotation)
    return msv_is_one_of(quote[-2], "=( ") && !msv_is_alphanumeric(*after) && msv_is_ascii(*after);
  const char *next = msv_skip_inline_space(after);
  bool opens = msv_is_one_of(quote[-1], " \t\n") && next == after && !msv_is_one_of(*after, ",.;)>]}\n");
  if (msv_read_punctuation(next).ascii != ':')
    return !opens && !msv_is_alphanumeric(*after);
  /* Before a colon it is a key, unless words lie on both sides. */
  const char *value = msv_skip_inline_space(next + 1);
  return string->quotation - string->start > 3 && msv_is_letter(string->quotation[-3]) && msv_is_letter(*value) &&
         !MSV_MATCH_LITERAL(value, "true") && !MSV_MATCH_LITERAL(value, "false") && !MSV_MATCH_LITERAL(value, "null");
}

static bool opens_quotation(const scan *string, const char *quote, const char *after) {
  char next = msv_read_punctuation(after).ascii;
  bool joins = next == '+' && !msv_is_digit(after[1]);
  bool doubled = quote == string->start && string->slot != MSV_ROLE_MEMBER_VALUE && !msv_is_alphanumeric(next);
  return may_open_quotation(string, quote) && !msv_is_one_of(next, " \t\r\n,;:|") && !joins && !doubled;
}

typedef enum role : uint8_t { INSIDE, ENDS, UNCLEAR } role;

static bool may_end_later(scan *string, const char *at);

/* Whether a comma and more of a sentence follow a quote that may be text. */
static bool continues_after_comma(scan *string, const char *after, bool closes_typographic) {
  const char *comma = msv_skip_unicode_space(after);
  if (*comma != ',')
    return false;
  const char *word = msv_skip_unicode_space(comma + 1);
  if (string->slot == MSV_ROLE_MEMBER_VALUE)
    return msv_is_alphanumeric(*word) || (closes_typographic && !msv_is_ascii(*word));
  return closes_typographic && (msv_is_letter(*word) || !msv_is_ascii(*word)) && may_end_later(string, after);
}

static role role_of(scan *string, const char *quote, const char *after) {
  if (is_apostrophe(string, quote, after))
    return INSIDE;
  sequel follows = what_follows(string, quote, after);
  /* '"' quotes the quote character itself. */
  if (follows == TEXT_FOLLOWS && *quote == '"' && quote > string->start && quote[-1] == '\'' && *after == '\'' &&
      !string->quotation)
    return INSIDE;
  if (string->quotation) {
    bool closes = follows != JSON_FOLLOWS && closes_quotation(string, quote, after);
    string->quotation = nullptr;
    return closes ? INSIDE : UNCLEAR;
  }
  /* „Hallo" opens in one shape and closes in the other. */
  bool closes_typographic = string->other_quotation && !msv_is_space(quote[-1]);
  bool lone = is_lone_mark(string, quote) || closes_typographic;
  string->other_quotation &= !lone;
  if (follows == JSON_FOLLOWS)
    return ENDS;
  if (follows == JSON_MAY_FOLLOW)
    return lone && continues_after_comma(string, after, closes_typographic) ? INSIDE : ENDS;
  if (opens_quotation(string, quote, after) && !(closes_typographic && !msv_is_alphanumeric(*after))) {
    string->quotation = after;
    return INSIDE;
  }
  const char *next = msv_skip_inline_space(after);
  return lone && !msv_is_one_of(*next, ":;|+\n") && (next == after || !msv_read_quote(next).family) ? INSIDE : UNCLEAR;
}

/* Whether the next quote of the opening one's shape could end the string. */
static bool may_end_later(scan *string, const char *at) {
  if (string->opening.size > 1)
    return false;
  if (string->next_quote < at) {
    while (at < string->mender->text.end && *at != string->start[-1])
      at += 1 + (*at == '\\');
    string->next_quote = at;
    const char *before = msv_trim_trailing_space(string->start, at);
    bool opens =
        msv_is_one_of(before[-1], ",:[{") || !msv_is_ascii(before[-1]) || memchr(before, '\n', (size_t)(at - before));
    string->next_quote_ends = at < string->mender->text.end && (!opens || !at[1] || msv_is_space(at[1]) ||
                                                                what_follows(string, at, at + 1) != TEXT_FOLLOWS);
  }
  return string->next_quote_ends;
}

/* A typographic quote in a string that a straight one opened, or the reverse, is text unless JSON surely goes on. */
static role role_of_other(scan *string, const char *quote, const char *after) {
  if (is_apostrophe(string, quote, after))
    return INSIDE;
  bool was_open = string->other_quotation;
  if (string->quotation && !was_open && msv_is_alphanumeric(quote[-1]) &&
      what_follows(string, quote, after) == TEXT_FOLLOWS) {
    string->quotation = nullptr;
    return INSIDE;
  }
  bool ends = string->slot == MSV_ROLE_KEY ? msv_read_punctuation(msv_skip_inline_space(after)).ascii == ':'
                                           : what_follows(string, quote, after) == JSON_FOLLOWS;
  string->other_quotation = !was_open && may_open_quotation(string, quote);
  bool cut_off = string->may_be_cut_off && !string->mender->context.is_finished;
  if (!ends || was_open || string->quotation || cut_off || *after == '\\' || msv_is_comment_at(after) ||
      msv_is_answer_end(string->mender, after))
    return INSIDE;
  if (string->slot == MSV_ROLE_KEY || !may_end_later(string, after))
    return ENDS;
  const char *next = msv_skip_unicode_space(after);
  return key_at(msv_skip_unicode_space(next + (*next == ','))) ? UNCLEAR : INSIDE;
}

/* Sets `code_end` if the backtick starts a code span in which no quote can end the string. JSON may follow a closing
 * quote in brackets, as in f("a", "b"), provided that all the quotes of the span pair up. A backslash between unescaped
 * quotes may belong to the code or to the JSON, which is a fault. */
[[nodiscard]] static bool enter_code_span(scan *string, const char *backtick) {
  msv_span code = msv_find_code_span(backtick, string->start, string->mender->text.end);
  bool is_open = false, is_paired = true, closing_may_end = false;
  ptrdiff_t bracket_depth = 0;
  const char *quoted_backslash = nullptr;
  for (const char *position = code.start; code.start && position < code.end; position++) {
    if (*position != string->start[-1]) {
      bracket_depth += is_open ? 0 : msv_is_one_of(*position, "([{") - msv_is_one_of(*position, ")]}");
      quoted_backslash = is_open && *position == '\\' ? position : quoted_backslash;
      position += *position == '\\';
      continue;
    }
    bool may_end = what_follows(string, position, position + 1) == JSON_FOLLOWS;
    if (may_end && (!is_open || bracket_depth <= 0))
      return true;
    closing_may_end |= may_end;
    is_paired &= is_open || !msv_is_digit(position[-1]);
    is_open = !is_open;
  }
  if (!code.end || (closing_may_end && (!is_paired || is_open)))
    return true;
  string->code_end = code.end;
  return !quoted_backslash || msv_record_syntax_error(string->mender, MSV_SYNTAX_AMBIGUOUS_ESCAPES, quoted_backslash);
}

static size_t get_indent_size(const char *text_start, const char *position) {
  const char *line = position;
  while (line > text_start && (line[-1] == ' ' || line[-1] == '\t'))
    line--;
  return (size_t)(position - line);
}

/* Returns the end of a string that lacks its closing quote before the key at `quote`, or nullptr. The key must start a
 * line. Text that introduces it, or that leaves a brace or a fence open, may be quoting JSON. A final comma has two
 * readings. */
static const char *find_unterminated_end(scan *string, const char *quote) {
  if (string->slot != MSV_ROLE_MEMBER_VALUE || string->quotation || string->opening.size > 1 || string->has_key_line)
    return nullptr;
  size_t indent_size = get_indent_size(string->start, quote);
  if (*(quote - indent_size - 1) != '\n' || !msv_is_quoted_key_at(quote))
    return nullptr;
  string->has_key_line = true;
  const char *end = msv_trim_trailing_space(string->start, quote), *key = string->mender->key_start;
  size_t key_indent_size = get_indent_size(string->mender->text.start, key);
  if (end == string->start || msv_is_one_of(end[-1], ",:;{[(\\") || MSV_MATCH_LITERAL(end - 3, "，") ||
      MSV_MATCH_LITERAL(end - 3, "：") || (indent_size > key_indent_size && *(key - key_indent_size - 1) == '\n'))
    return nullptr;
  ptrdiff_t brace_depth = 0;
  for (const char *position = string->start; position < end; position++)
    brace_depth += (*position == '{') - (*position == '}');
  return brace_depth == 0 && !msv_has_open_code_span(string->start, end) ? end : nullptr;
}

/* Leaves the mender after the closing quote, and returns where that starts; or nullptr. */
[[nodiscard]] static const char *find_end(scan *string) {
  msv_repairer *mender = string->mender;
  bool path = msv_starts_windows_path(string->start) && !string->may_be_cut_off;
  for (const char *at = string->start; at < mender->text.end; at++) {
    while (msv_is_alphanumeric(*at) || *at == ' ')
      at++;
    if (*at == '\\') {
      at += !(path && at[1] == '"' && !msv_is_answer_end(mender, at + 2) &&
              what_follows(string, at + 1, at + 2) == JSON_FOLLOWS);
      continue;
    }
    if ((unsigned char)*at < ' ' && !string->control)
      string->control = at;
    mender->position = at;
    if (*at == '\n' && string->slot == MSV_ROLE_KEY) {
      (void)msv_record_expected_token(mender, "the end of the key");
      return nullptr;
    }
    if (*at == '`' && at > string->code_end && string->slot >= MSV_ROLE_MEMBER_VALUE &&
        msv_is_one_of(string->start[-1], "\"'") && !enter_code_span(string, at))
      return nullptr;
    msv_quote quote = msv_read_quote(at);
    if (quote.family != string->opening.family)
      continue;
    bool same_shape = (quote.size > 1) == (string->opening.size > 1);
    mender->position = at + quote.size;
    role found = INSIDE;
    if (at > string->code_end) {
      const char *end = same_shape ? find_unterminated_end(string, at) : nullptr;
      if (end) {
        string->is_unterminated = true;
        string->control = string->control < end ? string->control : nullptr;
        return mender->position = end;
      }
      found = same_shape ? role_of(string, at, mender->position) : role_of_other(string, at, mender->position);
    }
    if (found == ENDS)
      return at;
    if (found == UNCLEAR) {
      (void)msv_record_syntax_error(
          mender, mender->position == mender->text.end ? MSV_SYNTAX_TRUNCATED : MSV_SYNTAX_AMBIGUOUS_QUOTES, at);
      return nullptr;
    }
    if (same_shape && quote.size == 1 && string->inner_count++ == 0)
      string->inner = at;
  }
  (void)msv_record_syntax_error(mender, MSV_SYNTAX_TRUNCATED, mender->text.end);
  return nullptr;
}

[[nodiscard]] static const char *find_triple_end(scan *string) {
  msv_repairer *mender = string->mender;
  const char *opening = string->start - 1;
  string->start += 2;
  for (const char *at = string->start; at < mender->text.end; at += 1 + (*at == '\\')) {
    if (memcmp(at, opening, 3) == 0) {
      mender->position = at + 3;
      return at;
    }
  }
  (void)msv_record_syntax_error(mender, MSV_SYNTAX_TRUNCATED, mender->text.end);
  return nullptr;
}

static bool holds(const char *at, const char *end, const char pair[2]) {
  for (; at + 1 < end; at++)
    if (at[0] == pair[0] && at[1] == pair[1])
      return true;
  return false;
}

/* A string that is sound as JSON, and that JSON goes on after, needs no search for its end. */
static const char *find_sound_end(scan *string) {
  const char *end = msv_skip_string(string->start);
  string->may_be_cut_off = string->mender->doc->ws->repairs.count == string->mender->first_repair_index &&
                           end + (*end == '\\') >= string->mender->text.end;
  if (*end != '"')
    return nullptr;
  /* The quote may lie in a code span or close a typographic quotation, which only a full scan tracks. */
  size_t size = (size_t)(end - string->start);
  if (string->slot >= MSV_ROLE_MEMBER_VALUE && end[1] == ',' &&
      (memchr(string->start, '`', size) || memchr(string->start, '\xE2', size)) &&
      what_follows(string, end, end + 1) != JSON_FOLLOWS)
    return nullptr;
  scan trial = *string;
  bool ends = string->slot == MSV_ROLE_KEY
                  ? end[1] == ':' || msv_read_punctuation(msv_skip_unicode_space(end + 1)).ascii == ':'
                  : (end[1] == ',' && (msv_is_letter(end[-1]) || *msv_skip_space(end + 2) == '"')) ||
                        role_of(&trial, end, end + 1) == ENDS;
  string->mender->position = end + 1;
  return ends ? end : nullptr;
}

/* "{"a": 1}" holds JSON that was not escaped at all. */
static const char *find_json_end(scan *string) {
  msv_repairer *mender = string->mender;
  msv_doc *doc = mender->doc;
  if (string->slot < MSV_ROLE_MEMBER_VALUE || (*string->start != '{' && *string->start != '['))
    return nullptr;
  size_t count = doc->count;
  msv_json_result read =
      msv_json_read_value(doc, mender->text, string->start, mender->open_array_count + mender->open_object_count);
  doc->count = count;
  size_t size = (size_t)(read.position - string->start);
  msv_charge_work(doc->ws, size);
  if (read.expected || *read.position != '"' ||
      what_follows(string, read.position, read.position + 1) != JSON_FOLLOWS || memchr(string->start, '\\', size))
    return nullptr;
  string->inner = memchr(string->start, '"', size);
  string->control = memchr(string->start, '\n', size);
  mender->position = read.position + 1;
  return read.position;
}

/* \"text\" has escaped delimiters. Another quote or a doubled backslash in it may be escaped once or twice. */
[[nodiscard]] static const char *find_escaped_end(scan *string) {
  msv_repairer *mender = string->mender;
  const char *end = string->start;
  while (end < mender->text.end && *end != '"' && *end != '\n' && !MSV_MATCH_LITERAL(end, "\\\\") &&
         !MSV_MATCH_LITERAL(end, "\\\""))
    end++;
  if (MSV_MATCH_LITERAL(end, "\\\"") && what_follows(string, end + 1, end + 2) != TEXT_FOLLOWS) {
    mender->position = end + 2;
    return end;
  }
  (void)msv_record_syntax_error(mender, end < mender->text.end ? MSV_SYNTAX_AMBIGUOUS_QUOTES : MSV_SYNTAX_TRUNCATED,
                                end);
  return nullptr;
}

/* Dispatches on the opening quote. Returns the end of the string's text, or nullptr after a fault. */
[[nodiscard]] static const char *find_string_end(scan *string, const char *opening, bool is_triple) {
  if (*opening == '\\')
    return find_escaped_end(string);
  if (is_triple)
    return find_triple_end(string);
  const char *end = *opening == '"' ? find_sound_end(string) : nullptr;
  if (!end && *opening == '"')
    end = find_json_end(string);
  return end ? end : find_end(string);
}

/* A writer who leaves one path unescaped leaves "logs\new" unescaped too. */
[[nodiscard]] static bool escapes_agree(msv_repairer *mender, msv_unescape_result escapes, const char *start,
                                        const char *end) {
  if (escapes == MSV_ESCAPES_LITERAL)
    mender->literal_string = start;
  else if (escapes == MSV_ESCAPES_VALID && msv_may_be_relative_path(start, end))
    mender->path_like_string = start;
  if (escapes < MSV_ESCAPES_LITERAL && msv_may_contain_latex_command(start, end))
    mender->formula_string = start;
  return !mender->literal_string || !mender->path_like_string ||
         msv_record_syntax_error(mender, MSV_SYNTAX_AMBIGUOUS_ESCAPES, mender->path_like_string);
}

bool msv_repair_string(msv_repairer *repairer, msv_token_role role, const msv_path *path) {
  const char *opening = repairer->position;
  scan string = {.mender = repairer, .slot = role, .opening = {MSV_QUOTE_DOUBLE, 1}};
  bool is_escaped = *opening == '\\';
  if (*opening != '"' && !is_escaped)
    string.opening = msv_read_quote(opening);
  string.next_quote = string.code_end = opening;
  string.start = opening + is_escaped + string.opening.size;
  bool triple = msv_is_ascii(*opening) && opening[1] == *opening && opening[2] == *opening;
  const char *end = find_string_end(&string, opening, triple);
  if (!end)
    return false;

  /* ""text"" may be a doubled quote, {{name}} a doubled brace, and `${name}` is code. */
  if ((string.inner == string.start && end[-1] == *opening && string.inner_count <= 2) ||
      (repairer->doubled_brace_depth && holds(string.start, end, "{{")))
    return msv_record_syntax_error(repairer, MSV_SYNTAX_AMBIGUOUS_QUOTES, opening);
  if (string.control && repairer->in_blockquote && holds(string.start, end, "\n>"))
    return msv_record_syntax_error(repairer, MSV_SYNTAX_AMBIGUOUS_QUOTES, opening);
  if (*opening == '`' && holds(string.start, end, "${"))
    return msv_record_syntax_error(repairer, MSV_SYNTAX_PLACEHOLDER, opening);
  msv_scanned_string decoded;
  msv_unescape_result escapes =
      msv_unescape_string(repairer->doc->ws, string.start, end, opening[is_escaped], &decoded);
  if (escapes == MSV_ESCAPES_AMBIGUOUS)
    return msv_record_syntax_error(repairer, MSV_SYNTAX_AMBIGUOUS_ESCAPES,
                                   memchr(string.start, '\\', (size_t)(end - string.start)));
  if ((escapes || decoded.text != string.start) && !escapes_agree(repairer, escapes, string.start, end))
    return false;
  msv_doc_append_node(repairer->doc, MSV_STRING, decoded.text, decoded.size,
                      msv_repairer_get_offset(repairer, opening));

  msv_path member = {path, decoded.text, decoded.size};
  const msv_path *place = role == MSV_ROLE_KEY ? &member : path;
  /* That a quote of another shape ends the string is a judgement, not a habit. */
  if (string.is_unterminated) {
    msv_record_repair(repairer, place, end, "missing_quote");
    /* If brackets are missing too, the reply may have been cut off inside this string. */
    repairer->has_inserted_closer = true;
  } else if (msv_is_ascii(*opening) != msv_is_ascii(*end))
    msv_record_repair(repairer, place, *opening == '"' ? end : opening, "quotes");
  else if (*opening != '"' || triple)
    msv_record_recurring_repair(repairer, place, opening, MSV_RECURRING_QUOTES);
  if (string.inner)
    msv_record_repair(repairer, place, string.inner, "inner_quote");
  if (string.control)
    msv_record_repair(repairer, place, string.control, "control_character");
  if (escapes != MSV_ESCAPES_VALID)
    msv_record_repair(repairer, place, memchr(string.start, '\\', (size_t)(end - string.start)),
                      escapes == MSV_ESCAPES_REPAIRED ? "escape" : "literal_backslash");
  return true;
}
