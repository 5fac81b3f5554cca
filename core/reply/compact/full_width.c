/* Replies that are written with full-width separators. In a copy of the text, each of those becomes its ASCII self and
 * two spaces, so that no offset moves. The same characters inside a value stay as they are. */
#include "reply/compact/reader.h"
#include "reply/lexer/punctuation.h"

constexpr int WIDE_SIZE = sizeof "：" - 1;

static char *find_wide(char *at, const char *end, const char *mark) {
  while (at < end && memcmp(at, mark, WIDE_SIZE) != 0)
    at++;
  return at;
}

/* '|' or ';' for a separator of either width, else NUL. */
static char separator_at(const char *at) {
  return *at == '|' || MSV_MATCH_LITERAL(at, "｜") ? '|' : msv_read_punctuation(at).ascii == ';' ? ';' : '\0';
}

static char *find_separator(char *at, const char *end) {
  while (at < end && !separator_at(at))
    at++;
  return at;
}

static void narrow(char *at, char ascii) {
  memset(at, ' ', WIDE_SIZE);
  at[1] = ascii;
}

/* Narrows the colon after a field's name, when the text starts with one. */
static bool narrow_key(msv_compact_reader *compact, char *start, const char *end) {
  char *colon = find_wide(start, end, "：");
  msv_span key = msv_trim_span(start, colon);
  if (colon >= end || key.start == key.end || !msv_is_known_key(compact, compact->root, key) ||
      (compact->format == MSV_FORMAT_PAIRS && msv_find_key_end(key.start, key.end) != key.end))
    return false;
  memset(colon, ' ', WIDE_SIZE);
  *colon = ':';
  return true;
}

/* Each separator must start another field, but for semicolons in the text of a line's only pair. */
static bool narrow_pairs(msv_compact_reader *compact, char *start, const char *end) {
  char *next = find_separator(start, end);
  if (!narrow_key(compact, start, next))
    return false;
  if (find_wide(next, end, "：") == end)
    return find_wide(next, end, "｜") == end;
  if (msv_find_byte(start, end, '"') < end)
    return false;
  while (next < end) {
    char *separator = next, *pair = separator + (msv_is_ascii(*separator) ? 1 : WIDE_SIZE);
    next = find_separator(pair, end);
    if (!narrow_key(compact, pair, next) && pair < end)
      return false;
    if (!msv_is_ascii(*separator))
      narrow(separator, separator_at(separator));
  }
  return true;
}

static bool narrow_row(char *start, const char *end) {
  char *at = find_wide(start, end, "｜");
  if (at == end || msv_find_any_byte(start, end, '|', '"', '"') < end)
    return false;
  for (; at < end; at = find_wide(at, end, "｜"))
    narrow(at, '|');
  return true;
}

static bool narrow_line(msv_compact_reader *compact, char *start, const char *end) {
  if (compact->format == MSV_FORMAT_ROWS)
    return narrow_row(start, end);
  if (compact->format == MSV_FORMAT_PAIRS)
    return narrow_pairs(compact, start, end);
  return !msv_is_space(*start) && narrow_key(compact, start, end);
}

bool msv_normalize_full_width_separators(msv_compact_reader *reader, msv_region_list *regions) {
  msv_padded_text text = reader->text, copy = msv_copy_padded(reader->ws, text.start, (size_t)(text.end - text.start));
  bool narrowed = false;
  for (size_t index = 0; index < regions->count; index++) {
    msv_region *region = &regions->items[index];
    for (msv_span rest = {region->start, region->end}, line; msv_consume_line(&rest, &line);) {
      char *start = (char *)copy.start + (line.start - text.start);
      if (!narrow_line(reader, start, start + msv_span_get_size(line))) {
        memcpy(start, line.start, msv_span_get_size(line));
        continue;
      }
      msv_record_layout_repair(reader, line.start, "wide_punctuation");
      narrowed = true;
    }
    region->start = copy.start + (region->start - text.start);
    region->end = copy.start + (region->end - text.start);
  }
  reader->text = copy;
  return narrowed;
}
