/* Compiling schemas, and strict validation. */
#include "bindings/lua/core/binding.h"
#include "schema/compiler/bundle.h"
#include "schema/validator/validate.h"

/* Its environment keeps its rounding points and the threads of its callbacks alive. */
typedef struct compiled {
  const void *mark;
  msv_schema *schema;
  const msv_rounding_points *rounding_points;
} compiled;

static const char MARK;

const msv_schema *msv_lua_check_schema(lua_State *L, int index) {
  const compiled *box = lua_touserdata(L, index);
  if (MSV_LIKELY(box && lua_objlen(L, index) == sizeof *box && box->mark == &MARK && box->schema))
    return box->schema;
  luaL_typerror(L, index, "compiled schema");
  unreachable();
}

const msv_rounding_points *msv_lua_get_rounding_points(lua_State *L, int index) {
  return ((const compiled *)lua_touserdata(L, index))->rounding_points;
}

int msv_lua_free_schema(lua_State *L) {
  compiled *box = lua_touserdata(L, 1);
  msv_schema_free(box->schema);
  box->schema = nullptr;
  return 0;
}

/* A Lua callback runs on a thread of its own, so it does not matter which coroutine is validating. */
typedef struct callback {
  lua_State *thread;
  const char *text;
  size_t size;
  bool busy;
} callback;

enum : int { TRAMPOLINE = 1, FUNCTION, CALLBACK };

/* Pushing the text can raise too, so that happens under protection as well. */
static int trampoline(lua_State *L) {
  const callback *call = lua_touserdata(L, 2);
  lua_pop(L, 1);
  lua_pushlstring(L, call->text, call->size);
  lua_call(L, 1, 1);
  return 1;
}

/* Takes the function at the top of the stack, and anchors it in the table at `anchors`. */
static callback *new_callback(lua_State *L, int anchors) {
  lua_State *thread = lua_newthread(L);
  lua_rawseti(L, anchors, (int)lua_objlen(L, anchors) + 1);
  lua_pushcfunction(L, trampoline);
  lua_insert(L, -2);
  callback *call = lua_newuserdata(L, sizeof *call);
  *call = (callback){.thread = thread};
  lua_xmove(L, thread, CALLBACK);
  return call;
}

/* True when the function returned a true value, which is then at the top of its thread. */
static bool accepts(void *context, const char *text, size_t size) {
  callback *call = context;
  if (call->busy)
    return false;
  *call = (callback){call->thread, text, size, true};
  lua_settop(call->thread, CALLBACK);
  for (int index = TRAMPOLINE; index <= CALLBACK; index++)
    lua_pushvalue(call->thread, index);
  bool accepted = lua_pcall(call->thread, 2, 1, 0) == 0 && lua_toboolean(call->thread, -1);
  call->busy = false;
  return accepted;
}

static const char *load_resource(void *context, const char *uri, size_t *size) {
  const callback *call = context;
  return accepts(context, uri, strlen(uri)) ? lua_tolstring(call->thread, -1, size) : nullptr;
}

enum : int { TEXT = 1, OPTIONS, SCHEMA, ANCHORS };

/* Each option stays on the stack, which keeps its strings alive. */
static int push_option(lua_State *L, const char *name) {
  lua_getfield(L, OPTIONS, name);
  return lua_gettop(L);
}

static void read_formats(lua_State *L, msv_compile_options *options) {
  int list = push_option(L, "string_formats");
  size_t count = lua_objlen(L, list);
  msv_string_format *formats = lua_newuserdata(L, count * sizeof *formats);
  for (size_t index = 0; index < count; index++) {
    lua_rawgeti(L, list, (int)index + 1);
    lua_getfield(L, -1, "name");
    const char *name = lua_tostring(L, -1);
    lua_getfield(L, -2, "accepts");
    formats[index] = (msv_string_format){name, accepts, new_callback(L, ANCHORS)};
    lua_pop(L, 2);
  }
  options->string_formats = formats;
  options->string_format_count = count;
}

static msv_compile_options read_options(lua_State *L) {
  msv_compile_options options = {};
  options.draft = (msv_draft)lua_tointeger(L, push_option(L, "draft"));
  options.base_uri = lua_tostring(L, push_option(L, "base_uri"));
  options.ignore_formats = lua_toboolean(L, push_option(L, "ignore_formats"));
  options.fill_defaults = lua_toboolean(L, push_option(L, "fill_defaults"));
  options.drop_unknown_keys = lua_toboolean(L, push_option(L, "drop_unknown_keys"));
  options.limits = msv_lua_read_limits(L, push_option(L, "limits"));
  if (lua_isfunction(L, push_option(L, "load_resource"))) {
    options.load_resource = load_resource;
    options.resource_context = new_callback(L, ANCHORS);
  }
  read_formats(L, &options);
  return options;
}

