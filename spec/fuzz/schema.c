/* The compiler and both validators. The input is a schema, then a document on each further line. */
#include "../c/expect.h"
#include "formats/json/read.h"
#include "formats/json/write.h"
#include "schema/compiler/bundle.h"
#include "schema/validator/fast_path.h"
#include "schema/validator/validate.h"

typedef struct trial {
  const msv_schema *schema;
  const char *bytes;
  size_t size;
} trial;

static void compare_verdicts(msv_workspace *ws, void *context) {
  const trial *given = context;
  const msv_rule *root = given->schema->root;
  msv_padded_text text = msv_copy_padded(ws, given->bytes, given->size);
  bool quick = msv_fast_path_accepts(ws, root, &text);
  const msv_node *built = msv_fast_path_read(ws, root, &text),
                 *value = msv_json_read(ws, text, MSV_DUPLICATES_REJECT_CONFLICTS);
  bool valid = value && msv_rule_accepts(ws, root, value);
  EXPECT(valid || (!quick && !built));
  EXPECT(!built || built->node_count == value->node_count);
  EXPECT(!value || msv_validate_value(ws, root, value) == valid);
}

static void write_bundle(msv_workspace *ws, void *schema) {
  msv_buffer out = {.ws = ws};
  msv_append_json(&out, msv_bundle_schema(ws, schema), 0);
  EXPECT(msv_json_read(ws, msv_copy_padded(ws, out.data, out.size), MSV_DUPLICATES_KEEP_LAST) != nullptr);
}

static const char *line_end(const char *at, const char *end) {
  const char *newline = memchr(at, '\n', (size_t)(end - at));
  return newline ? newline : end;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const char *start = (const char *)data, *end = start + size, *at = line_end(start, end);
  msv_compile_options options = {.draft = (msv_draft)(size % (MSV_DRAFT_2020_12 + 1)), .limits.work = 2};
  msv_workspace *ws = msv_workspace_new(nullptr);
  msv_schema *schema;
  if (msv_compile(ws, start, (size_t)(at - start), &options, &schema) == MSV_OK) {
    msv_run_protected(ws, write_bundle, schema);
    while (at < end) {
      start = at + 1;
      at = line_end(start, end);
      msv_workspace_begin_call(ws, &schema->limits);
      msv_run_protected(ws, compare_verdicts, &(trial){schema, start, (size_t)(at - start)});
    }
  }
  msv_schema_free(schema);
  msv_workspace_free(ws);
  return 0;
}
