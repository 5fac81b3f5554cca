#include "document/compare.h"
#include "base/hash.h"
#include "base/number.h"

constexpr int FEW = 8;

static bool same_text(const msv_node *left, const msv_node *right) {
  return left->size == right->size && msv_bytes_equal(left->text, right->text, left->size);
}

static bool equal_numbers(const msv_node *left, const msv_node *right) {
  if (same_text(left, right))
    return true;
  msv_decimal first = msv_decimal_parse(left->text, left->size), second = msv_decimal_parse(right->text, right->size);
  return msv_decimal_compare(&first, &second) == 0;
}

static bool equal_items(msv_workspace *ws, const msv_node *left, const msv_node *right) {
  const msv_node *other = right + 1;
  MSV_EACH_ITEM (item, left) {
    if (!msv_values_equal(ws, item, other))
      return false;
    other = msv_get_next_sibling(other);
  }
  return true;
}

static bool equal_members(msv_workspace *ws, const msv_node *left, const msv_node *right) {
  msv_string_map places = {};
  if (right->size > FEW) {
    MSV_EACH_KEY (key, right) {
      msv_string_map_add(ws, &places, key->text, key->size, (uint32_t)(key + 1 - right));
    }
  }
  MSV_EACH_KEY (key, left) {
    uint32_t place = msv_string_map_find(&places, key->text, key->size);
    const msv_node *other = place != MSV_NOT_FOUND ? right + place : msv_find_member_sized(right, key->text, key->size);
    if (!other || !msv_values_equal(ws, key + 1, other))
      return false;
  }
  return true;
}

bool msv_values_equal(msv_workspace *ws, const msv_node *left, const msv_node *right) {
  if (left->type != right->type || left->node_count != right->node_count)
    return false;
  switch (left->type) {
  case MSV_NUMBER:
    return equal_numbers(left, right);
  case MSV_STRING:
    return same_text(left, right);
  case MSV_ARRAY:
    return left->size == right->size && equal_items(ws, left, right);
  case MSV_OBJECT:
    return left->size == right->size && equal_members(ws, left, right);
  default:
    return left->type == MSV_NULL || left->size == right->size;
  }
}

static uint64_t hash_number(const msv_node *value) {
  constexpr int DIGITS_IN_A_WORD = 16;
  msv_decimal number = msv_decimal_parse(value->text, value->size);
  uint64_t hash = (uint64_t)number.exponent * 2 + number.is_negative, word = 0;
  for (size_t index = 0; index < number.digit_count; index++) {
    word = word << 4 | (msv_decimal_get_digit(&number, index) & 0xF);
    if (index % DIGITS_IN_A_WORD == DIGITS_IN_A_WORD - 1)
      hash = msv_hash_mix(word, hash);
  }
  return msv_hash_mix(word, hash);
}

uint64_t msv_hash_value(const msv_node *value) {
  uint64_t hash = value->type;
  switch (value->type) {
  case MSV_NUMBER:
    return hash_number(value);
  case MSV_STRING:
    return msv_hash_bytes(value->text, value->size);
  case MSV_ARRAY:
    MSV_EACH_ITEM (item, value) {
      hash = msv_hash_mix(msv_hash_value(item), hash);
    }
    return hash;
  case MSV_OBJECT:
    MSV_EACH_KEY (key, value) {
      hash += msv_hash_mix(msv_hash_value(key), msv_hash_value(key + 1));
    }
    return hash;
  default:
    return msv_hash_mix(value->type == MSV_BOOLEAN ? value->size : 2, ~hash);
  }
}

typedef struct seen_item {
  uint64_t hash;
  const msv_node *item;
  size_t index;
} seen_item;

bool msv_find_duplicate_items(msv_workspace *ws, const msv_node *array, size_t *first_index, size_t *second_index) {
  size_t first = ws->key_hashes.count;
  MSV_EACH_ITEM (item, array) {
    *MSV_LIST_PUSH(ws, ws->key_hashes) = msv_hash_value(item);
  }
  if (msv_pop_distinct_hashes(ws, first))
    return false;

  size_t slots = 2 * (size_t)array->size + 1, index = 0;
  seen_item *table = msv_alloc_zeroed_array(ws, slots, sizeof *table);
  MSV_EACH_ITEM (item, array) {
    uint64_t hash = msv_hash_value(item);
    size_t probe = hash % slots;
    for (; table[probe].item; probe = (probe + 1) % slots)
      if (table[probe].hash == hash && msv_values_equal(ws, table[probe].item, item)) {
        *first_index = table[probe].index;
        *second_index = index;
        return true;
      }
    table[probe] = (seen_item){hash, item, index++};
  }
  return false;
}
