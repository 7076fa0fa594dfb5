/* The Lua state as a library for Python's ctypes, so that one wheel serves every Python. Requests
 * and answers are strings of bytes, which lua/dictum/python/wire.lua defines. One thread makes
 * every call but dt_python_interrupt. */
#include "bind/open.h"

#include <lauxlib.h>
#include <lualib.h>

#define EXPORTED __attribute__((visibility("default")))

enum { GC_PAUSE_PERCENT = 130 };

/* Takes a request from Lua. The answer lasts until the next. */
typedef const char *python_server(const char *request, size_t size, size_t *answer_size);

static lua_State *state;
static python_server *server;
static atomic_int interrupted;

static int ask_python(lua_State *lua) {
  size_t size, answer_size = 0;
  const char *request = luaL_checklstring(lua, 1, &size),
             *answer = server(request, size, &answer_size);
  lua_pushlstring(lua, answer, answer_size);
  return 1;
}

/* Leaves the function that serves Python in the registry. */
static int open_bridge(lua_State *lua) {
  lua_gc(lua, LUA_GCINC, GC_PAUSE_PERCENT, 0, 0);
  luaL_openlibs(lua);
  luaL_requiref(lua, "dictum", luaopen_dictum, true);
  dt_watch_flag(lua, &interrupted);
  lua_getglobal(lua, "require");
  lua_pushliteral(lua, "dictum.python.bridge");
  lua_call(lua, 1, 1);
  lua_pushcfunction(lua, ask_python);
  lua_call(lua, 1, 1);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &server);
  lua_pushboolean(lua, true); /* the place of the last answer, which then needs no memory */
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &state);
  return 0;
}

/* Returns NULL, or why it failed. */
EXPORTED const char *dt_python_open(python_server *serve) {
  server = serve;
  state = luaL_newstate();
  if (!state) return "not enough memory";
  lua_pushcfunction(state, open_bridge);
  return lua_pcall(state, 0, 0, 0) == LUA_OK ? NULL : lua_tostring(state, -1);
}

static int serve_python(lua_State *lua) {
  lua_rawgetp(lua, LUA_REGISTRYINDEX, &server);
  lua_pushlstring(lua, lua_touserdata(lua, 1), lua_tointeger(lua, 2));
  lua_call(lua, 1, 1);
  return 1;
}

/* The answer, which lasts until the next request; or NULL if Lua was interrupted or ran out of
 * memory. */
EXPORTED const char *dt_python_request(const char *request, size_t size, size_t *answer_size) {
  if (!lua_checkstack(state, 3)) return NULL;
  lua_pushcfunction(state, serve_python);
  lua_pushlightuserdata(state, (void *)request);
  lua_pushinteger(state, (lua_Integer)size);
  const char *answer =
      lua_pcall(state, 2, 1, 0) == LUA_OK ? lua_tolstring(state, -1, answer_size) : NULL;
  lua_rawsetp(state, LUA_REGISTRYINDEX, &state);
  return answer;
}

/* It raises at every instruction, so that `pcall` cannot swallow it. */
static void stop(lua_State *lua, lua_Debug *event) {
  (void)event;
  if (!interrupted) return;
  lua_pushliteral(lua, DT_INTERRUPTED);
  lua_error(lua);
}

/* Stops whatever runs, until it is called again with false. */
EXPORTED void dt_python_interrupt(bool wanted) {
  interrupted = wanted;
  lua_sethook(state, stop, wanted ? LUA_MASKCOUNT : 0, 1);
}
