/* moonsieve.digest: libmd's SHA-256, for telling whether two texts are the same without keeping them. */
#include <errno.h>
#include <lauxlib.h>
#include <sha2.h>
#include <string.h>
#include <sys/random.h>

#define DIGEST "moonsieve.digest"

static int digest_of(lua_State *L) {
  size_t length;
  const char *text = luaL_checklstring(L, 1, &length);
  char hex[SHA256_DIGEST_STRING_LENGTH];
  lua_pushstring(L, SHA256Data((const uint8_t *)text, length, hex));
  return 1;
}

/* Starts `context` with the block `key`, each byte of which is XORed with `pad`. */
static void start_keyed(SHA2_CTX *context, const uint8_t key[SHA256_BLOCK_LENGTH], uint8_t pad) {
  uint8_t block[SHA256_BLOCK_LENGTH];
  for (size_t index = 0; index < sizeof block; index++)
    block[index] = key[index] ^ pad;
  SHA256Init(context);
  SHA256Update(context, block, sizeof block);
}

/* compute_hmac(key, text), as RFC 2104 defines it. libmd has no HMAC. */
static int compute_hmac(lua_State *L) {
  constexpr int INNER_PAD = 0x36;
  constexpr int OUTER_PAD = 0x5C;
  size_t key_size, text_size;
  const char *key = luaL_checklstring(L, 1, &key_size), *text = luaL_checklstring(L, 2, &text_size);
  uint8_t key_block[SHA256_BLOCK_LENGTH] = {}, inner_digest[SHA256_DIGEST_LENGTH];
  SHA2_CTX context;
  if (key_size > sizeof key_block) {
    SHA256Init(&context);
    SHA256Update(&context, (const uint8_t *)key, key_size);
    SHA256Final(key_block, &context);
  } else {
    memcpy(key_block, key, key_size);
  }
  start_keyed(&context, key_block, INNER_PAD);
  SHA256Update(&context, (const uint8_t *)text, text_size);
  SHA256Final(inner_digest, &context);
  start_keyed(&context, key_block, OUTER_PAD);
  SHA256Update(&context, inner_digest, sizeof inner_digest);
  char hex[SHA256_DIGEST_STRING_LENGTH];
  lua_pushstring(L, SHA256End(&context, hex));
  return 1;
}

static int generate_key(lua_State *L) {
  char key[SHA256_DIGEST_LENGTH];
  if (getentropy(key, sizeof key) != 0)
    return luaL_error(L, "getentropy failed: %s", strerror(errno));
  lua_pushlstring(L, key, sizeof key);
  return 1;
}

static int digest_new(lua_State *L) {
  SHA256Init(lua_newuserdata(L, sizeof(SHA2_CTX)));
  luaL_setmetatable(L, DIGEST);
  return 1;
}

static int digest_add(lua_State *L) {
  size_t length;
  const char *text = luaL_checklstring(L, 2, &length);
  SHA256Update(luaL_checkudata(L, 1, DIGEST), (const uint8_t *)text, length);
  lua_settop(L, 1);
  return 1;
}

static int digest_finish(lua_State *L) {
  char hex[SHA256_DIGEST_STRING_LENGTH];
  lua_pushstring(L, SHA256End(luaL_checkudata(L, 1, DIGEST), hex));
  return 1;
}

[[gnu::visibility("default")]] int luaopen_moonsieve_digest(lua_State *L) {
  static const luaL_Reg methods[] = {{"add", digest_add}, {"finish", digest_finish}, {nullptr, nullptr}};
  static const luaL_Reg functions[] = {{"new", digest_new},
                                       {"of", digest_of},
                                       {"compute_hmac", compute_hmac},
                                       {"generate_key", generate_key},
                                       {nullptr, nullptr}};
  luaL_newmetatable(L, DIGEST);
  luaL_newlib(L, methods);
  lua_setfield(L, -2, "__index");
  luaL_newlib(L, functions);
  return 1;
}
