#include "base/hash.h"

uint64_t msv_hash_key_suffix(uint64_t hash, const char *text, size_t size) {
  hash = msv_hash_mix(size, hash);
  for (size_t done = sizeof(msv_key_prefix); done + 8 < size; done += 8)
    hash = msv_hash_mix(msv_load_word(text + done, 8), hash);
  return msv_hash_mix(msv_load_word(text + size - 8, 8), hash);
}

/* A hash is compared with the earlier ones only when they have set both of its two bits. */
static bool few_are_distinct(const uint64_t *hashes, size_t count) {
  uint64_t seen_low = 0, seen_high = 0;
  for (size_t later = 0; later < count; later++) {
    uint64_t low = (uint64_t)1 << (hashes[later] & 63), high = msv_get_bloom_bit(hashes[later]);
    bool suspect = ((low & ~seen_low) | (high & ~seen_high)) == 0;
    for (size_t earlier = 0; suspect && earlier < later; earlier++)
      if (hashes[earlier] == hashes[later])
        return false;
    seen_low |= low;
    seen_high |= high;
  }
  return true;
}

/* The table lies on the stack of hashes, above those that it is checking. */
static bool many_are_distinct(msv_workspace *ws, size_t first, size_t count) {
  size_t slots = (size_t)2 << (64 - __builtin_clzll(count));
  while (ws->key_hashes.capacity < first + count + slots)
    ws->key_hashes.items = msv_list_grow(ws, ws->key_hashes.items, &ws->key_hashes.capacity, sizeof(uint64_t));
  const uint64_t *hashes = ws->key_hashes.items + first;
  uint64_t *table = memset(ws->key_hashes.items + first + count, 0, slots * sizeof *table);
  for (size_t index = 0; index < count; index++) {
    uint64_t hash = hashes[index] | (uint64_t)1 << 63, probe = hash;
    for (; table[probe & (slots - 1)] != 0; probe++)
      if (table[probe & (slots - 1)] == hash)
        return false;
    table[probe & (slots - 1)] = hash;
  }
  return true;
}

bool msv_are_hashes_distinct(msv_workspace *ws, size_t first_index, size_t count) {
  constexpr int FEW = 32;
  return count <= FEW ? few_are_distinct(ws->key_hashes.items + first_index, count)
                      : many_are_distinct(ws, first_index, count);
}

static void widen(msv_workspace *ws, msv_string_map *names) {
  constexpr int FEWEST_SLOTS = 16;
  msv_string_map old = *names;
  size_t slots = old.slots ? 2 * ((size_t)old.mask + 1) : FEWEST_SLOTS;
  names->slots = msv_alloc_zeroed_array(ws, slots, sizeof *names->slots);
  names->mask = (uint32_t)(slots - 1);
  for (size_t index = 0; old.slots && index <= old.mask; index++)
    if (old.slots[index].text)
      *msv_string_map_get_slot(names, old.slots[index].text, old.slots[index].size) = old.slots[index];
}

uint32_t msv_string_map_add(msv_workspace *ws, msv_string_map *map, const char *text, size_t size, uint32_t index) {
  if (!map->slots || map->count > map->mask / 3)
    widen(ws, map);
  msv_hashed_key key = msv_hash_key(text, size);
  msv_string_map_entry *slot = msv_string_map_probe(map, key);
  if (!slot->text) {
    *slot = (msv_string_map_entry){size ? text : "", (uint32_t)size, index, key.prefix};
    map->bloom_filter |= msv_get_bloom_bit(key.hash);
    map->count++;
  }
  return slot->index;
}
