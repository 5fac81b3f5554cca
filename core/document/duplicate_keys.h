/* Detects and merges duplicate object keys. */
#ifndef MSV_DOCUMENT_DUPLICATE_KEYS_H
#define MSV_DOCUMENT_DUPLICATE_KEYS_H

#include "document/document.h"

/* How msv_merge_duplicate_keys treats a duplicate. */
typedef enum msv_duplicate_policy : uint8_t {
  MSV_DUPLICATES_KEEP_LAST,        /* keep the last value, at the position of the first */
  MSV_DUPLICATES_REJECT_CONFLICTS, /* merge equal values, and fail on different ones */
  MSV_DUPLICATES_REPORT_MERGES     /* the same, with a "duplicate_key" repair for each merge */
} msv_duplicate_policy;

/* Tests the keys of `object` itself, not those of nested objects. A hash collision gives a false positive. */
bool msv_may_have_duplicate_keys(msv_workspace *ws, const msv_node *object);

/* Returns `value` if it has no duplicate keys at any depth, else a merged copy in `ws`. On a conflict, adds an
 * issue, fails with MSV_AMBIGUOUS and returns nullptr. */
[[nodiscard]] const msv_node *msv_merge_duplicate_keys(msv_workspace *ws, const msv_node *value,
                                                       msv_duplicate_policy policy);

#endif
