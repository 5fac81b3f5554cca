/* The framer gives the same events however its input is cut into chunks. */
#include "http/event_parser.h"

#include <stdint.h>

static void record(msv_byte_buffer *log, const msv_byte_buffer *part) {
  if (!msv_byte_buffer_append(log, (const char *)&part->size, sizeof part->size) ||
      !msv_byte_buffer_append(log, part->data, part->size))
    abort();
}

static void record_events(msv_event_parser *framer, msv_byte_buffer *log) {
  while (msv_event_parser_read_event(framer) == MSV_EVENT_READY) {
    record(log, &framer->name);
    record(log, &framer->data);
  }
}

static msv_byte_buffer events_of(msv_framing framing, const char *input, size_t length, size_t chunk) {
  msv_event_parser framer = {.framing = framing};
  msv_byte_buffer log = {};
  for (size_t at = 0; at < length; at += chunk) {
    if (!msv_event_parser_feed(&framer, input + at, length - at < chunk ? length - at : chunk))
      abort();
    record_events(&framer, &log);
  }
  msv_event_parser_end_input(&framer);
  record_events(&framer, &log);
  msv_event_parser_free(&framer);
  return log;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0)
    return 0;
  for (msv_framing framing = MSV_FRAMING_SSE; framing <= MSV_FRAMING_LINES; framing++) {
    msv_byte_buffer whole = events_of(framing, (const char *)data + 1, size - 1, size);
    msv_byte_buffer cut = events_of(framing, (const char *)data + 1, size - 1, data[0] % 16 + 1);
    if (whole.size != cut.size || (whole.size > 0 && memcmp(whole.data, cut.data, whole.size) != 0))
      abort();
    free(whole.data);
    free(cut.data);
  }
  return 0;
}
