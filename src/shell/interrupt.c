#include "shell/interrupt.h"

#include "bind/open.h"

#include <lauxlib.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 3, COROUTINE_STRIDE = 10000, MAX_FRAMES = 12, MAX_DEPTH = 200 };

static lua_State *main_thread;
static atomic_int interrupted;
static _Atomic time_t interrupted_at;

static void stop(lua_State *lua, lua_Debug *event) {
  (void)event;
  if (!interrupted) {
    lua_sethook(lua, lua == main_thread ? NULL : stop, LUA_MASKCOUNT, COROUTINE_STRIDE);
    return;
  }
  lua_sethook(lua, stop, LUA_MASKCOUNT, 1);
  lua_pushliteral(lua, DT_INTERRUPTED);
  lua_error(lua);
}

/* Code that ignores the flag, such as a runaway string pattern, yields to a later Ctrl-C. */
static void on_interrupt(int number) {
  (void)number;
  if (!interrupted) interrupted_at = time(NULL);
  if (time(NULL) - interrupted_at >= PATIENCE_SECONDS) _exit(DT_EXIT_INTERRUPTED);
  interrupted = 1;
  lua_sethook(main_thread, stop, LUA_MASKCOUNT, 1); /* documented as safe in a signal handler */
}

void dt_catch_interrupts(lua_State *lua) {
  main_thread = lua;
  dt_watch_flag(lua, &interrupted);
  sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
}

void dt_release_interrupts(void) { signal(SIGINT, SIG_DFL); }

bool dt_take_interrupt(void) { return atomic_exchange(&interrupted, 0); }

bool dt_is_interrupted(void) { return interrupted; }

bool dt_was_ever_interrupted(void) { return interrupted_at != 0; }

int dt_shell_watch(lua_State *lua) {
  lua_State *thread = lua_isthread(lua, 1) ? lua_tothread(lua, 1) : lua;
  lua_sethook(thread, stop, LUA_MASKCOUNT, COROUTINE_STRIDE);
  return 0;
}

/* A message handler that fills the table in its upvalue. Built-in chunks start with "=[". */
static int record_frames(lua_State *lua) {
  lua_Debug frame;
  for (int level = 1, count = 0;
       level < MAX_DEPTH && count < MAX_FRAMES && lua_getstack(lua, level, &frame); level++) {
    lua_getinfo(lua, "Sl", &frame);
    if (frame.currentline < 1 || (frame.source[0] == '=' && frame.source[1] == '[')) continue;
    lua_pushfstring(lua, "%s:%d", frame.short_src, frame.currentline);
    lua_rawseti(lua, lua_upvalueindex(1), ++count);
  }
  return 1;
}

int dt_shell_protect(lua_State *lua) {
  luaL_checktype(lua, 1, LUA_TFUNCTION);
  lua_newtable(lua);
  lua_pushvalue(lua, -1);
  lua_pushcclosure(lua, record_frames, 1);
  lua_rotate(lua, 1, 2);
  const bool succeeded = lua_pcall(lua, lua_gettop(lua) - 3, LUA_MULTRET, 2) == LUA_OK;
  luaL_checkstack(lua, 2, NULL);
  lua_pushboolean(lua, succeeded);
  lua_replace(lua, 2);
  if (!succeeded) {
    lua_pushvalue(lua, 1);
    lua_pushboolean(lua, dt_take_interrupt());
  }
  return lua_gettop(lua) - 1;
}
