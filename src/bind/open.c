/* Builds the module dictum.native from the table of operations, then runs the Lua library. */
#include "bind/open.h"

#include "bind/dispatch.h"
#include "bind/embedded.h"
#include "bind/topics.h"
#include "kernels/kernels.h"

#include <cblas.h>
#include <lfs.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

static const char host_key[] = "dictum.host";

static dt_host *new_host(lua_State *lua) {
  if (openblas_get_parallel() != OPENBLAS_OPENMP) {
    luaL_error(lua, "dictum needs the OpenMP build of OpenBLAS (libopenblas0-openmp)");
  }
  dt_context context = {0};
  const char *wanted = getenv("DICTUM_KERNELS");
  if (dt_choose_kernels(&context, wanted && *wanted ? wanted : NULL) != DT_OK) {
    luaL_error(lua, "DICTUM_KERNELS: %s", context.message);
  }
  const bool is_set = getenv("OMP_NUM_THREADS") != NULL;
  dt_host *host = lua_newuserdatauv(lua, sizeof *host, 0);
  *host =
      (dt_host){.threads = (int)dt_min(omp_get_max_threads(), is_set ? INT_MAX : dt_core_quota("")),
                .gives_way = !is_set,
                .kernels = context.kernels,
                .seed = 1,
                .random = dt_random_seeded(1)};
  lua_setfield(lua, LUA_REGISTRYINDEX, host_key);
  /* dictum cuts large products into blocks itself, so that they do not depend on the threads.
   * From 0.3.26 on, OpenBLAS goes by OpenMP's count alone. */
  openblas_set_num_threads(1);
  omp_set_num_threads(1);
  return host;
}

/* Adds the functions of some places to the table on top of the stack. */
static void add_operations(lua_State *lua, dt_host *host, int places, bool metamethods) {
  for (const dt_topic *const *topic = dt_topics; *topic; topic++) {
    for (const dt_operation *operation = (*topic)->operations; operation->name; operation++) {
      if (!(operation->places & places) || metamethods != (operation->symbol != NULL)) continue;
      dt_push_operation(lua, host, operation);
      lua_setfield(lua, -2, operation->name);
    }
  }
}

static void push_class(lua_State *lua, dt_host *host, const char *name, int place) {
  const int inherited =
      (place & (DT_SPARSE | DT_DICTIONARY) ? DT_MATRIX : 0) | (place == DT_CRF ? 0 : DT_ARRAY);
  luaL_newmetatable(lua, name);
  add_operations(lua, host, place | inherited, true);
  lua_newtable(lua);
  add_operations(lua, host, inherited, false);
  add_operations(lua, host, place, false);
  lua_setfield(lua, -2, "__index");
}

static int open_native(lua_State *lua) {
  dt_host *host = new_host(lua);
  lua_newtable(lua);
  add_operations(lua, host, DT_LIBRARY | DT_INTERNAL, false);
  lua_newtable(lua);
  add_operations(lua, host, DT_LIBRARY, false);
  lua_setfield(lua, -2, "public");
  lua_newtable(lua);
  for (const dt_class *kind = dt_classes; kind->name; kind++) {
    push_class(lua, host, kind->name, kind->place);
    lua_setfield(lua, -2, kind->name);
  }
  push_class(lua, host, "Traced", DT_SPARSE | DT_DICTIONARY | DT_IMAGE | DT_CRF);
  lua_setfield(lua, -2, "Traced");
  lua_setfield(lua, -2, "classes");
  return 1;
}

/* A searcher for `require`. Chunks are named "=[name]", which tracebacks use to leave them out. */
static int search_embedded(lua_State *lua) {
  const char *stem = luaL_gsub(lua, luaL_checkstring(lua, 1), ".", "/");
  const dt_embedded_file *file = dt_find_embedded(lua_pushfstring(lua, "%s.lua", stem));
  if (!file) file = dt_find_embedded(lua_pushfstring(lua, "%s/init.lua", stem));
  if (!file) return 0;
  const char *chunk = lua_pushfstring(lua, "=[%s]", file->name);
  if (luaL_loadbuffer(lua, file->start, file->end - file->start, chunk) != LUA_OK) lua_error(lua);
  return 1;
}

static void add_searcher(lua_State *lua) {
  lua_getglobal(lua, "package");
  lua_getfield(lua, -1, "searchers");
  for (lua_Integer k = luaL_len(lua, -1); k >= 2; k--) {
    lua_rawgeti(lua, -1, k);
    lua_rawseti(lua, -2, k + 1);
  }
  lua_pushcfunction(lua, search_embedded);
  lua_rawseti(lua, -2, 2);
  lua_pop(lua, 2);
}

int luaopen_dictum(lua_State *lua) {
  add_searcher(lua);
  luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_pushcfunction(lua, luaopen_lfs);
  lua_setfield(lua, -2, "lfs");
  luaL_requiref(lua, "dictum.native", open_native, false);
  lua_getglobal(lua, "require");
  lua_pushliteral(lua, "dictum.library");
  lua_call(lua, 1, 1);
  return 1;
}

static dt_host *host_of(lua_State *lua) {
  lua_getfield(lua, LUA_REGISTRYINDEX, host_key);
  dt_host *host = lua_touserdata(lua, -1);
  lua_pop(lua, 1);
  return host;
}

void dt_watch_flag(lua_State *lua, const atomic_int *flag) { host_of(lua)->cancel = flag; }

void dt_join_cluster(lua_State *lua, const dt_cluster *cluster, int threads) {
  host_of(lua)->cluster = cluster;
  host_of(lua)->threads = (int)dt_clamp(threads, 1, host_of(lua)->threads);
}
