/* moonsieve.editline: line editing for the REPL, and Ctrl-C that stops the work and not the process. */
#include <errno.h>
#include <histedit.h>
#include <lauxlib.h>
#include <locale.h>
#include <signal.h>
#include <string.h>

#define EDITOR "moonsieve.editline"
constexpr int HISTORY_SIZE = 1000;
/* After Ctrl-C, a cancelled call has this many instructions to end by itself before Lua code is stopped by force. */
constexpr int GRACE_INSTRUCTIONS = 2000000;

typedef struct {
  EditLine *line;
  History *history;
  /* These three are set for the length of one read. */
  lua_State *L;
  const char *prompt;
  bool completes;
} editor;

constexpr int PROMPT_ARGUMENT = 2;
constexpr int COMPLETE_ARGUMENT = 3;

static editor *editor_of(EditLine *line) {
  void *self = nullptr;
  el_get(line, EL_CLIENTDATA, &self);
  return self;
}

static const char *give_prompt(EditLine *line) {
  return editor_of(line)->prompt;
}

static unsigned char complete(EditLine *line, [[maybe_unused]] int key) {
  editor *self = editor_of(line);
  if (!self->completes)
    return el_insertstr(line, "\t") == 0 ? CC_REFRESH : CC_ERROR;
  lua_State *L = self->L;
  const LineInfo *info = el_line(line);
  int top = lua_gettop(L);
  unsigned char outcome = CC_ERROR;
  lua_pushvalue(L, COMPLETE_ARGUMENT);
  lua_pushlstring(L, info->buffer, (size_t)(info->cursor - info->buffer));
  if (lua_pcall(L, 1, 2, 0) == 0) {
    if (lua_isstring(L, -2) && el_insertstr(line, lua_tostring(L, -2)) == 0)
      outcome = CC_REFRESH;
    if (lua_isstring(L, -1)) {
      (void)fprintf(stderr, "\n%s\n", lua_tostring(L, -1));
      outcome = CC_REDISPLAY;
    }
  }
  lua_settop(L, top);
  return outcome;
}

/* Its only effect is that a read in progress fails with EINTR. */
static void break_read([[maybe_unused]] int number) {}

static int editline_open(lua_State *L) {
  editor *self = memset(lua_newuserdata(L, sizeof *self), 0, sizeof *self);
  luaL_setmetatable(L, EDITOR);
  /* Replies are UTF-8, and in the C locale libedit drops every byte above 127. */
  if (!setlocale(LC_CTYPE, "C.UTF-8"))
    (void)setlocale(LC_CTYPE, "");
  self->history = history_init();
  self->line = el_init("moonsieve", stdin, stderr, stderr);
  if (!self->history || !self->line)
    return luaL_error(L, "cannot start the line editor");
  HistEvent event;
  history(self->history, &event, H_SETSIZE, HISTORY_SIZE);
  history(self->history, &event, H_SETUNIQUE, 1);
  el_set(self->line, EL_CLIENTDATA, self);
  el_set(self->line, EL_EDITOR, "emacs");
  el_set(self->line, EL_SIGNAL, 1);
  el_set(self->line, EL_PROMPT, give_prompt);
  el_set(self->line, EL_HIST, history, self->history);
  el_set(self->line, EL_ADDFN, "complete", "Complete the word", complete);
  el_set(self->line, EL_BIND, "^I", "complete", nullptr);
  el_set(self->line, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(self->line, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(self->line, EL_BIND, "\033[3~", "ed-delete-next-char", nullptr);
  el_source(self->line, nullptr);
  sigaction(SIGINT, &(struct sigaction){.sa_handler = break_read}, nullptr);
  return 1;
}

static int editor_read(lua_State *L) {
  editor *self = luaL_checkudata(L, 1, EDITOR);
  self->L = L;
  self->prompt = luaL_checkstring(L, PROMPT_ARGUMENT);
  self->completes = lua_isfunction(L, COMPLETE_ARGUMENT);
  int count = 0;
  errno = 0;
  const char *text = el_gets(self->line, &count);
  if (!text) {
    bool interrupted = count < 0 && errno == EINTR;
    lua_pushnil(L);
    lua_pushboolean(L, interrupted);
    return 2;
  }
  size_t length = strlen(text);
  lua_pushlstring(L, text, length > 0 && text[length - 1] == '\n' ? length - 1 : length);
  return 1;
}

static int use_history(lua_State *L, int operation) {
  editor *self = luaL_checkudata(L, 1, EDITOR);
  HistEvent event;
  history(self->history, &event, operation, luaL_checkstring(L, 2));
  return 0;
}

static int editor_remember(lua_State *L) {
  return use_history(L, H_ENTER);
}

static int editor_load_history(lua_State *L) {
  return use_history(L, H_LOAD);
}

static int editor_save_history(lua_State *L) {
  return use_history(L, H_SAVE);
}

static int editor_collect(lua_State *L) {
  editor *self = luaL_checkudata(L, 1, EDITOR);
  if (self->line)
    el_end(self->line);
  if (self->history)
    history_end(self->history);
  return 0;
}

/* A signal handler has no other way to find these. */
static lua_State *guarded;
static struct sigaction outer;

static void stop_lua(lua_State *L, [[maybe_unused]] lua_Debug *where) {
  lua_sethook(L, nullptr, 0, 0);
  lua_pushliteral(L, "interrupted");
  lua_error(L);
}

static void on_interrupt(int number) {
  if (outer.sa_handler != SIG_DFL && outer.sa_handler != SIG_IGN)
    outer.sa_handler(number);
  sigaction(number, &(struct sigaction){.sa_handler = on_interrupt}, nullptr);
  lua_sethook(guarded, stop_lua, LUA_MASKCOUNT, GRACE_INSTRUCTIONS);
}

static int editline_guard(lua_State *L) {
  luaL_checktype(L, 1, LUA_TFUNCTION);
  guarded = L;
  sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, &outer);
  int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
  sigaction(SIGINT, &outer, nullptr);
  lua_sethook(L, nullptr, 0, 0);
  return status == 0 ? lua_gettop(L) : lua_error(L);
}

[[gnu::visibility("default")]] int luaopen_moonsieve_editline(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"read", editor_read},
      {"remember", editor_remember},
      {"load_history", editor_load_history},
      {"save_history", editor_save_history},
      {nullptr, nullptr},
  };
  static const luaL_Reg functions[] = {{"open", editline_open}, {"guard", editline_guard}, {nullptr, nullptr}};
  luaL_newmetatable(L, EDITOR);
  lua_pushcfunction(L, editor_collect);
  lua_setfield(L, -2, "__gc");
  luaL_newlib(L, methods);
  lua_setfield(L, -2, "__index");
  luaL_newlib(L, functions);
  return 1;
}
