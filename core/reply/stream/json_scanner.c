/* Reads JSON, and its commonest slips, as far as the text has come. Each step takes a place in the text and returns the
 * next, or nullptr to wait for more. */
#include "reply/escapes/code_spans.h"
#include "reply/escapes/unescape.h"
#include "reply/lexer/punctuation.h"
#include "reply/stream/stream.h"

static size_t offset_of(const msv_stream *stream, const char *at) {
  return (size_t)(at - msv_stream_get_text(stream));
}

static const char *kept(msv_stream *stream, const char *text, size_t size) {
  return size ? memcpy(msv_alloc(stream->ws, size), text, size) : "";
}

static void start_again(msv_stream *stream) {
  stream->doc.count = stream->frames.count = stream->pending_node_index = 0;
  stream->generation++;
}

/* What was read stays as the partial value, unless it was only a bracket in a sentence. */
static const char *lose_track(msv_stream *stream, const char *at) {
  stream->is_checkable = false;
  stream->state = stream->doc.count > 1 ? MSV_SCANNER_DESYNCHRONIZED : MSV_SCANNER_SEEKING;
  if (stream->state == MSV_SCANNER_SEEKING)
    start_again(stream);
  return at;
}

static bool in_object(const msv_stream *stream) {
  return stream->doc.nodes[msv_stream_get_top_frame(stream)->node_index].type == MSV_OBJECT;
}

static void check_pending(msv_stream *stream) {
  size_t node = stream->pending_node_index;
  stream->pending_node_index = 0;
  if (node)
    msv_stream_check_complete_value(stream, stream->expected, node);
}

/* A key joins the document only with its value. */
static size_t add_value(msv_stream *stream, msv_type type, const char *text, size_t size, size_t offset) {
  msv_stream_begin_value(stream, type, offset);
  const msv_stream_frame *frame = msv_stream_get_top_frame(stream);
  if (frame && in_object(stream))
    msv_doc_append_value(&stream->doc, &frame->key);
  msv_doc_append_node(&stream->doc, type, text, size, offset);
  if (frame)
    stream->doc.nodes[frame->node_index].size++;
  return stream->doc.count - 1;
}

static const char *open_container(msv_stream *stream, const char *at) {
  if (stream->frames.count >= stream->ws->limits->depth)
    return lose_track(stream, at + 1);
  size_t node = add_value(stream, *at == '{' ? MSV_OBJECT : MSV_ARRAY, nullptr, 0, offset_of(stream, at));
  msv_stream_frame *frame = MSV_LIST_PUSH(stream->ws, stream->frames);
  *frame = (msv_stream_frame){.node_index = node, .expected = stream->expected};
  msv_stream_begin_container(stream, frame);
  stream->state = MSV_SCANNER_BEFORE_ENTRY;
  return at + 1;
}

static const char *close_container(msv_stream *stream, const char *at) {
  if (*at != (in_object(stream) ? '}' : ']'))
    return lose_track(stream, at);
  check_pending(stream);
  msv_stream_frame frame = stream->frames.items[--stream->frames.count];
  msv_doc_close_container(&stream->doc, frame.node_index, stream->doc.nodes[frame.node_index].size);
  stream->state = stream->frames.count ? MSV_SCANNER_AFTER_VALUE : MSV_SCANNER_SEEKING;
  if (stream->frames.count)
    msv_stream_check_complete_value(stream, frame.expected, frame.node_index);
  return at + 1;
}

static const char *open_string(msv_stream *stream, const char *at, bool key) {
  stream->is_checkable &= *at == '"';
  stream->token_offset = offset_of(stream, at);
  stream->quote = *at;
  stream->in_key = key;
  stream->has_escapes = false;
  stream->string.size = stream->character_count = 0;
  if (!key)
    add_value(stream, MSV_STRING, "", 0, stream->token_offset);
  stream->state = MSV_SCANNER_IN_STRING;
  return at + 1;
}

