/* Opens moonsieve.core, and lends its functions a workspace. */
#include "bindings/lua/core/binding.h"

constexpr int IDLE_WORKSPACE = 1; /* its place in the state table */

static int free_workspace(lua_State *L) {
  msv_workspace **ws = lua_touserdata(L, 1);
  msv_workspace_free(*ws);
  *ws = nullptr;
  return 0;
}

msv_workspace *msv_lua_new_workspace(lua_State *L) {
  msv_workspace **ws = lua_newuserdata(L, sizeof *ws);
  *ws = nullptr;
  luaL_getmetatable(L, MSV_LUA_WORKSPACE_TYPE);
  lua_setmetatable(L, -2);
  if (!(*ws = msv_workspace_new(nullptr)))
    luaL_error(L, "not enough memory");
  return *ws;
}

/* One that is still lent belongs to an outer call, or to one that a Lua error ended; either way it is replaced. */
msv_workspace *msv_lua_acquire_workspace(lua_State *L, const msv_limits *limits) {
  lua_rawgeti(L, MSV_LUA_STATE, IDLE_WORKSPACE);
  msv_workspace **idle = lua_touserdata(L, -1);
  msv_workspace *ws = idle ? *idle : nullptr;
  if (MSV_UNLIKELY(!ws || ws->in_use)) {
    lua_pop(L, 1);
    ws = msv_lua_new_workspace(L);
    lua_pushvalue(L, -1);
    lua_rawseti(L, MSV_LUA_STATE, IDLE_WORKSPACE);
  }
  ws->in_use = true;
  msv_workspace_begin_call(ws, limits);
  return ws;
}

/* Resetting now gives back what a large call took, instead of holding it until the next one. */
int msv_lua_release_workspace(msv_workspace *ws, int result_count) {
  msv_arena_reset(&ws->arena);
  ws->in_use = false;
  return result_count;
}

int msv_lua_return_error(lua_State *L, msv_workspace *ws) {
  lua_pushnil(L);
  msv_lua_push_error(L, ws);
  return msv_lua_release_workspace(ws, 2);
}

static void set_string(lua_State *L, const char *name, const char *text) {
  lua_pushstring(L, text);
  lua_setfield(L, -2, name);
}

static void set_count(lua_State *L, const char *name, size_t count) {
  lua_pushnumber(L, (lua_Number)count);
  lua_setfield(L, -2, name);
}

void msv_lua_push_error(lua_State *L, const msv_workspace *ws) {
  const msv_error *error = &ws->error;
  lua_createtable(L, 0, 7);
  set_string(L, "kind", msv_status_name(error->status));
  set_string(L, "message", error->message);
  set_string(L, "feedback", error->feedback);
  if (error->line > 0) {
    set_count(L, "offset", error->offset + 1);
    set_count(L, "line", error->line);
    set_count(L, "column", error->column);
  }
  lua_createtable(L, (int)ws->issues.count, 0);
  for (size_t index = 0; index < ws->issues.count; index++) {
    const msv_issue *issue = &ws->issues.items[index];
    lua_createtable(L, 0, 4);
    lua_pushlstring(L, issue->path, issue->path_size);
    lua_setfield(L, -2, "path");
    set_string(L, "code", issue->code);
    set_string(L, "message", issue->message);
    if (issue->offset != MSV_NO_OFFSET)
      set_count(L, "offset", issue->offset + 1);
    lua_rawseti(L, -2, (int)index + 1);
  }
  lua_pushvalue(L, MSV_LUA_ARRAY_META);
  lua_setmetatable(L, -2);
  lua_setfield(L, -2, "issues");
  lua_pushvalue(L, MSV_LUA_ERROR_META);
  lua_setmetatable(L, -2);
}

static size_t limit_named(lua_State *L, int index, const char *name) {
  const lua_Number largest = 1e15;
  lua_getfield(L, index, name);
  lua_Number limit = lua_tonumber(L, -1);
  lua_pop(L, 1);
  return limit >= 1 ? (size_t)(limit < largest ? limit : largest) : 0;
}

