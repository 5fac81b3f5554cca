/* moonsieve.process: runs one child and receives the signals that are meant for it. A failure is nil, message, errno.
 */
#include <lauxlib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

constexpr int MAX_WORDS = 32;
constexpr int CANNOT_EXECUTE = 127;
constexpr int KILLED_BY_SIGNAL = 128;
constexpr int SIGNAL_COUNT = 5;

static const char *const signal_names[] = {"TERM", "INT", "QUIT", "HUP", "CHLD", nullptr};
static const int signal_numbers[SIGNAL_COUNT] = {SIGTERM, SIGINT, SIGQUIT, SIGHUP, SIGCHLD};

static sigset_t watched_signals(void) {
  sigset_t set;
  sigemptyset(&set);
  for (int i = 0; i < SIGNAL_COUNT; i++)
    sigaddset(&set, signal_numbers[i]);
  return set;
}

static void become(char *const *words, pid_t parent) {
  /* In a group of its own it does not see a terminal's Ctrl-C, which the parent passes on as it sees fit. */
  setpgid(0, 0);
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGTERM);
#endif
  struct rlimit files;
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  /* A recording that reaches RLIMIT_FSIZE must fail its write, not kill a worker with its requests in flight. */
  (void)signal(SIGXFSZ, SIG_IGN);
  sigset_t watched = watched_signals();
  sigprocmask(SIG_UNBLOCK, &watched, nullptr);
  if (getppid() == parent)
    execvp(words[0], words);
  perror(words[0]);
  _exit(CANNOT_EXECUTE);
}

static int process_spawn(lua_State *L) {
  char *words[MAX_WORDS + 1] = {(char *)luaL_checkstring(L, 1)};
  int count = lua_gettop(L);
  luaL_argcheck(L, count <= MAX_WORDS, count, "too many words");
  for (int i = 1; i < count; i++)
    words[i] = (char *)luaL_checkstring(L, i + 1);

  /* An ignored SIGCHLD is inherited, and would make the child vanish unannounced. */
  if (signal(SIGCHLD, SIG_DFL) == SIG_ERR)
    return luaL_fileresult(L, 0, "signal");
  sigset_t watched = watched_signals();
  sigprocmask(SIG_BLOCK, &watched, nullptr);
  pid_t parent = getpid();
  pid_t child = fork();
  if (child == 0)
    become(words, parent);
  if (child < 0)
    return luaL_fileresult(L, 0, "fork");
  lua_pushinteger(L, child);
  return 1;
}

static int process_next_signal(lua_State *L) {
  lua_Integer milliseconds = (lua_Integer)(luaL_checknumber(L, 1) * 1000);
  struct timespec span = {.tv_sec = milliseconds / 1000, .tv_nsec = milliseconds % 1000 * 1000000};
  sigset_t watched = watched_signals();
  int number = sigtimedwait(&watched, nullptr, &span);
  for (int i = 0; i < SIGNAL_COUNT; i++) {
    if (signal_numbers[i] == number) {
      lua_pushstring(L, signal_names[i]);
      return 1;
    }
  }
  return 0;
}

static pid_t check_child(lua_State *L) {
  lua_Integer child = luaL_checkinteger(L, 1);
  luaL_argcheck(L, child > 0, 1, "not a process");
  return (pid_t)child;
}

static int process_signal(lua_State *L) {
  pid_t child = check_child(L);
  int number = signal_numbers[luaL_checkoption(L, 2, nullptr, signal_names)];
  return luaL_fileresult(L, kill(lua_toboolean(L, 3) ? -child : child, number) == 0, nullptr);
}

static int process_status(lua_State *L) {
  int status;
  if (waitpid(check_child(L), &status, WNOHANG) <= 0)
    return 0;
  lua_pushinteger(L, WIFEXITED(status) ? WEXITSTATUS(status) : KILLED_BY_SIGNAL + WTERMSIG(status));
  return 1;
}

[[gnu::visibility("default")]] int luaopen_moonsieve_process(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"next_signal", process_next_signal}, {"signal", process_signal}, {"spawn", process_spawn},
      {"status", process_status},           {nullptr, nullptr},
  };
  luaL_newlib(L, functions);
  return 1;
}
