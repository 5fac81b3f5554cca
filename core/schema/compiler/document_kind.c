#include "schema/compiler/document_kind.h"
#include "document/path.h"
#include "formats/json/write.h"
#include "schema/keywords.h"

static const char *const API_KEYS[] = {"openapi", "swagger", "asyncapi"};
static const char *const ENVELOPE_KEYS[] = {"parameters", "input_schema", "inputSchema", "parametersJsonSchema",
                                            "schema",     "json_schema",  "function",    "tools"};
/* OpenAPI and editors add these to a schema. */
static const char *const ANNOTATION_KEYS[] = {"example", "externalDocs", "xml", "discriminator", "markdownDescription"};

static const msv_node *find_key(const msv_node *object, const char *const *names, size_t name_count) {
  for (size_t index = 0; index < name_count; index++) {
    const msv_node *value = msv_find_member(object, names[index]);
    if (value)
      return value - 1;
  }
  return nullptr;
}

static bool is_annotation(const msv_node *key) {
  for (size_t index = 0; index < MSV_ARRAY_LENGTH(ANNOTATION_KEYS); index++)
    if (msv_node_equals_text(key, ANNOTATION_KEYS[index]))
      return true;
  return key->size > 2 && memcmp(key->text, "x-", 2) == 0;
}

[[noreturn]] static void reject_document(msv_workspace *ws, const msv_node *key, const char *code, const char *reason,
                                         const char *advice) {
  msv_buffer message = {.ws = ws};
  msv_append_format(&message, "this is %s (it has the key ", reason);
  msv_append_excerpt(&message, key);
  msv_append_format(&message, " and no constraint), so it would accept every value; %s", advice);
  msv_add_issue(ws, nullptr, msv_node_get_offset(key), code, msv_buffer_get_text(&message));
  msv_fail_with_issues(ws, MSV_SCHEMA);
  msv_abort(ws, MSV_SCHEMA, msv_node_get_offset(key), "%s", ws->error.message);
}

void msv_require_schema_document(msv_workspace *ws, const msv_node *root) {
  if (root->type != MSV_OBJECT)
    return;
  const msv_node *unknown_key = nullptr, *definitions_key = nullptr;
  MSV_EACH_KEY (key, root) {
    if (msv_is_constraint_keyword(key))
      return;
    if (!unknown_key && !msv_is_keyword(key) && !is_annotation(key))
      unknown_key = key;
    if ((msv_node_equals_text(key, "$defs") || msv_node_equals_text(key, "definitions")) && key[1].size > 0)
      definitions_key = key;
  }
  const msv_node *key = find_key(root, API_KEYS, MSV_ARRAY_LENGTH(API_KEYS));
  if (key)
    reject_document(ws, key, "schema",
                    msv_node_equals_text(key, "asyncapi") ? "an AsyncAPI document, not a JSON Schema"
                                                          : "an OpenAPI document, not a JSON Schema",
                    "use a schema that refers into it, such as {\"$ref\": \"api.json#/components/schemas/NAME\"}");
  key = find_key(root, ENVELOPE_KEYS, MSV_ARRAY_LENGTH(ENVELOPE_KEYS));
  if (key && key[1].type >= MSV_ARRAY)
    reject_document(ws, key, "schema", "a tool definition or response format, not a JSON Schema",
                    "use the schema inside it");
  if (definitions_key && !msv_find_member(root, "format"))
    reject_document(ws, definitions_key, "definitions_only", "a set of definitions without a root schema",
                    "add a \"$ref\" to one of them");
  if (unknown_key && !msv_find_member(root, "$schema"))
    reject_document(ws, unknown_key, "schema", "not a JSON Schema", "a schema needs \"type\" or \"properties\"");
}
