/* Whatever msv_parse or the reader of tool arguments returns is valid, and msv_parse has reported what it changed. */
#include "reply/parse/tool_arguments.h"
#include "reply_schemas.h"

typedef struct tool_call {
  msv_reply reply;
  const char *text;
  size_t size;
} tool_call;

static void read_arguments([[maybe_unused]] msv_workspace *ws, void *context) {
  tool_call *call = context;
  msv_parse_tool_arguments(&call->reply, "tool", call->text, call->size);
}

static void check_tool_arguments(tool_call call, msv_workspace *checker) {
  msv_workspace *ws = call.reply.ws;
  const msv_schema *schema = call.reply.schema;
  msv_workspace_begin_call(ws, &schema->limits);
  if (msv_run_protected(ws, read_arguments, &call) != MSV_OK) {
    REQUIRE(*msv_last_error(ws)->feedback && !msv_value_json(ws, nullptr));
    return;
  }
  size_t json_size;
  const char *json = msv_value_json(ws, &json_size);
  REQUIRE(json && msv_check(checker, schema, json, json_size) == MSV_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size-- == 0)
    return 0;
  const char *text = (const char *)data + 1;
  msv_workspace *ws = msv_workspace_new(nullptr), *other = msv_workspace_new(nullptr);
  const msv_schema *schema = select_schema(ws, *data);
  msv_parse_options options = select_options(*data);
  if (msv_parse(ws, schema, text, size, &options) == MSV_OK) {
    size_t json_size;
    const char *json = msv_value_json(ws, &json_size);
    REQUIRE(msv_check(other, schema, json, json_size) == MSV_OK);
    REQUIRE(msv_repair_count(ws) > 0 || msv_check(other, schema, text, size) == MSV_OK);
    for (size_t index = 0; index < msv_repair_count(ws); index++)
      REQUIRE(msv_repair_at(ws, index)->offset <= size);
  } else {
    const msv_error *error = msv_last_error(ws);
    REQUIRE(*error->message && *error->feedback && (error->offset <= size || error->offset == MSV_NO_OFFSET));
    REQUIRE(!msv_value_json(ws, nullptr));
  }
  check_tool_arguments((tool_call){{.ws = ws, .schema = schema, .options = options}, text, size}, other);
  msv_workspace_free(ws);
  msv_workspace_free(other);
  return 0;
}
