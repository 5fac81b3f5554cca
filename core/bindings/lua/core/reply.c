/* Parsing whole replies. lua/moonsieve/formats/parse.lua has checked the arguments. */
#include "bindings/lua/core/binding.h"
#include "formats/json/host_values.h"
#include "formats/json/write.h"
#include "reply/coerce/coerce.h"
#include "reply/markup/regions.h"
#include "reply/parse/parse.h"
#include "reply/parse/tool_arguments.h"
#include "reply/prose/placeholders.h"
#include "reply/prose/prose.h"

static void push_repairs(lua_State *L, const msv_workspace *ws) {
  lua_createtable(L, (int)ws->repairs.count, 0);
  lua_pushvalue(L, MSV_LUA_ARRAY_META);
  lua_setmetatable(L, -2);
  if (ws->repairs.count == 0)
    return;
  int list = lua_gettop(L), kind = list + 1, path = list + 2, offset = list + 3, last_kind = list + 4;
  lua_pushliteral(L, "kind");
  lua_pushliteral(L, "path");
  lua_pushliteral(L, "offset");
  lua_pushnil(L);
  for (size_t index = 0; index < ws->repairs.count; index++) {
    const msv_repair *repair = &ws->repairs.items[index];
    if (index == 0 || repair->kind != repair[-1].kind) {
      lua_pushstring(L, repair->kind);
      lua_replace(L, last_kind);
    }
    lua_createtable(L, 0, 3);
    lua_pushvalue(L, kind);
    lua_pushvalue(L, last_kind);
    lua_rawset(L, -3);
    lua_pushvalue(L, path);
    lua_pushlstring(L, repair->path, repair->path_size);
    lua_rawset(L, -3);
    if (repair->offset != MSV_NO_OFFSET) {
      lua_pushvalue(L, offset);
      lua_pushnumber(L, (lua_Number)repair->offset + 1);
      lua_rawset(L, -3);
    }
    if (repair->more > 0) {
      lua_pushnumber(L, (lua_Number)repair->more);
      lua_setfield(L, -2, "more");
    }
    lua_rawseti(L, list, (int)index + 1);
  }
  lua_settop(L, list);
}

static int return_repairs(lua_State *L, msv_workspace *ws) {
  static const char *const FORMAT_NAMES[] = {"json", "toon", "pairs", "rows"};
  push_repairs(L, ws);
  lua_pushstring(L, FORMAT_NAMES[ws->value_format]);
  return msv_lua_release_workspace(ws, 3);
}

int msv_lua_return_reply(lua_State *L, const msv_reply *reply, int schema_index, unsigned flags) {
  msv_workspace *ws = reply->ws;
  if (ws->error.status == MSV_OK) {
    bool has_boxed_number = msv_lua_push_valid_value(L, ws, schema_index, reply->schema->root, ws->value, flags);
    int result_count = return_repairs(L, ws);
    if (has_boxed_number)
      lua_pushboolean(L, true);
    return result_count + has_boxed_number;
  }
  lua_pushnil(L);
  msv_lua_push_error(L, ws);
  if (ws->error.status == MSV_INVALID && reply->unvalidated) {
    msv_lua_push_valid_value(L, ws, schema_index, nullptr, reply->unvalidated, flags);
    lua_setfield(L, -2, "unvalidated");
  }
  return msv_lua_release_workspace(ws, 2);
}

/* For a function whose first argument is the schema. */
static int return_reply(lua_State *L, const msv_reply *reply, bool keeps_digits) {
  return msv_lua_return_reply(L, reply, 1, keeps_digits ? MSV_LUA_KEEP_DIGITS : MSV_LUA_PLAIN);
}

typedef struct call {
  msv_reply reply;
  const char *bytes;
  size_t size;
  void *extra; /* what a job needs besides */
} call;

