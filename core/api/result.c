/* The C API's view of a call's outcome. */
#include "formats/json/write.h"

const char *msv_version(void) {
  return MSV_VERSION_TEXT;
}

const char *msv_status_name(msv_status status) {
  static const char *const NAMES[] = {"ok",      "no_answer", "syntax", "truncated", "ambiguous",
                                      "invalid", "limit",     "schema", "memory",    "usage"};
  return (size_t)status < MSV_ARRAY_LENGTH(NAMES) ? NAMES[status] : "unknown";
}

const msv_error *msv_last_error(const msv_workspace *ws) {
  return &ws->error;
}

size_t msv_issue_count(const msv_workspace *ws) {
  return ws->issues.count;
}

const msv_issue *msv_issue_at(const msv_workspace *ws, size_t index) {
  return index < ws->issues.count ? &ws->issues.items[index] : nullptr;
}

size_t msv_repair_count(const msv_workspace *ws) {
  return ws->repairs.count;
}

const msv_repair *msv_repair_at(const msv_workspace *ws, size_t index) {
  return index < ws->repairs.count ? &ws->repairs.items[index] : nullptr;
}

msv_format msv_value_format(const msv_workspace *ws) {
  return ws->value_format;
}

static void write_value(msv_workspace *ws, void *out) {
  msv_append_json(out, ws->value, 0);
  msv_buffer_get_text(out);
}

const char *msv_value_json(msv_workspace *ws, size_t *size) {
  msv_buffer out = {.ws = ws};
  if (!ws->value || msv_run_protected(ws, write_value, &out) != MSV_OK)
    return nullptr;
  if (size)
    *size = out.size;
  return out.data;
}
