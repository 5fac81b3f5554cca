/* Spaces and comments between tokens. A comment may stand for data that was left out. */
#include "reply/lexer/word_list.h"
#include "reply/phrases/search.h"
#include "reply/repair/repairer.h"

/* Words that mean omitted data only in a comment that describes no value. */
static const char ELISION_BY_ITSELF[] = "more|todo|repeat*|additional|further|similar*|likewise|same for|up to|through";

bool msv_is_comment_at(const char *position) {
  return *position == '#' || (*position == '/' && (position[1] == '/' || position[1] == '*')) ||
         MSV_MATCH_LITERAL(position, "<!--");
}

bool msv_is_trailing_prose_at(const msv_repairer *repairer, const char *position) {
  constexpr int SHORTEST = 12;
  constexpr int LONGEST = 400;
  const char *end = repairer->text.end;
  if (!repairer->context.is_finished || end - position < SHORTEST || end - position > LONGEST ||
      *position == msv_ascii_to_lower(*position) || position[-2 - (position[-2] == '\r')] != '\n')
    return false;
  while (position < end && !msv_is_one_of(*position, "\"{}[]:") && !(*position == '\'' && !msv_is_letter(position[1])))
    position++;
  return position == end;
}

typedef struct comment {
  const char *start, *text, *text_end, *end;
} comment;

/* The end is nullptr when the comment has none. */
static comment read_comment(const char *at, const char *limit) {
  bool markup = *at == '<';
  comment found = {at, at + (markup ? 4 : *at == '#' ? 1 : 2), limit, nullptr};
  if (!markup && (*at == '#' || at[1] == '/')) {
    const char *newline = memchr(at, '\n', (size_t)(limit - at));
    found.end = found.text_end = newline ? newline : limit;
  }
  for (at = found.text; !found.end && at < limit; at++) {
    size_t size = markup ? MSV_MATCH_LITERAL(at, "-->") : MSV_MATCH_LITERAL(at, "*/");
    if (size) {
      found.text_end = at;
      found.end = at + size;
    }
  }
  found.text_end = msv_trim_trailing_space(found.text, found.text_end);
  while (found.text < found.text_end && msv_is_one_of(*found.text, " \t\r\n*/#("))
    found.text++;
  return found;
}

/* "40 more", "more" and "2 of 40", but not "more formal". */
static bool counts_more(const char *text, size_t size) {
  bool has_digit = false;
  for (size_t index = 0; index < size; index++)
    has_digit |= msv_is_digit(text[index]);
  return has_digit ? *text == '+' || msv_contains_any_word(text, size, "more|other|additional|further|total|of")
                   : msv_equals_any_word(text, size, "more");
}

static bool stands_for_data(const comment *found, msv_token_role slot, char before, bool own_line) {
  const char *text = found->text;
  size_t size = (size_t)(found->text_end - text);
  if (size == 0)
    return false;
  bool in_list = slot == MSV_ROLE_ARRAY_ITEM || slot == MSV_ROLE_TUPLE_ITEM;
  char next = *msv_skip_unicode_space(found->end);
  bool last = next == ']' || next == '}' || next == ')';
  if (MSV_MATCH_LITERAL(text, "..") || MSV_MATCH_LITERAL(text, "…") ||
      msv_contains_phrase((msv_span){text, text + size}, &MSV_OMISSION_PHRASES))
    return true;
  bool by_itself = (own_line && (in_list || last)) || (in_list && found->start[1] == '*');
  if ((in_list || before == ']' || by_itself) &&
      (msv_contains_phrase((msv_span){text, text + size}, &MSV_REMAINDER_PHRASES) ||
       msv_contains_any_word(text, size, "...|…") || counts_more(text, size)))
    return true;
  if (by_itself && msv_contains_any_word(text, size, ELISION_BY_ITSELF))
    return true;
  /* Whatever its language, a remark in the place of a list's last item is taken to replace it. */
  bool in_items_place = in_list && last && (own_line || before == '[' || (found->start[1] == '*' && before == ','));
  return in_items_place && !msv_is_one_of(*text, "\"'{[") &&
         !msv_contains_any_word(text, size, "no|none|nothing|empty|end");
}

