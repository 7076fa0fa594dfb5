#include "bind/operations.h"

#include <cblas.h>
#include <omp.h>

static int threads(dt_call *call) {
  enum { MAX_THREADS = 1024 };
  if (!lua_isnoneornil(call->lua, 1)) {
    const int64_t count = dt_integer_argument(call, 1, "the number of threads", 1);
    if (count > MAX_THREADS) dt_raise(call, "the limit is %d threads", MAX_THREADS);
    call->host->threads = (int)count;
    call->host->gives_way = false;
  }
  lua_pushinteger(call->lua, call->host->threads);
  return 1;
}

static int give_way(dt_call *call) {
  const bool before = call->host->gives_way;
  call->host->gives_way = lua_toboolean(call->lua, 1);
  lua_pushboolean(call->lua, before);
  lua_pushinteger(call->lua, call->context->threads);
  return 2;
}

static int seed(dt_call *call) {
  if (!lua_isnoneornil(call->lua, 1)) {
    call->host->seed = dt_integer_argument(call, 1, "the seed", INT64_MIN);
    call->host->random = dt_random_seeded(call->host->seed);
  }
  lua_pushinteger(call->lua, call->host->seed);
  return 1;
}

static int swap_random(dt_call *call) {
  const int64_t state = dt_integer_argument(call, 1, "the state", INT64_MIN);
  lua_pushinteger(call->lua, (lua_Integer)call->host->random.state);
  call->host->random.state = (uint64_t)state;
  return 1;
}

static int wall_clock(dt_call *call) {
  lua_pushnumber(call->lua, omp_get_wtime());
  return 1;
}

static int kernels(dt_call *call) {
  lua_State *lua = call->lua;
  if (!lua_isnoneornil(lua, 1)) {
    dt_check(call, dt_choose_kernels(call->context, dt_string_argument(call, 1, "the name")));
    call->host->kernels = call->context->kernels;
  }
  lua_pushstring(lua, call->host->kernels->name);
  lua_newtable(lua);
  for (int rank = 0; dt_supported_kernels(rank); rank++) {
    lua_pushstring(lua, dt_supported_kernels(rank)->name);
    lua_rawseti(lua, -2, rank + 1);
  }
  return 2;
}

static int type_name(dt_call *call) {
  luaL_checkany(call->lua, 1);
  if (luaL_getmetafield(call->lua, 1, "__name") != LUA_TSTRING) {
    lua_pushstring(call->lua, luaL_typename(call->lua, 1));
  }
  return 1;
}

static int blas(dt_call *call) {
  lua_pushstring(call->lua, openblas_get_config());
  return 1;
}

static int random_state(dt_call *call) {
  if (!lua_isnoneornil(call->lua, 1))
    call->host->random.state = (uint64_t)dt_integer_argument(call, 1, "the state", INT64_MIN);
  lua_pushinteger(call->lua, (lua_Integer)call->host->random.state);
  return 1;
}

static int reserve(dt_call *call) {
  lua_newuserdatauv(call->lua, dt_integer_argument(call, 1, "the size", 0), 0);
  return 1;
}

static const dt_operation operations[] = {
    {"reserve", DT_INTERNAL, reserve, "(bytes: integer): userdata", .help = "See base/slack.lua."},
    {"threads", DT_LIBRARY, threads, "(count?: integer): integer",
     .help = "Sets or reads the number of threads. Until it is set, that is the cores that the "
             "process may use, and "
             "calls take fewer while other programs keep those busy. Results do not depend on it."},
    {"give_way", DT_INTERNAL, give_way, "(wanted: boolean): boolean, integer",
     .help = "Whether a busy machine gets fewer threads. Returns the old setting, and the threads "
             "of this call."},
    {"seed", DT_LIBRARY, seed, "(seed?: integer): integer",
     .help = "Restarts dictum's random numbers, and sets the default seed of training. The seed "
             "is 1 at the start. Returns it."},
    {"swap_random", DT_INTERNAL, swap_random, "(state: integer): integer",
     .help = "Sets the state of the random numbers, and returns the last."},
    {"clock", DT_LIBRARY, wall_clock, "(): number", .help = "Wall time in seconds."},
    {"kernels", DT_LIBRARY, kernels, "(name?: string): string, string[]",
     .help = "Forces the \"avx512\", \"avx2\" or \"portable\" kernels, as the environment variable "
             "DICTUM_KERNELS does. Returns the name of those in use, and of all that can run."},
    {"type", DT_LIBRARY | DT_SEES_TRACES, type_name, "(value: any): string",
     .help =
         "As Lua's `type`, but names dictum's own: \"Matrix\", \"Sparse\", \"Model\" and so on."},
    {"blas", DT_INTERNAL, blas, .signature = "(): string"},
    {"random_state", DT_INTERNAL, random_state, .signature = "(state?: integer): integer"},
    {0}};

const dt_topic dt_settings_topic = {"Settings", operations};
