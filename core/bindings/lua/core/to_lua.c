/* Documents to Lua values. */
#include "bindings/lua/core/binding.h"

constexpr int SLOTS_FOR_A_LEVEL = 3;
constexpr int LEVELS_RESERVED = 8;

void msv_lua_push_boxed(lua_State *L, const char *text, size_t size, int metatable) {
  memcpy(lua_newuserdata(L, size), text, size);
  lua_pushvalue(L, metatable);
  lua_setmetatable(L, -2);
}

int msv_lua_get_boxed_text(lua_State *L) {
  luaL_checktype(L, 1, LUA_TUSERDATA);
  lua_pushlstring(L, lua_touserdata(L, 1), lua_objlen(L, 1));
  return 1;
}

static void remember_order(lua_State *L, const msv_node *object) {
  int count = 0;
  lua_createtable(L, 0, 1);
  lua_createtable(L, (int)object->size, 0);
  MSV_EACH_KEY (key, object) {
    lua_pushlstring(L, key->text, key->size);
    lua_rawseti(L, -2, ++count);
  }
  lua_setfield(L, -2, MSV_LUA_ORDER_FIELD);
  lua_setmetatable(L, -2);
}

typedef struct pusher {
  lua_State *L;
  msv_lua_cached_key *keys;
  unsigned manner;
  int schema_index;                  /* on the Lua stack; 0 without a schema */
  const msv_rounding_points *points; /* that schema's, fetched for the first long number */
  bool boxes_unsafe_numbers;         /* those for which msv_may_change_validity holds */
  bool has_unsafe_number, has_boxed_number;
} pusher;

/* Fetching a key that was pushed before is several times cheaper than interning it again. */
MSV_INLINE void push_key(const pusher *out, const msv_node *key) {
  if (key->size == 0 || key->size > sizeof(msv_key_prefix)) {
    lua_pushlstring(out->L, key->text, key->size);
    return;
  }
  msv_key_prefix head = msv_load_key_prefix(key->text, key->size);
  int place = (int)(msv_hash_mix(head.low, head.high) >> 32) & (MSV_LUA_KEY_CACHE_SIZE - 1);
  msv_lua_cached_key *known = &out->keys[place];
  if (known->size == key->size && known->prefix.low == head.low && known->prefix.high == head.high) {
    lua_rawgeti(out->L, MSV_LUA_KEY_STRINGS, place + 1);
    return;
  }
  lua_pushlstring(out->L, key->text, key->size);
  lua_pushvalue(out->L, -1);
  lua_rawseti(out->L, MSV_LUA_KEY_STRINGS, place + 1);
  *known = (msv_lua_cached_key){head, key->size};
}

static bool encodes_as_written(const msv_node *number, double rounded) {
  char text[MSV_DOUBLE_TEXT_SIZE];
  return msv_double_to_text(rounded, text) == number->size && memcmp(text, number->text, number->size) == 0;
}

MSV_INLINE bool is_unsafe_number(pusher *out, const msv_node *number, double rounded) {
  if (MSV_UNLIKELY(!out->points))
    out->points = msv_lua_get_rounding_points(out->L, out->schema_index);
  return msv_may_change_validity(out->points, number, rounded);
}

MSV_INLINE void push_any_number(pusher *out, const msv_node *number) {
  double rounded;
  bool is_boxed = !msv_long_number_to_double(number->text, number->size, &rounded);
  if (!is_boxed && out->manner >= MSV_LUA_VERBATIM) {
    is_boxed = (out->manner & MSV_LUA_VERBATIM) || !encodes_as_written(number, rounded);
    out->has_boxed_number |= is_boxed;
  } else if (!is_boxed && out->schema_index && is_unsafe_number(out, number, rounded)) {
    is_boxed = out->boxes_unsafe_numbers;
    out->has_unsafe_number = true;
  }
  if (is_boxed)
    msv_lua_push_boxed(out->L, number->text, number->size, MSV_LUA_NUMBER_META);
  else
    lua_pushnumber(out->L, rounded);
}

/* The double of a short number encodes as the same number, but without trailing zeros and, if tiny, with an exponent.
 */
MSV_INLINE void push_number(pusher *out, const msv_node *number) {
  constexpr int MAX_PLAIN_DECIMALS = 6;
  msv_short_number short_number;
  if (!msv_read_short_number(number->text, number->size, &short_number) ||
      (short_number.fraction_digit_count > 0 && out->manner >= MSV_LUA_VERBATIM &&
       ((out->manner & MSV_LUA_VERBATIM) || short_number.significand % 10 == 0 ||
        short_number.fraction_digit_count > MAX_PLAIN_DECIMALS)))
    push_any_number(out, number);
  else
    lua_pushnumber(out->L, msv_short_number_to_double(short_number, *number->text == '-'));
}

static void push_container(pusher *out, const msv_node *container, unsigned depth);

MSV_INLINE void push_value(pusher *out, const msv_node *value, unsigned depth) {
  lua_State *L = out->L;
  if (value->type == MSV_STRING)
    lua_pushlstring(L, value->text, value->size);
  else if (value->type >= MSV_ARRAY)
    push_container(out, value, depth);
  else if (value->type == MSV_BOOLEAN)
    lua_pushboolean(L, (int)value->size);
  else if (value->type == MSV_NULL)
    lua_pushlightuserdata(L, nullptr);
  else
    push_number(out, value);
}

static void push_container(pusher *out, const msv_node *container, unsigned depth) {
  lua_State *L = out->L;
  /* LuaJIT grows the stack on each push, so this is only for its limit. */
  if (++depth % LEVELS_RESERVED == 0)
    luaL_checkstack(L, SLOTS_FOR_A_LEVEL * (LEVELS_RESERVED + 1), "a value nests too deeply");
  if (container->type == MSV_ARRAY) {
    int count = 0;
    lua_createtable(L, (int)container->size, 0);
    MSV_EACH_ITEM (item, container) {
      push_value(out, item, depth);
      lua_rawseti(L, -2, ++count);
    }
    lua_pushvalue(L, MSV_LUA_ARRAY_META);
    lua_setmetatable(L, -2);
    return;
  }
  lua_createtable(L, 0, (int)container->size);
  MSV_EACH_KEY (key, container) {
    push_key(out, key);
    push_value(out, key + 1, depth);
    lua_rawset(L, -3);
  }
  if (out->manner & MSV_LUA_ORDERED)
    remember_order(L, container);
}

bool msv_lua_push_value(lua_State *L, const msv_node *value, unsigned flags) {
  return msv_lua_push_valid_value(L, nullptr, 0, nullptr, value, flags);
}

bool msv_lua_push_valid_value(lua_State *L, msv_workspace *ws, int schema_index, const msv_rule *rule,
                              const msv_node *value, unsigned flags) {
  pusher out = {L, lua_touserdata(L, MSV_LUA_KEY_CACHE), flags, schema_index, .boxes_unsafe_numbers = !rule};
  push_value(&out, value, 0);
  if (MSV_UNLIKELY(out.has_unsafe_number) && rule && !msv_accepts_rounded(ws, rule, value)) {
    lua_pop(L, 1);
    return msv_lua_push_valid_value(L, ws, schema_index, nullptr, value, flags);
  }
  return out.has_boxed_number;
}
