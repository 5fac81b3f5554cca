/* moonsieve.grounding: an index of an input's phrases, amounts and dates. Each part is built on first use. */
#include "formats/json/read.h"
#include "grounding/amounts.h"
#include "grounding/dates.h"
#include "grounding/phrases.h"
#include <lauxlib.h>

#define INDEX_TYPE "moonsieve.grounding"

typedef struct source_index {
  msv_workspace *ws; /* nullptr once it is closed */
  msv_folded_text text, phrase;
  msv_phrase_index *phrases;
  msv_occurrence_table amounts, dates[MSV_ORDER_COUNT];
  msv_source_span_list spans; /* of the last search */
} source_index;

typedef struct index_call {
  lua_State *L;
  source_index *index;
  const char *text;
  size_t size;
  int option; /* the exponent of an amount's scale, or the order of a date */
} index_call;

static int close_index(lua_State *L) {
  source_index *index = luaL_checkudata(L, 1, INDEX_TYPE);
  msv_workspace_free(index->ws);
  index->ws = nullptr;
  return 0;
}

static int push_failure(lua_State *L, const msv_workspace *ws) {
  lua_pushnil(L);
  lua_pushstring(L, msv_status_name(ws->error.status));
  lua_pushstring(L, ws->error.message);
  return 3;
}

/* Pushes a new index, whose text `job` folds. */
static int create_index(index_call *call, void (*job)(msv_workspace *ws, void *context)) {
  lua_State *L = call->L;
  source_index *index = call->index = lua_newuserdata(L, sizeof *index);
  *index = (source_index){};
  luaL_setmetatable(L, INDEX_TYPE);
  index->ws = msv_workspace_new(nullptr);
  if (!index->ws)
    return luaL_error(L, "not enough memory");
  index->text.ws = index->phrase.ws = index->ws;
  return msv_run_protected(index->ws, job, call) == MSV_OK ? 1 : push_failure(L, index->ws);
}

/* Folds the source if it is a JSON object or array, whose escapes would hide words and whose commas separate numbers.
 */
static bool fold_if_json(msv_workspace *ws, const index_call *call) {
  size_t start = msv_get_bom_size(call->text, call->size);
  start += strspn(call->text + start, " \t\r\n");
  if (!msv_is_one_of(call->text[start], "{["))
    return false;
  msv_padded_text json = msv_copy_padded(ws, call->text, call->size);
  if (!json.is_valid_utf8)
    return false;
  msv_doc doc = msv_doc_create_for_text(ws, call->size);
  msv_json_result result = msv_json_read_value(&doc, json, json.start + start, 0);
  if (result.expected || result.position + strspn(result.position, " \t\r\n") != json.end)
    return false;
  msv_fold_json(&call->index->text, json.start, doc.nodes);
  return true;
}

static void fold_source_text(msv_workspace *ws, void *context) {
  const index_call *call = context;
  msv_require_reply_size(ws, call->size);
  if (!fold_if_json(ws, call))
    msv_fold_segment(&call->index->text, call->text, call->size, false);
  ws->input_size = call->size;
}

/* index_text(text) */
static int index_text(lua_State *L) {
  index_call call = {.L = L};
  call.text = luaL_checklstring(L, 1, &call.size);
  return create_index(&call, fold_source_text);
}

static void fold_source_values(msv_workspace *ws, void *context) {
  enum : int { STRINGS = 1, NUMBERS };
  const index_call *call = context;
  msv_fold_segment(&call->index->text, "", 0, false);
  for (int list = STRINGS; list <= NUMBERS; list++) {
    for (int item = 1, count = (int)lua_objlen(call->L, list); item <= count; item++) {
      size_t size = 0;
      lua_rawgeti(call->L, list, item);
      const char *text = lua_type(call->L, -1) == LUA_TSTRING ? lua_tolstring(call->L, -1, &size) : "";
      msv_require_reply_size(ws, ws->input_size += size + 1);
      msv_fold_segment(&call->index->text, text, size, list == NUMBERS && size > 0);
      lua_pop(call->L, 1);
    }
  }
}

