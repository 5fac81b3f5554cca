#include "reply/compact/ambiguity.h"
#include "reply/lexer/punctuation.h"
#include "reply/lexer/word_list.h"
#include "reply/markup/markers.h"
#include "reply/prose/sentences.h"

static bool is_among(msv_span text, const char *words) {
  return msv_equals_any_word(text.start, msv_span_get_size(text), words);
}

/* ---- Unquoted text ---- */

bool msv_is_type_name(msv_span text) {
  return is_among(text, "text|value") || msv_equals_phrase(text, &MSV_TYPE_NAME_PHRASES);
}

bool msv_is_separator_line(msv_span text) {
  for (const char *position = text.start; position < text.end; position++) {
    bool draws =
        *position == '\xE2' && (position[1] == '\x94' || position[1] == '\x95' || MSV_MATCH_LITERAL(position, "—"));
    if (!draws && !msv_is_one_of(*position, "-=_~+*.?:| \t\r"))
      return false;
    position += draws ? 2 : 0;
  }
  return true;
}

static bool is_marked_up(msv_span text) {
  if (text.end[-1] == '>' && (*text.start == '<' || msv_span_contains_any_word(text, "</")))
    return true;
  if (msv_has_suffix(text, "**") || (text.end[-1] == '`' && msv_count_byte(text, '`') % 2))
    return true;
  if (msv_is_alphanumeric(*text.start))
    return false;
  if (*text.start == '<' && msv_is_letter(text.start[1]) && memchr(text.start, '>', msv_span_get_size(text)))
    return true;
  if (*text.start == '`')
    return text.end[-1] == '`' || msv_count_byte(text, '`') % 2;
  return msv_starts_with_any_word(text, "**|~~") || msv_is_enclosed_by(text, '*', '*') ||
         msv_is_enclosed_by(text, '_', '_');
}

/* A backslash stands for itself, but one before punctuation, or only ever before `n`, was meant as an escape. */
static bool has_escapes(msv_span text) {
  bool only_line_feeds = true;
  const char *first = memchr(text.start, '\\', msv_span_get_size(text));
  for (const char *at = first; at; at = memchr(at + 1, '\\', (size_t)(text.end - at - 1))) {
    if (at + 1 == text.end || msv_is_one_of(at[1], "_|\",;'") ||
        (at[1] == 'u' && text.end - at > 5 && msv_is_digit(at[2]) && msv_get_hex_value(at[5]) >= 0))
      return true;
    only_line_feeds &= at[1] == 'n';
  }
  return first && only_line_feeds && !(first == text.start + 2 && first[-1] == ':');
}

/* A token of a chat template anywhere, or at the end any tag or such as [DONE]. */
static bool has_token(msv_span text) {
  msv_marker marker;
  for (const char *at = text.start; msv_find_marker(at, text.end, &marker) < text.end; at = marker.end) {
    if (marker.kind == MSV_MARKER_TAG ? marker.end == text.end
                                      : marker.kind != MSV_MARKER_FENCE && marker.end <= text.end)
      return true;
  }
  const char *name = text.end - 1;
  while (text.end[-1] == ']' && name > text.start && (msv_is_uppercase(name[-1]) || name[-1] == '_'))
    name--;
  return text.end - name > 3 && name > text.start && name[-1] == '[';
}

static bool has_comment(msv_span text) {
  for (const char *at = text.start + 1; at < text.end; at++) {
    if (msv_is_alphanumeric(*at) || *at == ' ' || (*at & 0xC0) == 0x80)
      continue;
    msv_span rest = {at, text.end};
    if ((unsigned char)*at < ' ' && *at != '\t')
      return true;
    if (at[-1] == ' ' && msv_starts_with_any_word(rest, "# |##|// |<- |<-- |← |/* |<!--"))
      return true;
    if (*at == '<' && ((at[1] == '|' && at + 1 < text.end) ||
                       msv_starts_with_any_word(rest, "<br|<think|</think|<reasoning|</reasoning")))
      return true;
    /* The model's own voice, after any mark. */
    rest.start += msv_utf8_decode(at, text.end, &(uint32_t){});
    bool parted = *rest.start == ' ' || *at == '(' || *at == '[' || *at == '\xE2';
    if (parted && msv_starts_with_any_word(
                      msv_trim_span(rest.start, rest.end),
                      "i chose|i picked|i selected|i classified|i extracted|i assumed|i guessed|i inferred|note:|note "
                      "that|as requested|best match|closest match|this is the best|this is the closest"))
      return true;
  }
  return false;
}

