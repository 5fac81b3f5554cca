/* The C API: outcomes, cJSON trees, options, and input that ends at the edge of its memory. */
#include "expect.h"
#include "moonsieve.h"
#include <cjson/cJSON.h>
#include <math.h>
#include <string.h>

static msv_schema *compiled(msv_workspace *ws, const char *text, const msv_compile_options *options) {
  msv_schema *schema;
  EXPECT(msv_compile(ws, text, strlen(text), options, &schema) == MSV_OK);
  return schema;
}

static void test_issues(msv_workspace *ws) {
  msv_schema *schema = compiled(ws, "{\"items\":{\"type\":\"integer\"}}", nullptr);
  EXPECT(msv_check(ws, schema, "[1,\n 1.5,null]", 14) == MSV_INVALID);
  EXPECT(msv_issue_count(ws) == 2 && !msv_issue_at(ws, 2) && !msv_value_json(ws, nullptr));
  EXPECT(strcmp(msv_issue_at(ws, 1)->path, "/2") == 0 && strcmp(msv_issue_at(ws, 1)->code, "type") == 0);
  EXPECT(msv_last_error(ws)->line == 2 && msv_last_error(ws)->column == 2 && msv_last_error(ws)->offset == 5);
  EXPECT(msv_check(ws, schema, "[1] and more", 3) == MSV_OK && msv_issue_count(ws) == 0);
  EXPECT(msv_check(ws, schema, nullptr, 0) == MSV_SYNTAX);
  msv_schema_free(schema);
  EXPECT(msv_compile(ws, "{\"type\":1}", 10, nullptr, &schema) == MSV_SCHEMA && !schema);
  EXPECT(strcmp(msv_issue_at(ws, 0)->path, "/type") == 0 && strcmp(msv_status_name(MSV_SCHEMA), "schema") == 0);
}

static void test_cjson_loses_nothing(msv_workspace *ws) {
  static const char text[] = "{\"big\":9007199254740993,\"fine\":0.30000000000000004,\"nul\":\"a\\u0000b\",\"o\":{"
                             "\"\\u0000\":1},\"l\":[1.5,\"\",null,true]}";
  msv_schema *schema = compiled(ws, "{\"properties\":{\"big\":{\"const\":9007199254740993}}}", nullptr);
  EXPECT(msv_parse(ws, schema, text, strlen(text), nullptr) == MSV_OK && msv_repair_count(ws) == 0);
  EXPECT(strcmp(msv_value_json(ws, nullptr), text) == 0);
  cJSON *tree = msv_value_cjson(ws);
  char *printed = cJSON_PrintUnformatted(tree);
  EXPECT(strcmp(printed, text) == 0 && cJSON_IsRaw(cJSON_GetObjectItem(tree, "big")));
  EXPECT(cJSON_IsNumber(cJSON_GetObjectItem(tree, "l")->child) && msv_validate_cjson(ws, schema, tree) == MSV_OK);

  cJSON_AddNumberToObject(tree, "big", 1);
  EXPECT(msv_validate_cjson(ws, schema, tree) == MSV_AMBIGUOUS);
  cJSON_AddNumberToObject(tree, "bad", INFINITY);
  EXPECT(msv_validate_cjson(ws, schema, tree) == MSV_INVALID && strcmp(msv_issue_at(ws, 0)->path, "/bad") == 0);
  EXPECT(msv_validate_cjson(ws, schema, nullptr) == MSV_INVALID);
  cJSON_free(printed);
  cJSON_Delete(tree);
  msv_schema_free(schema);
}

static const char *load(void *context, const char *uri, size_t *size) {
  *size = strlen(context);
  return strcmp(uri, "https://example.org/b") == 0 ? context : nullptr;
}

static bool is_even([[maybe_unused]] void *context, [[maybe_unused]] const char *text, size_t size) {
  return size % 2 == 0;
}

static void test_options(msv_workspace *ws) {
  msv_compile_options options = {.base_uri = "https://example.org/a",
                                 .load_resource = load,
                                 .resource_context = "{\"format\":\"even\"}",
                                 .string_formats = &(msv_string_format){"even", is_even, nullptr},
                                 .string_format_count = 1,
                                 .limits.reply_bytes = 5};
  msv_schema *schema = compiled(ws, "{\"$ref\":\"b\"}", &options);
  EXPECT(msv_check(ws, schema, "\"ab\"", 4) == MSV_OK && msv_check(ws, schema, "\"abc\"", 5) == MSV_INVALID);
  EXPECT(msv_check(ws, schema, "\"abcd\"", 6) == MSV_LIMIT);
  msv_schema_free(schema);
}

/* AddressSanitizer sees any read past these exact blocks. */
static void test_every_prefix(msv_workspace *ws) {
  static const char text[] = "{\"a\":[\"\\u00e9 a string that is longer than two vectors é\",-1.5e3,true,null]}";
  msv_schema *schema = compiled(ws, "true", nullptr);
  for (size_t size = 1; size < sizeof text; size++) {
    char *exact = malloc(size);
    EXPECT(exact != nullptr);
    memcpy(exact, text, size);
    EXPECT(msv_check(ws, schema, exact, size) == (size == strlen(text) ? MSV_OK : MSV_SYNTAX));
    free(exact);
  }
  msv_schema_free(schema);
}

int main(void) {
  msv_workspace *ws = msv_workspace_new(nullptr);
  test_issues(ws);
  test_cjson_loses_nothing(ws);
  test_options(ws);
  test_every_prefix(ws);
  msv_workspace_free(ws);
  return 0;
}
