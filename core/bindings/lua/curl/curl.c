/* moonsieve.curl: core/http for Lua. */
#include "http/event_parser.h"
#include "http/http.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <lauxlib.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define CLIENT "moonsieve.curl.client"
#define CALL "moonsieve.curl.call"
#define FRAMER "moonsieve.curl.framer"

typedef struct {
  msv_http_client *http;
  int listener;
} client_box;

typedef struct {
  msv_http_transfer *call;
  const client_box *client; /* kept alive by the call's environment table */
  bool head_given, spoilt;
} call_box;

typedef struct {
  msv_event_parser framer;
  bool spoilt;
} framer_box;

static int out_of_memory(lua_State *L) {
  return luaL_error(L, "not enough memory");
}

/* An error while bytes are being moved loses them, and to go on would leave a hole. So the object counts as spoilt
 * from here until the move is done, and a spoilt one raises. */
static void begin_move(lua_State *L, bool *spoilt) {
  if (*spoilt)
    out_of_memory(L);
  *spoilt = true;
}

static void push_bytes(lua_State *L, const msv_byte_buffer *bytes) {
  lua_pushlstring(L, bytes->size ? bytes->data : "", bytes->size);
}

static void *new_object(lua_State *L, size_t size, const char *type) {
  void *object = memset(lua_newuserdata(L, size), 0, size);
  luaL_setmetatable(L, type);
  return object;
}

static client_box *check_client(lua_State *L) {
  client_box *client = luaL_checkudata(L, 1, CLIENT);
  luaL_argcheck(L, client->http, 1, "the client is closed");
  return client;
}

static int curl_client(lua_State *L) {
  bool own_thread = lua_toboolean(L, 1);
  client_box *client = new_object(L, sizeof *client, CLIENT);
  client->listener = -1;
  client->http = msv_http_client_new(own_thread);
  if (!client->http)
    return luaL_fileresult(L, 0, nullptr);
  lua_createtable(L, 1, 0);
  lua_pushvalue(L, -2);
  lua_rawseti(L, -2, 1);
  lua_setfenv(L, -2);
  return 1;
}

static void stop_listening(client_box *client) {
  if (client->listener >= 0)
    close(client->listener);
  client->listener = -1;
}

static int client_gc(lua_State *L) {
  client_box *client = luaL_checkudata(L, 1, CLIENT);
  if (client->http)
    msv_http_client_free(client->http);
  client->http = nullptr;
  stop_listening(client);
  return 0;
}

/* The field's value stays on the stack, which keeps a string alive. */
static int field(lua_State *L, const char *name) {
  lua_getfield(L, 2, name);
  return lua_gettop(L);
}

static int client_start(lua_State *L) {
  client_box *client = check_client(L);
  luaL_checktype(L, 2, LUA_TTABLE);
  long tag = luaL_checkinteger(L, 3);
  msv_http_request request = {};
  request.url = luaL_checkstring(L, field(L, "url"));
  request.method = lua_tostring(L, field(L, "method"));
  request.headers = luaL_checkstring(L, field(L, "headers"));
  request.body = lua_tolstring(L, field(L, "body"), &request.body_size);
  request.ca_file = lua_tostring(L, field(L, "ca_file"));
  request.connect_timeout_ms = lua_tointeger(L, field(L, "connect_timeout_ms"));
  request.timeout_ms = lua_tointeger(L, field(L, "timeout_ms"));
  request.max_body_size = (size_t)lua_tointeger(L, field(L, "max_body"));
  request.is_streamed = lua_toboolean(L, field(L, "streamed"));
  request.bypasses_proxy = lua_toboolean(L, field(L, "direct"));
  call_box *box = new_object(L, sizeof *box, CALL);
  box->client = client;
  lua_getfenv(L, 1);
  lua_setfenv(L, -2);
  box->call = msv_http_start_transfer(client->http, &request, tag);
  return box->call ? 1 : out_of_memory(L);
}

static int client_poll(lua_State *L) {
  msv_http_poll(check_client(L)->http, (int)luaL_checkinteger(L, 2));
  return 0;
}

static int client_next(lua_State *L) {
  long tag;
  if (!msv_http_dequeue_event(check_client(L)->http, &tag))
    return 0;
  lua_pushinteger(L, tag);
  return 1;
}

/* nginx cannot watch a descriptor that Lua hands it, but it can connect to a path. */
static int client_listen(lua_State *L) {
  client_box *client = check_client(L);
  const char *path = luaL_checkstring(L, 2);
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
  stop_listening(client);
  client->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  bool bound = client->listener >= 0 && bind(client->listener, (struct sockaddr *)&address, sizeof address) == 0;
  return luaL_fileresult(L, bound && listen(client->listener, 1) == 0, path);
}

