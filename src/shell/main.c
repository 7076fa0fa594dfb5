/* Starts Lua, and hands the command line to lua/dictum/shell/main.lua. */
#include "bind/open.h"
#include "shell/interrupt.h"
#include "shell/launcher.h"
#include "shell/line.h"
#include "shell/output.h"
#include "shell/picture.h"
#include "shell/workers.h"

#include <lauxlib.h>
#include <lualib.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { GC_PAUSE_PERCENT = 130 };

static int open_terminal(lua_State *lua) {
  static const luaL_Reg functions[] = {{"protect", dt_shell_protect},
                                       {"watch", dt_shell_watch},
                                       {"read_line", dt_shell_read_line},
                                       {"remember", dt_shell_remember},
                                       {"load_history", dt_shell_load_history},
                                       {"draw", dt_shell_draw},
                                       {"has_pixels", dt_shell_has_pixels},
                                       {"run_workers", dt_shell_run_workers},
                                       {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}

static int run(lua_State *lua) {
  char **arguments = lua_touserdata(lua, 1);
  /* The heap is a few large matrices: collecting often is cheap, and holds down the peak. */
  lua_gc(lua, LUA_GCINC, GC_PAUSE_PERCENT, 0, 0);
  luaL_openlibs(lua);
  dt_check_printing(lua);
  luaL_requiref(lua, "dictum", luaopen_dictum, true);
  luaL_requiref(lua, "dictum.terminal", open_terminal, false);
  /* A launcher stops its ranks itself. */
  if (!dt_join_launched_job(lua)) dt_catch_interrupts(lua);
  lua_getglobal(lua, "require");
  lua_pushliteral(lua, "dictum.shell.main");
  lua_call(lua, 1, 1);
  lua_newtable(lua);
  for (int k = 0; arguments[k]; k++) {
    lua_pushstring(lua, arguments[k]);
    lua_rawseti(lua, -2, k);
  }
  lua_call(lua, 1, 1);
  return 1;
}

/* Loops make and drop matrices of megabytes. By default each would go back to the system and
 * be faulted in afresh, which takes longer than filling it. */
static void keep_freed_memory(void) {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 512 << 20);
}

/* Runs at every exit, `os.exit` too. After Ctrl-C a factorisation may still be running out
 * (core/job.h), and OpenBLAS's destructor would unmap its buffers. */
static void leave(int status, void *unused) {
  (void)unused;
  const int ending = dt_finish_output(status);
  if (ending == status && !dt_was_ever_interrupted()) return;
  fflush(NULL);
  _exit(ending);
}

int main(int count, char **arguments) {
  (void)count;
  keep_freed_memory();
  on_exit(leave, NULL);
  signal(SIGXFSZ, SIG_IGN); /* a write past `ulimit -f` then fails as any other does */
  lua_State *lua = luaL_newstate();
  if (!lua) return EXIT_FAILURE;
  lua_pushcfunction(lua, run);
  lua_pushlightuserdata(lua, arguments);
  int status = EXIT_FAILURE;
  if (lua_pcall(lua, 1, 1, 0) == LUA_OK) {
    status = (int)lua_tointeger(lua, -1);
  } else {
    fprintf(stderr, "dictum: %s\n", lua_tostring(lua, -1));
    if (dt_take_interrupt()) status = DT_EXIT_INTERRUPTED;
  }
  dt_release_interrupts();
  lua_close(lua);
  return status;
}
