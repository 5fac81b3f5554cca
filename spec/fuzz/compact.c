/* Replies in TOON, pairs and rows. What msv_parse returns is valid, and a stream agrees with it. The first byte picks
 * the schema and the second the format and the size of the chunks. */
#include "reply_schemas.h"

typedef struct item_log {
  char text[1 << 16];
  size_t size;
} item_log;

static void log_item(void *context, size_t index, const char *json, size_t size) {
  item_log *log = context;
  if (size + 1 >= sizeof log->text - log->size)
    return;
  log->text[log->size++] = index ? ',' : '[';
  memcpy(log->text + log->size, json, size);
  log->size += size;
}

/* A draft may be disowned by a later tag, which a bare reply promises not to have. */
static bool keeps_its_promise(const msv_workspace *ws) {
  for (size_t index = 0; index < msv_repair_count(ws); index++) {
    const char *kind = msv_repair_at(ws, index)->kind;
    if (strcmp(kind, "reasoning") == 0 || strcmp(kind, "special_token") == 0)
      return false;
  }
  return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static item_log log;
  if (size < 2)
    return 0;
  size -= 2;
  const char *text = (const char *)data + 2;
  msv_workspace *ws = msv_workspace_new(nullptr), *other = msv_workspace_new(nullptr);
  const msv_schema *schema = select_schema(ws, *data);
  msv_parse_options options = {(msv_format)(MSV_FORMAT_TOON + data[1] % 3), MSV_FINISH_STOP,
                               select_options(*data).strict};
  msv_status status = msv_parse(ws, schema, text, size, &options);
  size_t json_size = 0;
  const char *json = msv_value_json(ws, &json_size);
  REQUIRE(status == MSV_OK ? msv_check(other, schema, json, json_size) == MSV_OK : *msv_last_error(ws)->message);
  bool must_pass = status == MSV_OK && keeps_its_promise(ws) && msv_value_format(ws) == options.format;

  msv_stream *stream;
  msv_stream_options streaming = {options.format, options.strict, .bare = true, .context = &log};
  streaming.on_item = json && *json == '[' && size < 1024 ? log_item : nullptr;
  log.size = 0;
  if (msv_stream_new(other, schema, &streaming, &stream) == MSV_OK) {
    size_t step = 1 + data[1] / 16 + size / 32;
    for (size_t at = 0; at < size; at += step) {
      REQUIRE(msv_stream_feed(other, stream, text + at, size - at < step ? size - at : step) == MSV_OK || !must_pass);
      if (at / step % 4 == 0)
        msv_stream_partial(other, stream);
    }
    REQUIRE(msv_stream_finish(other, stream, MSV_FINISH_STOP) == status);
    REQUIRE(!must_pass || !log.size || (json && log.size < json_size && memcmp(log.text, json, log.size) == 0));
    msv_stream_free(stream);
  }
  msv_workspace_free(ws);
  msv_workspace_free(other);
  return 0;
}
