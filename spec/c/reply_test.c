/* Replies and streams through the C API, with each allocation failing in turn. */
#include "moonsieve.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, __LINE__)

static void expect(bool holds, int line) {
  if (!holds) {
    (void)fprintf(stderr, "%s:%d: failed\n", __FILE__, line);
    exit(1);
  }
}

static const char SCHEMA[] = "{\"type\":\"array\",\"items\":{\"type\":\"integer\",\"maximum\":9}}";

typedef struct heap {
  size_t calls, failing_call, live;
} heap;

static void *resize(void *context, void *block, size_t size) {
  heap *memory = context;
  if (size == 0) {
    memory->live -= block != nullptr;
    free(block);
    return nullptr;
  }
  if (++memory->calls == memory->failing_call)
    return nullptr;
  memory->live += block == nullptr;
  return realloc(block, size);
}

static void add_item(void *context, [[maybe_unused]] size_t index, const char *json, size_t size) {
  EXPECT(size == 1);
  *(int *)context += *json - '0';
}

static msv_status feed(msv_workspace *ws, msv_stream *stream, const char *text) {
  return msv_stream_feed(ws, stream, text, strlen(text));
}

static void test_parse(msv_workspace *ws, const msv_schema *schema) {
  const char *reply = "Sure:\n[1, \"2\"]";
  EXPECT(msv_parse(ws, schema, reply, strlen(reply), nullptr) == MSV_OK);
  EXPECT(strcmp(msv_value_json(ws, nullptr), "[1,2]") == 0 && msv_repair_count(ws) == 2);
  const msv_repair *repair = msv_repair_at(ws, 1);
  EXPECT(strcmp(repair->kind, "number_from_string") == 0 && strcmp(repair->path, "/1") == 0 && repair->offset == 10);
  EXPECT(msv_parse(ws, schema, "[10]", 4, nullptr) == MSV_INVALID && !msv_value_json(ws, nullptr));
  EXPECT(msv_parse(ws, schema, "[1]", 3, &(msv_parse_options){.finish = MSV_FINISH_LENGTH}) == MSV_TRUNCATED);
}

static void test_stream(msv_workspace *ws, const msv_schema *schema) {
  int sum = 0;
  msv_stream *stream;
  EXPECT(msv_stream_new(ws, schema, &(msv_stream_options){.bare = true, .on_item = add_item, .context = &sum},
                        &stream) == MSV_OK);
  EXPECT(msv_stream_partial(ws, stream) == MSV_NO_ANSWER);
  EXPECT(feed(ws, stream, "[1, \"2\", 3") == MSV_OK && sum == 3);
  EXPECT(msv_stream_partial(ws, stream) == MSV_OK && strcmp(msv_value_json(ws, nullptr), "[1,\"2\"]") == 0);
  EXPECT(feed(ws, stream, "0,") == MSV_INVALID);
  msv_stream_free(stream);
  EXPECT(strcmp(msv_issue_at(ws, 0)->path, "/2") == 0 && msv_last_error(ws)->column == 10);
  EXPECT(msv_stream_new(ws, schema, &(msv_stream_options){.on_item = add_item, .list = "rows"}, &stream) == MSV_USAGE &&
         !stream);
}

constexpr int ITEMS = 80;

static msv_status stream_long_list(msv_workspace *ws, const msv_schema *schema) {
  int sum = 0;
  msv_stream *stream;
  msv_status status =
      msv_stream_new(ws, schema, &(msv_stream_options){.bare = true, .on_item = add_item, .context = &sum}, &stream);
  for (int index = 0; status == MSV_OK && index <= ITEMS; index++)
    status = feed(ws, stream, index == 0 ? "[" : index < ITEMS ? "\"1\", " : "'1']");
  if (status == MSV_OK)
    status = msv_stream_finish(ws, stream, MSV_FINISH_STOP);
  EXPECT(status != MSV_OK || sum == ITEMS);
  msv_stream_free(stream);
  return status;
}

static void test_failing_allocations(const msv_schema *schema) {
  for (size_t failing_call = 1;; failing_call++) {
    heap memory = {.failing_call = failing_call};
    msv_workspace *ws = msv_workspace_new(&(msv_allocator){resize, &memory});
    msv_status status = ws ? stream_long_list(ws, schema) : MSV_MEMORY;
    msv_workspace_free(ws);
    EXPECT(memory.live == 0 && (status == MSV_OK || status == MSV_MEMORY));
    if (memory.calls < failing_call) {
      EXPECT(status == MSV_OK && failing_call > 5);
      return;
    }
  }
}

int main(void) {
  msv_workspace *ws = msv_workspace_new(nullptr);
  msv_schema *schema;
  EXPECT(msv_compile(ws, SCHEMA, strlen(SCHEMA), nullptr, &schema) == MSV_OK);
  test_parse(ws, schema);
  test_stream(ws, schema);
  test_failing_allocations(schema);
  msv_schema_free(schema);
  msv_workspace_free(ws);
  return 0;
}
