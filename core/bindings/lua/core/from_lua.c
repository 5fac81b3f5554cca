/* Lua values to documents. */
#include "base/text.h"
#include "bindings/lua/core/binding.h"
#include "formats/json/host_values.h"
#include "schema/validator/union_dispatch.h"
#include <stdlib.h>

/* A C function starts with enough of the Lua stack for the shallow levels. Members wait on it up to a height. */
constexpr int SLOTS_FOR_A_LEVEL = 8;
constexpr int SHALLOW = 4;
constexpr int HIGHEST_WAITING = 1000;
constexpr uint32_t UNRANKED = UINT32_MAX;

/* A member, as `next` gave it, waiting to be put in order. */
typedef struct entry {
  uint64_t order; /* its rank, then the first bytes of its key */
  const char *key;
  uint32_t key_size;
  int value; /* on the Lua stack, or 0 */
  const msv_rule *rule;
  uint32_t turn;
} entry;

typedef struct reader {
  lua_State *L;
  msv_doc doc;
  MSV_LIST(entry) entries; /* a stack */
  bool checks_utf8;
  size_t copied; /* the nodes before this one borrow no string */
} reader;

typedef struct table {
  const struct table *outer;
  const msv_path *path;
  int index, top; /* of the Lua stack: where the table is, and the last slot in use */
  size_t depth;
} table;

static void read_table(reader *in, table *self, const msv_rule *rule);

MSV_INLINE void require_utf8(reader *in, const char *text, size_t size, const msv_path *path) {
  if (!in->checks_utf8) {
    in->doc.ws->input_size += size;
    return;
  }
  msv_key_prefix head = msv_load_key_prefix(text, size);
  if (MSV_LIKELY(size <= sizeof head && ((head.low | head.high) & 0x8080808080808080U) == 0))
    in->doc.ws->input_size += size;
  else
    msv_require_host_utf8(in->doc.ws, text, size, path);
}

MSV_INLINE void read_string(reader *in, int index, const msv_path *path) {
  size_t size;
  const char *text = lua_tolstring(in->L, index, &size);
  require_utf8(in, text, size, path);
  msv_doc_append_node(&in->doc, MSV_STRING, text, size, MSV_NODE_NO_OFFSET);
}

static bool has_metatable(lua_State *L, int index, int metatable) {
  if (!lua_getmetatable(L, index))
    return false;
  bool same = lua_rawequal(L, -1, metatable);
  lua_pop(L, 1);
  return same;
}

static void read_unusual(reader *in, int index, const msv_path *path, size_t depth) {
  lua_State *L = in->L;
  if (lua_islightuserdata(L, index) && !lua_touserdata(L, index)) {
    msv_doc_append_node(&in->doc, MSV_NULL, nullptr, 0, MSV_NODE_NO_OFFSET);
  } else if (lua_isuserdata(L, index) &&
             (has_metatable(L, index, MSV_LUA_NUMBER_META) || has_metatable(L, index, MSV_LUA_RAW_META))) {
    msv_doc_append_raw_json(&in->doc, lua_touserdata(L, index), lua_objlen(L, index), path, depth);
  } else {
    msv_buffer found = {.ws = in->doc.ws};
    msv_append_format(&found, "a Lua %s", luaL_typename(L, index));
    msv_abort_non_json_value(in->doc.ws, path, msv_buffer_get_text(&found));
  }
}

MSV_INLINE void read_value(reader *in, int index, int top, const msv_rule *rule, const table *outer,
                           const msv_path *path) {
  size_t depth = outer ? outer->depth + 1 : 0;
  switch (lua_type(in->L, index)) {
  case LUA_TSTRING:
    read_string(in, index, path);
    break;
  case LUA_TNUMBER:
    msv_doc_append_double(&in->doc, lua_tonumber(in->L, index), path);
    break;
  case LUA_TBOOLEAN:
    msv_doc_append_node(&in->doc, MSV_BOOLEAN, nullptr, lua_toboolean(in->L, index) != 0, MSV_NODE_NO_OFFSET);
    break;
  case LUA_TTABLE:
    read_table(in, &(table){outer, path, index, top, depth}, rule);
    break;
  default:
    read_unusual(in, index, path, depth);
  }
}