/* Brackets at the end that hedge or explain; in any language, a clause in them after what may be a name. */
static bool ends_in_aside(msv_span text) {
  constexpr int MOST_SPACES_IN_A_LABEL = 2;
  constexpr int LONGEST_WIDE_LABEL = 15;
  bool wide = msv_has_suffix(text, "）");
  if (!wide && text.end[-1] != ')' && text.end[-1] != ']')
    return false;
  const char *open = text.end - 1;
  while (open > text.start && (wide ? !MSV_MATCH_LITERAL(open, "（") : *open != (text.end[-1] == ')' ? '(' : '[')))
    open--;
  size_t bracket = wide ? strlen("（") : 1;
  msv_span inside = {open + bracket, text.end - bracket};
  if (open == text.start || inside.start >= inside.end)
    return false;
  bool is_clause = wide ? msv_span_get_size(inside) > LONGEST_WIDE_LABEL
                        : open[-1] == ' ' && msv_count_byte(inside, ' ') > MOST_SPACES_IN_A_LABEL &&
                              !msv_is_uppercase(*inside.start);
  if (is_clause && !msv_is_sentence_like(msv_trim_span(text.start, open)))
    return true;
  return inside.end[-1] == '?' || msv_starts_with_any_word(inside, "or |i ") ||
         msv_span_contains_any_word(
             inside,
             "guess*|assum*|inferred|not sure|unsure|i think|i believe|probably|likely|maybe|approx*|estimat*|"
             "end of|optional|default|placeholder|truncated|omitted|more|based on|not given|not stated|not specified");
}

const char *msv_find_text_ambiguity(msv_span text) {
  if (msv_is_elision(text))
    return "this stands for something that was left out";
  if (msv_match_unicode_space(text.start) || msv_match_unicode_space(msv_find_last_character(text)))
    return "the unusual space at its start or end may not belong to it";
  if (is_marked_up(text))
    return "this may be markup or a placeholder";
  if (!msv_is_alphanumeric(*text.start)) {
    if (msv_read_quote(text.start).size > 1 || *text.start == '\'')
      return "only straight double quotes make a quoted string";
    if (msv_is_enclosed_by(text, '[', ']') || msv_is_enclosed_by(text, '{', '}') ||
        msv_starts_with_any_word(text, "{\"|[\"|{'|['"))
      return "this may be a list, an object or a placeholder";
    if (is_among(text, "~|>|>-|>+|{|[") || msv_starts_with_any_word(text, "!!|---|===|——|──|# |- |〃") ||
        (*text.start == '|' && msv_span_get_size(text) <= 2) ||
        (msv_is_one_of(*text.start, "&*") && msv_is_letter(text.start[1])))
      return "this may be YAML or Markdown, not text";
  }
  if (msv_span_get_size(text) == 4 && is_among(text, "null"))
    return "this may mean null";
  char last = text.end[-1];
  bool closes_nothing = (last == ']' || last == '}') && !msv_count_byte(text, last == ']' ? '[' : '{');
  if (closes_nothing || last == ',' || last == ';' || last == '|')
    return "the mark at its end may not belong to it";
  if (has_escapes(text))
    return "escapes count only inside quotes";
  return has_token(text) || has_comment(text) || ends_in_aside(text) ? "part of this may be a comment or markup"
                                                                     : nullptr;
}

const char *msv_find_item_ambiguity(msv_span text) {
  if (msv_ends_with_ellipsis(text) || msv_has_suffix(text, " etc.") || msv_has_suffix(text, " etc") ||
      msv_has_suffix(text, "等") || msv_has_suffix(text, "など"))
    return "the list may go on";
  if (msv_is_null_literal(text))
    return "this may mean that the list is empty, which is written []";
  if (msv_starts_with_any_word(text, "and |or |& ") || msv_match_list_marker(text))
    return "this item starts with a word or mark that joins a list";
  if (msv_count_byte(text, ';') || msv_count_byte(text, '|') || msv_count_byte(text, '\t') ||
      msv_span_contains_any_word(text, "，|、"))
    return "items are separated by commas";
  bool balanced = msv_count_byte(text, '"') % 2 == 0 && msv_count_byte(text, '(') == msv_count_byte(text, ')') &&
                  msv_count_byte(text, '[') == msv_count_byte(text, ']') &&
                  msv_count_byte(text, '{') == msv_count_byte(text, '}');
  return balanced ? nullptr : "a comma may have split one item in two";
}

