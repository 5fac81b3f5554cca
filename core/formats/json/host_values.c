#include "formats/json/host_values.h"
#include "base/number.h"
#include "formats/json/read.h"
#include "formats/json/scan.h"
#include <math.h>

void msv_abort_non_json_value(msv_workspace *ws, const msv_path *path, const char *actual) {
  msv_buffer message = {.ws = ws};
  msv_append_format(&message, "expected a JSON value but found %s", actual);
  ws->issues.count = 0;
  msv_add_issue(ws, path, MSV_NO_OFFSET, "type", msv_buffer_get_text(&message));
  msv_fail_with_issues(ws, MSV_INVALID);
  msv_abort(ws, MSV_INVALID, MSV_NO_OFFSET, "%s", ws->error.message);
}

void msv_require_host_utf8(msv_workspace *ws, const char *text, size_t size, const msv_path *path) {
  msv_require_reply_size(ws, ws->input_size + size);
  if (msv_is_all_ascii(text, size))
    ws->input_size += size;
  else if (!msv_copy_padded(ws, text, size).is_valid_utf8)
    msv_abort_non_json_value(ws, path, "a string that is not UTF-8");
}

void msv_doc_append_double(msv_doc *doc, double value, const msv_path *path) {
  if (!isfinite(value))
    msv_abort_non_json_value(doc->ws, path, isnan(value) ? "NaN" : "an infinite number");
  char *text = msv_alloc(doc->ws, MSV_DOUBLE_TEXT_SIZE);
  msv_doc_append_node(doc, MSV_NUMBER, text, msv_double_to_text(value, text), MSV_NODE_NO_OFFSET);
}

void msv_doc_append_raw_json(msv_doc *doc, const char *bytes, size_t size, const msv_path *path, size_t depth) {
  msv_workspace *ws = doc->ws;
  msv_require_reply_size(ws, ws->input_size + size);
  msv_padded_text text = msv_copy_padded(ws, bytes, size);
  size_t first = doc->count;
  msv_json_result read = {.expected = "UTF-8"};
  if (text.is_valid_utf8)
    read = msv_json_read_value(doc, text, text.start, depth);
  if (read.exceeds_depth)
    msv_abort_depth(ws, MSV_NO_OFFSET);
  if (read.expected || msv_skip_space(read.position) != text.end)
    msv_abort_non_json_value(ws, path, "raw text that is not JSON");
  if (read.may_have_duplicate_keys) {
    const msv_node *merged = msv_merge_duplicate_keys(ws, &doc->nodes[first], MSV_DUPLICATES_REJECT_CONFLICTS);
    if (!merged)
      msv_abort_non_json_value(ws, path, "raw text with conflicting keys");
    doc->count = first + merged->node_count;
    memmove(&doc->nodes[first], merged, merged->node_count * sizeof *merged);
  }
  for (size_t index = first; index < doc->count; index++) {
    doc->nodes[index].offset = MSV_NODE_NO_OFFSET;
    doc->nodes[index].flags = MSV_NODE_FROM_RAW_JSON;
  }
}
