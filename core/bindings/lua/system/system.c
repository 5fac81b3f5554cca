/* moonsieve.system: the operating-system calls that Lua lacks. A failure is nil, message, errno. */
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): flock, realpath and scandir's alphasort

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <lauxlib.h>
#include <limits.h>
#include <lualib.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

extern char **environ;

static FILE *check_file(lua_State *L, int index) {
  FILE **file = luaL_checkudata(L, index, LUA_FILEHANDLE);
  luaL_argcheck(L, *file, index, "the file is closed");
  return *file;
}

/* A NUL byte would silently name another file. */
static const char *check_text(lua_State *L, int index) {
  size_t length;
  const char *text = luaL_checklstring(L, index, &length);
  luaL_argcheck(L, strlen(text) == length, index, "contains a NUL byte");
  return text;
}

static int push_path(lua_State *L, const char *path, const char *subject) {
  if (!path)
    return luaL_fileresult(L, 0, subject);
  lua_pushstring(L, path);
  return 1;
}

static double to_seconds(struct timespec time) {
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int push_clock(lua_State *L, clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  lua_pushnumber(L, to_seconds(now));
  return 1;
}

static int system_monotonic(lua_State *L) {
  return push_clock(L, CLOCK_MONOTONIC);
}

static int system_time(lua_State *L) {
  return push_clock(L, CLOCK_REALTIME);
}

static int system_sleep(lua_State *L) {
  double seconds = luaL_checknumber(L, 1);
  luaL_argcheck(L, seconds >= 0 && seconds <= INT_MAX, 1, "out of range");
  struct timespec span = {.tv_sec = (time_t)seconds};
  span.tv_nsec = (long)((seconds - (double)span.tv_sec) * 1e9);
  nanosleep(&span, nullptr);
  return 0;
}

static int system_isatty(lua_State *L) {
  lua_pushboolean(L, isatty(fileno(check_file(L, 1))));
  return 1;
}

static int system_terminal_width(lua_State *L) {
  struct winsize size;
  if (ioctl(fileno(check_file(L, 1)), TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    lua_pushinteger(L, size.ws_col);
  else
    lua_pushnil(L);
  return 1;
}

static int is_child(const struct dirent *entry) {
  return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

typedef struct {
  struct dirent **entries;
  int count;
} listing;

static int push_names(lua_State *L) {
  const listing *found = lua_touserdata(L, 1);
  lua_createtable(L, found->count, 0);
  for (int i = 0; i < found->count; i++) {
    lua_pushstring(L, found->entries[i]->d_name);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

/* The names are pushed in a protected call, so that the entries are freed after a Lua error too. */
static int system_list(lua_State *L) {
  const char *path = check_text(L, 1);
  listing found;
  lua_pushcfunction(L, push_names);
  lua_pushlightuserdata(L, &found);
  found.count = scandir(path, &found.entries, is_child, alphasort);
  if (found.count < 0)
    return luaL_fileresult(L, 0, path);
  int status = lua_pcall(L, 1, 1, 0);
  for (int i = 0; i < found.count; i++)
    free(found.entries[i]);
  free(found.entries);
  return status == 0 ? 1 : lua_error(L);
}

static void set_number(lua_State *L, const char *name, double value) {
  lua_pushnumber(L, value);
  lua_setfield(L, -2, name);
}

static int system_stat(lua_State *L) {
  const char *path = check_text(L, 1);
  struct stat status;
  if (stat(path, &status) != 0)
    return luaL_fileresult(L, 0, path);
  lua_createtable(L, 0, 5);
  lua_pushstring(L, S_ISREG(status.st_mode) ? "file" : S_ISDIR(status.st_mode) ? "directory" : "other");
  lua_setfield(L, -2, "type");
  set_number(L, "size", (double)status.st_size);
  set_number(L, "modified", to_seconds(status.st_mtim));
  set_number(L, "device", (double)status.st_dev);
  set_number(L, "inode", (double)status.st_ino);
  return 1;
}

static int ensure_directory(const char *path) {
  struct stat status;
  return mkdir(path, 0777) == 0 || (errno == EEXIST && stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

static int system_mkdir(lua_State *L) {
  const char *path = check_text(L, 1);
  for (const char *slash = strchr(path + (*path == '/'), '/'); slash; slash = strchr(slash + 1, '/')) {
    lua_pushlstring(L, path, (size_t)(slash - path));
    if (!ensure_directory(lua_tostring(L, -1)))
      return luaL_fileresult(L, 0, lua_tostring(L, -1));
    lua_pop(L, 1);
  }
  return luaL_fileresult(L, ensure_directory(path), path);
}

static int system_realpath(lua_State *L) {
  const char *path = check_text(L, 1);
  char resolved[PATH_MAX];
  return push_path(L, realpath(path, resolved), path);
}

static int system_cwd(lua_State *L) {
  char path[PATH_MAX];
  return push_path(L, getcwd(path, sizeof path), nullptr);
}

static int system_temp_dir(lua_State *L) {
  const char *parent = getenv("TMPDIR");
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/moonsieve-XXXXXX", parent && *parent ? parent : "/tmp");
  return push_path(L, mkdtemp(path), path);
}

static int system_getpid(lua_State *L) {
  lua_pushinteger(L, getpid());
  return 1;
}

static int system_getuid(lua_State *L) {
  lua_pushinteger(L, geteuid());
  return 1;
}

static int system_cpu_count(lua_State *L) {
  lua_pushinteger(L, sysconf(_SC_NPROCESSORS_ONLN));
  return 1;
}

static int system_read_some(lua_State *L) {
  char bytes[64 * 1024];
  ssize_t size = read(fileno(check_file(L, 1)), bytes, sizeof bytes);
  if (size < 0)
    return luaL_fileresult(L, 0, nullptr);
  lua_pushlstring(L, bytes, (size_t)size);
  return 1;
}

static int system_can_read(lua_State *L) {
  struct pollfd file = {.fd = fileno(check_file(L, 1)), .events = POLLIN};
  lua_pushboolean(L, poll(&file, 1, 0) != 0);
  return 1;
}

static int system_fsync(lua_State *L) {
  FILE *file = check_file(L, 1);
  return luaL_fileresult(L, fflush(file) == 0 && fsync(fileno(file)) == 0, nullptr);
}

static int system_ftruncate(lua_State *L) {
  FILE *file = check_file(L, 1);
  off_t size = (off_t)luaL_checknumber(L, 2);
  return luaL_fileresult(L, fflush(file) == 0 && ftruncate(fileno(file), size) == 0, nullptr);
}

static int system_flock(lua_State *L) {
  static const char *const names[] = {"exclusive", "try", "unlock", nullptr};
  static const int operations[] = {LOCK_EX, LOCK_EX | LOCK_NB, LOCK_UN};
  int locked = flock(fileno(check_file(L, 1)), operations[luaL_checkoption(L, 2, nullptr, names)]) == 0;
  if (!locked && errno == EWOULDBLOCK) {
    lua_pushboolean(L, 0);
    return 1;
  }
  return luaL_fileresult(L, locked, nullptr);
}

/* Only io.open can make a LuaJIT file, so the file is created here, with its mode, and opened there. */
static int system_open_append(lua_State *L) {
  const char *path = check_text(L, 1);
  int created = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (created >= 0)
    close(created);
  else if (errno != EEXIST)
    return luaL_fileresult(L, 0, path);
  lua_settop(L, 1);
  lua_getglobal(L, "io");
  lua_getfield(L, -1, "open");
  lua_pushvalue(L, 1);
  lua_pushliteral(L, "a+");
  lua_call(L, 2, 3);
  if (lua_isnil(L, -3))
    return 3;
  lua_pop(L, 2);
  FILE *file = check_file(L, -1);
  setvbuf(file, nullptr, _IONBF, 0);
  fcntl(fileno(file), F_SETFD, FD_CLOEXEC);
  return 1;
}

static int system_setenv(lua_State *L) {
  const char *name = check_text(L, 1);
  int status = lua_isnoneornil(L, 2) ? unsetenv(name) : setenv(name, check_text(L, 2), 1);
  return luaL_fileresult(L, status == 0, name);
}

static int system_environ(lua_State *L) {
  lua_newtable(L);
  for (char **entry = environ; *entry; entry++) {
    const char *equals = strchr(*entry, '=');
    if (equals) {
      lua_pushlstring(L, *entry, (size_t)(equals - *entry));
      lua_pushstring(L, equals + 1);
      lua_rawset(L, -3);
    }
  }
  return 1;
}

/* nginx's `coroutine` table has no isyieldable. */
static int system_can_yield(lua_State *L) {
  lua_pushboolean(L, lua_isyieldable(L));
  return 1;
}

/* A signal handler can reach nothing but statics. They are touched only between catch_interrupt(true) and (false). */
static volatile sig_atomic_t interrupted;
static struct sigaction earlier_handler;

static void on_interrupt(int number) {
  interrupted = 1;
  sigaction(number, &earlier_handler, nullptr);
}

static int system_catch_interrupt(lua_State *L) {
  if (lua_toboolean(L, 1))
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART}, &earlier_handler);
  else
    sigaction(SIGINT, &earlier_handler, nullptr);
  interrupted = 0;
  return 0;
}

static int system_interrupted(lua_State *L) {
  lua_pushboolean(L, interrupted);
  return 1;
}

[[gnu::visibility("default")]] int luaopen_moonsieve_system(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"can_read", system_can_read},
      {"can_yield", system_can_yield},
      {"catch_interrupt", system_catch_interrupt},
      {"cpu_count", system_cpu_count},
      {"cwd", system_cwd},
      {"environ", system_environ},
      {"flock", system_flock},
      {"fsync", system_fsync},
      {"ftruncate", system_ftruncate},
      {"getpid", system_getpid},
      {"getuid", system_getuid},
      {"interrupted", system_interrupted},
      {"isatty", system_isatty},
      {"list", system_list},
      {"mkdir", system_mkdir},
      {"monotonic", system_monotonic},
      {"open_append", system_open_append},
      {"read_some", system_read_some},
      {"realpath", system_realpath},
      {"setenv", system_setenv},
      {"sleep", system_sleep},
      {"stat", system_stat},
      {"temp_dir", system_temp_dir},
      {"terminal_width", system_terminal_width},
      {"time", system_time},
      {nullptr, nullptr},
  };
  luaL_newlib(L, functions);
  return 1;
}