/* index_values(strings, numbers) */
static int index_values(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  luaL_checktype(L, 2, LUA_TTABLE);
  return create_index(&(index_call){.L = L}, fold_source_values);
}

static const msv_occurrence_table *get_amounts(source_index *index) {
  if (!index->amounts.buckets) {
    index->amounts.keys.ws = index->ws;
    msv_index_amounts(&index->text, &index->amounts);
  }
  return &index->amounts;
}

static void search_phrase(msv_workspace *ws, void *context) {
  const index_call *call = context;
  source_index *index = call->index;
  msv_require_reply_size(ws, call->size);
  index->phrase.size = 0;
  msv_fold_segment(&index->phrase, call->text, call->size, false);
  const char *start = index->phrase.bytes, *end = start + index->phrase.size - 1;
  /* Where a number ends depends on which commas separate columns. */
  if (msv_is_digit(*start) || msv_is_digit(end[-1]))
    get_amounts(index);
  if (!index->phrases)
    index->phrases = msv_index_phrases(&index->text);
  msv_find_phrase(index->phrases, &index->phrase, &index->spans);
}

static void search_amount([[maybe_unused]] msv_workspace *ws, void *context) {
  const index_call *call = context;
  msv_find_amount(get_amounts(call->index), call->text, call->size, call->option, &call->index->spans);
}

static void search_date(msv_workspace *ws, void *context) {
  const index_call *call = context;
  msv_occurrence_table *dates = &call->index->dates[call->option];
  if (!dates->buckets) {
    dates->keys.ws = ws;
    msv_index_dates(&call->index->text, (msv_date_order)call->option, dates);
  }
  msv_find_occurrences(dates, call->text, call->size, &call->index->spans);
}

/* Runs `job` on the first two arguments, and pushes the first and last position of each span in one list. */
static int run_search(lua_State *L, void (*job)(msv_workspace *ws, void *context), int option) {
  index_call call = {L, luaL_checkudata(L, 1, INDEX_TYPE), .option = option};
  call.text = luaL_checklstring(L, 2, &call.size);
  source_index *index = call.index;
  luaL_argcheck(L, index->ws, 1, "the index is closed");
  index->spans.count = 0;
  index->ws->input_size += call.size;
  /* An aborted search may have left a part half built. */
  if (index->ws->error.status != MSV_OK || msv_run_protected(index->ws, job, &call) != MSV_OK)
    return push_failure(L, index->ws);
  lua_createtable(L, (int)(2 * index->spans.count), 0);
  for (size_t item = 0; item < index->spans.count; item++) {
    lua_pushnumber(L, (lua_Number)index->spans.items[item].start + 1);
    lua_rawseti(L, -2, (int)(2 * item + 1));
    lua_pushnumber(L, index->spans.items[item].end);
    lua_rawseti(L, -2, (int)(2 * item + 2));
  }
  return 1;
}

/* index:find_phrase(text) */
static int find_phrase(lua_State *L) {
  return run_search(L, search_phrase, 0);
}

/* index:find_amount(number, scale_exponent) */
static int find_amount(lua_State *L) {
  return run_search(L, search_amount, luaL_checkint(L, 3));
}

/* index:find_date(date, order) */
static int find_date(lua_State *L) {
  static const char *const ORDERS[] = {"inferred", "dmy", "mdy", nullptr};
  return run_search(L, search_date, luaL_checkoption(L, 3, "inferred", ORDERS));
}

MSV_API int luaopen_moonsieve_grounding(lua_State *L) {
  static const luaL_Reg METHODS[] = {{"find_phrase", find_phrase},
                                     {"find_amount", find_amount},
                                     {"find_date", find_date},
                                     {"close", close_index},
                                     {nullptr, nullptr}};
  static const luaL_Reg FUNCTIONS[] = {{"index_text", index_text}, {"index_values", index_values}, {nullptr, nullptr}};
  luaL_newmetatable(L, INDEX_TYPE);
  luaL_newlib(L, METHODS);
  lua_setfield(L, -2, "__index");
  lua_pushcfunction(L, close_index);
  lua_setfield(L, -2, "__gc");
  luaL_newlib(L, FUNCTIONS);
  return 1;
}
