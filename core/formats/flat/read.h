/* The first pass over pairs and rows, which produces raw cells for the readers with and without a schema. */
#ifndef MSV_FORMATS_FLAT_READ_H
#define MSV_FORMATS_FLAT_READ_H

#include "formats/flat/key_tree.h"
#include "formats/toon/header.h"

/* Scans a key and its colon at `position`, and sets *key. Returns the start of the value, or nullptr if there is no
 * key. */
typedef const char *(*msv_key_scanner)(void *context, const char *position, const char *end, msv_span *key);

/* The msv_key_scanner for keys as the format defines them. It ignores `context`. */
const char *msv_scan_pair_key(void *context, const char *position, const char *end, msv_span *key);

/* A key and its value as written. */
typedef struct msv_pair {
  msv_span key, value;
  char separator; /* the separator after the pair, or NUL at the end of the line */
} msv_pair;

/* Removes the first pair from *line, and sets *pair. Passes `context` to `scan_key`. Returns false if *line does not
 * start with a key. */
bool msv_consume_pair(msv_span *line, msv_key_scanner scan_key, void *context, msv_pair *pair);

/* Returns whether `line` starts like a rows header. It may still be malformed. */
bool msv_is_rows_header(msv_span line);

/* Adds the fields of the header `line` to `columns`. Returns its row count, or MSV_NO_DECLARED_COUNT. Aborts on a
 * syntax error. */
size_t msv_read_rows_header(msv_padded_text text, msv_span line, msv_key_tree *columns);

/* Adds the column with the dotted key `name`, a span of `text`. Aborts if `name` is empty or malformed. */
void msv_add_named_column(msv_key_tree *columns, msv_padded_text text, msv_span name);

/* Returns a template whose `cell_indexes` are in column order. */
msv_record_template msv_create_row_template(const msv_key_tree *columns);

/* Appends `row` as an object of raw cells. Aborts if it has too many cells, or too few unless `is_partial`. */
void msv_doc_append_row(msv_doc *doc, msv_padded_text text, const msv_record_template *record, msv_span row,
                        char separator, bool is_partial);

/* Aborts with MSV_TRUNCATED if `actual_count` is less than `declared_count`, unless that is MSV_NO_DECLARED_COUNT. */
void msv_require_declared_count(msv_workspace *ws, size_t offset, size_t declared_count, size_t actual_count);

#endif
