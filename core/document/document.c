#include "document/document.h"
#include "base/hash.h"

void msv_doc_reserve(msv_doc *doc, size_t extra_count) {
  constexpr int FEWEST_NODES = 32;
  size_t needed = msv_add_sizes(doc->ws, doc->count, extra_count);
  if (needed <= doc->capacity)
    return;
  size_t capacity = doc->capacity ? 2 * doc->capacity : FEWEST_NODES;
  if (capacity < needed)
    capacity = needed;
  doc->nodes = msv_realloc(doc->ws, doc->nodes, doc->capacity * sizeof(msv_node),
                           msv_multiply_sizes(doc->ws, capacity, sizeof(msv_node)));
  doc->capacity = capacity;
}

void msv_doc_append_value(msv_doc *doc, const msv_node *value) {
  msv_doc_reserve(doc, value->node_count);
  memcpy(doc->nodes + doc->count, value, value->node_count * sizeof *value);
  doc->count += value->node_count;
}

const msv_node *msv_find_member_sized(const msv_node *object, const char *name, size_t size) {
  if (object->type != MSV_OBJECT)
    return nullptr;
  MSV_EACH_KEY (key, object) {
    if (key->size == size && msv_bytes_equal(key->text, name, size))
      return key + 1;
  }
  return nullptr;
}

const char *msv_get_type_name(msv_type type) {
  static const char *const NAMES[] = {"null", "boolean", "number", "string", "array", "object"};
  return NAMES[type];
}