/* The rules that may say something about a table's contents. They are only hints, so a few are enough. */
typedef struct hints {
  const msv_rule *rules[MSV_MAX_OBJECT_PARTS];
  size_t count;
} hints;

static void add_hint(hints *found, const msv_rule *rule) {
  if (rule && found->count < MSV_MAX_OBJECT_PARTS)
    found->rules[found->count++] = rule->entry;
}

static void add_hints(hints *found, const msv_rule_list *rules) {
  for (size_t index = 0; index < rules->count && found->count < MSV_MAX_OBJECT_PARTS; index++)
    add_hint(found, rules->items[index]);
}

static void add_branches(reader *in, const table *self, hints *found, const msv_union *choice) {
  const msv_rule *tagged = nullptr;
  if (choice->discriminator) {
    size_t size = 0;
    lua_pushlstring(in->L, choice->discriminator->name, choice->discriminator->name_size);
    lua_rawget(in->L, self->index);
    const char *text = lua_type(in->L, -1) == LUA_TSTRING ? lua_tolstring(in->L, -1, &size) : nullptr;
    if (text)
      tagged = msv_dispatch_find_branch(in->doc.ws, choice->by_discriminator,
                                        &(msv_node){text, (uint32_t)size, .type = MSV_STRING});
    lua_pop(in->L, 1);
  }
  add_hints(found, tagged ? &(msv_rule_list){&tagged, 1} : &choice->branches);
}

static void gather_hints(reader *in, const table *self, const msv_rule *root, hints *found) {
  add_hint(found, root);
  for (size_t index = 0; index < found->count; index++) {
    const msv_rule *rule = found->rules[index];
    if (!rule->has_combinators)
      continue;
    add_hint(found, rule->ref ? rule->ref : rule->dynamic_ref);
    add_hints(found, &rule->all_of);
    if (rule->any_of || rule->one_of)
      add_branches(in, self, found, rule->any_of ? rule->any_of : rule->one_of);
    add_hint(found, rule->then_rule);
    add_hint(found, rule->else_rule);
  }
}

static const msv_rule *item_rule(const hints *found, size_t index) {
  for (size_t part = 0; part < found->count; part++)
    if (found->rules[part]->array && msv_get_item_rule(found->rules[part]->array, index))
      return msv_get_item_rule(found->rules[part]->array, index);
  return nullptr;
}

static const msv_rule *member_rule(msv_workspace *ws, const hints *found, const char *key, size_t size,
                                   uint32_t *rank) {
  const msv_rule *otherwise = nullptr;
  for (uint32_t part = 0, before = 0; part < found->count; part++) {
    const msv_object_rules *object = found->rules[part]->object;
    if (!object)
      continue;
    const msv_property *property = msv_find_property(object, key, size);
    if (property && property->rule) {
      *rank = before + (uint32_t)(property - object->properties);
      return property->rule;
    }
    for (size_t index = 0; index < object->pattern_count && !otherwise; index++)
      if (msv_pattern_matches(ws, object->patterns[index].pattern, key, size))
        otherwise = object->patterns[index].rule;
    otherwise = otherwise ? otherwise : object->additional;
    before += object->property_count;
  }
  return otherwise;
}

/* Members that no schema ranks come in the order that the table remembers, which is at the top of the stack. */
static void rank_as_remembered(reader *in, entry *entries, size_t count) {
  lua_State *L = in->L;
  msv_string_map order = {};
  size_t listed = lua_objlen(L, -1), size;
  for (uint32_t index = 0; index < listed; index++) {
    lua_rawgeti(L, -1, (int)index + 1);
    if (lua_type(L, -1) == LUA_TSTRING) {
      const char *key = lua_tolstring(L, -1, &size);
      msv_string_map_add(in->doc.ws, &order, key, size, UNRANKED / 2 + index);
    }
    lua_pop(L, 1);
  }
  for (entry *member = entries; member < entries + count; member++)
    if (member->order >> 32 == UNRANKED)
      member->order =
          (uint64_t)msv_string_map_find(&order, member->key, member->key_size) << 32 | (uint32_t)member->order;
}

