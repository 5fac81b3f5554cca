/* JSON text to Lua values and back. */
#include "bindings/lua/core/binding.h"
#include "document/compare.h"
#include "formats/json/read.h"
#include "formats/json/write.h"

typedef struct decoding {
  const char *text;
  size_t size;
} decoding;

static void run_decode(msv_workspace *ws, void *context) {
  const decoding *task = context;
  msv_require_reply_size(ws, task->size);
  ws->value = msv_json_read(ws, msv_copy_padded(ws, task->text, task->size), MSV_DUPLICATES_KEEP_LAST);
}

/* decode(text, ordered, limits, verbatim, keep_digits). If `keep_digits` boxed a number, the third result is true. */
static int decode(lua_State *L) {
  decoding task;
  task.text = luaL_checklstring(L, 1, &task.size);
  unsigned manner = (lua_toboolean(L, 2) ? MSV_LUA_ORDERED : 0) | (lua_toboolean(L, 4) ? MSV_LUA_VERBATIM : 0);
  manner |= lua_toboolean(L, 5) ? MSV_LUA_KEEP_DIGITS : 0;
  msv_limits limits = msv_lua_read_limits(L, 3);
  msv_workspace *ws = msv_lua_acquire_workspace(L, &limits);
  if (msv_run_protected(ws, run_decode, &task) != MSV_OK)
    return msv_lua_return_error(L, ws);
  if (!msv_lua_push_value(L, ws->value, manner) || !(manner & MSV_LUA_KEEP_DIGITS))
    return msv_lua_release_workspace(ws, 1);
  lua_pushnil(L);
  lua_pushboolean(L, true);
  return msv_lua_release_workspace(ws, 3);
}

typedef struct encoding {
  lua_State *L;
  const msv_rule *rule;
  size_t indent;
  msv_buffer out;
  bool done;
} encoding;

static void write_text(msv_workspace *ws, encoding *task, const msv_node *value) {
  task->out = (msv_buffer){.ws = ws};
  msv_buffer_reserve(&task->out, ws->input_size + 4 * (size_t)value->node_count + MSV_PADDING_BYTES);
  msv_append_json(&task->out, value, task->indent);
}

static void run_encode(msv_workspace *ws, void *context) {
  encoding *task = context;
  write_text(ws, task, msv_lua_read_value(task->L, ws, 1, task->rule));
}

/* One check of the whole text is much faster than one of each string, but cannot name the place of a fault. */
static void try_encode(msv_workspace *ws, void *context) {
  encoding *task = context;
  write_text(ws, task, msv_lua_read_binary_value(task->L, ws, 1));
  task->done = msv_is_all_ascii(task->out.data, task->out.size) ||
               msv_copy_padded(ws, task->out.data, task->out.size).is_valid_utf8;
}

/* encode(value, indent, schema, limits) */
static int encode(lua_State *L) {
  encoding task = {.L = L};
  msv_limits limits = msv_default_limits;
  if (lua_gettop(L) != 1) {
    lua_settop(L, 4);
    task.indent = (size_t)lua_tointeger(L, 2);
    task.rule = lua_isnil(L, 3) ? nullptr : msv_lua_check_schema(L, 3)->root;
    limits = msv_lua_read_limits(L, 4);
  }
  msv_workspace *ws = msv_lua_acquire_workspace(L, &limits);
  int top = lua_gettop(L);
  if (!task.rule)
    msv_run_protected(ws, try_encode, &task);
  if (!task.done) {
    lua_settop(L, top);
    msv_workspace_begin_call(ws, &limits);
    if (msv_run_protected(ws, run_encode, &task) != MSV_OK)
      return msv_lua_return_error(L, ws);
  }
  lua_pushlstring(L, task.out.data, task.out.size);
  return msv_lua_release_workspace(ws, 1);
}

typedef struct comparison {
  lua_State *L;
  int order;
} comparison;

static void run_compare(msv_workspace *ws, void *context) {
  comparison *task = context;
  const msv_node *left = msv_lua_read_value(task->L, ws, 1, nullptr),
                 *right = msv_lua_read_value(task->L, ws, 2, nullptr);
  if (left->type != MSV_NUMBER || right->type != MSV_NUMBER) {
    task->order = !msv_values_equal(ws, left, right);
    return;
  }
  msv_decimal first = msv_decimal_parse(left->text, left->size), second = msv_decimal_parse(right->text, right->size);
  task->order = msv_decimal_compare(&first, &second);
}

/* compare(left, right): 0 when equal; for two numbers, the sign of their exact difference. */
static int compare(lua_State *L) {
  lua_settop(L, 2);
  comparison task = {L, 0};
  msv_workspace *ws = msv_lua_acquire_workspace(L, &msv_default_limits);
  if (msv_run_protected(ws, run_compare, &task) != MSV_OK)
    return msv_lua_return_error(L, ws);
  lua_pushinteger(L, task.order);
  return msv_lua_release_workspace(ws, 1);
}

/* raw(text) */
static int raw(lua_State *L) {
  size_t size;
  const char *text = luaL_checklstring(L, 1, &size);
  msv_lua_push_boxed(L, text, size, MSV_LUA_RAW_META);
  return 1;
}

const luaL_Reg msv_lua_json_functions[] = {
    {"decode", decode}, {"encode", encode}, {"compare", compare}, {"raw", raw}, {nullptr, nullptr}};
