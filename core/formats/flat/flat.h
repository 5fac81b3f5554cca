/* Reads and writes the pairs and rows formats without a schema, so the text alone determines each type.
 *
 * docs/formats.md defines the syntax. */
#ifndef MSV_FORMATS_FLAT_FLAT_H
#define MSV_FORMATS_FLAT_FLAT_H

#include "formats/flat/key_tree.h"

/* The reader will know the type of a value with this flag, so the writer omits the quotes around `007`, the brackets
 * around a single item, and `{}` in a row. MSV_NODE_FORCE_QUOTES on a list forces its brackets. */
constexpr uint8_t MSV_NODE_KNOWN_TYPE = 1 << 6;

/* Both return the value of `text`, which must be valid UTF-8. It is allocated in `ws`, and borrows from `text`. They
 * abort on a syntax error, and fail and return nullptr on conflicting keys. */
[[nodiscard]] const msv_node *msv_pairs_read(msv_workspace *ws, msv_padded_text text);
[[nodiscard]] const msv_node *msv_rows_read(msv_workspace *ws, msv_padded_text text);

/* `separator` is a pipe, a semicolon or a line feed. Aborts if the format cannot represent `object`. */
void msv_append_pairs(msv_buffer *out, const msv_node *object, char separator);

/* `records` is an array of objects, or one object. If `columns` is nullptr, they are derived from `records`, which
 * must then be an array. Aborts if the format cannot represent `records`. */
void msv_append_rows(msv_buffer *out, const msv_node *records, msv_key_tree *columns, bool has_header);

#endif