/* compile(text, options) */
static int compile(lua_State *L) {
  constexpr int MEMORY_FOR_A_BYTE = 16;
  size_t size;
  const char *text = luaL_checklstring(L, TEXT, &size);
  luaL_checktype(L, OPTIONS, LUA_TTABLE);
  lua_settop(L, OPTIONS);
  compiled *box = lua_newuserdata(L, sizeof *box);
  *box = (compiled){&MARK, nullptr, nullptr};
  lua_pushvalue(L, MSV_LUA_SCHEMA_META);
  lua_setmetatable(L, SCHEMA);
  lua_newtable(L);
  lua_pushvalue(L, ANCHORS);
  lua_setfenv(L, SCHEMA);

  msv_compile_options options = read_options(L);
  msv_workspace *ws = msv_lua_acquire_workspace(L, &msv_default_limits);
  if (msv_compile(ws, text, size, &options, &box->schema) != MSV_OK)
    return msv_lua_return_error(L, ws);
  msv_lua_release_workspace(ws, 0);
  box->rounding_points = msv_lua_push_rounding_points(L, box->schema);
  lua_setfield(L, ANCHORS, "rounding_points");
  /* The collector cannot see a schema's memory. Garbage of about that size, never touched, keeps it in step. */
  lua_newuserdata(L, MEMORY_FOR_A_BYTE *
                         (size < msv_default_limits.schema_bytes ? size : msv_default_limits.schema_bytes));
  lua_pushvalue(L, SCHEMA);
  return 1;
}

static int verdict(lua_State *L, msv_workspace *ws, msv_status status) {
  if (status != MSV_OK)
    return msv_lua_return_error(L, ws);
  lua_pushboolean(L, true);
  return msv_lua_release_workspace(ws, 1);
}

/* check(schema, text) */
static int check(lua_State *L) {
  size_t size;
  const msv_schema *schema = msv_lua_check_schema(L, 1);
  const char *text = luaL_checklstring(L, 2, &size);
  msv_workspace *ws = msv_lua_acquire_workspace(L, &schema->limits);
  return verdict(L, ws, msv_check(ws, schema, text, size));
}

/* For LuaJIT's FFI, whose compiled calls cost a tenth of a lua_CFunction's. It may not call Lua, so it is for schemas
 * without formats of their own. A refusal keeps the workspace lent until `refusal` has read it. */
static int check_directly(msv_workspace *ws, const compiled *box, const char *text, size_t size) {
  if (MSV_UNLIKELY(ws->in_use || !box->schema))
    return -1;
  msv_status status = msv_check(ws, box->schema, text, size);
  ws->in_use = status != MSV_OK;
  return status == MSV_OK ? msv_lua_release_workspace(ws, MSV_OK) : (int)status;
}

/* direct_check() -> the function's address, its workspace, and the value that keeps the workspace alive */
static int direct_check(lua_State *L) {
  lua_pushlightuserdata(L, (void *)check_directly);
  msv_workspace *ws = msv_lua_new_workspace(L);
  lua_pushlightuserdata(L, ws);
  lua_insert(L, -2);
  return 3;
}

/* refusal(owner) */
static int refusal(lua_State *L) {
  return msv_lua_return_error(L, *(msv_workspace **)luaL_checkudata(L, 1, MSV_LUA_WORKSPACE_TYPE));
}

static void run_validate(msv_workspace *ws, void *L) {
  const msv_rule *root = msv_lua_check_schema(L, 1)->root;
  (void)msv_validate_value(ws, root, msv_lua_read_value(L, ws, 2, root));
}

/* validate(schema, value) */
static int validate(lua_State *L) {
  lua_settop(L, 2);
  msv_workspace *ws = msv_lua_acquire_workspace(L, &msv_lua_check_schema(L, 1)->limits);
  return verdict(L, ws, msv_run_protected(ws, run_validate, L));
}

static void run_bundle(msv_workspace *ws, void *L) {
  ws->value = msv_bundle_schema(ws, msv_lua_check_schema(L, 1));
}

/* bundle(schema), with the numbers as MSV_LUA_KEEP_DIGITS has them. The third result says if that boxed one. */
static int bundle(lua_State *L) {
  msv_workspace *ws = msv_lua_acquire_workspace(L, &msv_lua_check_schema(L, 1)->limits);
  if (msv_run_protected(ws, run_bundle, L) != MSV_OK)
    return msv_lua_return_error(L, ws);
  bool has_boxed_number = msv_lua_push_value(L, ws->value, MSV_LUA_ORDERED | MSV_LUA_KEEP_DIGITS);
  lua_pushnil(L);
  lua_pushboolean(L, has_boxed_number);
  return msv_lua_release_workspace(ws, 3);
}

const luaL_Reg msv_lua_schema_functions[] = {
    {"compile", compile}, {"check", check},       {"direct_check", direct_check},
    {"refusal", refusal}, {"validate", validate}, {"bundle", bundle},
    {nullptr, nullptr}};