static inline int compare_entries(const void *first, const void *second) {
  const entry *left = first, *right = second;
  if (MSV_LIKELY(left->order != right->order))
    return left->order < right->order ? -1 : 1;
  int difference = memcmp(left->key, right->key, left->key_size < right->key_size ? left->key_size : right->key_size);
  return difference ? difference : left->key_size < right->key_size ? -1 : 1;
}

/* Sets each entry's `turn` to the index of the one that belongs in its place. */
static void sort_entries(entry *entries, size_t count) {
  constexpr int FEW = 24;
  if (count > FEW)
    qsort(entries, count, sizeof *entries, compare_entries);
  for (size_t index = 0; index < count; index++) {
    size_t place = index;
    for (; place > 0 && compare_entries(&entries[entries[place - 1].turn], &entries[index]) > 0; place--)
      entries[place].turn = entries[place - 1].turn;
    entries[place].turn = (uint32_t)index;
  }
}

static void check_depth(reader *in, const table *self) {
  bool has_room = self->depth < SHALLOW || lua_checkstack(in->L, SLOTS_FOR_A_LEVEL);
  if (self->depth < in->doc.ws->limits->depth && has_room)
    return;
  const table *first_repeat = nullptr;
  for (const table *inner = self; inner; inner = inner->outer)
    for (const table *outer = inner->outer; outer; outer = outer->outer)
      if (lua_rawequal(in->L, inner->index, outer->index))
        first_repeat = inner;
  if (first_repeat)
    msv_abort_non_json_value(in->doc.ws, first_repeat->path, "a table that contains itself");
  msv_abort_depth(in->doc.ws, MSV_NO_OFFSET);
}

/* Tables that are shared can make a small value enormous. */
MSV_INLINE void count_entry(msv_workspace *ws) {
  if (MSV_UNLIKELY((ws->input_size += 2) > ws->limits->reply_bytes))
    msv_require_reply_size(ws, ws->input_size);
}

static bool is_position(lua_State *L, int key) {
  lua_Number number = lua_type(L, key) == LUA_TNUMBER ? lua_tonumber(L, key) : 0;
  return number >= 1 && number < UNRANKED && number == (lua_Number)(uint32_t)number;
}

[[noreturn]] static void refuse_key(reader *in, const table *self, int key) {
  bool mixed = lua_type(in->L, key) == LUA_TSTRING || is_position(in->L, key);
  msv_abort_non_json_value(in->doc.ws, self->path,
                           mixed ? "a table with both items and string keys"
                                 : "a table with a key that is neither a string nor a position");
}

/* Once off the Lua stack, a table in a weak one can be collected in mid-call, with its key and its strings. */
typedef enum hold : uint8_t { NOT_ASKED, STRONG, WEAK } hold;

/* Takes the metatable at the top of the stack, and pushes one value. */
static hold hold_by_mode(lua_State *L) {
  lua_pushvalue(L, MSV_LUA_MODE_NAME);
  lua_rawget(L, -2);
  return lua_isnil(L, -1) ? STRONG : WEAK;
}

static const char *copy_of(reader *in, const char *text, size_t size) {
  return memcpy(msv_alloc(in->doc.ws, size), text, size);
}

[[gnu::cold]] static void stop_borrowing(reader *in) {
  for (; in->copied < in->doc.count; in->copied++) {
    msv_node *node = &in->doc.nodes[in->copied];
    if (node->type == MSV_STRING)
      node->text = copy_of(in, node->text, node->size);
  }
}

