#include "reply/prose/free_text.h"
#include "formats/flat/cell.h"
#include "reply/lexer/punctuation.h"
#include "reply/lexer/word_list.h"
#include "reply/prose/cues.h"
#include "reply/prose/sentences.h"

bool msv_ends_in_sign_off(msv_span text) {
  constexpr int MAX_SIGN_OFF_BYTES = 512;
  text.start = msv_span_get_size(text) > MAX_SIGN_OFF_BYTES ? text.end - MAX_SIGN_OFF_BYTES : text.start;
  for (const char *position = text.start; position + 2 < text.end; position++) {
    size_t size = 0;
    if (*position == '(')
      size = 1;
    else if (position[1] == ' ')
      size = (msv_is_ascii(*position) && !msv_is_alphanumeric(*position)) || msv_is_uppercase(position[2]) ? 2 : 0;
    else if (!msv_is_ascii(*position) && position > text.start)
      size = msv_get_terminator_size(position) + MSV_MATCH_LITERAL(position, "，") + MSV_MATCH_LITERAL(position, "、") +
             MSV_MATCH_LITERAL(position, "،") + MSV_MATCH_LITERAL(position, "—");
    if (size > 0 && position + size < text.end &&
        msv_starts_with_phrase((msv_span){position + size, text.end}, &MSV_SIGN_OFF_PHRASES))
      return true;
  }
  return false;
}

/* Whether the period at `period` ends an initial, a title or an ordinal, as in "St. Louis". */
static bool ends_abbreviation(const char *start, const char *period) {
  const char *word = period;
  while (word > start && !msv_is_one_of(word[-1], " .(-"))
    word--;
  size_t size = (size_t)(period - word);
  bool is_initial = size > 0 && size <= 2 && (word == start || !msv_is_digit(*word));
  return *period == '.' &&
         (is_initial ||
          msv_equals_any_word(word, size, "mrs|prof|inc|ltd|corp|dept|vol|fig|ave|blvd|sra|srta|mme|ste|bros"));
}

/* Returns where a second sentence, a clause after a dash, an exclamation after a comma or a final emoji starts, or
 * nullptr. */
static const char *find_second_part(msv_span text) {
  constexpr int MAX_NAME_BYTES = 72;
  const char *limit = msv_span_get_size(text) > MAX_NAME_BYTES ? text.start + MAX_NAME_BYTES : text.end;
  for (const char *position = text.start + 1; position < limit; position++) {
    if (msv_is_alphanumeric(*position) || *position == ' ')
      continue;
    size_t size = msv_get_terminator_size(position);
    const char *next = msv_skip_blanks(position + size, text.end);
    if (size > 0 && next < text.end && !msv_is_digit(*next) && !ends_abbreviation(text.start, position))
      return position;
    size = position[-1] != ' ' ? 0
                               : MSV_MATCH_LITERAL(position, "- ") + MSV_MATCH_LITERAL(position, "– ") +
                                     MSV_MATCH_LITERAL(position, "— ");
    if (size > 0 && msv_count_byte((msv_span){position + size, text.end}, ' ') >= 2)
      return position;
    bool is_comma =
        MSV_MATCH_LITERAL(position, ", ") || MSV_MATCH_LITERAL(position, "，") || MSV_MATCH_LITERAL(position, "、");
    if (is_comma && (text.end[-1] == '!' || MSV_MATCH_LITERAL(text.end - 3, "！") ||
                     msv_starts_with_any_word((msv_span){position, text.end}, ", i")))
      return position;
    if (position[-1] == ' ' && (MSV_MATCH_LITERAL(position, "-- ") ||
                                msv_equals_any_word(position, (size_t)(text.end - position), ":)|:-)|;)")))
      return position;
    if (MSV_MATCH_LITERAL(position, "\xF0\x9F") && position[-1] == ' ' && text.end - position == 4)
      return position;
  }
  return nullptr;
}

