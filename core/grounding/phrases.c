/* The index is a trie over the positions at which a match may start. A node is split when a search first enters it. */
#include "grounding/phrases.h"
#include <stdlib.h>

constexpr int MAX_SCANNED_POSITIONS = 32;
constexpr int BYTE_VALUE_COUNT = 256;
constexpr int ANY_JOINER = MSV_FOLDED_REQUIRED_JOINER | MSV_FOLDED_OPTIONAL_JOINER;

/* `count` positions from index `first` on, which start with the same bytes. `byte` is the last of those. */
typedef struct trie_node {
  struct trie_node *children;
  uint32_t first, count;
  uint16_t child_count;
  unsigned char byte;
} trie_node;

struct msv_phrase_index {
  const msv_folded_text *text;
  uint32_t *positions, *scratch;
  trie_node root;
};

static bool is_start(const msv_folded_text *text, size_t position) {
  return (text->flags[position] & MSV_FOLDED_AT_BOUNDARY) && (unsigned char)text->bytes[position] > ' ';
}

msv_phrase_index *msv_index_phrases(const msv_folded_text *text) {
  uint32_t count = 0;
  for (size_t position = 0; position < text->size; position++)
    count += is_start(text, position);
  msv_phrase_index *index = msv_alloc(text->ws, sizeof *index);
  size_t size = ((size_t)count + 1) * sizeof(uint32_t);
  *index = (msv_phrase_index){text, msv_alloc(text->ws, size), msv_alloc(text->ws, size), {.count = count}};
  for (size_t position = 0, next = 0; position < text->size; position++) {
    index->positions[next] = (uint32_t)position;
    next += is_start(text, position);
  }
  return index;
}

/* Sorts the node's positions by their byte at `depth`, with a counting sort. */
static void split_node(msv_phrase_index *index, trie_node *node, size_t depth) {
  const unsigned char *bytes = (const unsigned char *)index->text->bytes + depth;
  uint32_t *positions = index->positions + node->first, cursors[BYTE_VALUE_COUNT] = {};
  msv_charge_work(index->text->ws, node->count + BYTE_VALUE_COUNT);
  size_t child_count = 0;
  for (size_t item = 0; item < node->count; item++)
    child_count += cursors[bytes[positions[item]]]++ == 0;
  node->children = msv_alloc_array(index->text->ws, child_count, sizeof *node->children);
  for (uint32_t byte = 0, first = 0; byte < BYTE_VALUE_COUNT; byte++) {
    uint32_t count = cursors[byte];
    if (count > 0)
      node->children[node->child_count++] = (trie_node){nullptr, node->first + first, count, 0, (unsigned char)byte};
    cursors[byte] = first;
    first += count;
  }
  if (child_count == 1)
    return;
  for (size_t item = 0; item < node->count; item++)
    index->scratch[cursors[bytes[positions[item]]]++] = positions[item];
  memcpy(positions, index->scratch, node->count * sizeof *positions);
}

/* The node that has every position at which `bytes` starts, or nullptr. */
static const trie_node *find_candidates(msv_phrase_index *index, const char *bytes, size_t size) {
  trie_node *node = &index->root;
  for (size_t depth = 0; node && depth < size && node->count > MAX_SCANNED_POSITIONS; depth++) {
    if (!node->children)
      split_node(index, node, depth);
    trie_node *match = nullptr;
    for (size_t child = 0; child < node->child_count && !match; child++)
      match = node->children[child].byte == (unsigned char)bytes[depth] ? &node->children[child] : nullptr;
    node = match;
  }
  return node;
}

/* Whether the number or code at one end of a match goes on. `edge` is the match's byte at that end, and `direction` is
 * -1 or 1. */
static bool has_continuation(const msv_folded_text *text, size_t edge, int direction, bool is_code) {
  const char *byte = text->bytes + edge;
  const uint16_t *flags = text->flags + edge;
  if (!is_code || !(*flags & MSV_FOLDED_IN_WORD))
    return false;
  if (flags[direction > 0] & MSV_FOLDED_HYPHEN_JOINER)
    return true;
  if (msv_is_one_of(byte[direction], "-/_"))
    return flags[2 * direction] & MSV_FOLDED_IN_WORD;
  return msv_is_digit(*byte) && msv_is_one_of(byte[direction], ".,") && msv_is_digit(byte[2 * direction]) &&
         !(flags[direction] & MSV_FOLDED_LIST_SEPARATOR);
}

static bool is_match(const msv_folded_text *text, size_t start, const msv_folded_text *phrase, size_t size) {
  size_t index = 0;
  for (; index < size && text->bytes[start + index] == phrase->bytes[index]; index++) {
    unsigned own = text->flags[start + index], other = phrase->flags[index];
    if (index > 0 && ((own | other) & MSV_FOLDED_REQUIRED_JOINER) && !((own & ANY_JOINER) && (other & ANY_JOINER)))
      break;
  }
  msv_charge_work(text->ws, index);
  return index == size;
}

static int compare_spans(const void *first, const void *second) {
  const msv_source_span *left = first, *right = second;
  return (left->start > right->start) - (left->start < right->start);
}

void msv_find_phrase(msv_phrase_index *index, const msv_folded_text *phrase, msv_source_span_list *spans) {
  const msv_folded_text *text = index->text;
  size_t size = phrase->size - 1, first_span = spans->count;
  /* The text may have the hyphen of "A-" as a joiner. */
  bool ends_with_hyphen = size > 1 && phrase->bytes[size - 1] == '-' && (phrase->flags[size - 2] & MSV_FOLDED_IN_WORD);
  bool is_code = strpbrk(phrase->bytes, "0123456789");
  size -= ends_with_hyphen;
  const trie_node *node = size > 0 ? find_candidates(index, phrase->bytes, size) : nullptr;
  if (!node)
    return;
  msv_charge_work(text->ws, node->count);
  for (size_t item = node->first; item < node->first + node->count; item++) {
    size_t start = index->positions[item], end = start + size;
    if (end >= text->size || !(text->flags[end] & MSV_FOLDED_AT_BOUNDARY) || !is_match(text, start, phrase, size) ||
        has_continuation(text, start, -1, is_code))
      continue;
    bool has_joiner = text->flags[end] & MSV_FOLDED_HYPHEN_JOINER;
    if (ends_with_hyphen ? !has_joiner && text->bytes[end] != '-' : has_continuation(text, end - 1, 1, is_code))
      continue;
    msv_source_span span = msv_get_source_span(text, start, end + (ends_with_hyphen && !has_joiner));
    *MSV_LIST_PUSH(text->ws, *spans) = span;
  }
  if (spans->count - first_span > 1)
    qsort(spans->items + first_span, spans->count - first_span, sizeof *spans->items, compare_spans);
}
