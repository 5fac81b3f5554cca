#include "reply/stream/stream.h"
#include "document/duplicate_keys.h"
#include "formats/json/write.h"

typedef struct stream_call {
  msv_stream *stream;
  const msv_schema *schema;
  const msv_stream_options *options;
  msv_finish finish;
} stream_call;

/* The stream lives in its own workspace's memory. */
static void create(msv_workspace *ws, void *context) {
  stream_call *call = context;
  msv_workspace *own = msv_workspace_new(&ws->arena.allocator);
  if (own)
    msv_workspace_begin_call(own, &call->schema->limits);
  call->stream = own ? msv_arena_alloc(&own->arena, sizeof(msv_stream)) : nullptr;
  if (!call->stream) {
    msv_workspace_free(own);
    msv_abort_memory(ws);
  }
  call->stream->ws = own;
  msv_stream_init(ws, call->stream, call->schema, call->options, call->options->on_item != nullptr);
}

msv_status msv_stream_new(msv_workspace *ws, const msv_schema *schema, const msv_stream_options *options,
                          msv_stream **stream) {
  stream_call call = {.schema = schema, .options = options ? options : &(msv_stream_options){}};
  msv_workspace_begin_call(ws, &schema->limits);
  msv_status status = msv_run_protected(ws, create, &call);
  if (status != MSV_OK)
    msv_stream_free(call.stream);
  *stream = status == MSV_OK ? call.stream : nullptr;
  return status;
}

void msv_stream_free(msv_stream *stream) {
  if (stream)
    msv_workspace_free(stream->ws);
}

static void give_item(msv_stream *stream, msv_buffer *json, const msv_node *item) {
  json->size = 0;
  msv_append_json(json, item, 0);
  const char *text = msv_buffer_get_text(json);
  stream->options.on_item(stream->options.context, stream->emitted_item_count++, text, json->size);
}

static const char *copy_of(msv_workspace *ws, const char *text, size_t size) {
  return memcpy(msv_alloc(ws, size + 1), text, size + 1);
}

/* Hands over the items and the outcome, which must outlast the stream. */
static void report(msv_workspace *ws, void *context) {
  msv_stream *stream = context;
  msv_buffer json = {.ws = ws};
  size_t count = stream->items.count;
  stream->items.count = 0;
  for (size_t index = 0; index < count; index++)
    give_item(stream, &json, stream->items.items[index]);

  const msv_workspace *own = stream->ws;
  if (own->error.status == MSV_OK)
    return;
  for (size_t index = 0; index < own->issues.count; index++) {
    msv_issue issue = own->issues.items[index];
    issue.path = copy_of(ws, issue.path, issue.path_size);
    issue.message = copy_of(ws, issue.message, strlen(issue.message));
    *MSV_LIST_PUSH(ws, ws->issues) = issue;
  }
  msv_error error = own->error;
  error.message = copy_of(ws, error.message, strlen(error.message));
  error.feedback = copy_of(ws, error.feedback, strlen(error.feedback));
  ws->error = error;
}

msv_status msv_stream_feed(msv_workspace *ws, msv_stream *stream, const char *chunk, size_t size) {
  msv_workspace_begin_call(ws, &stream->schema->limits);
  msv_status status = msv_stream_append_chunk(stream, chunk, size);
  return status == MSV_OK && stream->items.count == 0 ? MSV_OK : msv_run_protected(ws, report, stream);
}

static void show_partial(msv_workspace *ws, void *context) {
  msv_stream *stream = context;
  msv_reply reply = msv_stream_create_reply(stream, ws, MSV_FINISH_UNKNOWN);
  const msv_node *value = msv_stream_read_compact_value(stream, &reply);
  if (value || (value = msv_stream_get_partial_value(stream)))
    ws->value = msv_merge_duplicate_keys(ws, value, MSV_DUPLICATES_KEEP_LAST);
  else
    msv_fail(ws, MSV_NO_ANSWER, MSV_NO_OFFSET, "no answer has begun");
}

msv_status msv_stream_partial(msv_workspace *ws, msv_stream *stream) {
  msv_workspace_begin_call(ws, &stream->schema->limits);
  return msv_run_protected(ws, show_partial, stream);
}

static void conclude(msv_workspace *ws, void *context) {
  const stream_call *call = context;
  msv_reply reply = msv_stream_create_reply(call->stream, ws, call->finish);
  msv_buffer json = {.ws = ws};
  const msv_node *end = nullptr;
  for (const msv_node *item = msv_stream_parse_all(call->stream, &reply, &end); item != end;
       item = msv_get_next_sibling(item))
    give_item(call->stream, &json, item);
}

msv_status msv_stream_finish(msv_workspace *ws, msv_stream *stream, msv_finish finish) {
  msv_workspace_begin_call(ws, &stream->schema->limits);
  return msv_run_protected(ws, conclude, &(stream_call){.stream = stream, .finish = finish});
}
