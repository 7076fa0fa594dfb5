/* L-BFGS by liblbfgs, on a function written in Lua. */
#include "bind/operations.h"

#include <lbfgs.h>
#include <math.h>
#include <string.h>

typedef struct search {
  dt_call *call;
  const double *x;
  double *gradient, value;
  int count, iterations;
  bool failed; /* the error is on top of the stack */
} search;

static int call_function(lua_State *lua) {
  search *state = lua_touserdata(lua, 1);
  const dt_matrix x = dt_push_matrix(state->call, DT_F64, state->count, 1);
  memcpy(x.data, state->x, dt_bytes(&x));
  lua_call(lua, 1, 2);
  const dt_matrix *gradient = dt_test_matrix(lua, -1);
  if (!gradient || dt_count(gradient) != state->count) return luaL_error(lua, "no gradient");
  dt_load(gradient, 0, state->count, state->gradient);
  state->value = lua_tonumber(lua, -2);
  return 0;
}

/* liblbfgs cannot be stopped from here. After an error it gets a flat function, and soon ends. */
static double evaluate(void *instance, const double *x, double *gradient, int count, double step) {
  (void)step;
  search *state = instance;
  lua_State *lua = state->call->lua;
  state->x = x;
  state->gradient = gradient;
  if (!state->failed) {
    lua_pushcfunction(lua, call_function);
    lua_pushlightuserdata(lua, state);
    lua_pushvalue(lua, 1);
    state->failed = lua_pcall(lua, 2, 0, 0) != LUA_OK;
  }
  if (state->failed) memset(gradient, 0, count * sizeof *gradient);
  return state->value;
}

static int count_iteration(void *instance, const double *x, const double *gradient, double value,
                           double x_norm, double gradient_norm, double step, int count,
                           int iteration, int evaluations) {
  (void)x, (void)gradient, (void)value, (void)x_norm, (void)gradient_norm, (void)step, (void)count,
      (void)evaluations;
  search *state = instance;
  state->iterations = iteration;
  return state->failed;
}

static int run_lbfgs(dt_call *call) {
  const dt_matrix start = dt_matrix_argument(call, 2, "the start");
  if (dt_count(&start) > INT32_MAX) dt_raise(call, "there are too many variables");
  lbfgs_parameter_t settings;
  lbfgs_parameter_init(&settings);
  settings.max_iterations = (int)dt_min(dt_integer_argument(call, 3, "iterations", 1), INT32_MAX);
  settings.epsilon = dt_number_argument(call, 4, "tolerance");
  settings.m = (int)dt_min(dt_integer_argument(call, 5, "memory", 1), 1000);
  const dt_matrix x = dt_push_copy(call, &start, DT_F64);
  search state = {.call = call, .count = (int)dt_count(&x)};
  const int outcome =
      lbfgs(state.count, x.data, NULL, evaluate, count_iteration, &state, &settings);
  if (state.failed) return lua_error(call->lua);
  if (outcome == LBFGSERR_OUTOFMEMORY) dt_raise(call, "not enough memory");
  lua_pushinteger(call->lua, state.iterations);
  lua_pushboolean(call->lua, outcome >= 0);
  return 3;
}

static const dt_operation operations[] = {
    {"run_lbfgs", DT_INTERNAL, run_lbfgs,
     "(f: function, x: Matrix, iterations: integer, tolerance: number, memory: integer): Matrix, "
     "integer, boolean",
     .help = "`f` maps a column to its value and gradient. Returns x, the iterations, and whether "
             "it converged."},
    {0}};

const dt_topic dt_minimise_topic = {"Optimisers", operations};
