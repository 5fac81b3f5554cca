#include "formats/flat/cell.h"

msv_span msv_trim_span(const char *start, const char *end) {
  while (start < end && msv_is_space(*start))
    start++;
  while (end > start && msv_is_space(end[-1]))
    end--;
  return (msv_span){start, end};
}

bool msv_consume_line(msv_span *rest, msv_span *line) {
  if (rest->start >= rest->end)
    return false;
  const char *end = msv_find_byte(rest->start, rest->end, '\n');
  *line = (msv_span){rest->start, end};
  while (line->end > line->start && msv_is_space(line->end[-1]))
    line->end--;
  rest->start = end + (end < rest->end);
  return true;
}

bool msv_consume_nonblank_line(msv_span *rest, msv_span *line, bool *is_after_blank) {
  for (*is_after_blank = false; msv_consume_line(rest, line); *is_after_blank = true) {
    if (line->start < line->end)
      return true;
  }
  return false;
}

/* Skips the item at `at` if all of it is a quoted string. */
static const char *skip_quoted_item(const char *at, const char *end) {
  const char *quote = msv_skip_blanks(at, end);
  if (quote < end && *quote == '[')
    quote = msv_skip_blanks(quote + 1, end);
  if (quote == end || *quote != '"')
    return at;
  const char *close = msv_find_closing_quote(quote, end);
  if (close == end)
    return at;
  const char *next = msv_skip_blanks(close + 1, end);
  return next == end || msv_is_one_of(*next, ",]|;\t") ? next : at;
}

const char *msv_find_cell_end(const char *position, const char *end, char first, char second) {
  for (;; position++) {
    position = msv_find_any_byte(skip_quoted_item(position, end), end, first, second, ',');
    if (position == end || *position == first || *position == second)
      return position;
  }
}

bool msv_consume_cell(msv_span *rest, char separator, msv_span *cell) {
  if (!rest->start)
    return false;
  const char *end = msv_find_cell_end(rest->start, rest->end, separator, separator);
  *cell = msv_trim_span(rest->start, end);
  rest->start = end < rest->end ? end + 1 : nullptr;
  return true;
}

size_t msv_count_cells(msv_span cells, char separator) {
  size_t count = 0;
  for (msv_span cell; msv_consume_cell(&cells, separator, &cell);)
    count++;
  return count;
}

msv_syntax_error msv_unquote_cell(msv_workspace *ws, msv_node *cell) {
  const char *end = cell->text + cell->size, *close = msv_find_closing_quote(cell->text, end);
  if (close == end)
    return (msv_syntax_error){cell->text, "this string has no closing quote on its line"};
  if (close + 1 != end)
    return (msv_syntax_error){close + 1, "nothing may follow a closing quote; quote the whole value, with \\\" inside"};
  msv_scanned_string string;
  const char *stop = msv_scan_string(ws, cell->text + 1, &string);
  if (stop != close)
    return (msv_syntax_error){stop,
                              "a quoted string takes JSON's escapes: write \\\\ for a backslash and \\t for a tab"};
  cell->text = string.text;
  cell->size = (uint32_t)string.size;
  return (msv_syntax_error){};
}

const char *msv_find_segment_end(const char *position, const char *end) {
  if (position < end && *position == '"') {
    const char *close = msv_find_closing_quote(position, end);
    return close < end ? close + 1 : position;
  }
  while (position < end && msv_is_name_byte(*position))
    position++;
  return position;
}

const char *msv_find_key_end(const char *position, const char *end) {
  if (position == end || msv_is_digit(*position) || *position == '-')
    return nullptr;
  for (;; position++) {
    const char *start = position;
    if ((position = msv_find_segment_end(start, end)) == start)
      return nullptr;
    if (position == end || *position != '.')
      return position;
  }
}
