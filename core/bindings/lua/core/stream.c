/* Replies that arrive in chunks. lua/moonsieve/formats/parse.lua has checked the arguments. */
#include "reply/stream/stream.h"
#include "bindings/lua/core/binding.h"

#define STREAM_TYPE "moonsieve.stream"

typedef struct call {
  lua_State *L;
  msv_reply reply;
  msv_stream *stream;
  const msv_node *node, *end;
} call;

static void start_job(msv_workspace *ws, void *context) {
  call *job = context;
  lua_State *L = job->L;
  msv_stream_options options = {(msv_format)lua_tointeger(L, 2), lua_toboolean(L, 3), lua_toboolean(L, 4),
                                .list = lua_tostring(L, 6)};
  job->stream->ws = ws;
  msv_stream_init(ws, job->stream, job->reply.schema, &options, lua_toboolean(L, 5));
}

/* (schema, format, strict, bare, wants_items, list). The stream's environment keeps its schema and workspace alive. */
static int stream_new(lua_State *L) {
  lua_settop(L, 6);
  call job = {.L = L, .reply.schema = msv_lua_check_schema(L, 1), .stream = lua_newuserdata(L, sizeof(msv_stream))};
  luaL_newmetatable(L, STREAM_TYPE);
  lua_setmetatable(L, -2);
  lua_createtable(L, 2, 0);
  lua_pushvalue(L, 1);
  lua_rawseti(L, -2, 1);
  msv_workspace *ws = msv_lua_new_workspace(L);
  lua_rawseti(L, -2, 2);
  lua_setfenv(L, -2);
  msv_workspace_begin_call(ws, &job.reply.schema->limits);
  if (msv_run_protected(ws, start_job, &job) == MSV_OK)
    return 1;
  lua_pushnil(L);
  lua_pushstring(L, ws->error.message);
  return 2;
}

/* In a function of a stream and one more argument, push_schema puts the stream's compiled schema at this index. */
constexpr int SCHEMA_INDEX = 3;

static void push_schema(lua_State *L) {
  lua_settop(L, SCHEMA_INDEX - 1);
  lua_getfenv(L, 1);
  lua_rawgeti(L, -1, 1);
  lua_replace(L, SCHEMA_INDEX);
}

/* The one rule that judges the next item, or nullptr if there are several or the other items matter. */
static const msv_rule *get_item_rule(const msv_stream *stream) {
  const msv_rule *list = stream->list_property ? stream->list_property->rule : stream->schema->root;
  if (!list || list->entry->has_combinators || !list->entry->array || list->entry->array->unique)
    return nullptr;
  return msv_get_item_rule(list->entry->array, stream->emitted_item_count);
}

static void append_item(lua_State *L, msv_stream *stream, const msv_node *item, int count) {
  stream->ws->in_use = true;
  msv_lua_push_valid_value(L, stream->ws, SCHEMA_INDEX, get_item_rule(stream), item, MSV_LUA_PLAIN);
  stream->ws->in_use = false;
  lua_rawseti(L, -2, count);
  stream->emitted_item_count++;
}

/* Argument 1. A format callback that used the stream would move the text and nodes under validation. */
static msv_stream *check_idle_stream(lua_State *L) {
  msv_stream *stream = luaL_checkudata(L, 1, STREAM_TYPE);
  if (stream->ws->in_use)
    luaL_error(L, "a format callback cannot use the stream that called it");
  return stream;
}

/* (stream, chunk) -> new items or nil, error or nil */
static int stream_feed(lua_State *L) {
  msv_stream *stream = check_idle_stream(L);
  size_t size;
  const char *chunk = luaL_checklstring(L, 2, &size);
  stream->ws->in_use = true;
  msv_status status = msv_stream_append_chunk(stream, chunk, size);
  stream->ws->in_use = false;
  if (stream->items.count == 0 && status == MSV_OK)
    return 0;
  size_t count = stream->items.count;
  stream->items.count = 0;
  push_schema(L);
  lua_createtable(L, (int)count, 0);
  for (size_t index = 0; index < count; index++)
    append_item(L, stream, stream->items.items[index], (int)index + 1);
  if (status == MSV_OK)
    return 1;
  msv_lua_push_error(L, stream->ws);
  return 2;
}

static void finish_job([[maybe_unused]] msv_workspace *ws, void *context) {
  call *job = context;
  job->node = msv_stream_parse_all(job->stream, &job->reply, &job->end);
}

/* (stream, finish) -> remaining items, then as parse */
static int stream_finish(lua_State *L) {
  call job = {.stream = check_idle_stream(L)};
  msv_finish finish = (msv_finish)lua_tointeger(L, 2);
  push_schema(L);
  msv_workspace *ws = msv_lua_acquire_workspace(L, &job.stream->schema->limits);
  job.reply = msv_stream_create_reply(job.stream, ws, finish);
  msv_run_protected(ws, finish_job, &job);
  lua_newtable(L);
  for (int count = 1; job.node != job.end; job.node = msv_get_next_sibling(job.node))
    append_item(L, job.stream, job.node, count++);
  return 1 + msv_lua_return_reply(L, &job.reply, SCHEMA_INDEX, MSV_LUA_PLAIN);
}

