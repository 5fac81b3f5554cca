/* Writes TOON keys and primitives, as sections 2 and 7 of the specification define them. */
#ifndef MSV_FORMATS_TOON_TOKEN_H
#define MSV_FORMATS_TOON_TOKEN_H

#include "base/buffer.h"
#include "document/document.h"

/* Appends `key`, quoted if necessary. */
void msv_append_toon_key(msv_buffer *out, const msv_node *key);

/* Appends the scalar `value`. `delimiter` is the active one, which a string can contain only in quotes. */
void msv_append_toon_primitive(msv_buffer *out, const msv_node *value, char delimiter);

/* Appends the scalars among every `stride`th of the `count` nodes at `nodes`, separated by `delimiter`. There must
 * be at least one. */
void msv_append_toon_cells(msv_buffer *out, const msv_node *nodes, size_t count, size_t stride, char delimiter);

#endif