/* It may leave values on the stack. */
MSV_INLINE void read_item(reader *in, const table *self, const hints *found, int value, size_t place, hold *held) {
  lua_State *L = in->L;
  size_t first = in->doc.count;
  read_value(in, value, value, item_rule(found, place), self, &(msv_path){self->path, nullptr, place});
  count_entry(in->doc.ws);
  if (*held == STRONG || in->doc.count == first + 1)
    return;
  if (*held == NOT_ASKED)
    *held = lua_getmetatable(L, self->index) && !lua_rawequal(L, -1, MSV_LUA_ARRAY_META) ? hold_by_mode(L) : STRONG;
  if (*held == WEAK)
    stop_borrowing(in);
}

/* Both readers start with the table's first key and value pushed, and return how many it has. */
MSV_INLINE size_t read_items(reader *in, const table *self, const hints *found, bool numbered) {
  lua_State *L = in->L;
  int key = self->top + 1;
  size_t count = 0;
  hold held = NOT_ASKED;
  for (; numbered && lua_tonumber(L, key) == (lua_Number)(int64_t)(count + 1);
       numbered = lua_type(L, key) == LUA_TNUMBER) {
    read_item(in, self, found, key + 1, count++, &held);
    lua_settop(L, key);
    if (!lua_next(L, self->index))
      return count;
  }
  /* `next` gives the rest in no order. */
  size_t total = count;
  do {
    if (!is_position(L, key))
      refuse_key(in, self, key);
    lua_settop(L, key);
    total++;
  } while (lua_next(L, self->index));
  for (; count < total; count++, lua_settop(L, self->top)) {
    lua_rawgeti(L, self->index, (int)count + 1);
    if (lua_isnil(L, key))
      msv_abort_non_json_value(in->doc.ws, self->path, "an array with holes (write sieve.null for null)");
    read_item(in, self, found, key, count, &held);
  }
  return total;
}

/* Four, as a number that sorts as they do. A short Lua string repeats its terminating NUL, which needs no branch. */
MSV_INLINE uint32_t first_bytes(const char *text, size_t size) {
  uint32_t bytes = 0;
#pragma GCC unroll 4
  for (size_t index = 0; index < sizeof bytes; index++)
    bytes = bytes << 8 | (unsigned char)text[index < size ? index : size];
  return bytes;
}

/* Returns the last slot of the Lua stack that it has used. */
MSV_INLINE int gather_members(reader *in, const table *self, const hints *found) {
  lua_State *L = in->L;
  for (int key = self->top + 1;;) {
    size_t size;
    uint32_t rank = UNRANKED;
    const char *text = lua_tolstring(L, key, &size);
    require_utf8(in, text, size, self->path);
    const msv_rule *rule = found->count ? member_rule(in->doc.ws, found, text, size, &rank) : nullptr;
    bool waits = key < HIGHEST_WAITING;
    *MSV_LIST_PUSH(in->doc.ws, in->entries) =
        (entry){(uint64_t)rank << 32 | first_bytes(text, size), text, (uint32_t)size, waits ? key + 1 : 0, rule, 0};
    count_entry(in->doc.ws);
    if (MSV_LIKELY(waits)) {
      lua_pushvalue(L, key);
      key += 2;
    } else {
      lua_settop(L, key);
    }
    if (!lua_next(L, self->index))
      return key - 1;
    if (MSV_UNLIKELY(lua_type(L, key) != LUA_TSTRING))
      refuse_key(in, self, key);
  }
}

/* Reads what the metatable says: whether the table is an array, the order of its keys, and how it holds its values. */
static bool is_marked_array(reader *in, const table *self, entry *entries, size_t count, hold *held) {
  lua_State *L = in->L;
  if (!lua_getmetatable(L, self->index))
    return false;
  bool marked = lua_rawequal(L, -1, MSV_LUA_ARRAY_META);
  *held = hold_by_mode(L);
  lua_pushvalue(L, MSV_LUA_ORDER_NAME);
  lua_rawget(L, -3);
  if (lua_istable(L, -1))
    rank_as_remembered(in, entries, count);
  lua_pop(L, 3);
  return marked;
}