/* Returns the closing quote of the string value that ends at `value_end`, or nullptr for any other value. */
static const char *find_closing_quote(const char *value_end) {
  for (int size = 1; value_end && size <= 3; size++)
    if (msv_read_quote(value_end - size).size == size)
      return value_end - size;
  return nullptr;
}

/* Whether a comment may be the rest of the string that seemed to end at `quote`, as in `"3" #4 pipe",`. That needs a
 * quote which could end a value, and which closes no quotation of the comment's own. */
static bool may_continue_string(const comment *found, const char *quote, bool follows_comma) {
  msv_quote closing = msv_read_quote(quote);
  bool is_adjacent = found->start == quote + closing.size;
  bool quote_may_open = msv_is_space(quote[-1]) || msv_is_one_of(quote[-1], "([{=");
  bool is_open = false;
  for (const char *position = found->text; position < found->text_end; position++) {
    msv_quote inner = msv_read_quote(position);
    bool is_apostrophe =
        inner.family == MSV_QUOTE_SINGLE && msv_is_letter(position[-1]) && msv_is_letter(position[inner.size]);
    if (inner.family != closing.family || is_apostrophe)
      continue;
    const char *next = msv_skip_inline_space(position + inner.size);
    bool ends_comment = next >= found->text_end, precedes_comma = msv_read_punctuation(next).ascii == ',';
    bool may_end_value = ends_comment || precedes_comma || msv_is_one_of(*next, "}]") || msv_is_comment_at(next);
    /* Without a comma before the comment, one at its end is the separator that the value lacks. */
    bool has_separator = precedes_comma && !follows_comma && next + 1 >= found->text_end;
    bool opens =
        !is_open && (msv_is_one_of(position[-1], " \t([{=:") || msv_is_quoted_key_at(position)) && !ends_comment;
    if (is_adjacent || (may_end_value && !opens && (!is_open || quote_may_open || has_separator)))
      return true;
    is_open = opens;
  }
  return is_open && closing.family != MSV_QUOTE_SINGLE;
}

bool msv_skip_whitespace_and_comments_slow(msv_repairer *repairer, msv_token_role role, const msv_path *path) {
  const char *start = repairer->position;
  char before = start[-1] == ',' && start[-2] == ']' && role == MSV_ROLE_MEMBER_VALUE ? ']' : start[-1];
  bool odd_space = false;
  repairer->is_after_line_end = repairer->is_after_comment = false;
  for (;;) {
    const char *position = msv_skip_space(repairer->position);
    repairer->is_after_line_end |= memchr(repairer->position, '\n', (size_t)(position - repairer->position)) != nullptr;
    size_t size = msv_match_whitespace_substitute(position) + msv_match_unicode_space(position);
    repairer->in_blockquote |= size && *position == '>';
    repairer->position = position + size;
    if (size && !odd_space)
      msv_record_repair(repairer, path, position, "odd_space");
    odd_space |= size > 0;
    if (size)
      continue;
    /* #fff and #1 are values. */
    if (!msv_is_comment_at(position) ||
        (*position == '#' && position[1] != ' ' && (role != MSV_ROLE_MEMBER_VALUE || before == '{')))
      return true;

    comment found = read_comment(position, repairer->text.end);
    if (!found.end)
      return msv_record_syntax_error(repairer, MSV_SYNTAX_TRUNCATED, repairer->text.end);
    repairer->position = found.end;
    if (stands_for_data(&found, role, before, repairer->is_after_line_end))
      return msv_record_syntax_error(repairer, MSV_SYNTAX_ELIDED, position);
    const char *quote = find_closing_quote(repairer->value_end);
    if (quote && may_continue_string(&found, quote, start > repairer->value_end))
      return msv_record_syntax_error(repairer, MSV_SYNTAX_AMBIGUOUS_QUOTES, start);
    repairer->is_after_comment = true;
    msv_record_repair(repairer, path, position, "comment");
  }
}
