/* Splits a byte stream into server-sent events or NDJSON lines.
 *
 * The parser does no I/O, and its events do not depend on chunk boundaries. Its memory is linear in the unread
 * input. After running out of memory, it can only be freed. */
#ifndef MSV_HTTP_EVENT_PARSER_H
#define MSV_HTTP_EVENT_PARSER_H

#include "http/byte_buffer.h"

typedef enum msv_framing : uint8_t { MSV_FRAMING_SSE, MSV_FRAMING_LINES } msv_framing;
typedef enum msv_event_status : uint8_t { MSV_EVENT_READY, MSV_EVENT_NEED_INPUT, MSV_EVENT_NO_MEMORY } msv_event_status;

/* Set `framing`, and zero the other fields. */
typedef struct msv_event_parser {
  msv_framing framing;
  msv_byte_buffer name, data; /* the last event, valid until the next msv_event_parser_read_event */

  msv_byte_buffer input;
  size_t line_start, scanned_size;
  bool is_past_first_line, is_after_carriage_return, has_input_ended;

  /* The state of the current event. `is_bare_json` means that its lines are JSON without a `data` field name. */
  bool has_data, is_bare_json, is_delivered;
} msv_event_parser;

/* Copies `chunk` to the input. Returns false when out of memory. */
[[nodiscard]] bool msv_event_parser_feed(msv_event_parser *parser, const char *chunk, size_t size);

/* Marks the end of the input, so that a last event without a line terminator is delivered. */
void msv_event_parser_end_input(msv_event_parser *parser);

/* Sets `parser->name` and `parser->data` to the next event if it returns MSV_EVENT_READY. */
[[nodiscard]] msv_event_status msv_event_parser_read_event(msv_event_parser *parser);

/* Frees the buffers of `parser`, but not `parser` itself, and resets it. */
void msv_event_parser_free(msv_event_parser *parser);

#endif
