/* Equality and hashing of values as JSON Schema defines them: 1 equals 1.0, and key order is ignored. */
#ifndef MSV_DOCUMENT_COMPARE_H
#define MSV_DOCUMENT_COMPARE_H

#include "document/document.h"

/* Neither value may have duplicate keys. `ws` provides scratch memory. */
bool msv_values_equal(msv_workspace *ws, const msv_node *left, const msv_node *right);

/* Values that are equal have the same hash. */
uint64_t msv_hash_value(const msv_node *value);

/* Finds the first item of `array` that equals an earlier item, and sets *second_index and *first_index to their
 * indexes. Returns false, and sets neither, if all items are distinct. */
bool msv_find_duplicate_items(msv_workspace *ws, const msv_node *array, size_t *first_index, size_t *second_index);

#endif
