#include "base/workspace.h"
#include "base/text.h"
#include <stdlib.h>

constexpr int MIB = 1024 * 1024;
constexpr int DEEPEST = 2048;
constexpr int LARGEST_TEXT = INT32_MAX;
constexpr int MOST_WORK = 1 << 30;

const msv_limits msv_default_limits = {
    .depth = 512, .reply_bytes = 64 * MIB, .schema_bytes = 16 * MIB, .issues = 100, .work = 256};

static size_t chosen(size_t given, size_t fallback, size_t cap) {
  return given == 0 ? fallback : given < cap ? given : cap;
}

msv_limits msv_resolve_limits(const msv_limits *limits) {
  const msv_limits *defaults = &msv_default_limits;
  return (msv_limits){
      .depth = chosen(limits->depth, defaults->depth, DEEPEST),
      .reply_bytes = chosen(limits->reply_bytes, defaults->reply_bytes, LARGEST_TEXT),
      .schema_bytes = chosen(limits->schema_bytes, defaults->schema_bytes, LARGEST_TEXT),
      .issues = chosen(limits->issues, defaults->issues, SIZE_MAX),
      .work = chosen(limits->work, defaults->work, MOST_WORK),
  };
}

static void *resize_with_libc([[maybe_unused]] void *context, void *block, size_t size) {
  if (size > 0)
    return realloc(block, size);
  free(block);
  return nullptr;
}

msv_workspace *msv_workspace_new(const msv_allocator *allocator) {
  msv_allocator own = allocator ? *allocator : (msv_allocator){resize_with_libc, nullptr};
  msv_workspace *ws = own.resize(own.context, nullptr, sizeof *ws);
  if (ws) {
    *ws = (msv_workspace){};
    msv_arena_init(&ws->arena, &own);
    msv_workspace_begin_call(ws, &msv_default_limits);
  }
  return ws;
}

void msv_workspace_free(msv_workspace *ws) {
  if (!ws)
    return;
  if (ws->matcher)
    ws->free_matcher(ws);
  msv_arena_free(&ws->arena);
  ws->arena.allocator.resize(ws->arena.allocator.context, ws, 0);
}

static void complete_error(msv_workspace *ws) {
  msv_error *error = &ws->error;
  if (!error->feedback[0])
    error->feedback = error->message;
  if (error->offset == MSV_NO_OFFSET || !ws->source || error->offset > ws->source_size)
    return;
  const char *at = ws->source + error->offset;
  const char *line = ws->source + msv_get_bom_size(ws->source, error->offset);
  error->line = 1;
  for (const char *newline; (newline = memchr(line, '\n', (size_t)(at - line))); line = newline + 1)
    error->line++;
  error->column = msv_utf8_count_code_points(line, (size_t)(at - line)) + 1;
}

msv_status msv_run_protected(msv_workspace *ws, void (*callback)(msv_workspace *ws, void *context), void *context) {
  jmp_buf abort_target;
  jmp_buf *outer = ws->abort_target;
  ws->abort_target = &abort_target;
  if (setjmp(abort_target) == 0)
    callback(ws, context);
  ws->abort_target = outer;
  if (ws->error.status != MSV_OK)
    complete_error(ws);
  return ws->error.status;
}

static void fail_with(msv_workspace *ws, msv_status status, size_t offset, const char *format, va_list arguments) {
  msv_buffer message = {.ws = ws};
  msv_append_vformat(&message, format, arguments);
  ws->error = (msv_error){status, msv_buffer_get_text(&message), "", offset, 0, 0};
  ws->value = nullptr;
}

void msv_fail(msv_workspace *ws, msv_status status, size_t offset, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fail_with(ws, status, offset, format, arguments);
  va_end(arguments);
}

void msv_abort(msv_workspace *ws, msv_status status, size_t offset, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fail_with(ws, status, offset, format, arguments);
  va_end(arguments);
  longjmp(*ws->abort_target, 1);
}

void msv_abort_memory(msv_workspace *ws) {
  ws->error = (msv_error){MSV_MEMORY, "out of memory", "", MSV_NO_OFFSET, 0, 0};
  ws->value = nullptr;
  /* The newest of either may be half made. */
  ws->issues.count = ws->repairs.count = 0;
  longjmp(*ws->abort_target, 1);
}

void msv_abort_depth(msv_workspace *ws, size_t offset) {
  msv_abort(ws, MSV_LIMIT, offset, "nesting passes the limit of %zu levels (limits.depth)", ws->limits->depth);
}

void msv_abort_work(msv_workspace *ws) {
  msv_abort(ws, MSV_LIMIT, MSV_NO_OFFSET, "validation passes the limit of %zu steps for each byte (limits.work)",
            ws->limits->work);
}

void msv_require_reply_size(msv_workspace *ws, size_t size) {
  if (MSV_UNLIKELY(size > ws->limits->reply_bytes))
    msv_abort(ws, MSV_LIMIT, MSV_NO_OFFSET, "the text passes the limit of %zu bytes (limits.reply_bytes)",
              ws->limits->reply_bytes);
}

void *msv_alloc_zeroed(msv_workspace *ws, size_t size) {
  return memset(msv_alloc(ws, size), 0, size);
}

void *msv_realloc(msv_workspace *ws, void *allocation, size_t size, size_t new_size) {
  void *grown = msv_arena_realloc(&ws->arena, allocation, size, new_size);
  if (!grown)
    msv_abort_memory(ws);
  return grown;
}

void *msv_list_grow(msv_workspace *ws, void *items, size_t *capacity, size_t item_size) {
  size_t more = *capacity ? 2 * *capacity : 16;
  items = msv_realloc(ws, items, *capacity * item_size, msv_multiply_sizes(ws, more, item_size));
  *capacity = more;
  return items;
}
