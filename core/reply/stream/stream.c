#include "reply/stream/stream.h"
#include "reply/compact/compact.h"

constexpr int LEAD = 8;

/* The root object's list with that key, or its only one. */
static const msv_property *find_list(const msv_object_rules *object, const char *name) {
  const msv_property *found = nullptr;
  for (uint32_t index = 0; object && index < object->property_count; index++) {
    const msv_property *property = &object->properties[index];
    if (!property->rule || !(property->rule->allowed_types & MSV_TYPE_BIT(MSV_ARRAY)))
      continue;
    if (name ? strlen(name) != property->name_size || memcmp(name, property->name, property->name_size) != 0
             : property->rule->allowed_types == MSV_ANY_TYPE && !property->rule->array)
      continue;
    if (found)
      return nullptr;
    found = property;
  }
  return found;
}

void msv_stream_init(msv_workspace *ws, msv_stream *stream, const msv_schema *schema, const msv_stream_options *options,
                     bool emits_items) {
  msv_workspace *own = stream->ws;
  *stream = (msv_stream){.ws = own, .schema = schema, .options = *options, .emits_items = emits_items};
  stream->buffer.ws = stream->string.ws = stream->doc.ws = own;
  const msv_rule *root = schema->root->entry;
  if (!emits_items || (!options->list && (root->allowed_types & MSV_TYPE_BIT(MSV_ARRAY)) && !root->object))
    return;
  stream->list_property = find_list(root->object, options->list);
  if (!stream->list_property && options->list)
    msv_fail(ws, MSV_USAGE, MSV_NO_OFFSET, "the schema has no list named '%s'", options->list);
  else if (!stream->list_property)
    msv_fail(ws, MSV_USAGE, MSV_NO_OFFSET,
             "on_item needs a schema that is a list or has one; name one of several with `list`");
}

const char *msv_stream_get_text(const msv_stream *stream) {
  return stream->buffer.data ? stream->buffer.data + LEAD : "";
}

typedef struct feeding {
  msv_stream *stream;
  const char *chunk;
  size_t size;
} feeding;

/* The text is kept padded at both ends. */
static void append(msv_workspace *ws, const feeding *fed) {
  msv_stream *stream = fed->stream;
  stream->has_dropped_text = true;
  msv_require_reply_size(ws, stream->size + fed->size);
  if (!stream->buffer.data)
    msv_append_repeated(&stream->buffer, '\0', LEAD);
  char *end = msv_buffer_reserve(&stream->buffer, fed->size + MSV_PADDING_BYTES);
  if (fed->size > 0)
    memcpy(end, fed->chunk, fed->size);
  memset(end + fed->size, 0, MSV_PADDING_BYTES);
  stream->buffer.size += fed->size;
  ws->source = msv_stream_get_text(stream);
  ws->input_size = ws->source_size = stream->size += fed->size;
  stream->has_dropped_text = false;
}

static void take(msv_workspace *ws, void *context) {
  const feeding *fed = context;
  msv_stream *stream = fed->stream;
  append(ws, fed);
  if (ws->error.status != MSV_OK)
    return;
  stream->valid_utf8_size += msv_utf8_get_valid_size(msv_stream_get_text(stream) + stream->valid_utf8_size,
                                                     stream->size - stream->valid_utf8_size);
  msv_stream_scan_json(stream);
}

msv_status msv_stream_append_chunk(msv_stream *stream, const char *chunk, size_t size) {
  msv_workspace *ws = stream->ws;
  if (stream->has_dropped_text)
    return ws->error.status;
  /* Finding an error's line takes a pass over the text, so it is done once. */
  msv_error earlier = ws->error;
  ws->error.offset = MSV_NO_OFFSET;
  msv_run_protected(ws, take, &(feeding){stream, chunk, size});
  if (earlier.status != MSV_OK && !stream->has_dropped_text)
    ws->error = earlier;
  if (stream->options.bare && stream->options.format != MSV_FORMAT_JSON)
    msv_stream_check_compact(stream);
  return ws->error.status;
}

const msv_node *msv_stream_get_partial_value(msv_stream *stream) {
  if (stream->doc.count == 0 || stream->ws->error.status == MSV_MEMORY)
    return nullptr;
  for (size_t index = 0; index < stream->frames.count; index++) {
    size_t node = stream->frames.items[index].node_index;
    stream->doc.nodes[node].node_count = (uint32_t)(stream->doc.count - node);
  }
  return stream->doc.nodes;
}

const msv_node *msv_stream_read_compact_value(msv_stream *stream, msv_reply *reply) {
  if (stream->options.format == MSV_FORMAT_JSON)
    return nullptr;
  reply->text = msv_copy_padded(reply->ws, msv_stream_get_text(stream), stream->valid_utf8_size);
  const msv_node *value = msv_read_compact_partial(reply);
  msv_clear_failure(reply->ws);
  return value;
}

const msv_node *msv_stream_parse_all(msv_stream *stream, msv_reply *reply, const msv_node **end) {
  msv_workspace *ws = reply->ws;
  if (stream->has_dropped_text) {
    msv_fail(ws, stream->ws->error.status, MSV_NO_OFFSET, "%s", stream->ws->error.message);
    return nullptr;
  }
  msv_parse_reply(reply, msv_stream_get_text(stream), stream->size);
  const msv_node *list = stream->emits_items ? ws->value : nullptr;
  if (list && stream->list_property)
    list = msv_find_member_sized(list, stream->list_property->name, stream->list_property->name_size);
  if (!list || list->type != MSV_ARRAY || stream->emitted_item_count >= list->size)
    return nullptr;
  const msv_node *item = list + 1;
  for (size_t index = 0; index < stream->emitted_item_count; index++)
    item = msv_get_next_sibling(item);
  *end = msv_get_next_sibling(list);
  return item;
}
