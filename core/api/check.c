/* Strict validation of JSON text. */
#include "formats/json/read.h"
#include "schema/validator/fast_path.h"
#include "schema/validator/validate.h"

typedef struct job {
  const msv_rule *root;
  const char *bytes;
  size_t size;
} job;

static void run_check(msv_workspace *ws, void *context) {
  const job *task = context;
  msv_require_reply_size(ws, task->size);
  msv_padded_text text = msv_copy_padded(ws, task->bytes, task->size);
  if (msv_fast_path_accepts(ws, task->root, &text))
    return;
  const msv_node *value = msv_json_read(ws, text, MSV_DUPLICATES_REJECT_CONFLICTS);
  if (value)
    (void)msv_validate_value(ws, task->root, value);
}

msv_status msv_check(msv_workspace *ws, const msv_schema *schema, const char *text, size_t size) {
  msv_workspace_begin_call(ws, &schema->limits);
  return msv_run_protected(ws, run_check, &(job){schema->root, text, size});
}