bool msv_may_end_in_remark(msv_span text, const msv_node *key) {
  constexpr int MAX_NAME_SPACE_COUNT = 6;
  const char *second_part = find_second_part(text);
  return second_part && msv_count_byte((msv_span){text.start, second_part}, ' ') <= MAX_NAME_SPACE_COUNT &&
         !(key && msv_contains_phrase(msv_node_get_span(key), &MSV_TEXT_LABEL_PHRASES));
}

static bool is_same_text(const msv_node *node, msv_span text) {
  return node->type == MSV_STRING && node->size == msv_span_get_size(text) &&
         memcmp(node->text, text.start, node->size) == 0;
}

/* Returns the key of the last member of an object in `value` that is the string `text`, or nullptr. */
static const msv_node *find_key(const msv_node *value, msv_span text) {
  const msv_node *found = nullptr;
  for (const msv_node *node = value; node < msv_get_next_sibling(value); node++) {
    if (node->type != MSV_OBJECT)
      continue;
    MSV_EACH_KEY (key, node) {
      found = is_same_text(msv_get_next_sibling(key + 1) - 1, text) && key[1].type != MSV_OBJECT ? key : found;
    }
  }
  return found;
}

static bool has_sibling_with_sentences(const msv_node *value, const msv_node *key) {
  for (const msv_node *node = value + 1; node < key; node++) {
    const msv_node *sibling = node + 1;
    if (is_same_text(node, msv_node_get_span(key)) && sibling->type == MSV_STRING && sibling->size > 0 &&
        msv_is_one_of(sibling->text[sibling->size - 1], ".!?") && memchr(sibling->text, ' ', sibling->size))
      return true;
  }
  return false;
}

bool msv_has_closing_remark(const msv_node *value, msv_span text) {
  if (msv_ends_in_sign_off(text))
    return true;
  if (!msv_may_end_in_remark(text, nullptr))
    return false;
  const msv_node *key = find_key(value, text);
  return !key || (msv_may_end_in_remark(text, key) && !has_sibling_with_sentences(value, key));
}

bool msv_is_final_sign_off(msv_span rest) {
  msv_span line;
  bool is_after_blank;
  return msv_consume_nonblank_line(&rest, &line, &is_after_blank) && msv_starts_with_sign_off(line) &&
         !msv_consume_nonblank_line(&rest, &line, &is_after_blank);
}

bool msv_may_continue_text(msv_span text, msv_span rest, bool has_lead_in) {
  bool is_sign_off = msv_is_final_sign_off(rest), is_after_blank;
  msv_span line;
  if (!msv_consume_nonblank_line(&rest, &line, &is_after_blank))
    return false;
  if (msv_is_letter_opening(text))
    return true;
  if (msv_is_sentence_like(text))
    return !(is_after_blank && is_sign_off);
  /* A reply that opens with a remark may close with one. */
  bool is_remark = (has_lead_in && msv_is_sentence_like(line)) || msv_is_commentary(line);
  return !is_sign_off && !(is_after_blank && is_remark);
}

bool msv_is_dialogue(msv_span cell) {
  constexpr int MAX_SUBJECT_WORD_COUNT = 3;
  const char *closer = msv_find_byte(cell.start + 1, cell.end, '"');
  if (cell.end - closer < 4 || !(msv_is_one_of(closer[-1], ",?!") || closer[1] == ',') ||
      !msv_is_one_of(cell.end[-1], ".!?\"") || memchr(cell.start, '\\', msv_span_get_size(cell)))
    return false;
  size_t quote_count = 0;
  for (const char *position = cell.start; position < cell.end; position++)
    quote_count += *position == '"';
  msv_span words = msv_trim_span(closer + 1 + (closer[1] == ','), cell.end);
  if (quote_count % 2 || !msv_is_alphanumeric(*words.start) ||
      msv_starts_with_any_word(words, "as|is|was|or|like|which|because"))
    return false;
  for (size_t count = 0; count <= MAX_SUBJECT_WORD_COUNT && words.start < words.end; count++) {
    if (msv_starts_with_phrase(words, &MSV_SPEECH_VERB_PHRASES))
      return true;
    words.start = msv_find_byte(words.start + 1, words.end, ' ');
  }
  return false;
}
