/* Normalizes names, so that they compare equal regardless of case, spaces, hyphens and underscores. */
#ifndef MSV_BASE_NORMALIZE_NAME_H
#define MSV_BASE_NORMALIZE_NAME_H

#include "base/text.h"

/* Returns the case folding of `code_point` if that is one code point with the same UTF-8 size, else `code_point`. */
uint32_t msv_to_lowercase(uint32_t code_point);

/* The buffer size that msv_normalize_name requires for `size` bytes. Case folding can triple a character's size. */
#define MSV_NORMALIZED_NAME_CAPACITY(size) (3 * (size_t)(size) + 1)

/* Writes the normalized form of `name` to `out`, without a NUL, and returns its size. Leading and trailing hyphens,
 * and a separator between digits, are significant. `out` must hold MSV_NORMALIZED_NAME_CAPACITY(size) bytes. */
size_t msv_normalize_name(const char *name, size_t size, char *out);

/* Returns whether `left` and `right` have the same non-empty normalized form. Long names use memory from `ws`. */
bool msv_normalized_names_equal(msv_workspace *ws, const char *left, size_t left_size, const char *right,
                                size_t right_size);

#endif
