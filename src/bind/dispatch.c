#include "bind/dispatch.h"

#include "bind/tape.h"

#include <omp.h>
#include <stdlib.h>

static int run_body(lua_State *lua) {
  dt_call *call = lua_touserdata(lua, -1);
  lua_pop(lua, 1);
  return dt_run_traced(call);
}

static int raise_named(const dt_call *call) {
  const dt_operation *operation = call->operation;
  lua_State *lua = call->lua;
  if (dt_cancelled(call->context)) {
    lua_pushliteral(lua, DT_INTERRUPTED);
  } else if (!call->located && !(operation->places & DT_INTERNAL) && lua_isstring(lua, -1)) {
    const char *name = operation->symbol ? operation->symbol : operation->name;
    lua_pushfstring(lua, "%s: %s", name, lua_tostring(lua, -1));
  }
  return lua_error(lua);
}

/* Walking the tape runs each adjoint in the name of its own operation. */
static void report_time(const dt_call *call, const dt_operation *called, double seconds) {
  const dt_operation *operation = call->operation;
  luaL_checkstack(call->lua, 3, NULL);
  lua_rawgetp(call->lua, LUA_REGISTRYINDEX, &call->host->timed);
  lua_pushfstring(call->lua, operation == called ? "%s" : "%s (gradient)",
                  operation->symbol ? operation->symbol : operation->name);
  lua_pushnumber(call->lua, seconds);
  lua_call(call->lua, 2, 0);
}

static int dispatch(lua_State *lua) {
  dt_host *host = lua_touserdata(lua, lua_upvalueindex(1));
  const int threads = host->gives_way && host->threads > 1
                          ? dt_spare_cores(&host->load, host->threads)
                          : host->threads;
  dt_context context = {threads, host->kernels, host->cancel, malloc, NULL, "", NULL};
  dt_call call = {lua, &context, host, lua_touserdata(lua, lua_upvalueindex(2)), .located = false};
  lua_pushcfunction(lua, run_body);
  lua_insert(lua, 1);
  lua_pushlightuserdata(lua, &call);
  const double started = host->timed ? omp_get_wtime() : 0;
  int status = lua_pcall(lua, lua_gettop(lua) - 1, LUA_MULTRET, 0);
  dt_release(&context, NULL);
  if (host->timed && started > 0)
    report_time(&call, lua_touserdata(lua, lua_upvalueindex(2)), omp_get_wtime() - started);
  if (status == LUA_OK) return lua_gettop(lua);
  luaL_checkstack(lua, 1, NULL);
  return raise_named(&call);
}

void dt_push_operation(lua_State *lua, dt_host *host, const dt_operation *operation) {
  lua_pushlightuserdata(lua, host);
  lua_pushlightuserdata(lua, (void *)operation);
  lua_pushcclosure(lua, dispatch, 2);
}
