/* Derives the columns of the rows format from a schema. */
#ifndef MSV_REPLY_COMPACT_ROWS_LAYOUT_H
#define MSV_REPLY_COMPACT_ROWS_LAYOUT_H

#include "formats/flat/key_tree.h"
#include "schema/view/view.h"

/* How the values of a schema map to rows. */
typedef struct msv_rows_layout {
  msv_view *record; /* the view of one row; nullptr if rows cannot represent the schema */
  bool is_single_record;
  const msv_property *wrapper; /* the root's only property, if the rows are its list; else nullptr */
  msv_key_tree columns;
  size_t text_column_count; /* columns that accept arbitrary text or an empty cell */
  bool allows_empty_cells;
} msv_rows_layout;

/* The result is allocated in the workspace of `cache`. */
msv_rows_layout msv_compute_rows_layout(msv_view_cache *cache, msv_view *root);

#endif
