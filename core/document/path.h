/* Paths within a value, and the issues and repairs that are reported at them. */
#ifndef MSV_DOCUMENT_PATH_H
#define MSV_DOCUMENT_PATH_H

#include "base/buffer.h"
#include "document/document.h"

/* The last segment of a path, usually allocated on the C stack. A null `msv_path *` is the root. */
typedef struct msv_path {
  const struct msv_path *parent;
  const char *key; /* nullptr for an array item */
  size_t size;     /* size of `key`, or the item's index */
} msv_path;

/* Appends `path` as an RFC 6901 pointer, which is empty for the root. */
void msv_append_json_pointer(msv_buffer *out, const msv_path *path);

/* Appends an issue to `ws`, unless it has `limits->issues` already. `path` is copied. `code` and `message` are
 * borrowed, so must be static or allocated in `ws`. */
void msv_add_issue(msv_workspace *ws, const msv_path *path, size_t offset, const char *code, const char *message);

/* Appends a repair to `ws`. `path` is copied, and `kind` is borrowed. */
void msv_add_repair(msv_workspace *ws, const msv_path *path, size_t offset, const char *kind);

/* Returns the issue that msv_add_issue would append. */
msv_issue msv_create_issue(msv_workspace *ws, const msv_path *path, size_t offset, const char *code,
                           const char *message);

/* As msv_add_issue, for a key or value `node` at any depth inside `ancestor`. `path` is the path of `ancestor`. */
void msv_add_issue_at_node(msv_workspace *ws, const msv_node *ancestor, const msv_path *path, const msv_node *node,
                           const char *code, const char *message);

/* Fails with `status`, and a message and feedback built from `ws->issues`, which must not be empty. */
void msv_fail_with_issues(msv_workspace *ws, msv_status status);

#endif
