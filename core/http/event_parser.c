#include "http/event_parser.h"

typedef struct {
  const char *text;
  size_t length;
} span;

static bool skip_prefix(span *line, const char *prefix) {
  size_t length = strlen(prefix);
  if (line->length < length || memcmp(line->text, prefix, length) != 0)
    return false;
  line->text += length;
  line->length -= length;
  return true;
}

/* If the line is the field `name`, leaves only its value. */
static bool is_field(span *line, const char *name) {
  span value = *line;
  if (!skip_prefix(&value, name) || (value.length > 0 && !skip_prefix(&value, ":")))
    return false;
  skip_prefix(&value, " ");
  *line = value;
  return true;
}

static bool next_line(msv_event_parser *framer, span *line) {
  const char *input = framer->input.data;
  size_t length = framer->input.size;
  if (framer->is_after_carriage_return && framer->line_start < length) {
    framer->is_after_carriage_return = false;
    if (input[framer->line_start] == '\n')
      framer->scanned_size = ++framer->line_start;
  }
  size_t end = framer->scanned_size;
  while (end < length && input[end] != '\n' && input[end] != '\r')
    end++;
  framer->scanned_size = end;
  if (end == length && (!framer->has_input_ended || end == framer->line_start))
    return false;
  *line = (span){input + framer->line_start, end - framer->line_start};
  if (end < length)
    framer->is_after_carriage_return = input[end++] == '\r';
  framer->line_start = framer->scanned_size = end;
  if (!framer->is_past_first_line)
    skip_prefix(line, "\xEF\xBB\xBF");
  framer->is_past_first_line = true;
  return true;
}

[[nodiscard]] static bool add_data(msv_event_parser *framer, span value) {
  if (framer->has_data && !msv_byte_buffer_append(&framer->data, "\n", 1))
    return false;
  framer->has_data = true;
  return msv_byte_buffer_append(&framer->data, value.text, value.length);
}

[[nodiscard]] static bool set_name(msv_event_parser *framer, span value) {
  framer->name.size = 0;
  return msv_byte_buffer_append(&framer->name, value.text, value.length);
}

/* Two forms outside the standard carry errors, which must not be lost: Gemini writes bare JSON over several lines, and
 * older llama.cpp servers write an `error` field. */
[[nodiscard]] static bool read_field(msv_event_parser *framer, span line) {
  if (line.text[0] == '{' || line.text[0] == '[')
    framer->is_bare_json = true;
  if (framer->is_bare_json || framer->framing == MSV_FRAMING_LINES || is_field(&line, "data"))
    return add_data(framer, line);
  if (is_field(&line, "event"))
    return set_name(framer, line);
  if (is_field(&line, "error"))
    return set_name(framer, (span){"error", 5}) && add_data(framer, line);
  return true;
}

static void forget_event(msv_event_parser *framer) {
  framer->name.size = framer->data.size = 0;
  framer->has_data = framer->is_bare_json = framer->is_delivered = false;
}

msv_event_status msv_event_parser_read_event(msv_event_parser *parser) {
  if (parser->is_delivered)
    forget_event(parser);
  span line;
  while (!parser->is_delivered && next_line(parser, &line)) {
    if (line.length > 0 && !read_field(parser, line))
      return MSV_EVENT_NO_MEMORY;
    if (line.length > 0 && parser->framing == MSV_FRAMING_SSE)
      continue;
    if (parser->has_data)
      parser->is_delivered = true;
    else
      forget_event(parser);
  }
  if (parser->has_input_ended && parser->has_data)
    parser->is_delivered = true;
  return parser->is_delivered ? MSV_EVENT_READY : MSV_EVENT_NEED_INPUT;
}

bool msv_event_parser_feed(msv_event_parser *parser, const char *chunk, size_t size) {
  size_t read = parser->line_start;
  if (read > parser->input.size / 2) {
    parser->input.size -= read;
    memmove(parser->input.data, parser->input.data + read, parser->input.size);
    parser->scanned_size -= read;
    parser->line_start = 0;
  }
  return msv_byte_buffer_append(&parser->input, chunk, size);
}

void msv_event_parser_end_input(msv_event_parser *parser) {
  parser->has_input_ended = true;
}

void msv_event_parser_free(msv_event_parser *parser) {
  free(parser->input.data);
  free(parser->name.data);
  free(parser->data.data);
  *parser = (msv_event_parser){.framing = parser->framing};
}
