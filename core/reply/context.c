#include "reply/context.h"

void msv_clear_failure(msv_workspace *ws) {
  ws->error = (msv_error){MSV_OK, "", "", MSV_NO_OFFSET, 0, 0};
  ws->issues.count = 0;
}

const msv_node *msv_try_merge_duplicate_keys(msv_workspace *ws, const msv_node *value, msv_duplicate_policy policy) {
  msv_error error = ws->error;
  size_t issues = ws->issues.count;
  value = msv_merge_duplicate_keys(ws, value, policy);
  ws->error = error;
  ws->issues.count = issues;
  return value;
}
