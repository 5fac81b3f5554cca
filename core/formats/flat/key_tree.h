/* Builds a nested object from dotted keys that may come in any order. */
#ifndef MSV_FORMATS_FLAT_KEY_TREE_H
#define MSV_FORMATS_FLAT_KEY_TREE_H

#include "base/hash.h"
#include "formats/flat/cell.h"

/* One member. Nodes refer to each other by index. Index 0 is the root, and also means "none". */
typedef struct msv_key_tree_node {
  msv_node key, value; /* the node has children if `value` is an object */
  uint32_t parent, first_child, last_child, next_sibling;
  msv_string_map children; /* maps a key to the first child that has it */
} msv_key_tree_node;

/* `ws` owns the nodes, which borrow the text of their keys and values. */
typedef struct msv_key_tree {
  msv_workspace *ws;
  MSV_LIST(msv_key_tree_node) nodes;
  uint32_t leaf_count;
} msv_key_tree;

/* Returns a tree with an empty root object at source offset `offset`. */
msv_key_tree msv_key_tree_create(msv_workspace *ws, size_t offset);

/* Returns the index of the first child of `parent` that has `key`, or MSV_NOT_FOUND. */
static inline uint32_t msv_key_tree_find_child(const msv_key_tree *tree, uint32_t parent, const msv_node *key) {
  return msv_string_map_find(&tree->nodes.items[parent].children, key->text, key->size);
}

/* Each appends a child to `parent`, even if `key` is a duplicate, and returns its index. A column is a leaf whose
 * `value.size` is the column number. */
uint32_t msv_key_tree_add_child(msv_key_tree *tree, uint32_t parent, msv_node key, msv_node value);
uint32_t msv_key_tree_add_object(msv_key_tree *tree, uint32_t parent, msv_node key);
uint32_t msv_key_tree_add_column(msv_key_tree *tree, uint32_t parent, msv_node key);

/* Finds or creates the objects for all but the last segment of `key`, and returns the index of the innermost. Sets
 * *last_segment. Text that is not a dotted key is one segment. Aborts on a syntax error. */
uint32_t msv_key_tree_resolve_parent(msv_key_tree *tree, msv_padded_text text, msv_span key, msv_node *last_segment);

/* Returns the tree as an object allocated in `tree->ws`. It may have duplicate keys. */
const msv_node *msv_key_tree_to_value(const msv_key_tree *tree);

#endif
