/* The round-trip check that the TOON, pairs and rows fuzz targets share: any value read must write and read back
 * equal. */
#ifndef MSV_FUZZ_CODEC_H
#define MSV_FUZZ_CODEC_H

#include "document/compare.h"
#include "formats/flat/flat.h"
#include "formats/toon/toon.h"
#include "reply/compact/compact.h"
#include <stdlib.h>

typedef struct codec_case {
  const uint8_t *data;
  size_t size;
  msv_write_options options;
  bool strict, was_read;
} codec_case;

static const msv_node *read_in_format(msv_workspace *ws, const codec_case *test_case, const char *bytes, size_t size,
                                      bool strict) {
  msv_padded_text text = msv_copy_padded(ws, bytes, size);
  if (!msv_require_utf8(ws, text))
    return nullptr;
  if (test_case->options.format == MSV_FORMAT_TOON)
    return msv_toon_read(ws, text, test_case->options.indent, strict);
  return test_case->options.format == MSV_FORMAT_PAIRS ? msv_pairs_read(ws, text) : msv_rows_read(ws, text);
}

static void check_round_trip(msv_workspace *ws, void *context) {
  codec_case *test_case = context;
  const msv_node *value =
      read_in_format(ws, test_case, (const char *)test_case->data, test_case->size, test_case->strict);
  if (!value)
    return;
  msv_buffer out = {.ws = ws};
  msv_append_in_format(&out, value, &test_case->options);
  test_case->was_read = true;
  const msv_node *round_tripped = read_in_format(ws, test_case, msv_buffer_get_text(&out), out.size, true);
  if (!round_tripped || !msv_values_equal(ws, value, round_tripped))
    abort();
}

static int run_codec_case(codec_case test_case) {
  msv_workspace *ws = msv_workspace_new(nullptr);
  msv_status status = msv_run_protected(ws, check_round_trip, &test_case);
  if (status != MSV_OK && status != MSV_LIMIT && (test_case.was_read || !*ws->error.message))
    abort();
  msv_workspace_free(ws);
  return 0;
}

#endif
