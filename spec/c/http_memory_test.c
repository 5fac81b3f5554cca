/* Fails each allocation in turn: those of core/http, of libcurl, and of Lua in the middle of the binding. The caller
 * must get an error or the whole result, and no block or descriptor may be left. */
#include "loopback.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdatomic.h>
#include <string.h>

int luaopen_moonsieve_curl(lua_State *L);

/* The linker sends the calls of core/http to these, and libcurl is given them. */
void *counted_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *counted_realloc(void *block, size_t size) __asm__("__wrap_realloc");
char *counted_strdup(const char *text) __asm__("__wrap_strdup");
void counted_free(void *block) __asm__("__wrap_free");
void *real_realloc(void *block, size_t size) __asm__("__real_realloc");
void real_free(void *block) __asm__("__real_free");

static struct {
  atomic_long made, live, failing;
  lua_Alloc lua;
} heap;

static bool fails(void) {
  return ++heap.made == heap.failing;
}

void *counted_realloc(void *block, size_t size) {
  if (fails())
    return nullptr;
  heap.live += block == nullptr;
  return real_realloc(block, size);
}

static void *counted_malloc(size_t size) {
  return counted_realloc(nullptr, size);
}

void *counted_calloc(size_t count, size_t size) {
  void *block = counted_malloc(count * size);
  return block ? memset(block, 0, count * size) : nullptr;
}

char *counted_strdup(const char *text) {
  char *copy = counted_malloc(strlen(text) + 1);
  return copy ? memcpy(copy, text, strlen(text) + 1) : nullptr;
}

void counted_free(void *block) {
  heap.live -= block != nullptr;
  real_free(block);
}

static void *lua_resize(void *context, void *block, size_t old_size, size_t size) {
  return size > old_size && fails() ? nullptr : heap.lua(context, block, old_size, size);
}

/* Each function goes on after an error, as a caller may, and gives false for a result that is not whole. */
static const char SCRIPT[] =
    "local curl, url = ...\n"
    "jit.off()\n"
    "local function fetch(client, threaded)\n"
    "  local call = client:start({ url = url, headers = 'A: b\\n', body = 'x', method = 'PUT', timeout_ms = 60000,\n"
    "    max_body = 5, streamed = true, direct = true }, 1)\n"
    "  local body, status = '', nil\n"
    "  repeat\n"
    "    if not threaded then client:poll(10) end\n"
    "    local taken, chunk, ending, _, code = pcall(call.take, call)\n"
    "    if not taken then chunk, ending, _, code = call:take() end\n"
    "    body, status = body .. chunk, status or code\n"
    "    if ending then return ending ~= 'complete' and 'failed' or body:upper() == 'HELLO' and status == 200 end\n"
    "  until false\n"
    "end\n"
    "local function fetch_or_retry(threaded)\n"
    "  local client = assert(curl.client(threaded))\n"
    "  local result = fetch(client, threaded)\n"
    "  return result == 'failed' and fetch(client, threaded) == true and 'retried' or result == true\n"
    "end\n"
    "local function frame(framing, text, expected)\n"
    "  local framer, events = curl.framer(framing), ''\n"
    "  for at = 1, #text + 100, 100 do\n"
    "    local chunk = at <= #text and text:sub(at, at + 99) or nil\n"
    "    if not pcall(framer.feed, framer, chunk) then framer:feed(chunk) end\n"
    "    repeat\n"
    "      local read, data, name = pcall(framer.next, framer)\n"
    "      if not read then data, name = framer:next() end\n"
    "      events = events .. (name or '') .. (data or '')\n"
    "    until not data\n"
    "  end\n"
    "  return events == expected\n"
    "end\n"
    "local long = ('x'):rep(700)\n"
    "return function() return fetch_or_retry(false) end,\n"
    "  function() return fetch_or_retry(true) end,\n"
    "  function()\n"
    "    return frame('sse', 'event: e1\\ndata: a\\ndata: ' .. long .. '\\n\\nerror: b1', 'e1a\\n' .. long .. "
    "'errorb1')\n"
    "  end,\n"
    "  function() return frame('lines', 'a1\\n' .. long .. 'b\\n', 'a1' .. long .. 'b') end\n";

constexpr int CASES = 4;
constexpr int DESCRIPTORS = 256;

static int open_descriptors(void) {
  int count = 0;
  for (int fd = 0; fd < DESCRIPTORS; fd++)
    count += fcntl(fd, F_GETFD) >= 0;
  return count;
}

/* Runs one function of the script with its nth allocation failing, or none for 0. Gives how many it asked for. */
static long run_case(int number, long failing) {
  long live = heap.live;
  int descriptors = open_descriptors();
  loopback_server server;
  loopback_start(&server);
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  EXPECT(luaL_loadstring(L, SCRIPT) == 0);
  lua_pushcfunction(L, luaopen_moonsieve_curl);
  lua_call(L, 0, 1);
  lua_pushstring(L, server.url);
  lua_call(L, 2, CASES);
  lua_pushvalue(L, number);

  void *context;
  heap.lua = lua_getallocf(L, &context);
  lua_setallocf(L, lua_resize, context);
  heap.made = 0;
  heap.failing = failing;
  int status = lua_pcall(L, 0, 1, 0);
  long made = heap.made;
  heap.failing = 0;
  lua_setallocf(L, heap.lua, context);

  EXPECT(lua_toboolean(L, -1));
  EXPECT((status == 0 && lua_isboolean(L, -1)) || (failing > 0 && made >= failing));
  lua_close(L);
  loopback_stop(&server);
  EXPECT(heap.live == live && open_descriptors() == descriptors);
  return made;
}

int main(void) {
  EXPECT(curl_global_init_mem(CURL_GLOBAL_DEFAULT, counted_malloc, counted_free, counted_realloc, counted_strdup,
                              counted_calloc) == CURLE_OK);
  long total = 0;
  for (int number = 1; number <= CASES; number++) {
    run_case(number, 0);
    for (long failing = 1; run_case(number, failing) >= failing; failing++)
      total++;
  }
  curl_global_cleanup();
  printf("failed each of %ld allocations in turn\n", total);
  return 0;
}
