/* Fails each allocation in turn: the call must say so, leak nothing, and leave its workspace usable. */
#include "example_schema.h"
#include "expect.h"
#include <cjson/cJSON.h>
#include <string.h>

/* cJSON's hooks take no context. */
static struct {
  long made, live, failing;
} heap;

static void *resize([[maybe_unused]] void *context, void *block, size_t size) {
  if (size == 0) {
    heap.live -= block != nullptr;
    free(block);
    return nullptr;
  }
  if (++heap.made == heap.failing)
    return nullptr;
  heap.live += block == nullptr;
  return realloc(block, size);
}

static void *allocate(size_t size) {
  return resize(nullptr, nullptr, size);
}

static void release(void *block) {
  resize(nullptr, block, 0);
}

/* Repeats a call that the failing allocation spoilt. */
#define RETRIED(call, failure)                                                                                         \
  ((call) != (failure) || (heap.made >= heap.failing && heap.failing > 0 && (call) != (failure)))

static void use_value(msv_workspace *ws, const msv_schema *schema) {
  cJSON *tree = msv_value_json(ws, nullptr) ? msv_value_cjson(ws) : nullptr;
  if (!tree) {
    EXPECT(msv_last_error(ws)->status == MSV_MEMORY);
    return;
  }
  EXPECT(RETRIED(msv_validate_cjson(ws, schema, tree), MSV_MEMORY) && msv_last_error(ws)->status == MSV_OK);
  cJSON_Delete(tree);
}

static void stream(msv_workspace *ws, const msv_schema *schema, const struct example *example) {
  msv_stream *flow = nullptr;
  msv_status status = msv_stream_new(ws, schema, &(msv_stream_options){.format = example->format}, &flow);
  for (const char *at = example->text; *at && status == MSV_OK; at++)
    status = msv_stream_feed(ws, flow, at, 1);
  if (status == MSV_OK)
    status = msv_stream_finish(ws, flow, MSV_FINISH_STOP);
  EXPECT(status == example->status || status == MSV_MEMORY);
  msv_stream_free(flow);
}

static void use_everything(void) {
  msv_workspace *ws = msv_workspace_new(&(msv_allocator){resize, nullptr});
  if (!ws)
    return;
  msv_schema *schema;
  EXPECT(RETRIED(msv_compile(ws, SCHEMA, strlen(SCHEMA), nullptr, &schema), MSV_MEMORY) && schema);
  for (const struct example *example = EXAMPLES; example < EXAMPLES + EXAMPLE_COUNT; example++) {
    msv_parse_options options = {example->format, MSV_FINISH_STOP, false};
    EXPECT(RETRIED(msv_check(ws, schema, example->text, strlen(example->text)), MSV_MEMORY));
    EXPECT(RETRIED(msv_parse(ws, schema, example->text, strlen(example->text), &options), MSV_MEMORY));
    EXPECT(msv_last_error(ws)->status == example->status);
    if (example->status == MSV_OK)
      use_value(ws, schema);
    stream(ws, schema, example);
  }
  msv_schema_free(schema);
  msv_workspace_free(ws);
}

#ifndef MSV_SANITIZED
static void expect_a_warm_workspace_allocates_nothing(void) {
  static const char clean[] = "{\"id\":\"ab1\",\"tags\":[\"x\",\"y\"],\"pet\":{\"is\":\"cat\"}}";
  msv_workspace *ws = msv_workspace_new(&(msv_allocator){resize, nullptr});
  msv_schema *schema;
  EXPECT(msv_compile(ws, SCHEMA, strlen(SCHEMA), nullptr, &schema) == MSV_OK);
  for (int round = 0; round < 10; round++) {
    long made = heap.made;
    EXPECT(msv_check(ws, schema, clean, strlen(clean)) == MSV_OK);
    EXPECT(msv_parse(ws, schema, clean, strlen(clean), nullptr) == MSV_OK);
    EXPECT(round < 2 || heap.made == made);
  }
  msv_schema_free(schema);
  msv_workspace_free(ws);
}
#endif

int main(void) {
  cJSON_InitHooks(&(cJSON_Hooks){allocate, release});
  use_everything();
  long total = heap.made;
  EXPECT(total > 20 && heap.live == 0);
  for (heap.failing = 1; heap.failing <= total; heap.failing++) {
    heap.made = 0;
    use_everything();
    EXPECT(heap.live == 0);
  }
#ifndef MSV_SANITIZED
  heap.failing = 0;
  expect_a_warm_workspace_allocates_nothing();
#endif
  printf("failed each of %ld allocations in turn\n", total);
  return 0;
}
