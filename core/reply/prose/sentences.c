#include "reply/prose/sentences.h"
#include "formats/flat/cell.h"
#include "reply/lexer/punctuation.h"
#include "reply/markup/markers.h"
#include "reply/prose/cues.h"

size_t msv_get_terminator_size(const char *position) {
  if (msv_is_ascii(*position))
    return msv_is_one_of(*position, ".!?") && position[1] == ' ';
  return MSV_MATCH_LITERAL(position, "。") + MSV_MATCH_LITERAL(position, "！") + MSV_MATCH_LITERAL(position, "？") +
         MSV_MATCH_LITERAL(position, "।") + MSV_MATCH_LITERAL(position, "؟");
}

bool msv_has_final_punctuation(msv_span text) {
  const char *last = msv_find_last_character(text);
  return msv_is_one_of(*last, ".!?:") || MSV_MATCH_LITERAL(last, "：") || msv_get_terminator_size(last) > 0;
}

static void append_sentence(msv_sentence_list *list, const char *start, const char *end) {
  msv_span sentence = msv_trim_span(start, end);
  if (sentence.start == sentence.end)
    return;
  if (list->count == list->capacity) {
    msv_span *oldest = list->items + list->head_count;
    memmove(oldest, oldest + 1, (--list->count - list->head_count) * sizeof *oldest);
  }
  list->items[list->count++] = sentence;
}

/* Returns the end of the block that `marker` opens, or of the marker itself. */
static const char *skip_marker(msv_marker marker, const char *end) {
  if (marker.kind != MSV_MARKER_BLOCK_START)
    return marker.end;
  msv_excluded_block block = {marker.family, false};
  while (msv_find_marker(marker.end, end, &marker) < end)
    if (msv_advance_excluded_block(&block, &marker))
      return marker.end;
  return end;
}

/* Returns the end of the JSON object at `position`, or nullptr if it is not closed. */
static const char *skip_object(const char *position, const char *end) {
  for (size_t depth = 0; (position = msv_find_unquoted(position, end, '{', '}')) < end; position++) {
    if (*position == '{')
      depth++;
    else if (--depth == 0)
      return position + 1;
  }
  return nullptr;
}

/* A period before a lower-case letter or a digit ends an abbreviation, as in "p. 12", and one after a short number may
 * end an ordinal, as in "am 3. Mai". */
static bool is_sentence_boundary(const char *position, const char *end) {
  if (*position != '.')
    return true;
  char next = position[2];
  if (msv_is_digit(position[-1]) && msv_starts_with_phrase((msv_span){position + 1, end}, &MSV_MONTH_PHRASES))
    return false;
  return !(next >= 'a' && next <= 'z') && !(msv_is_digit(next) && !msv_is_digit(position[-1]));
}

static const char *skip_list_marker(const char *position, const char *end) {
  position = msv_skip_inline_space(position);
  return position < end ? position + msv_match_list_marker((msv_span){position, end}) : end;
}

constexpr int MAX_WORD_BYTES = 48;

void msv_split_sentences(msv_sentence_list *list, msv_span text) {
  bool objects_close = true; /* false after an unclosed one, so that the scan stays linear */
  const char *start = text.start, *position = start;
  while (position < text.end) {
    const char *sentence_end = position, *next = nullptr;
    ptrdiff_t room = MSV_MAX_SENTENCE_BYTES - (position - start);
    msv_marker marker = *position == 'a' ? (msv_marker){} : msv_read_marker(position);
    size_t terminator_size = msv_get_terminator_size(position);
    if (room <= (*position == ' ' ? MAX_WORD_BYTES : 0) && (*position & 0xC0) != 0x80) {
      next = position;
    } else if (marker.kind) {
      next = skip_marker(marker, text.end);
    } else if (*position == '\n') {
      next = skip_list_marker(position + 1, text.end);
    } else if (*position == '{' && objects_close && *msv_skip_space(position + 1) == '"') {
      objects_close = (next = skip_object(position, text.end)) != nullptr;
    } else if (terminator_size > 0 && is_sentence_boundary(position, text.end)) {
      next = sentence_end = position + terminator_size;
    }
    if (next) {
      append_sentence(list, start, sentence_end < text.end ? sentence_end : text.end);
      start = position = next;
      continue;
    }
    bool may_quote = msv_is_one_of(*position, "\"\xC2\xE2\xE3") && !msv_is_digit(position[-1]);
    const char *quotation_end = may_quote ? msv_skip_quotation(position, text.end) : nullptr;
    position = quotation_end && quotation_end - position < room ? quotation_end : position + 1;
  }
  if (start < text.end)
    append_sentence(list, start, text.end);
}