MSV_INLINE size_t read_members(reader *in, const table *self, const hints *found) {
  lua_State *L = in->L;
  size_t first = in->entries.count;
  int top = gather_members(in, self, found);
  size_t count = in->entries.count - first;
  hold held = STRONG;
  if (is_marked_array(in, self, in->entries.items + first, count, &held))
    msv_abort_non_json_value(in->doc.ws, self->path, "a table with both items and string keys");
  for (entry *member = in->entries.items + first; held == WEAK && member < in->entries.items + first + count; member++)
    member->key = copy_of(in, member->key, member->key_size);
  sort_entries(in->entries.items + first, count);
  for (size_t index = first; index < first + count; index++) {
    entry member = in->entries.items[first + in->entries.items[index].turn];
    if (MSV_UNLIKELY(!member.value)) {
      lua_pushlstring(L, member.key, member.key_size);
      lua_rawget(L, self->index);
    }
    msv_doc_append_node(&in->doc, MSV_STRING, member.key, member.key_size, MSV_NODE_NO_OFFSET);
    read_value(in, member.value ? member.value : top + 1, top + !member.value, member.rule, self,
               &(msv_path){self->path, member.key, member.key_size});
    if (MSV_UNLIKELY(held == WEAK))
      stop_borrowing(in);
    if (MSV_UNLIKELY(!member.value))
      lua_settop(L, top);
  }
  lua_settop(L, self->top);
  in->entries.count = first;
  return count;
}

static void read_table(reader *in, table *self, const msv_rule *rule) {
  const unsigned containers = MSV_TYPE_BIT(MSV_ARRAY) | MSV_TYPE_BIT(MSV_OBJECT);
  check_depth(in, self);
  size_t opened = msv_doc_open_container(&in->doc, MSV_OBJECT, MSV_NODE_NO_OFFSET), count = 0;
  hints found;
  found.count = 0;
  if (rule)
    gather_hints(in, self, rule, &found);
  lua_pushnil(in->L);
  int key_type = lua_next(in->L, self->index) ? lua_type(in->L, self->top + 1) : LUA_TNONE;
  bool array = key_type != LUA_TSTRING;
  if (key_type == LUA_TNONE)
    array = is_marked_array(in, self, nullptr, 0, &(hold){STRONG}) ||
            (rule && (rule->allowed_types & containers) == MSV_TYPE_BIT(MSV_ARRAY));
  else
    count = array ? read_items(in, self, &found, key_type == LUA_TNUMBER) : read_members(in, self, &found);
  in->doc.nodes[opened].type = array ? MSV_ARRAY : MSV_OBJECT;
  msv_doc_close_container(&in->doc, opened, count);
}

static const msv_node *read_root(lua_State *L, msv_workspace *ws, int index, const msv_rule *rule, bool checks_utf8) {
  constexpr int USUAL_ENTRIES = 64;
  constexpr int USUAL_TEXT = 512;
  reader in = {L,
               msv_doc_create_for_text(ws, USUAL_TEXT),
               {msv_alloc_array(ws, USUAL_ENTRIES, sizeof(entry)), 0, USUAL_ENTRIES},
               checks_utf8,
               0};
  read_value(&in, index, lua_gettop(L), rule, nullptr, nullptr);
  msv_require_reply_size(ws, ws->input_size);
  /* A format callback may change the value, after which the collector frees the strings that it held. */
  if (rule && rule->has_host_format)
    stop_borrowing(&in);
  return in.doc.nodes;
}

const msv_node *msv_lua_read_value(lua_State *L, msv_workspace *ws, int index, const msv_rule *rule) {
  return read_root(L, ws, index, rule, true);
}

const msv_node *msv_lua_read_binary_value(lua_State *L, msv_workspace *ws, int index) {
  return read_root(L, ws, index, nullptr, false);
}
