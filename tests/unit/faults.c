#include "faults.h"

#include "bind/open.h"
#include "shell/interrupt.h"

#include <lauxlib.h>
#include <lualib.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum { STARVE, INTERRUPT, HURRY, LARGE_BYTES = 32 << 20 };

static long allowance = -1;
static int fault = STARVE;
static bool refused;

void ration_allocations(long count) { allowance = count; }

static bool grants(size_t size) {
  if (fault == HURRY) return size < LARGE_BYTES;
  if (allowance == 0 && fault == STARVE) {
    refused = true;
    return false;
  }
  if (allowance >= 0 && allowance-- == 0) raise(SIGINT);
  return true;
}

/* The linker sends dictum's calls of malloc here. */
// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size) { return grants(size) ? __real_malloc(size) : NULL; }
// NOLINTEND(bugprone-reserved-identifier)

static void *allocate(void *unused, void *block, size_t old_size, size_t size) {
  (void)unused;
  if (size > 0) return (block && size <= old_size) || grants(size) ? realloc(block, size) : NULL;
  free(block);
  return NULL;
}

/* The timer goes on pressing, so a call that does not yield ends the program. */
static int call_with_fault(lua_State *lua) {
  const long amount = (long)luaL_checkinteger(lua, 1);
  timer_t timer;
  timer_create(CLOCK_MONOTONIC,
               &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGINT}, &timer);
  fault = (int)lua_tointeger(lua, lua_upvalueindex(1));
  refused = false;
  if (fault == HURRY) {
    timer_settime(timer, 0, &(struct itimerspec){{1, 0}, {0, amount * 1000000}}, NULL);
  } else {
    allowance = amount;
  }
  const bool succeeded = lua_pcall(lua, lua_gettop(lua) - 2, 0, 0) == LUA_OK;
  timer_delete(timer);
  allowance = -1;
  fault = STARVE;
  if (succeeded) lua_pushnil(lua);
  lua_pushboolean(lua, succeeded);
  lua_insert(lua, -2);
  lua_pushboolean(lua, dt_take_interrupt() || refused);
  return 3;
}

lua_State *open_faulty_library(void) {
  static const char *const names[] = {"starve", "interrupt", "hurry"};
  lua_State *lua = lua_newstate(allocate, NULL);
  luaL_openlibs(lua);
  luaL_requiref(lua, "dictum", luaopen_dictum, true);
  dt_catch_interrupts(lua);
  lua_newtable(lua);
  for (int kind = STARVE; kind <= HURRY; kind++) {
    lua_pushinteger(lua, kind);
    lua_pushcclosure(lua, call_with_fault, 1);
    lua_setfield(lua, -2, names[kind]);
  }
  lua_setglobal(lua, "faults");
  return lua;
}
