/* The JSON writer. */
#ifndef MSV_FORMATS_JSON_WRITE_H
#define MSV_FORMATS_JSON_WRITE_H

#include "base/buffer.h"
#include "document/document.h"

/* Appends `value`, with `indent` spaces for each level, or minified if `indent` is 0. */
void msv_append_json(msv_buffer *out, const msv_node *value, size_t indent);

/* Appends `text` as a quoted, escaped JSON string. */
void msv_append_json_string(msv_buffer *out, const char *text, size_t size);

/* Appends a short description of `value` for a message: a scalar as truncated JSON, or "an array" or "an object". */
void msv_append_excerpt(msv_buffer *out, const msv_node *value);

#endif