msv_limits msv_lua_read_limits(lua_State *L, int index) {
  if (!lua_istable(L, index))
    return msv_default_limits;
  return msv_resolve_limits(&(msv_limits){limit_named(L, index, "depth"), limit_named(L, index, "reply_bytes"),
                                          limit_named(L, index, "schema_bytes"), limit_named(L, index, "issues"),
                                          limit_named(L, index, "work")});
}

/* The host's own marker, so that its cjson writes our empty arrays as []. */
static void push_array_metatable(lua_State *L) {
  lua_getglobal(L, "require");
  lua_pushliteral(L, "cjson");
  if (lua_pcall(L, 1, 1, 0) == 0 && lua_istable(L, -1)) {
    lua_getfield(L, -1, "array_mt");
    lua_remove(L, -2);
  }
  if (!lua_istable(L, -1)) {
    lua_pop(L, 1);
    lua_newtable(L);
  }
}

static void push_metatable(lua_State *L, const char *event, lua_CFunction handler) {
  lua_newtable(L);
  lua_pushcfunction(L, handler);
  lua_setfield(L, -2, event);
}

static void push_upvalues(lua_State *L) {
  lua_newtable(L);
  push_array_metatable(L);
  push_metatable(L, "__tostring", msv_lua_get_boxed_text);
  push_metatable(L, "__tostring", msv_lua_get_boxed_text);
  lua_getglobal(L, "require");
  lua_pushliteral(L, "moonsieve.util.errors");
  lua_call(L, 1, 1);
  lua_getfield(L, -1, "metatable");
  lua_remove(L, -2);
  push_metatable(L, "__gc", msv_lua_free_schema);
  size_t keys_size = MSV_LUA_KEY_CACHE_SIZE * sizeof(msv_lua_cached_key);
  memset(lua_newuserdata(L, keys_size), 0, keys_size);
  lua_createtable(L, MSV_LUA_KEY_CACHE_SIZE, 0);
  lua_pushliteral(L, MSV_LUA_ORDER_FIELD);
  lua_pushliteral(L, "__mode");
}

MSV_API int luaopen_moonsieve_core(lua_State *L) {
  static const luaL_Reg *const LISTS[] = {
      msv_lua_json_functions,   msv_lua_schema_functions, msv_lua_codecs_functions,    msv_lua_reply_functions,
      msv_lua_stream_functions, msv_lua_tokens_functions, msv_lua_reasoning_functions,
  };
  static const char *const EXPORTED[] = {"array_mt", "number_mt", "raw_mt"};
  push_metatable(L, "__gc", free_workspace);
  lua_setfield(L, LUA_REGISTRYINDEX, MSV_LUA_WORKSPACE_TYPE);

  int first_upvalue = lua_gettop(L) + 1;
  push_upvalues(L);
  lua_newtable(L);
  for (size_t list = 0; list < MSV_ARRAY_LENGTH(LISTS); list++) {
    for (int upvalue = 0; upvalue < MSV_LUA_UPVALUE_COUNT; upvalue++)
      lua_pushvalue(L, first_upvalue + upvalue);
    luaL_setfuncs(L, LISTS[list], MSV_LUA_UPVALUE_COUNT);
  }
  for (int index = 0; index < (int)MSV_ARRAY_LENGTH(EXPORTED); index++) {
    lua_pushvalue(L, first_upvalue + 1 + index);
    lua_setfield(L, -2, EXPORTED[index]);
  }
  set_string(L, "version", msv_version());
  set_count(L, "default_reply_bytes", msv_default_limits.reply_bytes);
  set_count(L, "default_schema_bytes", msv_default_limits.schema_bytes);
  lua_pushlightuserdata(L, nullptr);
  lua_setfield(L, -2, "null");
  return 1;
}
