/* Values without quotes: numbers, literals and bare text. */
#include "base/normalize_name.h"
#include "reply/lexer/localized_numbers.h"
#include "reply/lexer/word_list.h"
#include "reply/phrases/search.h"
#include "reply/repair/repairer.h"

/* These add to MSV_TYPE_NAME_PHRASES and MSV_NULL_LITERAL_PHRASES what is suspect only without quotes. */
static const char TYPE_NAMES[] = "double|array|list|object|dict|any|optional|value|your|insert";
static const char STAND_INS[] = "na|unknown|missing|blank|tbd|todo|xxx|nul|nu|tru|tr|fals|fal|text|date";
static const char OPERATORS[] = "or|if|else|new|not in|+|/ |- ";

static inline bool ends_word(const msv_repairer *mender, msv_token_role slot, const char *at) {
  char mark = msv_read_punctuation(at).ascii;
  if (mark == ',' || mark == '}' || mark == ']' || mark == '\n' || mark == ';')
    return slot != MSV_ROLE_ROOT || mark == '\n';
  if (msv_is_alphanumeric(mark))
    return false;
  if (slot == MSV_ROLE_ROOT ? mark == '*' || mark == '`' : msv_match_whitespace_substitute(at) > 0)
    return true;
  bool spaced = msv_is_space(at[-1]);
  return (mark == ')' && slot == MSV_ROLE_TUPLE_ITEM) || msv_is_answer_end(mender, at) ||
         (msv_is_comment_at(at) && (spaced || mark == '/')) ||
         (spaced && msv_read_quote(at).family && slot != MSV_ROLE_ROOT);
}

/* In an object, 1,234.50 cannot be two values. */
static bool is_thousands_mark(msv_token_role slot, const char *start, const char *at) {
  return slot == MSV_ROLE_MEMBER_VALUE && *at == ',' && !msv_is_letter(*start) && msv_is_digit(at[-1]) &&
         msv_is_digit(at[1]) && !msv_is_bare_key_at(at + 1);
}

static bool is_word_byte(const char *at) {
  if (!msv_is_ascii(*at))
    return !msv_read_quote(at).family && msv_read_punctuation(at).size == 1 && !MSV_MATCH_LITERAL(at, "…");
  if (*at == ':')
    return (msv_is_digit(at[-1]) && msv_is_digit(at[1])) || MSV_MATCH_LITERAL(at, "://");
  if (*at == '\'')
    return msv_is_letter(at[-1]) && msv_is_letter(at[1]);
  if (*at == '.')
    return at[1] != '.';
  return msv_is_alphanumeric(*at) || msv_is_one_of(*at, " \t\r_-+@/&!%");
}

/* user_name, userName and user.name may be variables. */
static bool is_identifier(const char *text, size_t size) {
  bool joined = false;
  for (size_t index = 0; index < size; index++) {
    char byte = text[index];
    if (!msv_is_alphanumeric(byte) && byte != '_' && byte != '.')
      return false;
    bool hump = index > 0 && byte != msv_ascii_to_lower(byte) && *text == msv_ascii_to_lower(*text);
    joined |= byte == '_' || hump || (byte == '.' && msv_is_letter(text[index + 1]));
  }
  return joined && !msv_is_digit(*text) && (*text == msv_ascii_to_lower(*text) || memchr(text, '.', size));
}

MSV_INLINE bool spells(const char *text, size_t size, const char *word) {
  bool same = size == strlen(word);
  for (size_t index = 0; same && index < size; index++)
    same = (text[index] | 0x20) == word[index];
  return same;
}

static bool add_literal(msv_repairer *mender, const char *start, size_t size, const msv_path *path) {
  bool boolean = spells(start, size, "true") || spells(start, size, "false");
  if (!boolean &&
      (MSV_MATCH_LITERAL(start, "none") || !(spells(start, size, "null") || spells(start, size, "none") ||
                                             spells(start, size, "nil") || spells(start, size, "undefined"))))
    return false;
  msv_node *node = msv_doc_append_node(mender->doc, boolean ? MSV_BOOLEAN : MSV_NULL, nullptr, boolean && size == 4,
                                       msv_repairer_get_offset(mender, start));
  if (MSV_MATCH_LITERAL(start, "true") || MSV_MATCH_LITERAL(start, "false") || MSV_MATCH_LITERAL(start, "null"))
    return true;
  node->flags = boolean ? 0 : size == strlen("undefined") ? MSV_NODE_UNDEFINED : MSV_NODE_BARE_WORD;
  /* `undefined`, `nil` and `NONE` could have meant a missing value or a word, so each is listed. */
  if (boolean || MSV_MATCH_LITERAL(start, "None") || spells(start, size, "null"))
    msv_record_recurring_repair(mender, path, start, MSV_RECURRING_LITERAL);
  else
    msv_record_repair(mender, path, start, "literal");
  return true;
}

/* An unknown kind of quote or bracket, or dots and dashes in the place of data. */
static bool starts_with_signs(const char *start, size_t size) {
  const char *word = start + msv_is_one_of(*start, "-+@/.");
  return word >= start + size || (msv_is_ascii(*word) ? !msv_is_alphanumeric(*word) : msv_is_unicode_symbol(word));
}

