/* The flat document that every reader produces: one array of nodes in source order.
 *
 * A value is a pointer to its first node, and can be copied as `node_count` consecutive nodes. An array's items
 * follow its node. An object's node is followed by a key and a value for each member. Strings are decoded, valid
 * UTF-8. Numbers remain JSON text, so no digit is lost. A value must have no duplicate keys when it is validated or
 * converted. */
#ifndef MSV_DOCUMENT_DOCUMENT_H
#define MSV_DOCUMENT_DOCUMENT_H

#include "base/workspace.h"
#include <string.h>

typedef enum msv_type : uint8_t {
  MSV_NULL,
  MSV_BOOLEAN,
  MSV_NUMBER,
  MSV_STRING,
  MSV_ARRAY,
  MSV_OBJECT,
  MSV_TYPE_COUNT
} msv_type;

/* The `offset` of a node that has no position in the source. */
constexpr uint32_t MSV_NODE_NO_OFFSET = UINT32_MAX;

/* One scalar or key, or the header of an array or object. */
typedef struct msv_node {
  const char *text;    /* of a string or number; borrowed, and not NUL-terminated */
  uint32_t size;       /* bytes of `text`, number of items or members, or 1 for true and 0 for false */
  uint32_t node_count; /* nodes in the value, including this one */
  uint32_t offset;     /* of the value in the source, or MSV_NODE_NO_OFFSET */
  msv_type type;
  uint8_t flags; /* MSV_NODE_* hints for the coercer or a writer */
} msv_node;

/* A document under construction. Initialize as `msv_doc doc = {.ws = ws}`. `ws` owns `nodes`, which any append may
 * move. Lower `count` to remove the last nodes. */
typedef struct msv_doc {
  msv_workspace *ws;
  msv_node *nodes;
  size_t count, capacity;
} msv_doc;

/* Ensures capacity for `extra_count` more nodes. */
void msv_doc_reserve(msv_doc *doc, size_t extra_count);

/* Returns an empty document with the capacity that a JSON text of `text_size` bytes typically requires. */
static inline msv_doc msv_doc_create_for_text(msv_workspace *ws, size_t text_size) {
  constexpr int TYPICAL_BYTES_PER_NODE = 6;
  constexpr int MAX_INITIAL_CAPACITY = 1 << 16;
  size_t capacity = text_size / TYPICAL_BYTES_PER_NODE < MAX_INITIAL_CAPACITY ? text_size / TYPICAL_BYTES_PER_NODE + 1
                                                                              : MAX_INITIAL_CAPACITY;
  return (msv_doc){ws, msv_alloc_array(ws, capacity, sizeof(msv_node)), 0, capacity};
}

/* Appends one node, which borrows `text`. The returned pointer is valid until the next append. */
static inline msv_node *msv_doc_append_node(msv_doc *doc, msv_type type, const char *text, size_t size, size_t offset) {
  if (MSV_UNLIKELY(doc->count == doc->capacity))
    msv_doc_reserve(doc, 1);
  msv_node *node = &doc->nodes[doc->count++];
  *node = (msv_node){text, (uint32_t)size, 1, (uint32_t)offset, type, 0};
  return node;
}

/* Appends the header of an array or object, and returns its index for msv_doc_close_container. */
static inline size_t msv_doc_open_container(msv_doc *doc, msv_type type, size_t offset) {
  msv_doc_append_node(doc, type, nullptr, 0, offset);
  return doc->count - 1;
}

/* `child_count` is the number of items or members appended since the container was opened. */
static inline void msv_doc_close_container(msv_doc *doc, size_t container_index, size_t child_count) {
  doc->nodes[container_index].size = (uint32_t)child_count;
  doc->nodes[container_index].node_count = (uint32_t)(doc->count - container_index);
}

/* Appends the nodes of `value`, which must belong to another document. Their text is not copied. */
void msv_doc_append_value(msv_doc *doc, const msv_node *value);

/* Returns the node after the last node of `value`. */
static inline const msv_node *msv_get_next_sibling(const msv_node *value) {
  return value + value->node_count;
}

/* Returns the source offset of `value`, or MSV_NO_OFFSET. */
static inline size_t msv_node_get_offset(const msv_node *value) {
  return value->offset == MSV_NODE_NO_OFFSET ? MSV_NO_OFFSET : value->offset;
}

/* Loop headers over the items of an array and the keys of an object. The value of a member is `key + 1`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` and `key` are declarators */
#define MSV_EACH_ITEM(item, array)                                                                                     \
  for (const msv_node *item = (array) + 1; (item) < msv_get_next_sibling(array); (item) = msv_get_next_sibling(item))
#define MSV_EACH_KEY(key, object)                                                                                      \
  for (const msv_node *key = (object) + 1; (key) < msv_get_next_sibling(object);                                       \
       (key) = msv_get_next_sibling((key) + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Returns whether `value` is a string equal to the NUL-terminated `text`. */
static inline bool msv_node_equals_text(const msv_node *value, const char *text) {
  return value->type == MSV_STRING && value->size == strlen(text) && memcmp(value->text, text, value->size) == 0;
}

/* Returns the value of the member `name`, or nullptr if there is none or `object` is not an object. Takes linear
 * time. */
const msv_node *msv_find_member_sized(const msv_node *object, const char *name, size_t size);

/* As msv_find_member_sized, for a NUL-terminated `name`. */
static inline const msv_node *msv_find_member(const msv_node *object, const char *name) {
  return msv_find_member_sized(object, name, strlen(name));
}

/* Returns a static string, such as "boolean". */
const char *msv_get_type_name(msv_type type);

#endif