/* Returns nullptr when the escape is not all there yet. */
static const char *read_escape(msv_stream *stream, const char *at, const char *end) {
  uint32_t character;
  const char *after = msv_scan_escape(at, &character);
  if (!after && end - at < 12) {
    const char *rest = at + 1;
    while (rest < end && (*rest == 'u' || (rest > at + 1 && (*rest == '\\' || msv_get_hex_value(*rest) >= 0))))
      rest++;
    if (rest == end)
      return nullptr;
  }
  stream->has_escapes = true;
  stream->character_count++;
  if (after) {
    stream->string.size += msv_utf8_encode(msv_buffer_reserve(&stream->string, 4), character);
    return after;
  }
  stream->is_checkable = false;
  bool needless = at[1] == '\'' || at[1] == '_';
  msv_append_char(&stream->string, at[needless]);
  return at + 1 + needless;
}

static void show_string(msv_stream *stream, const char *text) {
  msv_node *node = &stream->doc.nodes[stream->doc.count - 1];
  node->text = text;
  node->size = (uint32_t)stream->string.size;
}

static const char *read_string(msv_stream *stream, const char *at, const char *end) {
  const char *start = at;
  for (const char *next; at < end && *at != stream->quote; at = next) {
    if (*at == '\\') {
      if (!(next = read_escape(stream, at, end)))
        break;
      continue;
    }
    for (next = at; next < end && *next != stream->quote && *next != '\\'; next++) {
      stream->character_count += (*next & 0xC0) != 0x80;
      /* A typographic quote may be the string's end, and so may a line end. */
      if (*next == '\n' || ((unsigned char)*next >= 0xE2 && msv_read_quote(next).family == MSV_QUOTE_DOUBLE))
        stream->is_checkable = false;
    }
    msv_append_bytes(&stream->string, at, (size_t)(next - at));
  }
  if (!stream->in_key) {
    show_string(stream, stream->string.size ? stream->string.data : "");
    /* So may \" in a path. */
    stream->is_checkable &=
        !stream->has_escapes || !msv_starts_windows_path(msv_stream_get_text(stream) + stream->token_offset + 1);
    /* Spaces before a line end are not part of an unterminated string. */
    if (!msv_is_space(at[-1]))
      msv_stream_check_partial_string(stream);
  }
  if (at == end || *at != stream->quote)
    return at > start ? at : nullptr;
  /* A quote in a code span may be text. */
  stream->is_checkable =
      stream->is_checkable && !msv_has_open_code_span(msv_stream_get_text(stream) + stream->token_offset, at);
  stream->closing_quote_offset = offset_of(stream, at);
  stream->state = MSV_SCANNER_AFTER_QUOTE;
  return at + 1;
}

static void set_key(msv_stream *stream, const char *text, size_t size) {
  msv_stream_get_top_frame(stream)->key =
      (msv_node){kept(stream, text, size), (uint32_t)size, 1, (uint32_t)stream->token_offset, MSV_STRING, 0};
  stream->state = MSV_SCANNER_BEFORE_COLON;
}

/* What follows a quote shows whether it closed the string. */
static const char *read_after_quote(msv_stream *stream, const char *at) {
  const char *quote = msv_stream_get_text(stream) + stream->closing_quote_offset;
  if (stream->in_key) {
    set_key(stream, stream->string.data, stream->string.size);
  } else if (stream->frames.count && !msv_is_one_of(*at, ",}]/#") && (at == quote + 1 || *at != stream->quote)) {
    stream->is_checkable = false;
    msv_append_bytes(&stream->string, quote, (size_t)(at - quote));
    stream->state = MSV_SCANNER_IN_STRING;
  } else {
    show_string(stream, kept(stream, stream->string.data, stream->string.size));
    stream->pending_node_index = stream->doc.count - 1;
    stream->state = stream->frames.count ? MSV_SCANNER_AFTER_VALUE : MSV_SCANNER_SEEKING;
  }
  return at;
}

static bool add_literal(msv_stream *stream, const char *word, size_t size) {
  static const msv_node LITERALS[] = {
      {.text = "true", .type = MSV_BOOLEAN, .size = 1}, {.text = "false", .type = MSV_BOOLEAN}, {.text = "null"},
      {.text = "True", .type = MSV_BOOLEAN, .size = 1}, {.text = "False", .type = MSV_BOOLEAN}, {.text = "None"}};
  for (const msv_node *each = LITERALS; each < LITERALS + MSV_ARRAY_LENGTH(LITERALS); each++) {
    if (strlen(each->text) == size && memcmp(each->text, word, size) == 0) {
      stream->is_checkable &= *word == msv_ascii_to_lower(*word);
      stream->pending_node_index = add_value(stream, each->type, nullptr, each->size, stream->token_offset);
      return true;
    }
  }
  return false;
}

