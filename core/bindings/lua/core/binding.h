/* The declarations that the files of the Lua module moonsieve.core share. */
#ifndef MSV_BINDINGS_LUA_CORE_BINDING_H
#define MSV_BINDINGS_LUA_CORE_BINDING_H

#include "bindings/lua/core/rounding.h"
#include <lauxlib.h>
#include <lua.h>

/* The pseudo-indexes of the upvalues, which are the same for every function of the module. */
constexpr int MSV_LUA_STATE = lua_upvalueindex(1);
constexpr int MSV_LUA_ARRAY_META = lua_upvalueindex(2);
constexpr int MSV_LUA_NUMBER_META = lua_upvalueindex(3); /* metatable of boxed numbers */
constexpr int MSV_LUA_RAW_META = lua_upvalueindex(4);    /* metatable of raw JSON text */
constexpr int MSV_LUA_ERROR_META = lua_upvalueindex(5);
constexpr int MSV_LUA_SCHEMA_META = lua_upvalueindex(6);
constexpr int MSV_LUA_KEY_CACHE = lua_upvalueindex(7);   /* an array of msv_lua_cached_key */
constexpr int MSV_LUA_KEY_STRINGS = lua_upvalueindex(8); /* the same keys, as Lua strings */
constexpr int MSV_LUA_ORDER_NAME = lua_upvalueindex(9);  /* MSV_LUA_ORDER_FIELD, already interned */
constexpr int MSV_LUA_MODE_NAME = lua_upvalueindex(10);  /* "__mode" */
constexpr int MSV_LUA_UPVALUE_COUNT = 10;
constexpr int MSV_LUA_KEY_CACHE_SIZE = 1024;

/* Identifies an object key whose Lua string is cached, so that it is not interned again. */
typedef struct msv_lua_cached_key {
  msv_key_prefix prefix;
  size_t size;
} msv_lua_cached_key;

/* Each file defines an array of its functions, and module.c registers them. */
extern const luaL_Reg msv_lua_json_functions[], msv_lua_schema_functions[], msv_lua_codecs_functions[],
    msv_lua_reply_functions[], msv_lua_stream_functions[], msv_lua_tokens_functions[], msv_lua_reasoning_functions[];

/* Returns an idle workspace, with a call begun under `limits`. Pushes one value, which must stay on the stack until
 * the workspace is released. A Lua error before then leaks nothing, and a nested call gets another workspace. */
msv_workspace *msv_lua_acquire_workspace(lua_State *L, const msv_limits *limits);

/* Releases `ws` and returns `result_count`, for `return msv_lua_release_workspace(ws, 1)`. */
int msv_lua_release_workspace(msv_workspace *ws, int result_count);

/* Pushes nil and the error of `ws`, releases `ws` and returns 2. */
int msv_lua_return_error(lua_State *L, msv_workspace *ws);

/* Pushes a userdata that owns a new workspace, for an object that outlives one call. Raises when out of memory. */
msv_workspace *msv_lua_new_workspace(lua_State *L);
#define MSV_LUA_WORKSPACE_TYPE "moonsieve.workspace"

/* Pushes the error and issues of `ws` as a Lua error table. */
void msv_lua_push_error(lua_State *L, const msv_workspace *ws);

/* Returns the compiled schema at `index`, which that Lua value owns. Raises if the value is not one. */
const msv_schema *msv_lua_check_schema(lua_State *L, int index);

/* Returns the rounding points of the schema at `index`, which must have passed msv_lua_check_schema. */
const msv_rounding_points *msv_lua_get_rounding_points(lua_State *L, int index);

/* Returns the resolved limits in the table at `index`, or the defaults if it is not a table. */
msv_limits msv_lua_read_limits(lua_State *L, int index);

/* Pushes a boxed number or raw JSON: a userdata with a copy of `text`, and the metatable at index `metatable`. */
void msv_lua_push_boxed(lua_State *L, const char *text, size_t size, int metatable);

/* A lua_CFunction that returns the text of a boxed value. */
int msv_lua_get_boxed_text(lua_State *L);

/* The __gc metamethod of a compiled schema. */
int msv_lua_free_schema(lua_State *L);

/* The field of a table's metatable that lists the table's keys in order. */
#define MSV_LUA_ORDER_FIELD "__jsonorder"

/* Bits of the `flags` parameter of the functions below. */
constexpr int MSV_LUA_PLAIN = 0;
constexpr int MSV_LUA_ORDERED = 1;     /* objects record the order of their keys */
constexpr int MSV_LUA_VERBATIM = 2;    /* box every number except a short integer */
constexpr int MSV_LUA_KEEP_DIGITS = 4; /* box a number if its double would encode with other digits */

/* Pushes a copy of `value` as Lua data. Does not abort. Returns whether `flags` caused a number to be boxed. */
bool msv_lua_push_value(lua_State *L, const msv_node *value, unsigned flags);

/* As msv_lua_push_value, for a `value` that is valid under `rule`, of the schema at `schema_index`. If rounding its
 * numbers to doubles would make it invalid, or `rule` is nullptr, boxes those for which msv_may_change_validity is
 * true. */
bool msv_lua_push_valid_value(lua_State *L, msv_workspace *ws, int schema_index, const msv_rule *rule,
                              const msv_node *value, unsigned flags);

struct msv_reply;

/* Pushes the results of schema:parse, releases `reply->ws`, and returns their count. If `flags` caused a number to
 * be boxed, a fourth result, true, follows. */
int msv_lua_return_reply(lua_State *L, const struct msv_reply *reply, int schema_index, unsigned flags);

/* Converts the Lua value at the absolute `index` to a value in `ws`, inside msv_run_protected. Aborts if JSON cannot
 * represent it. `rule`, which may be nullptr, orders the keys and determines which empty tables are arrays. Strings
 * are borrowed from Lua, unless the schema has a format callback. */
const msv_node *msv_lua_read_value(lua_State *L, msv_workspace *ws, int index, const msv_rule *rule);

/* As msv_lua_read_value, but strings need not be UTF-8. Pass the result only to msv_append_json. */
const msv_node *msv_lua_read_binary_value(lua_State *L, msv_workspace *ws, int index);

#endif
