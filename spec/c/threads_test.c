/* One schema, shared by threads that each have a workspace. `make sanitize` also runs it under ThreadSanitizer. */
#include "example_schema.h"
#include "expect.h"
#include <pthread.h>
#include <string.h>

constexpr int THREADS = 4;
constexpr int ROUNDS = 300;

static void *work(void *schema) {
  msv_workspace *ws = msv_workspace_new(nullptr);
  for (int round = 0; round < ROUNDS; round++) {
    const struct example *example = &EXAMPLES[round % EXAMPLE_COUNT];
    msv_parse_options options = {example->format, MSV_FINISH_STOP, false};
    EXPECT((msv_check(ws, schema, example->text, strlen(example->text)) == MSV_OK) == (example == EXAMPLES));
    EXPECT(msv_parse(ws, schema, example->text, strlen(example->text), &options) == example->status);
  }
  msv_workspace_free(ws);
  return nullptr;
}

int main(void) {
  msv_workspace *ws = msv_workspace_new(nullptr);
  msv_schema *schema;
  EXPECT(msv_compile(ws, SCHEMA, strlen(SCHEMA), nullptr, &schema) == MSV_OK);
  msv_workspace_free(ws);
  pthread_t threads[THREADS];
  for (int index = 0; index < THREADS; index++)
    EXPECT(pthread_create(&threads[index], nullptr, work, schema) == 0);
  for (int index = 0; index < THREADS; index++)
    pthread_join(threads[index], nullptr);
  msv_schema_free(schema);
  return 0;
}