static const char *read_word(msv_stream *stream, const char *at, const char *end) {
  while (at < end && (msv_is_alphanumeric(*at) || msv_is_one_of(*at, "_-+.$") || !msv_is_ascii(*at)))
    at++;
  if (at == end)
    return at;
  const char *word = msv_stream_get_text(stream) + stream->token_offset;
  size_t size = (size_t)(at - word);
  msv_scanned_number number;
  if (size > 0 && stream->in_key) {
    stream->is_checkable = false;
    set_key(stream, word, size);
    return at;
  }
  if (size > 0 && msv_scan_number(word, &number) == at)
    stream->pending_node_index = add_value(stream, MSV_NUMBER, kept(stream, word, size), size, stream->token_offset);
  else if (!add_literal(stream, word, size))
    return lose_track(stream, at);
  stream->state = MSV_SCANNER_AFTER_VALUE;
  return at;
}

static const char *read_comment(msv_stream *stream, const char *at, const char *end) {
  const char *start = msv_stream_get_text(stream) + stream->token_offset;
  for (; at < end; at++) {
    bool block = *start == '/' && start[1] == '*';
    if (block ? at >= start + 3 && at[-1] == '*' && *at == '/' : *at == '\n') {
      stream->state = stream->resume_state;
      return at + 1;
    }
  }
  return at;
}

static const char *begin_token(msv_stream *stream, const char *at, bool key) {
  if (*at == '"' || *at == '\'')
    return open_string(stream, at, key);
  if (!key && (*at == '{' || *at == '['))
    return open_container(stream, at);
  stream->token_offset = offset_of(stream, at);
  stream->in_key = key;
  stream->state = MSV_SCANNER_IN_WORD;
  return at;
}

static const char *read_after_value(msv_stream *stream, const char *at) {
  if (*at == '}' || *at == ']')
    return close_container(stream, at);
  stream->state = MSV_SCANNER_BEFORE_ENTRY;
  if (*at != ',') {
    stream->is_checkable = false;
    return msv_is_one_of(*at, "\"'{[") ? at : lose_track(stream, at);
  }
  /* In an object, 1,234.50 is one number, and a quote after a digit may be an inch mark. */
  const msv_node *last = &stream->doc.nodes[stream->pending_node_index];
  bool has_text = last->type == MSV_NUMBER || (last->type == MSV_STRING && last->size > 0);
  if (!in_object(stream) || !has_text ||
      (msv_is_ascii(last->text[last->size - 1]) && !msv_is_digit(last->text[last->size - 1])))
    check_pending(stream);
  return at + 1;
}

static const char *read_between(msv_stream *stream, const char *at) {
  if (*at == '/' || *at == '#') {
    stream->is_checkable = false;
    stream->token_offset = offset_of(stream, at);
    stream->resume_state = stream->state;
    stream->state = MSV_SCANNER_IN_COMMENT;
    return at + 1;
  }
  switch (stream->state) {
  case MSV_SCANNER_BEFORE_ENTRY:
    if (*at == '}' || *at == ']')
      return close_container(stream, at);
    stream->is_checkable &= *at == '"' || !in_object(stream);
    check_pending(stream);
    return begin_token(stream, at, in_object(stream));
  case MSV_SCANNER_BEFORE_COLON:
    if (*at != ':')
      return lose_track(stream, at);
    msv_stream_check_key(stream);
    stream->state = MSV_SCANNER_BEFORE_VALUE;
    return at + 1;
  case MSV_SCANNER_BEFORE_VALUE:
    return begin_token(stream, at, false);
  default:
    return read_after_value(stream, at);
  }
}

