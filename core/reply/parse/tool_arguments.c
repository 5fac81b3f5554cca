/* The coercer restricts itself when the schema has a `tool_name`. The readers report every repair that they make, so
 * the remaining restrictions are applied to that list. */
#include "reply/parse/tool_arguments.h"
#include "reply/coerce/coerce.h"
#include "reply/lexer/word_list.h"
#include "reply/markup/tool_markup.h"

static const char FEEDBACK[] = "Call the tool again with its complete arguments, and no other text or keys.";

static void fail_arguments(msv_workspace *ws, msv_status status, size_t offset, const char *message) {
  msv_fail(ws, status, offset, "%s", message);
  ws->error.feedback = FEEDBACK;
}

[[nodiscard]] static bool require_allowed_repair(msv_workspace *ws, const msv_repair *repair) {
  size_t size = strlen(repair->kind);
  if (strcmp(repair->kind, "unknown_key") == 0) {
    *MSV_LIST_PUSH(ws, ws->issues) = (msv_issue){repair->path, repair->path_size, "additionalProperties",
                                                 "this field is not a parameter of the tool", repair->offset};
    msv_fail_with_issues(ws, MSV_INVALID);
  } else if (strcmp(repair->kind, "missing_closer") == 0) {
    fail_arguments(ws, MSV_TRUNCATED, repair->offset, "the arguments lack a closing bracket, so may be incomplete");
  } else if (strcmp(repair->kind, "blank_value") == 0) {
    fail_arguments(ws, MSV_SYNTAX, repair->offset, "an argument has a name but no value");
  } else if (repair->path_size == 0 &&
             msv_equals_any_word(repair->kind, size, "prose|reasoning|special_token|other_value|schema_echo")) {
    fail_arguments(ws, MSV_SYNTAX, repair->offset, "the arguments must be one value, with no other text around it");
  }
  return ws->error.status == MSV_OK;
}

/* An open schema with a parameter `name` accepts a whole call, and the handler would get the tool's name for it. */
static bool is_whole_call(const msv_schema *schema, const msv_node *value) {
  const msv_node *name = msv_find_member(value, "name");
  if (!name || !msv_node_equals_text(name, schema->tool_name))
    return false;
  MSV_EACH_KEY (key, value) {
    if (msv_equals_any_word(key->text, key->size, "arguments|args|parameters|input") &&
        !msv_declares_property(schema, key->text, key->size))
      return true;
  }
  return false;
}

static void enforce_restrictions(msv_workspace *ws, const msv_schema *schema) {
  for (size_t index = 0; ws->value && index < ws->repairs.count; index++)
    if (!require_allowed_repair(ws, &ws->repairs.items[index]))
      ws->value = nullptr;
  if (ws->value && is_whole_call(schema, ws->value)) {
    fail_arguments(ws, MSV_AMBIGUOUS, msv_node_get_offset(ws->value),
                   "the arguments repeat the tool's name around them");
    ws->value = nullptr;
  }
  if (!ws->value)
    ws->repairs.count = 0;
}

/* The copy lies in the workspace, since `reply` refers to it after the call. */
static void enter_tool_mode(msv_reply *reply, const char *tool_name) {
  msv_schema *schema = msv_alloc(reply->ws, sizeof *schema);
  *schema = *reply->schema;
  schema->tool_name = tool_name;
  reply->schema = schema;
}

void msv_coerce_tool_arguments(msv_reply *reply, const char *tool_name, const msv_node *value) {
  enter_tool_mode(reply, tool_name);
  reply->ws->value = msv_coerce_and_report(reply, value);
  enforce_restrictions(reply->ws, reply->schema);
}

static bool is_blank(const char *bytes, size_t size) {
  while (size > 0 && msv_is_one_of(bytes[size - 1], " \t\r\n"))
    size--;
  return size == 0;
}

void msv_parse_tool_arguments(msv_reply *reply, const char *tool_name, const char *bytes, size_t size) {
  static const msv_node EMPTY_OBJECT = {.node_count = 1, .offset = MSV_NODE_NO_OFFSET, .type = MSV_OBJECT};
  msv_workspace *ws = reply->ws;
  msv_require_reply_size(ws, size);
  if (is_blank(bytes, size) && reply->options.finish != MSV_FINISH_LENGTH) {
    msv_add_repair(ws, nullptr, 0, "empty_arguments");
    msv_coerce_tool_arguments(reply, tool_name, &EMPTY_OBJECT);
    return;
  }
  enter_tool_mode(reply, tool_name);
  size_t content_size = size;
  if (reply->options.format == MSV_FORMAT_JSON && size > 0)
    content_size = (size_t)(msv_trim_closing_markup((msv_span){bytes, bytes + size}, (msv_span){}) - bytes);
  msv_parse_reply(reply, bytes, content_size);
  enforce_restrictions(ws, reply->schema);
  if (ws->value && content_size < size)
    msv_add_repair(ws, nullptr, content_size, "special_token");
}