/* In any language, words that end a list of quoted strings may say that it goes on. */
static bool ends_quoted_list(const msv_repairer *mender, const char *end, const msv_path *path) {
  if (!path || path->size == 0)
    return false;
  const msv_node *previous = &mender->doc->nodes[mender->doc->count - 1];
  end = msv_skip_unicode_space(end);
  return previous->type == MSV_STRING && !previous->flags &&
         msv_is_one_of(msv_read_punctuation(msv_skip_unicode_space(end + (*end == ','))).ascii, "])");
}

[[nodiscard]] static bool add_text(msv_repairer *mender, msv_token_role slot, const char *start, size_t size,
                                   const msv_path *path) {
  msv_workspace *ws = mender->doc->ws;
  size_t sign = *start == '-' || *start == '+', first_word = 0;
  while (first_word < size && start[first_word] != ' ')
    first_word++;
  if (msv_equals_any_word(start + sign, size - sign, "nan|infinity|inf|∞"))
    return msv_record_syntax_error(mender, MSV_SYNTAX_NOT_FINITE, start);
  msv_scanned_string number;
  bool numeral = !msv_is_letter(*start) && (msv_normalize_number(ws, start, size, &number) ||
                                            msv_normalize_radix_number(ws, start, size, &number));
  uint8_t flags = MSV_NODE_BARE_WORD;
  if (!numeral) {
    bool in_list = slot == MSV_ROLE_ARRAY_ITEM || slot == MSV_ROLE_TUPLE_ITEM;
    if (msv_contains_any_word(start, size,
                              in_list ? "etc|more|and so on|others|rest|remaining|omitted|等" : "etc|omitted") ||
        msv_equals_phrase((msv_span){start, start + size}, &MSV_ET_CETERA_PHRASES))
      return msv_record_syntax_error(mender, MSV_SYNTAX_ELIDED, start);
    bool repeats_key = path && path->key && msv_normalized_names_equal(ws, start, size, path->key, path->size);
    if (slot != MSV_ROLE_ROOT && (repeats_key || msv_equals_any_word(start, first_word, TYPE_NAMES) ||
                                  msv_equals_phrase((msv_span){start, start + first_word}, &MSV_TYPE_NAME_PHRASES)))
      return msv_record_syntax_error(mender, MSV_SYNTAX_PLACEHOLDER, start);
    bool lacks_commas =
        in_list && first_word < size && path && path->size == 0 && *msv_skip_unicode_space(start + size) != ',';
    bool computes = first_word < size && msv_contains_any_word(start + 1, size - 1, OPERATORS);
    if (slot == MSV_ROLE_ROOT || lacks_commas || computes || is_identifier(start, size) ||
        MSV_MATCH_LITERAL(start, "new ") || msv_equals_any_word(start, size, STAND_INS) ||
        msv_equals_phrase((msv_span){start, start + size}, &MSV_NULL_LITERAL_PHRASES) ||
        starts_with_signs(start, size) || (in_list && ends_quoted_list(mender, start + size, path)))
      flags |= MSV_NODE_IDENTIFIER;
    mender->result.has_bare_words |= !msv_is_digit(start[sign]);
  }
  msv_doc_append_node(mender->doc, MSV_STRING, start, size, msv_repairer_get_offset(mender, start))->flags = flags;
  msv_record_repair(mender, path, start, numeral ? "number_spelling" : "unquoted_string");
  return true;
}

bool msv_repair_unquoted_value(msv_repairer *repairer, msv_token_role role, const msv_path *path) {
  const char *start = repairer->position;
  msv_scanned_number scanned;
  const char *number_end = msv_scan_number(start, &scanned), *position = start;
  if (number_end && ends_word(repairer, role, *number_end == ',' ? number_end : msv_skip_inline_space(number_end)) &&
      !is_thousands_mark(role, start, number_end)) {
    msv_doc_append_node(repairer->doc, MSV_NUMBER, start, (size_t)(number_end - start),
                        msv_repairer_get_offset(repairer, start));
    repairer->position = number_end;
    return true;
  }
  if (*start == '<' || *start == '?' || *start == '$' || MSV_MATCH_LITERAL(start, "__"))
    return *start == '<' && start[1] == '|' ? msv_record_expected_token(repairer, "a value")
                                            : msv_record_syntax_error(repairer, MSV_SYNTAX_PLACEHOLDER, start);
  /* [1,000] holds one number or two. */
  if (*start == '0' && start[-1] == ',' && msv_is_digit(start[-2]) && msv_is_digit(start[1]))
    return msv_record_expected_token(repairer, "a number without a leading zero");

  while (msv_is_letter(*position))
    position++;
  bool in_address = false;
  for (; !ends_word(repairer, role, position) || is_thousands_mark(role, start, position) ||
         (in_address && *position == '/');
       position++) {
    in_address = *position == ':' || (in_address && *position != ' ');
    if (is_word_byte(position) || msv_match_unicode_space(position) ||
        (*position == ',' && msv_is_digit(position[-1]) && msv_is_digit(position[1])))
      continue;
    repairer->position = position;
    return msv_record_expected_token(repairer, position == start ? "a value" : "quotes around the text");
  }
  size_t size = (size_t)(msv_trim_trailing_space(start, position) - start);
  if (size == 0)
    return msv_record_expected_token(repairer, "a value");
  size -= role == MSV_ROLE_ROOT && size > 1 && start[size - 1] == '.';
  repairer->position = start + size;
  if (add_literal(repairer, start, size, path))
    return true;
  /* Order #12 has no comment in it. */
  if (*position == '#' || (msv_is_comment_at(position) && position == start + size))
    return msv_record_expected_token(repairer, "quotes around the text");
  return add_text(repairer, role, start, size, path);
}
