#include "document/path.h"
#include "base/text.h"

void msv_append_json_pointer(msv_buffer *out, const msv_path *path) {
  if (!path)
    return;
  msv_append_json_pointer(out, path->parent);
  if (!path->key) {
    msv_append_char(out, '/');
    msv_append_uint(out, path->size);
    return;
  }
  char *to = msv_buffer_reserve(out, 1 + 2 * path->size);
  *to++ = '/';
  for (const char *position = path->key, *end = position + path->size; position < end; position++) {
    if (MSV_UNLIKELY(*position == '~' || *position == '/'))
      to = (char *)memcpy(to, (char[]){'~', *position == '~' ? '0' : '1'}, 2) + 2;
    else
      *to++ = *position;
  }
  out->size = (size_t)(to - out->data);
}

/* Reports carry whole paths, so many of them under one long key would outgrow the input. */
static const char *path_text(msv_workspace *ws, const msv_path *path, size_t *size) {
  msv_buffer text = {.ws = ws};
  msv_append_json_pointer(&text, path);
  msv_charge_work(ws, 4 * text.size);
  *size = text.size;
  return path ? msv_buffer_get_text(&text) : "";
}

msv_issue msv_create_issue(msv_workspace *ws, const msv_path *path, size_t offset, const char *code,
                           const char *message) {
  msv_issue issue = {.code = code, .message = message, .offset = offset};
  issue.path = path_text(ws, path, &issue.path_size);
  return issue;
}

void msv_add_issue(msv_workspace *ws, const msv_path *path, size_t offset, const char *code, const char *message) {
  if (ws->issues.count >= ws->limits->issues)
    return;
  msv_issue issue = msv_create_issue(ws, path, offset, code, message);
  *MSV_LIST_PUSH(ws, ws->issues) = issue;
}

void msv_add_issue_at_node(msv_workspace *ws, const msv_node *ancestor, const msv_path *path, const msv_node *node,
                           const char *code, const char *message) {
  if (node <= ancestor) {
    msv_add_issue(ws, path, msv_node_get_offset(node), code, message);
    return;
  }
  bool keyed = ancestor->type == MSV_OBJECT;
  const msv_node *child = ancestor + 1;
  size_t index = 0;
  for (; msv_get_next_sibling(child + keyed) <= node; child = msv_get_next_sibling(child + keyed))
    index++;
  msv_path step = {path, keyed ? child->text : nullptr, keyed ? child->size : index};
  msv_add_issue_at_node(ws, child + keyed, &step, node, code, message);
}

void msv_add_repair(msv_workspace *ws, const msv_path *path, size_t offset, const char *kind) {
  msv_repair repair = {.kind = kind, .offset = offset};
  repair.path = path_text(ws, path, &repair.path_size);
  *MSV_LIST_PUSH(ws, ws->repairs) = repair;
}

/* One line, however long or odd the keys in the path are. */
static void put_issue(msv_buffer *out, const msv_issue *issue) {
  constexpr int LONGEST_PATH = 200;
  size_t size = msv_utf8_truncate(issue->path, issue->path_size, LONGEST_PATH);
  char *copy = msv_buffer_reserve(out, size);
  for (size_t index = 0; index < size; index++)
    copy[index] = (unsigned char)issue->path[index] < ' ' ? '?' : issue->path[index];
  out->size += size;
  if (size > 0)
    msv_append_text(out, size < issue->path_size ? "...: " : ": ");
  msv_append_text(out, issue->message);
}

void msv_fail_with_issues(msv_workspace *ws, msv_status status) {
  const msv_issue *issues = ws->issues.items;
  size_t count = ws->issues.count;
  msv_buffer message = {.ws = ws}, feedback = {.ws = ws};
  put_issue(&message, issues);
  if (count > 1) {
    msv_append_text(&message, " (and ");
    msv_append_uint(&message, count - 1);
    msv_append_text(&message, " more)");
  }
  const char *summary = msv_buffer_get_text(&message);

  msv_append_text(&feedback, "The answer has these problems:");
  for (size_t index = 0; index < count; index++) {
    msv_append_text(&feedback, "\n- ");
    put_issue(&feedback, &issues[index]);
  }
  ws->error = (msv_error){status, summary, msv_buffer_get_text(&feedback), issues->offset, 0, 0};
  ws->value = nullptr;
}
