#include "grounding/occurrences.h"
#include "base/hash.h"

void msv_add_occurrence(msv_occurrence_table *table, const char *key, size_t size, msv_source_span span) {
  *MSV_LIST_PUSH(table->keys.ws, table->list) = (msv_occurrence){table->keys.size, (uint32_t)size, 0, span};
  msv_append_bytes(&table->keys, key, size);
}

void msv_finish_occurrences(msv_occurrence_table *table) {
  size_t bucket_count = 1;
  while (bucket_count < table->list.count)
    bucket_count *= 2;
  table->buckets = msv_alloc_zeroed_array(table->keys.ws, bucket_count, sizeof *table->buckets);
  table->bucket_mask = bucket_count - 1;
  for (size_t number = table->list.count; number > 0; number--) {
    msv_occurrence *item = &table->list.items[number - 1];
    uint32_t *bucket =
        &table->buckets[msv_hash_bytes(table->keys.data + item->key_offset, item->key_size) & table->bucket_mask];
    item->next = *bucket;
    *bucket = (uint32_t)number;
  }
}

void msv_find_occurrences(const msv_occurrence_table *table, const char *key, size_t size,
                          msv_source_span_list *spans) {
  for (uint32_t number = table->buckets[msv_hash_bytes(key, size) & table->bucket_mask]; number > 0;) {
    const msv_occurrence *item = &table->list.items[number - 1];
    msv_charge_work(table->keys.ws, 1);
    if (item->key_size == size && msv_bytes_equal(table->keys.data + item->key_offset, key, size))
      *MSV_LIST_PUSH(table->keys.ws, *spans) = item->span;
    number = item->next;
  }
}