/* The schema and the text are the first arguments. */
MSV_INLINE msv_workspace *begin(lua_State *L, call *job, msv_parse_options options, void *extra) {
  job->reply = (msv_reply){.schema = msv_lua_check_schema(L, 1), .options = options};
  job->bytes = luaL_checklstring(L, 2, &job->size);
  job->extra = extra;
  return job->reply.ws = msv_lua_acquire_workspace(L, &job->reply.schema->limits);
}

static void parse_job(msv_workspace *ws, void *context) {
  call *job = context;
  msv_parse_reply(&job->reply, job->bytes, job->size);
  if (job->extra && ws->value)
    msv_append_json(job->extra, ws->value, 0);
}

/* (schema, text). A value without repairs comes alone: compiled Lua makes their empty list for less. */
static int parse(lua_State *L) {
  call job;
  msv_workspace *ws = begin(L, &job, (msv_parse_options){}, nullptr);
  if (msv_run_protected(ws, parse_job, &job) != MSV_OK || ws->repairs.count > 0 || ws->value_format != MSV_FORMAT_JSON)
    return return_reply(L, &job.reply, false);
  msv_lua_push_valid_value(L, ws, 1, job.reply.schema->root, ws->value, MSV_LUA_PLAIN);
  return msv_lua_release_workspace(ws, 1);
}

/* (schema, text, format, finish, strict, as_json, keep_digits) */
static int parse_as(lua_State *L) {
  call job;
  msv_buffer json = {};
  msv_parse_options options = {(msv_format)lua_tointeger(L, 3), (msv_finish)lua_tointeger(L, 4), lua_toboolean(L, 5)};
  bool keeps_digits = lua_toboolean(L, 7);
  json.ws = begin(L, &job, options, lua_toboolean(L, 6) ? &json : nullptr);
  if (msv_run_protected(json.ws, parse_job, &job) != MSV_OK || !job.extra)
    return return_reply(L, &job.reply, keeps_digits);
  lua_pushlstring(L, json.data, json.size);
  return return_repairs(L, json.ws);
}

static void parse_arguments_job([[maybe_unused]] msv_workspace *ws, void *context) {
  call *job = context;
  msv_parse_tool_arguments(&job->reply, job->extra, job->bytes, job->size);
}

/* (schema, text, format, finish, strict, tool_name) */
static int parse_arguments(lua_State *L) {
  call job;
  msv_parse_options options = {(msv_format)lua_tointeger(L, 3), (msv_finish)lua_tointeger(L, 4), lua_toboolean(L, 5)};
  msv_run_protected(begin(L, &job, options, (void *)luaL_checkstring(L, 6)), parse_arguments_job, &job);
  return return_reply(L, &job.reply, false);
}

static void coerce_job(msv_workspace *ws, void *context) {
  call *job = context;
  lua_State *L = job->extra;
  msv_doc doc = {.ws = ws};
  msv_doc_append_value(&doc, msv_lua_read_value(L, ws, 2, job->reply.schema->root));
  bool untyped = lua_toboolean(L, 4);
  for (msv_node *node = doc.nodes; node < doc.nodes + doc.count; node++)
    node->flags = untyped && node->type == MSV_STRING && !(node->flags & MSV_NODE_FROM_RAW_JSON) ? MSV_NODE_UNTYPED : 0;
  const char *tool_name = lua_tostring(L, 6);
  if (tool_name)
    msv_coerce_tool_arguments(&job->reply, tool_name, doc.nodes);
  else
    ws->value = msv_coerce_and_report(&job->reply, doc.nodes);
}

/* (schema, value, strict, untyped, keep_digits, tool_name) */
static int coerce(lua_State *L) {
  lua_settop(L, 6);
  call job = {.extra = L, .reply = {.schema = msv_lua_check_schema(L, 1), .options.strict = lua_toboolean(L, 3)}};
  job.reply.ws = msv_lua_acquire_workspace(L, &job.reply.schema->limits);
  msv_run_protected(job.reply.ws, coerce_job, &job);
  return return_reply(L, &job.reply, lua_toboolean(L, 5));
}

