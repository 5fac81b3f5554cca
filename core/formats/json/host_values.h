/* Builds documents from a host language's values, and aborts on those that JSON cannot represent. */
#ifndef MSV_FORMATS_JSON_HOST_VALUES_H
#define MSV_FORMATS_JSON_HOST_VALUES_H

#include "document/path.h"

/* The flag of every node that msv_doc_append_raw_json appends. */
constexpr uint8_t MSV_NODE_FROM_RAW_JSON = 0x80;

/* Aborts with MSV_INVALID, and an issue at `path`. `actual` describes the value, such as "NaN". */
[[noreturn]] void msv_abort_non_json_value(msv_workspace *ws, const msv_path *path, const char *actual);

/* Aborts unless `text` is valid UTF-8. Counts `size` as input, against `limits->reply_bytes`. */
void msv_require_host_utf8(msv_workspace *ws, const char *text, size_t size, const msv_path *path);

/* Appends `value` as a number. Aborts if it is NaN or infinite. */
void msv_doc_append_double(msv_doc *doc, double value, const msv_path *path);

/* Copies and parses the JSON text `bytes`, and appends its value at nesting level `depth`. Aborts on a syntax error
 * or conflicting keys. */
void msv_doc_append_raw_json(msv_doc *doc, const char *bytes, size_t size, const msv_path *path, size_t depth);

#endif
