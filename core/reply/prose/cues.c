#include "reply/prose/cues.h"
#include "formats/flat/cell.h"
#include "reply/lexer/word_list.h"
#include "reply/phrases/search.h"

bool msv_ends_with_ellipsis(msv_span text) {
  return msv_has_suffix(text, "...") || msv_has_suffix(text, "…");
}

bool msv_is_elision(msv_span text) {
  if (msv_is_one_of(*text.start, "([<") && msv_is_one_of(text.end[-1], ")]>"))
    text = msv_trim_span(text.start + 1, text.end - 1);
  if (text.start == text.end)
    return false;
  if (!msv_is_alphanumeric(*text.start) && msv_starts_with_any_word(text, "...|…|⋮|⋯|. . ."))
    return true;
  text.start += *text.start == '+';
  return msv_equals_phrase(text, &MSV_ET_CETERA_PHRASES);
}

bool msv_is_null_literal(msv_span text) {
  return msv_equals_phrase(text, &MSV_NULL_LITERAL_PHRASES);
}

size_t msv_match_list_marker(msv_span text) {
  constexpr int MOST_DIGITS = 4;
  const char *position = text.start;
  while (position < text.end && position - text.start < MOST_DIGITS && msv_is_digit(*position))
    position++;
  msv_span mark = {position, text.end};
  if (!msv_starts_with_any_word(mark, position > text.start ? ". |) " : "- |* |+ |• |> "))
    return 0;
  return (size_t)(msv_skip_blanks(msv_find_byte(position, text.end, ' '), text.end) - text.start);
}

bool msv_is_letter_opening(msv_span text) {
  return text.end[-1] == ':' ||
         msv_starts_with_any_word(text, "dear|hi|hello|hey|greetings|thanks|thank you|good morning");
}

bool msv_is_sentence_like(msv_span text) {
  constexpr int MOST_SPACES_IN_A_NAME = 3;
  constexpr int LONGEST_NAME = 40;
  return msv_is_one_of(text.end[-1], ".!?;") || msv_has_suffix(text, "。") || msv_span_get_size(text) > LONGEST_NAME ||
         msv_count_byte(text, ' ') > MOST_SPACES_IN_A_NAME;
}

bool msv_starts_with_sign_off(msv_span line) {
  return msv_starts_with_phrase(line, &MSV_SIGN_OFF_PHRASES) ||
         msv_equals_any_word(line.start, msv_span_get_size(line),
                             "done|done.|done!|thanks!|thank you!|enjoy!|that's all.");
}

bool msv_starts_with_refusal(msv_span line) {
  return msv_starts_with_phrase(line, &MSV_APOLOGY_PHRASES);
}

bool msv_starts_with_remark(msv_span line) {
  return msv_starts_with_phrase(line, &MSV_SIGN_OFF_PHRASES) || msv_starts_with_refusal(line) ||
         msv_starts_with_phrase(line, &MSV_LEAD_IN_PHRASES) ||
         msv_starts_with_any_word(
             line, "certainly|of course|note:|note that|the following|these are|format:|columns:|fields:");
}

bool msv_is_commentary(msv_span line) {
  return msv_starts_with_remark(line) || msv_starts_with_any_word(line, "---|#") ||
         msv_starts_with_phrase(line, &MSV_COMMENTARY_PHRASES);
}

bool msv_is_remark_label(msv_span key) {
  return msv_equals_phrase(key, &MSV_REMARK_LABEL_PHRASES) || msv_equals_phrase(key, &MSV_ANSWER_LABEL_PHRASES);
}