static const char *take_marker(msv_stream *stream, const msv_marker *marker) {
  if (stream->state == MSV_SCANNER_IN_EXCLUDED_BLOCK) {
    stream->state = msv_advance_excluded_block(&stream->excluded_block, marker) ? MSV_SCANNER_SEEKING
                                                                                : MSV_SCANNER_IN_EXCLUDED_BLOCK;
  } else if (marker->kind == MSV_MARKER_BLOCK_END) {
    start_again(stream);
    stream->state = MSV_SCANNER_SEEKING;
  } else if (marker->kind == MSV_MARKER_BLOCK_START && stream->state == MSV_SCANNER_SEEKING) {
    stream->excluded_block = (msv_excluded_block){marker->family, false};
    stream->state = MSV_SCANNER_IN_EXCLUDED_BLOCK;
  } else if (marker->kind == MSV_MARKER_FENCE && marker->label_size > 0) {
    stream->state = MSV_SCANNER_SEEKING;
  }
  stream->is_mid_line = false;
  return marker->end;
}

typedef enum opening : uint8_t { NOT_A_VALUE, A_VALUE, TOO_SOON } opening;

static opening opening_at(const msv_stream *stream, const char *at, const char *end) {
  uint8_t admits = msv_get_answer_types(stream->schema);
  bool first = !stream->is_after_prose && stream->doc.count == 0;
  if (*at == '"')
    return first && (admits & MSV_TYPE_BIT(MSV_STRING)) ? A_VALUE : NOT_A_VALUE;
  if ((*at != '{' && *at != '[') || (stream->doc.count > 0 && stream->is_mid_line && stream->root_starts_line))
    return NOT_A_VALUE;
  if (!stream->is_mid_line && stream->doc.count == 0 && (admits & MSV_TYPE_BIT(*at == '{' ? MSV_OBJECT : MSV_ARRAY)))
    return A_VALUE;
  const char *next = at + 1;
  while (next < end && next - at < MSV_PADDING_BYTES && msv_is_space(*next))
    next++;
  if (next == end)
    return TOO_SOON;
  bool quoted = (*next == '"' || *next == '\'') && (*at == '{' || (admits & MSV_TYPE_BIT(MSV_ARRAY)));
  return quoted || (*at == '[' && *next == '{') ? A_VALUE : NOT_A_VALUE;
}

static const char *seek(msv_stream *stream, const char *at, const char *end) {
  if (msv_may_start_marker(*at)) {
    if (msv_is_marker_incomplete(at, end))
      return nullptr;
    msv_marker marker = msv_read_marker(at);
    if (marker.kind && marker.end <= end)
      return take_marker(stream, &marker);
  }
  if (stream->state != MSV_SCANNER_SEEKING)
    return at + 1;
  opening found = opening_at(stream, at, end);
  if (found == TOO_SOON)
    return nullptr;
  size_t space = msv_is_space(*at) ? 1 : msv_match_unicode_space(at);
  if (found == A_VALUE) {
    start_again(stream);
    stream->is_checkable = stream->options.bare && !stream->is_after_prose && stream->options.format == MSV_FORMAT_JSON;
    stream->root_starts_line = !stream->is_mid_line;
  }
  stream->is_mid_line = *at != '\n' && (stream->is_mid_line || !space);
  stream->is_after_prose |= !space;
  return found == A_VALUE ? begin_token(stream, at, false) : at + (space ? space : 1);
}

static const char *step(msv_stream *stream, const char *at, const char *end) {
  switch (stream->state) {
  case MSV_SCANNER_SEEKING:
  case MSV_SCANNER_DESYNCHRONIZED:
  case MSV_SCANNER_IN_EXCLUDED_BLOCK:
    return seek(stream, at, end);
  case MSV_SCANNER_IN_STRING:
    return read_string(stream, at, end);
  case MSV_SCANNER_IN_WORD:
    return read_word(stream, at, end);
  case MSV_SCANNER_IN_COMMENT:
    return read_comment(stream, at, end);
  default:
    if (msv_is_space(*at))
      return at + 1;
    return stream->state == MSV_SCANNER_AFTER_QUOTE ? read_after_quote(stream, at) : read_between(stream, at);
  }
}

void msv_stream_scan_json(msv_stream *stream) {
  const char *text = msv_stream_get_text(stream), *end = text + stream->valid_utf8_size;
  for (const char *position = text + stream->scanned_size; position < end && (position = step(stream, position, end));)
    stream->scanned_size = (size_t)(position - text);
}