static int client_accept(lua_State *L) {
  client_box *client = check_client(L);
  int fd = accept(client->listener, nullptr, nullptr);
  if (fd < 0)
    return luaL_fileresult(L, 0, nullptr);
  fcntl(fd, F_SETFD, FD_CLOEXEC);
  msv_http_set_wakeup_fd(client->http, fd);
  stop_listening(client);
  return luaL_fileresult(L, 1, nullptr);
}

static int call_take(lua_State *L) {
  static const char *const endings[] = {
      [MSV_HTTP_COMPLETE] = "complete",       [MSV_HTTP_BAD_URL] = "config",  [MSV_HTTP_NO_CONNECTION] = "connect",
      [MSV_HTTP_TLS_ERROR] = "tls",           [MSV_HTTP_TIMEOUT] = "timeout", [MSV_HTTP_TOO_LARGE] = "too_large",
      [MSV_HTTP_INTERRUPTED] = "interrupted",
  };
  call_box *box = luaL_checkudata(L, 1, CALL);
  luaL_argcheck(L, box->call && box->client->http, 1, "the call is closed");
  begin_move(L, &box->spoilt);
  msv_http_event news = msv_http_read_event(box->call);
  push_bytes(L, news.body);
  lua_pushstring(L, endings[news.state]);
  lua_pushstring(L, news.state > MSV_HTTP_COMPLETE ? news.error_message : nullptr);
  bool gives_head = news.status != 0 && !box->head_given;
  if (gives_head) {
    lua_pushinteger(L, news.status);
    push_bytes(L, news.head);
    box->head_given = true;
  }
  box->spoilt = false;
  return gives_head ? 5 : 3;
}

static int call_release(lua_State *L) {
  call_box *box = luaL_checkudata(L, 1, CALL);
  if (box->call && box->client->http)
    msv_http_release_transfer(box->call);
  box->call = nullptr;
  return 0;
}

static int curl_framer(lua_State *L) {
  static const char *const names[] = {[MSV_FRAMING_SSE] = "sse", [MSV_FRAMING_LINES] = "lines", nullptr};
  msv_framing framing = (msv_framing)luaL_checkoption(L, 1, nullptr, names);
  framer_box *box = new_object(L, sizeof *box, FRAMER);
  box->framer.framing = framing;
  return 1;
}

static int framer_feed(lua_State *L) {
  framer_box *box = luaL_checkudata(L, 1, FRAMER);
  size_t length;
  const char *chunk = luaL_optlstring(L, 2, nullptr, &length);
  begin_move(L, &box->spoilt);
  if (!chunk)
    msv_event_parser_end_input(&box->framer);
  else if (!msv_event_parser_feed(&box->framer, chunk, length))
    return out_of_memory(L);
  box->spoilt = false;
  return 0;
}

static int framer_next(lua_State *L) {
  framer_box *box = luaL_checkudata(L, 1, FRAMER);
  lua_settop(L, 1);
  begin_move(L, &box->spoilt);
  msv_event_status status = msv_event_parser_read_event(&box->framer);
  if (status == MSV_EVENT_NO_MEMORY)
    return out_of_memory(L);
  if (status == MSV_EVENT_READY) {
    push_bytes(L, &box->framer.data);
    if (box->framer.name.size > 0)
      push_bytes(L, &box->framer.name);
  }
  box->spoilt = false;
  return lua_gettop(L) - 1;
}

static int framer_gc(lua_State *L) {
  framer_box *box = luaL_checkudata(L, 1, FRAMER);
  msv_event_parser_free(&box->framer);
  return 0;
}

static int curl_date(lua_State *L) {
  time_t seconds = curl_getdate(luaL_checkstring(L, 1), nullptr);
  lua_pushnumber(L, (lua_Number)seconds);
  return seconds == -1 ? 0 : 1;
}

static void define_type(lua_State *L, const char *type, const luaL_Reg *methods) {
  luaL_newmetatable(L, type);
  luaL_setfuncs(L, methods, 0);
  lua_pushvalue(L, -1);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
}

[[gnu::visibility("default")]] int luaopen_moonsieve_curl(lua_State *L) {
  static const luaL_Reg client[] = {
      {"start", client_start},   {"poll", client_poll}, {"next", client_next}, {"listen", client_listen},
      {"accept", client_accept}, {"__gc", client_gc},   {nullptr, nullptr},
  };
  static const luaL_Reg call[] = {
      {"take", call_take}, {"release", call_release}, {"__gc", call_release}, {nullptr, nullptr}};
  static const luaL_Reg framer[] = {
      {"feed", framer_feed}, {"next", framer_next}, {"__gc", framer_gc}, {nullptr, nullptr}};
  static const luaL_Reg functions[] = {
      {"client", curl_client}, {"date", curl_date}, {"framer", curl_framer}, {nullptr, nullptr}};
  define_type(L, CLIENT, client);
  define_type(L, CALL, call);
  define_type(L, FRAMER, framer);
  luaL_newlib(L, functions);
  return 1;
}