static void regions_job(msv_workspace *ws, void *context) {
  call *job = context;
  msv_require_reply_size(ws, job->size);
  job->reply.text = msv_copy_padded(ws, job->bytes, job->size);
  if (msv_require_utf8(ws, job->reply.text))
    (void)msv_find_regions(ws, job->reply.text, job->extra);
}

/* (schema, text) */
static int regions(lua_State *L) {
  call job;
  msv_region_list found = {};
  msv_workspace *ws = begin(L, &job, (msv_parse_options){}, &found);
  if (msv_run_protected(ws, regions_job, &job) != MSV_OK)
    return msv_lua_return_error(L, ws);
  lua_createtable(L, (int)found.count, 0);
  for (size_t index = 0; index < found.count; index++) {
    const msv_region *region = &found.items[index];
    lua_createtable(L, 0, 4);
    lua_pushlstring(L, region->start, (size_t)(region->end - region->start));
    lua_setfield(L, -2, "text");
    lua_pushinteger(L, region->start - job.reply.text.start + 1);
    lua_setfield(L, -2, "offset");
    lua_pushboolean(L, region->is_fenced);
    lua_setfield(L, -2, "fenced");
    lua_pushlstring(L, region->label, region->label_size);
    lua_setfield(L, -2, "label");
    lua_rawseti(L, -2, (int)index + 1);
  }
  push_repairs(L, ws);
  return msv_lua_release_workspace(ws, 2);
}

static void check_prose_job(msv_workspace *ws, void *context) {
  call *job = context;
  lua_State *L = job->extra;
  const msv_node *value = msv_lua_read_value(L, ws, 3, nullptr);
  msv_padded_text text = msv_copy_padded(ws, job->bytes, job->size);
  const char *prose_start = text.start + lua_tointeger(L, 4) - 1;
  msv_prose prose = {.before = {prose_start, text.start + lua_tointeger(L, 5) - 1},
                     .after = {text.start + lua_tointeger(L, 6), text.end},
                     .lead_in_start = prose_start,
                     .repeats_prompt = lua_toboolean(L, 8)};
  (void)msv_check_grammar_answer(ws, text, value, &prose, lua_toboolean(L, 7));
}

/* (schema, text, value, prose_first, answer_first, answer_last, is_fenced, repeats_prompt), with positions from 1 */
static int check_prose(lua_State *L) {
  lua_Integer prose_first = luaL_checkinteger(L, 4), first = luaL_checkinteger(L, 5), last = luaL_checkinteger(L, 6);
  luaL_argcheck(L, 1 <= prose_first && prose_first <= first && first <= last + 1 && (size_t)last <= lua_objlen(L, 2), 4,
                "positions must be ascending and inside the text");
  call job;
  msv_workspace *ws = begin(L, &job, (msv_parse_options){}, L);
  if (msv_run_protected(ws, check_prose_job, &job) != MSV_OK)
    return msv_lua_return_error(L, ws);
  lua_pushboolean(L, true);
  return msv_lua_release_workspace(ws, 1);
}

static void is_template_job(msv_workspace *ws, void *context) {
  lua_pushboolean(context, msv_is_template(msv_lua_read_value(context, ws, 2, nullptr), 1));
}

/* (schema, value) */
static int is_template(lua_State *L) {
  msv_workspace *ws = msv_lua_acquire_workspace(L, &msv_lua_check_schema(L, 1)->limits);
  if (msv_run_protected(ws, is_template_job, L) != MSV_OK)
    lua_pushboolean(L, false);
  return msv_lua_release_workspace(ws, 1);
}

const luaL_Reg msv_lua_reply_functions[] = {{"is_template", is_template},
                                            {"parse", parse},
                                            {"parse_as", parse_as},
                                            {"coerce", coerce},
                                            {"regions", regions},
                                            {"check_prose", check_prose},
                                            {"parse_arguments", parse_arguments},
                                            {nullptr, nullptr}};
