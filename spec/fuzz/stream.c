/* A stream ends as msv_parse does, however it is cut, and a bare one never fails on a reply that parses. */
#include "reply_schemas.h"

typedef struct items {
  char text[4096];
  size_t size, count;
} items;

static void take_item(void *context, size_t index, const char *json, size_t size) {
  items *taken = context;
  REQUIRE(index == taken->count++);
  if (taken->size + size + 2 < sizeof taken->text) {
    taken->text[taken->size++] = index ? ',' : '[';
    memcpy(taken->text + taken->size, json, size);
  }
  taken->size += size;
}

/* Whether the answer was all that the reply held. */
static bool was_bare(const msv_workspace *ws) {
  static const char *const LITTER[] = {"prose", "reasoning", "other_value", "schema_echo"};
  for (size_t index = 0; index < msv_repair_count(ws); index++)
    for (size_t kind = 0; kind < sizeof LITTER / sizeof *LITTER; kind++)
      if (strcmp(msv_repair_at(ws, index)->kind, LITTER[kind]) == 0)
        return false;
  return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 2)
    return 0;
  const char *text = (const char *)data + 2;
  size -= 2;
  msv_workspace *ws = msv_workspace_new(nullptr), *whole = msv_workspace_new(nullptr);
  const msv_schema *schema = select_schema(ws, *data);
  msv_parse_options options = select_options(*data);
  msv_status expected = msv_parse(whole, schema, text, size, &options);

  items taken = {};
  bool is_list = strstr(SCHEMAS[*data % SCHEMA_COUNT], "{'type':'array'") == SCHEMAS[*data % SCHEMA_COUNT];
  msv_stream_options streaming = {
      .strict = options.strict, .bare = data[1] & 0x80, .on_item = is_list ? take_item : nullptr, .context = &taken};
  bool must_pass = expected == MSV_OK && (!streaming.bare || was_bare(whole));
  msv_stream *stream;
  REQUIRE(msv_stream_new(ws, schema, &streaming, &stream) == MSV_OK);
  for (size_t start = 0, step = 1 + data[1] % 32; start < size; start += step) {
    REQUIRE(msv_stream_feed(ws, stream, text + start, size - start < step ? size - start : step) == MSV_OK ||
            !must_pass);
    REQUIRE(msv_stream_partial(ws, stream) != MSV_OK || msv_value_json(ws, nullptr));
  }
  REQUIRE(msv_stream_finish(ws, stream, options.finish) == expected);
  size_t json_size = 0;
  const char *json = msv_value_json(whole, &json_size);
  REQUIRE(!json || strcmp(json, msv_value_json(ws, nullptr)) == 0);
  if (json && must_pass && taken.count > 0 && json_size + 4 < sizeof taken.text)
    REQUIRE(taken.size + 1 == json_size && memcmp(taken.text, json, taken.size) == 0);
  msv_stream_free(stream);
  msv_workspace_free(ws);
  msv_workspace_free(whole);
  return 0;
}