bool msv_has_lead_in(msv_span text) {
  const char *colon = msv_find_byte(text.start, text.end, ':');
  return (colon < text.end && (colon[1] == ' ' || msv_is_remark_label((msv_span){text.start, colon}))) ||
         msv_starts_with_phrase(text, &MSV_LEAD_IN_PHRASES) ||
         msv_starts_with_any_word(text, "output -|result -|answer -") ||
         (msv_find_byte(text.start, text.end, *"：") < text.end && msv_span_contains_any_word(text, "："));
}

/* ---- Single and curly quotes ---- */

msv_quote_need msv_get_quote_need(msv_span text) {
  msv_quote_need need = MSV_QUOTE_NEED_SINGLE_WORD;
  bool has_letter = false;
  for (const char *position = text.start; position < text.end; position++) {
    if (*position == ':' || *position == ',' || *position == ';' || *position == '#')
      return MSV_QUOTE_NEED_PUNCTUATION;
    need = *position == ' ' ? MSV_QUOTE_NEED_MULTIPLE_WORDS : need;
    has_letter |= msv_is_letter(*position) || !msv_is_ascii(*position);
  }
  return has_letter ? need : MSV_QUOTE_NEED_NO_LETTERS;
}

bool msv_strip_nonstandard_quotes(msv_workspace *ws, msv_node *cell) {
  const char *start = cell->text, *end = start + cell->size;
  msv_quote opening = msv_read_quote(start);
  const char *closing = *start == '\''                  ? "'"
                        : MSV_MATCH_LITERAL(start, "‘") ? "’"
                        : MSV_MATCH_LITERAL(start, "“") ? "”"
                                                        : nullptr;
  if (!closing || cell->size < 2U * opening.size || memcmp(end - opening.size, closing, opening.size) != 0)
    return false;
  char *text = msv_alloc(ws, cell->size), *out = text;
  for (const char *position = start + opening.size; position < end - opening.size; position++) {
    msv_quote inner = msv_read_quote(position);
    bool doubled = *start == '\'' && MSV_MATCH_LITERAL(position, "''") && position + 2 < end; /* as in YAML */
    bool apostrophe =
        inner.family == MSV_QUOTE_SINGLE && msv_is_letter(position[-1]) && msv_is_letter(position[inner.size]);
    if (*position == '\\' || (unsigned char)*position < ' ' ||
        (inner.family == opening.family && !doubled && !apostrophe))
      return false;
    *out++ = *position;
    position += doubled;
  }
  cell->text = text;
  cell->size = (uint32_t)(out - text);
  return true;
}

/* ---- Lines outside the answer ---- */

static bool ends_like_prose(msv_span line) {
  const char *last = msv_find_last_character(line);
  /* Punctuation of other scripts, symbols and emoji start with these bytes. */
  return msv_has_final_punctuation(line) || msv_is_one_of(*last, ")*\xE2\xEF\xF0") ||
         (*last == '\xE3' && last[1] == '\x80');
}

bool msv_is_prose_line(msv_span line) {
  for (const char *position = line.start; position < line.end; position++) {
    bool in_number = position > line.start && msv_is_digit(position[-1]) && msv_is_digit(position[1]);
    bool joins_cells =
        (*position == ',' || *position == ';') && position + 1 < line.end && position[1] != ' ' && !in_number;
    bool is_assignment = *position == '=' && !(msv_has_final_punctuation(line) && msv_count_byte(line, ' ') > 3);
    if (*position == '\t' || *position == '|' || is_assignment || MSV_MATCH_LITERAL(position, "｜") || joins_cells)
      return msv_starts_with_any_word(line, "===") || (line.end[-1] == ':' && msv_count_byte(line, ' ') > 1);
  }
  if (ends_like_prose(line) || msv_starts_with_any_word(line, "# |##|---|___") || msv_starts_with_remark(line))
    return true;
  return is_among(line, "toon|pairs|rows|answer|result|output|done|thanks") ||
         (msv_count_byte(line, ' ') > 3 && !msv_count_byte(line, ','));
}

bool msv_may_be_remark_label(const msv_view *object, msv_span key) {
  bool capital = key.start < key.end && msv_is_uppercase(*key.start), listed = object->fields.count && !object->is_map;
  return (capital && listed) || msv_span_contains_any_word(key, "：|；|｜") ||
         ((capital || listed) && msv_is_remark_label(key));
}
