/* Splits text by a regular expression, as a byte-pair tokenizer does before it merges. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include "bindings/lua/core/binding.h"
#include <pcre2.h>

typedef struct {
  pcre2_code *code;
  pcre2_match_data *match;
} splitter;

static int free_splitter(lua_State *L) {
  splitter *self = lua_touserdata(L, 1);
  pcre2_match_data_free(self->match);
  pcre2_code_free(self->code);
  return 0;
}

/* split(text) -> the list of matches, or nothing when the text is not UTF-8 or a match passes PCRE2's limits. */
static int split(lua_State *L) {
  const splitter *self = lua_touserdata(L, lua_upvalueindex(1));
  size_t size;
  const char *text = luaL_checklstring(L, 1, &size);
  lua_newtable(L);
  int count = 0;
  for (size_t at = 0; at < size;) {
    /* The first match checks the whole text. */
    uint32_t options = PCRE2_NOTEMPTY | (at > 0 ? PCRE2_NO_UTF_CHECK : 0);
    int status = pcre2_match(self->code, (PCRE2_SPTR)text, size, at, options, self->match, nullptr);
    if (status < 0) {
      return status == PCRE2_ERROR_NOMATCH ? 1 : 0;
    }
    const PCRE2_SIZE *span = pcre2_get_ovector_pointer(self->match);
    at = span[1];
    lua_pushlstring(L, text + span[0], at - span[0]);
    lua_rawseti(L, -2, ++count);
  }
  return 1;
}

/* splitter(pattern) -> split, or nothing when the pattern is malformed. */
static int new_splitter(lua_State *L) {
  size_t size;
  const char *pattern = luaL_checklstring(L, 1, &size);
  splitter *self = lua_newuserdata(L, sizeof *self);
  *self = (splitter){};
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, free_splitter);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  int problem;
  PCRE2_SIZE position;
  uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C;
  self->code = pcre2_compile((PCRE2_SPTR)pattern, size, options, &problem, &position, nullptr);
  self->match = pcre2_match_data_create(1, nullptr);
  if (!self->code || !self->match) {
    return 0;
  }
  pcre2_jit_compile(self->code, PCRE2_JIT_COMPLETE);
  lua_pushcclosure(L, split, 1);
  return 1;
}

const luaL_Reg msv_lua_tokens_functions[] = {{"splitter", new_splitter}, {nullptr, nullptr}};
