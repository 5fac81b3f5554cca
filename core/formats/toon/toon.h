/* The reader and writer for TOON 4.4, without repairs. */
#ifndef MSV_FORMATS_TOON_TOON_H
#define MSV_FORMATS_TOON_TOON_H

#include "base/text.h"
#include "document/document.h"

constexpr int MSV_TOON_DEFAULT_INDENT = 2;

/* A string or key with this flag is written in quotes, even where the format requires none. */
constexpr uint8_t MSV_NODE_FORCE_QUOTES = 1 << 7;

/* Returns the value of `text`, which must be valid UTF-8. It is allocated in `ws`, and borrows from `text`. `indent`
 * is at least 1, and `strict` selects the specification's strict mode. Aborts on a syntax error. */
const msv_node *msv_toon_read(msv_workspace *ws, msv_padded_text text, size_t indent, bool strict);

/* `delimiter` is a comma, a tab or a pipe. */
void msv_append_toon(msv_buffer *out, const msv_node *value, size_t indent, char delimiter);

#endif
