/* A hash table from keys to the source spans at which they occur. */
#ifndef MSV_GROUNDING_OCCURRENCES_H
#define MSV_GROUNDING_OCCURRENCES_H

#include "grounding/folded_text.h"

typedef struct msv_occurrence {
  size_t key_offset;
  uint32_t key_size, next; /* `next` is one more than the index of the bucket's next item, or 0 */
  msv_source_span span;
} msv_occurrence;

/* Initialize as `msv_occurrence_table table = {.keys.ws = ws}`. Add occurrences in source order, call
 * msv_finish_occurrences, then search. */
typedef struct msv_occurrence_table {
  msv_buffer keys;
  MSV_LIST(msv_occurrence) list;
  uint32_t *buckets; /* nullptr until it is finished */
  size_t bucket_mask;
} msv_occurrence_table;

/* Copies `key`. */
void msv_add_occurrence(msv_occurrence_table *table, const char *key, size_t size, msv_source_span span);

/* Builds the buckets. No occurrence may be added afterwards. */
void msv_finish_occurrences(msv_occurrence_table *table);

/* Appends the spans of `key`, in the order in which they were added. */
void msv_find_occurrences(const msv_occurrence_table *table, const char *key, size_t size, msv_source_span_list *spans);

#endif
