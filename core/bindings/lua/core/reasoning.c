/* Removes reasoning from plain text. lua/moonsieve/policy/engine/plain_text.lua is the caller. */
#include "bindings/lua/core/binding.h"
#include "reply/markup/reasoning_filter.h"

#define FILTER_TYPE "moonsieve.reasoning_filter"

typedef struct filter_call {
  msv_reasoning_filter *filter;
  const char *bytes;
  size_t size, offset;
  bool is_final;
  msv_buffer out;
} filter_call;

static int create_filter(lua_State *L) {
  *(msv_reasoning_filter *)lua_newuserdata(L, sizeof(msv_reasoning_filter)) = (msv_reasoning_filter){};
  luaL_newmetatable(L, FILTER_TYPE);
  lua_setmetatable(L, -2);
  return 1;
}

static void run_filter(msv_workspace *ws, void *context) {
  filter_call *call = context;
  msv_padded_text text = msv_copy_padded(ws, call->bytes, call->size);
  const char *rest = msv_filter_reasoning(call->filter, text, text.start + call->offset, call->is_final, &call->out);
  call->offset = (size_t)(rest - text.start);
}

/* (filter, text, offset, is_final) -> output, offset, voids_output, has_removed, is_inside_block */
static int filter_reasoning(lua_State *L) {
  filter_call call = {.filter = luaL_checkudata(L, 1, FILTER_TYPE), .is_final = lua_toboolean(L, 4)};
  call.bytes = luaL_checklstring(L, 2, &call.size);
  call.offset = (size_t)luaL_checkinteger(L, 3);
  luaL_argcheck(L, call.offset <= call.size, 3, "the offset is past the end of the text");
  msv_workspace *ws = call.out.ws = msv_lua_acquire_workspace(L, &msv_default_limits);
  if (msv_run_protected(ws, run_filter, &call) != MSV_OK)
    return msv_lua_return_error(L, ws);
  lua_pushlstring(L, call.out.size ? call.out.data : "", call.out.size);
  lua_pushinteger(L, (lua_Integer)call.offset);
  lua_pushboolean(L, call.filter->discards_previous_output);
  lua_pushboolean(L, call.filter->has_removed_reasoning);
  lua_pushboolean(L, call.filter->block.family != 0);
  return msv_lua_release_workspace(ws, 5);
}

const luaL_Reg msv_lua_reasoning_functions[] = {
    {"create_reasoning_filter", create_filter}, {"filter_reasoning", filter_reasoning}, {nullptr, nullptr}};
