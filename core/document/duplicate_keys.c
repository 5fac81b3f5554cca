#include "document/duplicate_keys.h"
#include "base/hash.h"
#include "document/compare.h"
#include "document/path.h"

bool msv_may_have_duplicate_keys(msv_workspace *ws, const msv_node *object) {
  size_t first = ws->key_hashes.count;
  MSV_EACH_KEY (key, object) {
    *MSV_LIST_PUSH(ws, ws->key_hashes) = msv_hash_bytes(key->text, key->size);
  }
  return !msv_pop_distinct_hashes(ws, first);
}

typedef struct merger {
  msv_doc out;
  msv_duplicate_policy mode;
} merger;

typedef struct occurrence {
  const msv_node *key;
  uint32_t next; /* the index of the next one with this key; 0 after the last */
  uint32_t last; /* in the first one: the index of the last. MSV_NOT_FOUND in the others */
} occurrence;

static bool copy_merged(merger *merge, const msv_node *value, const msv_path *path);

static occurrence *chain_occurrences(msv_workspace *ws, const msv_node *object) {
  occurrence *all = msv_alloc_zeroed_array(ws, object->size, sizeof *all);
  bool repeats = msv_may_have_duplicate_keys(ws, object);
  msv_string_map firsts = {};
  uint32_t index = 0;
  MSV_EACH_KEY (key, object) {
    uint32_t first = repeats ? msv_string_map_add(ws, &firsts, key->text, key->size, index) : index;
    all[index] = (occurrence){key, 0, MSV_NOT_FOUND};
    if (first != index)
      all[all[first].last].next = index;
    all[first].last = index++;
  }
  return all;
}

/* Compares a repeated key's value with the one kept, which is the last in the output. */
[[nodiscard]] static bool agrees(merger *merge, size_t kept, const msv_node *key, const msv_path *path) {
  msv_doc *out = &merge->out;
  size_t repeated = out->count;
  if (!copy_merged(merge, key + 1, path))
    return false;
  out->count = repeated;
  if (!msv_values_equal(out->ws, &out->nodes[kept], &out->nodes[repeated])) {
    msv_add_issue(out->ws, path, msv_node_get_offset(key), "duplicate_key",
                  "this key appears twice with different values");
    msv_fail_with_issues(out->ws, MSV_AMBIGUOUS);
    return false;
  }
  if (merge->mode == MSV_DUPLICATES_REPORT_MERGES)
    msv_add_repair(out->ws, path, msv_node_get_offset(key), "duplicate_key");
  return true;
}

static bool copy_members(merger *merge, const msv_node *object, const msv_path *path, size_t *members) {
  const occurrence *all = chain_occurrences(merge->out.ws, object);
  bool keep_last = merge->mode == MSV_DUPLICATES_KEEP_LAST;
  for (const occurrence *first = all; first < all + object->size; first++) {
    if (first->last == MSV_NOT_FOUND)
      continue;
    const msv_node *key = keep_last ? all[first->last].key : first->key;
    msv_path step = {path, key->text, key->size};
    msv_doc_append_value(&merge->out, key);
    size_t kept = merge->out.count;
    if (!copy_merged(merge, key + 1, &step))
      return false;
    for (uint32_t index = keep_last ? 0 : first->next; index != 0; index = all[index].next)
      if (!agrees(merge, kept, all[index].key, &step))
        return false;
    ++*members;
  }
  return true;
}

static bool copy_merged(merger *merge, const msv_node *value, const msv_path *path) {
  if (value->node_count == 1) {
    msv_doc_append_value(&merge->out, value);
    return true;
  }
  size_t opened = msv_doc_open_container(&merge->out, value->type, value->offset), size = 0;
  merge->out.nodes[opened].flags = value->flags;
  if (value->type == MSV_ARRAY) {
    MSV_EACH_ITEM (item, value) {
      if (!copy_merged(merge, item, &(msv_path){path, nullptr, size++}))
        return false;
    }
  } else if (!copy_members(merge, value, path, &size)) {
    return false;
  }
  msv_doc_close_container(&merge->out, opened, size);
  return true;
}

const msv_node *msv_merge_duplicate_keys(msv_workspace *ws, const msv_node *value, msv_duplicate_policy policy) {
  for (const msv_node *node = value; node < msv_get_next_sibling(value); node++) {
    if (node->type != MSV_OBJECT || !msv_may_have_duplicate_keys(ws, node))
      continue;
    merger merge = {{.ws = ws}, policy};
    msv_doc_reserve(&merge.out, value->node_count);
    return copy_merged(&merge, value, nullptr) ? merge.out.nodes : nullptr;
  }
  return value;
}
