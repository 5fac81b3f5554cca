/* The strict reader: what it reads, it writes, and that reads back as the same value. */
#include "../c/expect.h"
#include "document/compare.h"
#include "formats/json/read.h"
#include "formats/json/write.h"

typedef struct input {
  const char *bytes;
  size_t size;
} input;

static void round_trip(msv_workspace *ws, void *context) {
  const input *given = context;
  msv_padded_text text = msv_copy_padded(ws, given->bytes, given->size);
  EXPECT(text.is_valid_utf8 == (msv_utf8_get_valid_size(given->bytes, given->size) == given->size));
  const msv_node *value = msv_json_read(ws, text, MSV_DUPLICATES_KEEP_LAST);
  if (!value)
    return;
  msv_buffer out = {.ws = ws};
  msv_append_json(&out, value, given->size % 3);
  const msv_node *again = msv_json_read(ws, msv_copy_padded(ws, out.data, out.size), MSV_DUPLICATES_REJECT_CONFLICTS);
  EXPECT(again && msv_values_equal(ws, value, again) && msv_hash_value(value) == msv_hash_value(again));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  msv_workspace *ws = msv_workspace_new(nullptr);
  msv_run_protected(ws, round_trip, &(input){(const char *)data, size});
  msv_workspace_free(ws);
  return 0;
}