static int stream_text(lua_State *L) {
  const msv_stream *stream = luaL_checkudata(L, 1, STREAM_TYPE);
  lua_pushlstring(L, msv_stream_get_text(stream), stream->size);
  return 1;
}

/* The memo, argument 2, has these for each depth: the last container there, and how far it has been converted. */
enum : int { MEMO = 2, MEMO_NODE = 1, MEMO_TABLE, MEMO_LAST_ENTRY, MEMO_LAST_INDEX, MEMO_FIELDS = MEMO_LAST_INDEX };

static lua_Integer recall(lua_State *L, int field) {
  lua_rawgeti(L, MEMO, field);
  lua_Integer number = lua_tointeger(L, -1);
  lua_pop(L, 1);
  return number;
}

static void remember(lua_State *L, int field, lua_Integer number) {
  lua_pushinteger(L, number);
  lua_rawseti(L, MEMO, field);
}

/* Pushes a new table for the container, or a copy of its last one. Copying a long one each time would not be linear. */
static void push_growing_table(lua_State *L, const msv_node *container, int memo, bool known) {
  constexpr int MOST_ENTRIES_COPIED = 256;
  if (known && container->size > MOST_ENTRIES_COPIED) {
    lua_rawgeti(L, MEMO, memo + MEMO_TABLE);
    return;
  }
  msv_lua_push_value(L, &(msv_node){.node_count = 1, .type = container->type}, MSV_LUA_PLAIN);
  if (known) {
    lua_rawgeti(L, MEMO, memo + MEMO_TABLE);
    for (lua_pushnil(L); lua_next(L, -2); lua_rawset(L, -5)) {
      lua_pushvalue(L, -2);
      lua_insert(L, -2);
    }
    lua_pop(L, 1);
  }
  lua_pushvalue(L, -1);
  lua_rawseti(L, MEMO, memo + MEMO_TABLE);
}

/* Converts only what has come since the last call. */
static void push_growing(lua_State *L, const msv_node *root, const msv_node *value, int memo) {
  if (value->node_count == 1) {
    msv_lua_push_value(L, value, MSV_LUA_PLAIN);
    return;
  }
  luaL_checkstack(L, 8, "nested partial value");
  bool known = recall(L, memo + MEMO_NODE) == value - root + 1, object = value->type == MSV_OBJECT;
  const msv_node *first = known ? root + recall(L, memo + MEMO_LAST_ENTRY) : value + 1;
  lua_Integer index = known ? recall(L, memo + MEMO_LAST_INDEX) : 1;
  push_growing_table(L, value, memo, known);
  for (const msv_node *entry = first;; entry = msv_get_next_sibling(entry + object), index++) {
    const msv_node *member = entry + object;
    bool last = msv_get_next_sibling(member) == msv_get_next_sibling(value);
    if (object)
      lua_pushlstring(L, entry->text, entry->size);
    else
      lua_pushinteger(L, index);
    if (last || entry == first)
      push_growing(L, root, member, memo + MEMO_FIELDS);
    else
      msv_lua_push_value(L, member, MSV_LUA_PLAIN);
    lua_rawset(L, -3);
    if (last) {
      remember(L, memo + MEMO_NODE, value - root + 1);
      remember(L, memo + MEMO_LAST_ENTRY, entry - root);
      remember(L, memo + MEMO_LAST_INDEX, index);
      return;
    }
  }
}

static void compact_job([[maybe_unused]] msv_workspace *ws, void *context) {
  call *job = context;
  job->node = msv_stream_read_compact_value(job->stream, &job->reply);
}

/* (stream, memo) */
static int stream_partial(lua_State *L) {
  call job = {.stream = check_idle_stream(L)};
  luaL_checktype(L, MEMO, LUA_TTABLE);
  if (job.stream->options.format != MSV_FORMAT_JSON) {
    msv_workspace *ws = msv_lua_acquire_workspace(L, &job.stream->schema->limits);
    job.reply = msv_stream_create_reply(job.stream, ws, MSV_FINISH_UNKNOWN);
    if (msv_run_protected(ws, compact_job, &job) == MSV_OK && job.node) {
      msv_lua_push_value(L, job.node, MSV_LUA_PLAIN);
      return msv_lua_release_workspace(ws, 1);
    }
    msv_lua_release_workspace(ws, 0);
  }
  const msv_node *value = msv_stream_get_partial_value(job.stream);
  if (!value) {
    lua_pushnil(L);
    return 1;
  }
  if (recall(L, 0) != (lua_Integer)job.stream->generation) {
    for (int field = (int)lua_objlen(L, MEMO); field > 0; field--)
      remember(L, field, 0);
    remember(L, 0, (lua_Integer)job.stream->generation);
  }
  push_growing(L, value, value, 0);
  return 1;
}

const luaL_Reg msv_lua_stream_functions[] = {{"stream_new", stream_new},         {"stream_feed", stream_feed},
                                             {"stream_partial", stream_partial}, {"stream_finish", stream_finish},
                                             {"stream_text", stream_text},       {nullptr, nullptr}};
