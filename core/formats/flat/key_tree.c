#include "formats/flat/key_tree.h"

msv_key_tree msv_key_tree_create(msv_workspace *ws, size_t offset) {
  msv_key_tree tree = {.ws = ws};
  *MSV_LIST_PUSH(ws, tree.nodes) = (msv_key_tree_node){.value = {.type = MSV_OBJECT, .offset = (uint32_t)offset}};
  return tree;
}

uint32_t msv_key_tree_add_child(msv_key_tree *tree, uint32_t parent, msv_node key, msv_node value) {
  uint32_t index = (uint32_t)tree->nodes.count;
  *MSV_LIST_PUSH(tree->ws, tree->nodes) = (msv_key_tree_node){.key = key, .value = value, .parent = parent};
  msv_key_tree_node *above = &tree->nodes.items[parent];
  *(above->last_child ? &tree->nodes.items[above->last_child].next_sibling : &above->first_child) = index;
  above->last_child = index;
  above->value.size++;
  msv_string_map_add(tree->ws, &above->children, key.text, key.size, index);
  tree->leaf_count += value.type != MSV_OBJECT;
  return index;
}

uint32_t msv_key_tree_add_object(msv_key_tree *tree, uint32_t parent, msv_node key) {
  return msv_key_tree_add_child(tree, parent, key, (msv_node){.type = MSV_OBJECT, .offset = key.offset});
}

uint32_t msv_key_tree_add_column(msv_key_tree *tree, uint32_t parent, msv_node key) {
  return msv_key_tree_add_child(tree, parent, key, (msv_node){nullptr, tree->leaf_count, 1, key.offset, MSV_NULL, 0});
}

uint32_t msv_key_tree_resolve_parent(msv_key_tree *tree, msv_padded_text text, msv_span key, msv_node *last_segment) {
  *last_segment = msv_create_raw_cell(text, key);
  if (msv_find_key_end(key.start, key.end) != key.end)
    return 0;
  uint32_t parent = 0;
  for (size_t depth = 1;; depth++) {
    const char *end = msv_find_segment_end(key.start, key.end);
    *last_segment = msv_create_raw_cell(text, (msv_span){key.start, end});
    msv_syntax_error error = *key.start == '"' ? msv_unquote_cell(tree->ws, last_segment) : (msv_syntax_error){};
    if (error.message)
      msv_abort(tree->ws, MSV_SYNTAX, (size_t)(error.position - text.start), "%s", error.message);
    if (end == key.end)
      return parent;
    if (depth >= tree->ws->limits->depth)
      msv_abort_depth(tree->ws, last_segment->offset);
    uint32_t found = msv_key_tree_find_child(tree, parent, last_segment);
    bool is_object = found != MSV_NOT_FOUND && tree->nodes.items[found].value.type == MSV_OBJECT;
    parent = is_object ? found : msv_key_tree_add_object(tree, parent, *last_segment);
    key.start = end + 1;
  }
}

static void add_value(msv_doc *doc, const msv_key_tree_node *branches, const msv_key_tree_node *branch) {
  if (branch->value.type != MSV_OBJECT) {
    msv_doc_append_value(doc, &branch->value);
    return;
  }
  size_t opened = msv_doc_open_container(doc, MSV_OBJECT, branch->value.offset);
  for (uint32_t child = branch->first_child; child; child = branches[child].next_sibling) {
    msv_doc_append_value(doc, &branches[child].key);
    add_value(doc, branches, &branches[child]);
  }
  msv_doc_close_container(doc, opened, branch->value.size);
}

const msv_node *msv_key_tree_to_value(const msv_key_tree *tree) {
  msv_doc doc = {.ws = tree->ws};
  add_value(&doc, tree->nodes.items, tree->nodes.items);
  return doc.nodes;
}
