/* The state and functions that the readers of TOON, pairs and rows replies share.
 *
 * Each reader finds the structure of an answer, with raw cells (formats/flat/cell.h) as its leaves, and aborts on an
 * error. msv_resolve_cell_types then converts the cells. */
#ifndef MSV_REPLY_COMPACT_READER_H
#define MSV_REPLY_COMPACT_READER_H

#include "formats/flat/read.h"
#include "reply/compact/ambiguity.h"
#include "reply/compact/rows_layout.h"
#include "reply/context.h"
#include "reply/markup/regions.h"
#include "schema/view/view.h"

/* Bits of msv_node.flags in a raw cell. */
constexpr uint8_t MSV_CELL_ITEM = 1;           /* an item of a list that has been split, so its commas are text */
constexpr uint8_t MSV_CELL_UNCOUNTED = 2;      /* no declared count confirms that split */
constexpr uint8_t MSV_CELL_TABULAR = 4;        /* a cell of a TOON table */
constexpr uint8_t MSV_CELL_BRACKETED = 8;      /* an item of a list in brackets */
constexpr uint8_t MSV_CELL_HAS_SEPARATOR = 16; /* contains the separator that its line uses between pairs */

/* The state for reading one reply. `ws` owns its views. */
typedef struct msv_compact_reader {
  msv_workspace *ws;
  msv_padded_text text;
  msv_format format;
  bool strict, drops_unknown_keys;
  bool is_partial;                /* more text will follow: counts need not be met, and the last cell may continue */
  bool keeps_partial_enum_values; /* keep an incomplete last cell even if it must be an enum member */
  msv_view_cache views;
  msv_view *root;
  msv_rows_layout layout; /* set only for rows */

  /* The last cell of the last answer that was read. `last_view` is nullptr if it had none. */
  msv_node last_cell;
  msv_view *last_view;
} msv_compact_reader;

msv_compact_reader msv_compact_reader_create(const msv_reply *reply);

/* The operations of one format's reader. */
typedef struct msv_compact_format {
  /* Returns whether `line`, which is trimmed and not blank, starts an answer. `rest` is the text after it. */
  bool (*starts_answer)(msv_compact_reader *reader, msv_span line, msv_span rest);
  /* Removes the answer's lines, at least one, from *rest, and returns its raw cells. */
  const msv_node *(*read_answer)(msv_compact_reader *reader, msv_span *rest);
} msv_compact_format;

/* `format` must not be MSV_FORMAT_JSON. */
msv_compact_format msv_get_compact_format(msv_format format);
msv_compact_format msv_get_toon_format(void);
msv_compact_format msv_get_pairs_format(void);
msv_compact_format msv_get_rows_format(void);

/* Reads an unfinished answer from *rest; `reader->is_partial` must be set. If the last line cannot be read, moves
 * the end of `reader->text` back to the last line feed. Returns the typed value, or fails and returns nullptr. Does
 * not abort. */
[[nodiscard]] const msv_node *msv_read_partial_answer(msv_compact_reader *reader, msv_span *rest);

/* Points `reader->text` and `regions` at a copy in which full-width separators are ASCII, with offsets unchanged.
 * Returns whether it replaced any. */
bool msv_normalize_full_width_separators(msv_compact_reader *reader, msv_region_list *regions);

/* Converts the raw cells of `raw` to a value for msv_coerce_and_report, with unquoted text flagged MSV_NODE_UNTYPED.
 * If a cell is ambiguous, fails with MSV_AMBIGUOUS and returns nullptr. */
[[nodiscard]] const msv_node *msv_resolve_cell_types(msv_compact_reader *reader, const msv_node *raw);

static inline size_t msv_compact_get_offset(const msv_compact_reader *reader, const char *position) {
  return (size_t)(position - reader->text.start);
}

/* Reports a repair that has no path. `kind` must be static. */
static inline void msv_record_layout_repair(const msv_compact_reader *reader, const char *position, const char *kind) {
  msv_add_repair(reader->ws, nullptr, msv_compact_get_offset(reader, position), kind);
}

[[noreturn]] static inline void msv_compact_abort_at(const msv_compact_reader *reader, msv_status status,
                                                     const char *position, const char *message) {
  msv_abort(reader->ws, status, msv_compact_get_offset(reader, position), "%s", message);
}

/* Returns whether later text may extend the token that ends at `end`. */
static inline bool msv_may_continue_at(const msv_compact_reader *reader, const char *end) {
  return reader->is_partial && msv_skip_blanks(end, reader->text.end) == reader->text.end;
}

/* An msv_key_scanner that also accepts keys in bold and field names with spaces. `context` is the
 * msv_compact_reader. */
const char *msv_scan_reply_key(void *context, const char *position, const char *end, msv_span *key);

/* Returns whether `key`, at the start of a line, belongs to an answer and is not the label of a remark. */
bool msv_is_answer_start_key(msv_compact_reader *reader, msv_span key, msv_span value);

/* Returns whether `key`, which may be dotted or quoted, starts with a field of `object`. */
bool msv_is_known_key(msv_compact_reader *reader, msv_view *object, msv_span key);

/* Returns whether `text` contains a field name of `object`, then a colon or equals sign, then more text. */
bool msv_contains_field_assignment(msv_compact_reader *reader, msv_view *object, msv_span text);

/* Returns whether the prose `line` lists fields of `object` in another order than the schema's. */
bool msv_reorders_fields(msv_compact_reader *reader, msv_view *object, msv_span line);

/* Returns whether `line` opens a JSON object or array. */
bool msv_starts_json(msv_span line);

/* Aborts with MSV_AMBIGUOUS if `row`, the first or last line of a table that is not delimited from prose, may be
 * prose. `adjacent_row` is absent if it is the only row. */
void msv_require_unambiguous_edge_row(const msv_compact_reader *reader, msv_span row, msv_span adjacent_row,
                                      char separator);

#endif
