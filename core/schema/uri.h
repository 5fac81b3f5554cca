/* Splits and resolves URI references, as RFC 3986 defines them. */
#ifndef MSV_SCHEMA_URI_H
#define MSV_SCHEMA_URI_H

#include "base/text.h"

/* The components, without their delimiters. An absent one has null pointers; `path` is never absent. */
typedef struct msv_uri {
  msv_span scheme, authority, path, query, fragment;
} msv_uri;

/* Splits `text` without validating it. The result borrows `text`. */
msv_uri msv_uri_split(const char *text, size_t size);

/* Returns `reference` resolved against `base_uri`, without a fragment. Both strings are NUL-terminated. The result
 * is allocated in `ws`, or is `base_uri` itself. */
const char *msv_uri_resolve(msv_workspace *ws, const char *base_uri, const msv_uri *reference);

/* Appends `text` with its percent-encoding decoded. An invalid sequence is copied unchanged. */
void msv_append_percent_decoded(msv_buffer *out, msv_span text);

#endif
