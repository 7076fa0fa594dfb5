#include "bind/embedded.h"
#include "bind/operations.h"
#include "io/process.h"

#include <cblas.h>
#include <omp.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static int threads(dt_call *call) {
  enum { MAX_THREADS = 1024 };
  if (!lua_isnoneornil(call->lua, 1)) {
    const int64_t count = dt_integer_argument(call, 1, "the number of threads", 1);
    if (count > MAX_THREADS) dt_raise(call, "the limit is %d threads", MAX_THREADS);
    call->host->threads = (int)count;
  }
  lua_pushinteger(call->lua, call->host->threads);
  return 1;
}

static int seed(dt_call *call) {
  if (!lua_isnoneornil(call->lua, 1)) {
    call->host->seed = dt_integer_argument(call, 1, "the seed", INT64_MIN);
    call->host->random = dt_random_seeded(call->host->seed);
  }
  lua_pushinteger(call->lua, call->host->seed);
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

static int is_terminal(dt_call *call) {
  lua_pushboolean(call->lua, isatty((int)dt_integer_argument(call, 1, "the descriptor", 0)));
  return 1;
}

static int terminal_size(dt_call *call) {
  struct winsize size;
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
    size = (struct winsize){.ws_row = 24, .ws_col = 100};
  lua_pushinteger(call->lua, size.ws_col);
  lua_pushinteger(call->lua, size.ws_row);
  return 2;
}

static int run_program(dt_call *call) {
  lua_State *lua = call->lua;
  size_t size;
  const char *input = luaL_checklstring(lua, 2, &size);
  const int64_t count = luaL_len(lua, 1);
  const char **arguments = dt_scratch(call, count + 1, sizeof *arguments);
  for (int64_t k = 0; k < count; k++) {
    lua_rawgeti(lua, 1, k + 1);
    arguments[k] = dt_string_argument(call, lua_gettop(lua), "each argument");
    lua_pop(lua, 1);
  }
  arguments[count] = NULL;
  dt_outcome outcome;
  dt_check(call, dt_run_program(call->context, arguments,
                                &(dt_buffer){(unsigned char *)input, (int64_t)size}, &outcome));
  lua_pushinteger(lua, outcome.status);
  lua_pushlstring(lua, (const char *)outcome.output.bytes, outcome.output.size);
  lua_pushlstring(lua, (const char *)outcome.errors.bytes, outcome.errors.size);
  return 3;
}

static int scratch_folder(dt_call *call) {
  const char *base = getenv("TMPDIR");
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/dictum-XXXXXX", base && *base ? base : P_tmpdir);
  if (!mkdtemp(path)) dt_check_file(call, path, dt_system_error(call->context));
  lua_pushstring(call->lua, path);
  return 1;
}

static int time_operations(dt_call *call) {
  lua_settop(call->lua, 1);
  call->host->timed = lua_isfunction(call->lua, 1);
  lua_rawsetp(call->lua, LUA_REGISTRYINDEX, &call->host->timed);
  return 0;
}

static int random_state(dt_call *call) {
  if (!lua_isnoneornil(call->lua, 1))
    call->host->random.state = (uint64_t)dt_integer_argument(call, 1, "the state", INT64_MIN);
  lua_pushinteger(call->lua, (lua_Integer)call->host->random.state);
  return 1;
}

static int embedded(dt_call *call) {
  const char *name = dt_string_argument(call, 1, "the name");
  const dt_embedded_file *file = dt_find_embedded(name);
  if (!file) dt_raise(call, "%s is not built in", name);
  lua_pushlstring(call->lua, file->start, file->end - file->start);
  return 1;
}

static int embedded_names(dt_call *call) {
  lua_newtable(call->lua);
  for (int k = 0; dt_embedded_files[k].name; k++) {
    lua_pushstring(call->lua, dt_embedded_files[k].name);
    lua_rawseti(call->lua, -2, k + 1);
  }
  return 1;
}

static void set_text(dt_call *call, const char *name, const char *text) {
  lua_pushstring(call->lua, text);
  lua_setfield(call->lua, -2, name);
}

static void push_description(dt_call *call, const dt_topic *topic, const dt_operation *operation) {
  lua_newtable(call->lua);
  set_text(call, "topic", topic->title);
  set_text(call, "name", operation->name);
  set_text(call, "signature", operation->signature);
  set_text(call, "help", operation->help);
  set_text(call, "symbol", operation->symbol);
  dt_set_flag(call, "public", operation->places & DT_LIBRARY);
  for (const dt_class *kind = dt_classes; kind->name; kind++) {
    if (operation->places & kind->place) set_text(call, "class", kind->name);
  }
  dt_set_flag(call, "differentiable", operation->rule && operation->rule->adjoint);
  dt_push_declarations(call->lua, operation);
  lua_setfield(call->lua, -2, "options");
}

static int describe_operations(dt_call *call) {
  lua_newtable(call->lua);
  int count = 0;
  for (const dt_topic *const *topic = dt_topics; *topic; topic++) {
    for (const dt_operation *operation = (*topic)->operations; operation->name; operation++) {
      if (!operation->signature) continue;
      push_description(call, *topic, operation);
      lua_rawseti(call->lua, -2, ++count);
    }
  }
  return 1;
}

static const dt_operation operations[] = {
    {"threads", DT_LIBRARY, threads, "(count?: integer): integer",
     .help = "Sets or reads the number of threads. Results do not depend on it."},
    {"seed", DT_LIBRARY, seed, "(seed?: integer): integer",
     .help = "Restarts dictum's random numbers, and sets the default seed of training. The seed "
             "is 1 at the start. Returns it."},
    {"clock", DT_LIBRARY, wall_clock, "(): number", .help = "Wall time in seconds."},
    {"kernels", DT_LIBRARY, kernels, "(name?: string): string, string[]",
     .help = "Forces the \"avx512\", \"avx2\" or \"portable\" kernels, as the environment variable "
             "DICTUM_KERNELS does. Returns the name of those in use, and of all that can run."},
    {"type", DT_LIBRARY | DT_SEES_TRACES, type_name, "(value: any): string",
     .help =
         "As Lua's `type`, but names dictum's own: \"Matrix\", \"Sparse\", \"Model\" and so on."},
    {"blas", DT_INTERNAL, blas, .signature = "(): string"},
    {"is_terminal", DT_INTERNAL, is_terminal, .signature = "(descriptor: integer): boolean"},
    {"terminal_size", DT_INTERNAL, terminal_size, "(): integer, integer",
     .help = "Columns and rows."},
    {"run_program", DT_INTERNAL, run_program,
     "(arguments: string[], input: string): integer, string, string",
     .help = "Its status, output and errors."},
    {"scratch_folder", DT_INTERNAL, scratch_folder, .signature = "(): string"},
    {"time_operations", DT_INTERNAL, time_operations, "(record?: function)",
     .help = "Has `record` called with the name and the seconds of each operation."},
    {"random_state", DT_INTERNAL, random_state, .signature = "(state?: integer): integer"},
    {"embedded", DT_INTERNAL, embedded, .signature = "(name: string): string"},
    {"embedded_names", DT_INTERNAL, embedded_names, .signature = "(): string[]"},
    {"describe_operations", DT_INTERNAL, describe_operations, .signature = "(): Entry[]"},
    {0}};

const dt_topic dt_system_topic = {"Settings", operations};
