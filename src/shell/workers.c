#include "shell/workers.h"

#include "core/context.h"
#include "shell/interrupt.h"

#include <errno.h>
#include <lauxlib.h>
#include <omp.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORK = 3, DONE = 4, MAX_WORKERS = 256, POLL_MILLISECONDS = 2 };

typedef struct worker {
  pid_t process; /* 0 if the place is free */
  lua_Integer job;
  FILE *result; /* a file, so that no pipe can fill */
} worker;

static void release(worker *one) {
  if (one->process > 0) {
    kill(one->process, SIGKILL);
    waitpid(one->process, NULL, 0);
  }
  if (one->result) fclose(one->result);
  *one = (worker){0};
}

static int release_all(lua_State *lua) {
  worker *all = lua_touserdata(lua, 1);
  for (int k = 0; k < MAX_WORKERS; k++) release(all + k);
  return 0;
}

static _Noreturn void work(lua_State *lua, const worker *one, pid_t parent) {
  omp_set_max_active_levels(0); /* OpenMP's threads were not copied */
  lua_pushvalue(lua, WORK);
  lua_pushinteger(lua, one->job);
  size_t size = 0;
  const bool ran = prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
                   lua_pcall(lua, 1, 1, 0) == LUA_OK;
  const char *bytes = ran ? lua_tolstring(lua, -1, &size) : NULL;
  const bool written =
      bytes && fwrite(bytes, 1, size, one->result) == size && fflush(one->result) == 0;
  fflush(NULL);
  _exit(written ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void start(lua_State *lua, worker *one, lua_Integer job) {
  const pid_t parent = getpid();
  *one = (worker){.job = job, .result = tmpfile()};
  fflush(NULL);
  one->process = one->result ? fork() : -1;
  if (one->process < 0) luaL_error(lua, "cannot start a worker: %s", strerror(errno));
  if (one->process == 0) work(lua, one, parent);
}

static void finish(lua_State *lua, worker *one, int status) {
  one->process = 0;
  lua_pushvalue(lua, DONE);
  lua_pushinteger(lua, one->job);
  const long size = status == 0 && fseek(one->result, 0, SEEK_END) == 0 ? ftell(one->result) : 0;
  if (size > 0) {
    luaL_Buffer buffer;
    rewind(one->result);
    char *bytes = luaL_buffinitsize(lua, &buffer, size);
    luaL_pushresultsize(&buffer, fread(bytes, 1, size, one->result));
  } else {
    lua_pushnil(lua);
  }
  release(one);
  lua_call(lua, 2, 0);
}

int dt_shell_run_workers(lua_State *lua) {
  const lua_Integer jobs = luaL_checkinteger(lua, 1),
                    at_once = dt_clamp(luaL_checkinteger(lua, 2), 1, MAX_WORKERS);
  worker *all =
      memset(lua_newuserdatauv(lua, MAX_WORKERS * sizeof *all, 0), 0, MAX_WORKERS * sizeof *all);
  lua_newtable(lua);
  lua_pushcfunction(lua, release_all);
  lua_setfield(lua, -2, "__close");
  lua_setmetatable(lua, -2);
  lua_toclose(lua, -1);
  for (lua_Integer started = 0, ended = 0; ended < jobs; poll(NULL, 0, POLL_MILLISECONDS)) {
    if (dt_is_interrupted()) luaL_error(lua, DT_INTERRUPTED);
    for (worker *one = all; one < all + at_once; one++) {
      int status = EXIT_FAILURE;
      if (one->process && waitpid(one->process, &status, WNOHANG) != 0) {
        finish(lua, one, status);
        ended++;
      }
      if (!one->process && started < jobs) start(lua, one, ++started);
    }
  }
  return 0;
}
