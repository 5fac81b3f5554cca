/* Reading and writing TOON, pairs and rows without validation. moonsieve.convert checks the arguments. */
#include "bindings/lua/core/binding.h"
#include "formats/flat/flat.h"
#include "formats/json/read.h"
#include "formats/toon/toon.h"
#include "reply/compact/compact.h"

typedef struct codec_call {
  lua_State *L;
  msv_format from;
  const char *text; /* nullptr to write the Lua value in the first argument */
  size_t size, indent;
  bool strict, writes;
  msv_write_options style;
  const msv_node *value;
  msv_buffer out;
} codec_call;

static msv_format format_at(lua_State *L, int index) {
  static const char *const names[] = {"json", "toon", "pairs", "rows", nullptr};
  return (msv_format)luaL_checkoption(L, index, nullptr, names);
}

static size_t indent_at(lua_State *L, int index, lua_Integer least) {
  constexpr int WIDEST = 16;
  lua_Integer indent = luaL_checkinteger(L, index);
  luaL_argcheck(L, indent >= least && indent <= WIDEST, index, "indent out of range");
  return (size_t)indent;
}

/* The arguments from `index` on: format, indent, strict. The text is the first. */
static void take_source(lua_State *L, int index, codec_call *call) {
  call->text = luaL_checklstring(L, 1, &call->size);
  call->from = format_at(L, index);
  call->indent = indent_at(L, index + 1, 1);
  call->strict = lua_toboolean(L, index + 2);
}

/* The arguments from `index` on: format, indent, delimiter, header, schema, quote_text. */
static void take_style(lua_State *L, int index, codec_call *call) {
  call->writes = true;
  call->style.format = format_at(L, index);
  call->style.indent = indent_at(L, index + 1, call->style.format == MSV_FORMAT_TOON);
  call->style.delimiter = *luaL_checkstring(L, index + 2);
  call->style.has_header = lua_toboolean(L, index + 3);
  call->style.schema = lua_isnoneornil(L, index + 4) ? nullptr : msv_lua_check_schema(L, index + 4);
  call->style.quotes_strings = lua_toboolean(L, index + 5);
}

[[nodiscard]] static const msv_node *read_text(msv_workspace *ws, const codec_call *call) {
  msv_require_reply_size(ws, call->size);
  msv_padded_text text = msv_copy_padded(ws, call->text, call->size);
  if (call->from == MSV_FORMAT_JSON)
    return msv_json_read(ws, text, MSV_DUPLICATES_REJECT_CONFLICTS);
  if (!msv_require_utf8(ws, text))
    return nullptr;
  if (call->from == MSV_FORMAT_TOON)
    return msv_toon_read(ws, text, call->indent, call->strict);
  return call->from == MSV_FORMAT_PAIRS ? msv_pairs_read(ws, text) : msv_rows_read(ws, text);
}

static void run(msv_workspace *ws, void *context) {
  codec_call *call = context;
  const msv_rule *rule = call->style.schema ? call->style.schema->root : nullptr;
  call->value = call->text ? read_text(ws, call) : msv_lua_read_value(call->L, ws, 1, rule);
  call->out = (msv_buffer){.ws = ws};
  if (call->value && call->writes)
    msv_append_in_format(&call->out, call->value, &call->style);
}

static int answer(lua_State *L, codec_call *call, int limits_index, bool ordered) {
  msv_limits limits = msv_lua_read_limits(L, limits_index);
  msv_workspace *ws = msv_lua_acquire_workspace(L, &limits);
  call->L = L;
  if (msv_run_protected(ws, run, call) != MSV_OK)
    return msv_lua_return_error(L, ws);
  if (call->writes)
    lua_pushlstring(L, call->out.size ? call->out.data : "", call->out.size);
  else
    msv_lua_push_value(L, call->value, ordered ? MSV_LUA_ORDERED : MSV_LUA_PLAIN);
  return msv_lua_release_workspace(ws, 1);
}

/* (text, limits, source..., ordered) */
static int decode_from(lua_State *L) {
  codec_call call = {};
  take_source(L, 3, &call);
  return answer(L, &call, 2, lua_toboolean(L, 6));
}

/* (value, limits, style...) */
static int encode_to(lua_State *L) {
  codec_call call = {};
  take_style(L, 3, &call);
  return answer(L, &call, 2, false);
}

/* (text, limits, source..., style...) */
static int convert(lua_State *L) {
  codec_call call = {};
  take_source(L, 3, &call);
  take_style(L, 6, &call);
  return answer(L, &call, 2, false);
}

const luaL_Reg msv_lua_codecs_functions[] = {
    {"decode_from", decode_from}, {"encode_to", encode_to}, {"convert", convert}, {nullptr, nullptr}};
