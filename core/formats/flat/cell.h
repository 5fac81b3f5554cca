/* Splits padded text into lines, cells and dotted keys. */
#ifndef MSV_FORMATS_FLAT_CELL_H
#define MSV_FORMATS_FLAT_CELL_H

#include "formats/toon/scan.h"

/* Returns whether `span` has at least two bytes, starts with `opener` and ends with `closer`. */
static inline bool msv_is_enclosed_by(msv_span span, char opener, char closer) {
  return msv_span_get_size(span) > 1 && *span.start == opener && span.end[-1] == closer;
}

/* Returns [`start`, `end`) without leading and trailing whitespace. */
msv_span msv_trim_span(const char *start, const char *end);

/* Removes the first line from *rest, and sets *line to it, with its indentation but without trailing whitespace.
 * Returns false if *rest is empty. */
bool msv_consume_line(msv_span *rest, msv_span *line);

/* Returns the first `first` or `second` separator outside a quoted item, or `end`. A quote opens a string only at
 * the start of an item. */
const char *msv_find_cell_end(const char *position, const char *end, char first, char second);

/* Removes the first cell from *rest, and sets *cell to it, trimmed. After the last cell, `rest->start` is nullptr,
 * and the next call returns false. */
bool msv_consume_cell(msv_span *rest, char separator, msv_span *cell);

size_t msv_count_cells(msv_span cells, char separator);

/* Returns a raw cell: a string node that borrows `cell` as written, including quotes and commas. A reader's first
 * pass produces raw cells in place of scalars and lists. */
static inline msv_node msv_create_raw_cell(msv_padded_text text, msv_span cell) {
  return (msv_node){cell.start, (uint32_t)msv_span_get_size(cell), 1, (uint32_t)(cell.start - text.start), MSV_STRING,
                    0};
}

static inline msv_span msv_node_get_span(const msv_node *string) {
  return (msv_span){string->text, string->text + string->size};
}

/* Replaces the text of the raw cell *cell, which starts with a quote, by its decoded contents. Returns an error
 * unless the cell is exactly one JSON string. */
[[nodiscard]] msv_syntax_error msv_unquote_cell(msv_workspace *ws, msv_node *cell);

/* Returns whether an unquoted key segment can contain `byte`. */
static inline bool msv_is_name_byte(char byte) {
  return msv_is_alphanumeric(byte) || msv_is_one_of(byte, "_-$@") || (byte & 0x80);
}

/* Returns the end of the dotted key at `position`, or nullptr if no key starts there. */
const char *msv_find_key_end(const char *position, const char *end);

/* Returns the end of the key segment at `position`, or `position` if no segment starts there. */
const char *msv_find_segment_end(const char *position, const char *end);

/* As msv_consume_line, but skips blank lines. Sets *is_after_blank to whether it skipped any. */
bool msv_consume_nonblank_line(msv_span *rest, msv_span *line, bool *is_after_blank);

#endif
