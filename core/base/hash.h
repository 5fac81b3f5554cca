/* String hashing, and a hash map from strings to indexes. */
#ifndef MSV_BASE_HASH_H
#define MSV_BASE_HASH_H

#include "base/simd.h"
#include "base/workspace.h"
#include <string.h>

/* Combines two words into a hash. The result differs between processes, and must not be stored. */
static inline uint64_t msv_hash_mix(uint64_t left, uint64_t right) {
  /* Address randomization supplies the seed, so that colliding keys cannot be precomputed. */
  uint64_t seed = (uintptr_t)&msv_default_limits;
  __uint128_t product = (__uint128_t)(left ^ seed ^ 0x9E3779B97F4A7C15U) * (right ^ (seed << 16) ^ 0xD6E8FEB86659FD93U);
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Loads `size` bytes, at most 8, as a little-endian integer. */
static inline uint64_t msv_load_word(const char *position, size_t size) {
  uint64_t word = 0;
  memcpy(&word, position, size);
  return word;
}

/* The first 16 bytes of a key, zero-padded. Most keys are no longer, and compare as two words. */
typedef struct msv_key_prefix {
  uint64_t low, high;
} msv_key_prefix;

/* Reads only the `size` bytes of `text`. */
MSV_INLINE msv_key_prefix msv_load_key_prefix(const char *text, size_t size) {
  if (size > 8) {
    size_t end = size < sizeof(msv_key_prefix) ? size : sizeof(msv_key_prefix);
    return (msv_key_prefix){msv_load_word(text, 8),
                            msv_load_word(text + end - 8, 8) >> 8 * (sizeof(msv_key_prefix) - end)};
  }
  if (size >= 4)
    return (msv_key_prefix){msv_load_word(text, 4) | msv_load_word(text + size - 4, 4) << 8 * (size - 4), 0};
  if (size == 0)
    return (msv_key_prefix){0, 0};
  size_t middle = size / 2, last = size - 1;
  return (msv_key_prefix){msv_load_word(text, 1) | msv_load_word(text + middle, 1) << 8 * middle |
                              msv_load_word(text + last, 1) << 8 * last,
                          0};
}

/* As msv_load_key_prefix, without branches. 16 bytes must be readable at `text`, whatever `size` is. */
MSV_INLINE msv_key_prefix msv_load_padded_key_prefix(const char *text, size_t size) {
  static const uint64_t ONES_THEN_ZEROS[] = {UINT64_MAX, UINT64_MAX, 0, 0};
  const char *mask =
      (const char *)ONES_THEN_ZEROS + (size < sizeof(msv_key_prefix) ? sizeof(msv_key_prefix) - size : 0);
  return (msv_key_prefix){msv_load_word(text, 8) & msv_load_word(mask, 8),
                          msv_load_word(text + 8, 8) & msv_load_word(mask + 8, 8)};
}

MSV_INLINE msv_byte_vector msv_key_prefix_to_vector(msv_key_prefix prefix) {
  typedef uint64_t word_vector [[gnu::vector_size(sizeof(msv_byte_vector))]];
  return (msv_byte_vector)(word_vector){prefix.low, prefix.high};
}

/* Mixes the bytes of `text` after its prefix into `hash`. `size` must exceed 16. */
[[gnu::pure]] uint64_t msv_hash_key_suffix(uint64_t hash, const char *text, size_t size);

/* A key with its prefix and hash precomputed. It borrows `text`. */
typedef struct msv_hashed_key {
  const char *text;
  size_t size;
  msv_key_prefix prefix;
  uint64_t hash;
} msv_hashed_key;

/* `prefix` must be the msv_key_prefix of `text`. */
MSV_INLINE msv_hashed_key msv_hash_key_with_prefix(msv_key_prefix prefix, const char *text, size_t size) {
  /* `size` distinguishes NUL bytes in the key from the padding of its prefix. */
  uint64_t hash = msv_hash_mix(prefix.low, prefix.high + ((uint64_t)size << 56));
  return (msv_hashed_key){text, size, prefix,
                          MSV_LIKELY(size <= sizeof prefix) ? hash : msv_hash_key_suffix(hash, text, size)};
}

MSV_INLINE msv_hashed_key msv_hash_key(const char *text, size_t size) {
  return msv_hash_key_with_prefix(msv_load_key_prefix(text, size), text, size);
}

/* As msv_hash_key. 16 bytes must be readable at `text`. */
MSV_INLINE msv_hashed_key msv_hash_padded_key(const char *text, size_t size) {
  return msv_hash_key_with_prefix(msv_load_padded_key_prefix(text, size), text, size);
}

static inline uint64_t msv_hash_bytes(const char *text, size_t size) {
  return msv_hash_key(text, size).hash;
}

/* Equivalent to `memcmp(left, right, size) == 0`, but inline for up to 16 bytes. */
static inline bool msv_bytes_equal(const char *left, const char *right, size_t size) {
  if (size > 16)
    return memcmp(left, right, size) == 0;
  if (size >= 8)
    return msv_load_word(left, 8) == msv_load_word(right, 8) &&
           msv_load_word(left + size - 8, 8) == msv_load_word(right + size - 8, 8);
  if (size >= 4)
    return msv_load_word(left, 4) == msv_load_word(right, 4) &&
           msv_load_word(left + size - 4, 4) == msv_load_word(right + size - 4, 4);
  return size == 0 || (left[0] == right[0] && left[size / 2] == right[size / 2] && left[size - 1] == right[size - 1]);
}

/* The slow path of msv_pop_distinct_hashes, for the `count` entries of `ws->key_hashes` from `first_index`. */
bool msv_are_hashes_distinct(msv_workspace *ws, size_t first_index, size_t count);

/* Pops the entries of `ws->key_hashes` from `first_index` on. Returns whether they are all distinct. */
MSV_INLINE bool msv_pop_distinct_hashes(msv_workspace *ws, size_t first_index) {
  size_t count = ws->key_hashes.count - first_index;
  ws->key_hashes.count = first_index;
  return count < 2 || msv_are_hashes_distinct(ws, first_index, count);
}

/* One slot of an msv_string_map. */
typedef struct msv_string_map_entry {
  const char *text; /* nullptr in an empty slot */
  uint32_t size, index;
  msv_key_prefix prefix;
} msv_string_map_entry;

/* An open-addressing map from strings to indexes. It borrows its keys. A zero-initialized map is empty. */
typedef struct msv_string_map {
  msv_string_map_entry *slots; /* nullptr until the first insertion */
  uint32_t mask, count;        /* `mask` is the number of slots minus 1 */
  uint64_t bloom_filter;       /* union of msv_get_bloom_bit for every key */
} msv_string_map;

/* The index that a failed lookup returns. */
constexpr uint32_t MSV_NOT_FOUND = UINT32_MAX;

/* Maps `text` to `index`, unless `map` has that key. Returns the stored index in either case. `text` must outlive
 * `map`, whose slots are allocated in `ws`. */
uint32_t msv_string_map_add(msv_workspace *ws, msv_string_map *map, const char *text, size_t size, uint32_t index);

/* Returns the slot that holds `key`, or the empty slot where it would be inserted. `map->slots` must not be nullptr. */
MSV_INLINE msv_string_map_entry *msv_string_map_probe(const msv_string_map *map, msv_hashed_key key) {
  for (uint64_t probe = key.hash;; probe++) {
    msv_string_map_entry *slot = &map->slots[probe & map->mask];
    bool has_same_prefix =
        ((slot->prefix.low ^ key.prefix.low) | (slot->prefix.high ^ key.prefix.high) | (slot->size ^ key.size)) == 0;
    if (!slot->text ||
        (has_same_prefix && (key.size <= sizeof key.prefix || memcmp(slot->text, key.text, key.size) == 0)))
      return slot;
  }
}

/* As msv_string_map_probe, for a key that has not been hashed. */
static inline msv_string_map_entry *msv_string_map_get_slot(const msv_string_map *map, const char *text, size_t size) {
  return msv_string_map_probe(map, msv_hash_key(text, size));
}

/* Returns the bit of a 64-bit Bloom filter that represents `hash`. */
static inline uint64_t msv_get_bloom_bit(uint64_t hash) {
  return (uint64_t)1 << (hash >> 58);
}

/* Returns the index stored for `key`, or MSV_NOT_FOUND. */
MSV_INLINE uint32_t msv_string_map_find_hashed(const msv_string_map *map, msv_hashed_key key) {
  const msv_string_map_entry *slot =
      map->bloom_filter & msv_get_bloom_bit(key.hash) ? msv_string_map_probe(map, key) : nullptr;
  return slot && slot->text ? slot->index : MSV_NOT_FOUND;
}

/* Returns the index stored for `text`, or MSV_NOT_FOUND. */
MSV_INLINE uint32_t msv_string_map_find(const msv_string_map *map, const char *text, size_t size) {
  return msv_string_map_find_hashed(map, msv_hash_key(text, size));
}

#endif
