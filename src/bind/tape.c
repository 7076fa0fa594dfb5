#include "bind/tape.h"

#include <string.h>

enum { VALUE = 1, TAPE, GRADIENT };
enum { OPTIONS = 3 };           /* the argument */
enum { LEAST_SPARE = 1 << 15 }; /* bytes */

static bool is_traced(lua_State *lua, int index) {
  return lua_type(lua, index) == LUA_TUSERDATA && luaL_testudata(lua, index, "Traced");
}

/* Replaces the value at `index` by the plain one. */
static void unwrap(lua_State *lua, int index) {
  index = lua_absindex(lua, index);
  if (!is_traced(lua, index)) return;
  lua_getiuservalue(lua, index, VALUE);
  lua_replace(lua, index);
}

static void push_traced(lua_State *lua, int value, int tape) {
  lua_newuserdatauv(lua, 0, GRADIENT);
  luaL_setmetatable(lua, "Traced");
  lua_pushvalue(lua, value);
  lua_setiuservalue(lua, -2, VALUE);
  lua_pushvalue(lua, tape);
  lua_setiuservalue(lua, -2, TAPE);
}

/* Nobody sees the gradient of an intermediate result once its record has been walked. Its buffer,
 * which is still in the cache, then waits in a weak table for the next of its kind and shape. */
static void push_spares(lua_State *lua) {
  if (luaL_getsubtable(lua, LUA_REGISTRYINDEX, "dictum.spares")) return;
  lua_newtable(lua);
  lua_pushliteral(lua, "k");
  lua_setfield(lua, -2, "__mode");
  lua_setmetatable(lua, -2);
}

/* Takes its gradient from the traced value on top, which it pops. */
static void retire_gradient(lua_State *lua) {
  push_spares(lua);
  if (lua_getiuservalue(lua, -2, GRADIENT) != LUA_TNIL &&
      dt_bytes(dt_test_entries(lua, -1)) >= LEAST_SPARE) {
    lua_pushboolean(lua, true);
    lua_rawset(lua, -3);
  } else {
    lua_pop(lua, 1);
  }
  lua_pushnil(lua);
  lua_setiuservalue(lua, -3, GRADIENT);
  lua_pop(lua, 2);
}

/* Pushes an array with any content. */
static void push_buffer(dt_call *call, dt_type type, const dt_shape *shape, bool image) {
  lua_State *lua = call->lua;
  push_spares(lua);
  for (lua_pushnil(lua); lua_next(lua, -2);) {
    lua_pop(lua, 1);
    const dt_array spare = dt_array_argument(call, -1, "a spare");
    if (spare.type != type || spare.shape.rank != shape->rank ||
        !dt_same_sides(&spare.shape, shape) || dt_is_image(lua, -1) != image)
      continue;
    lua_pushvalue(lua, -1);
    lua_pushnil(lua);
    lua_rawset(lua, -4);
    return;
  }
  dt_push_array(call, type, shape);
  if (image) dt_mark_image(lua);
}

/* The gradient of the traced value on top, which it pops. If it has none and `made` is not NULL, it
 * gets one with any content, and `made` says so. */
static const dt_matrix *take_gradient(dt_call *call, bool *made) {
  lua_State *lua = call->lua;
  const int traced = lua_gettop(lua);
  const bool absent = lua_getiuservalue(lua, traced, GRADIENT) == LUA_TNIL;
  if (made) *made = absent;
  if (absent && made) {
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    lua_getiuservalue(lua, traced, VALUE);
    const dt_crf *crf = dt_test_crf(lua, -1);
    const dt_array value = crf ? (dt_array){DT_F64, {2, {dt_crf_numbers(crf), 1}}, NULL}
                               : dt_outline_argument(call, -1, "a traced value");
    push_buffer(call, dt_real_type(value.type), &value.shape, dt_is_image(lua, -1));
    lua_pushvalue(lua, -1);
    lua_setiuservalue(lua, traced, GRADIENT);
  }
  const dt_matrix *gradient = dt_test_entries(lua, -1);
  lua_settop(lua, traced - 1);
  return gradient;
}

/* The same, but a new one is full of zeros. */
static const dt_matrix *take_sum(dt_call *call) {
  bool made;
  const dt_matrix *gradient = take_gradient(call, &made);
  if (made) dt_check(call, dt_fill(call->context, gradient, 0, 0));
  return gradient;
}

static bool push_if_traced(dt_call *call, const dt_pull *pull, int argument) {
  lua_rawgeti(call->lua, pull->record, argument);
  if (is_traced(call->lua, -1)) return true;
  lua_pop(call->lua, 1);
  return false;
}

const dt_matrix *dt_gradient_of(dt_call *call, const dt_pull *pull, int argument) {
  return push_if_traced(call, pull, argument) ? take_sum(call) : NULL;
}

const dt_matrix *dt_gradient_of_option(dt_call *call, const dt_pull *pull, const char *name) {
  const char *const *names = call->operation->rule->options;
  for (int k = 0; names && names[k] && OPTIONS + k < pull->arguments; k++) {
    if (strcmp(names[k], name) == 0) return dt_gradient_of(call, pull, OPTIONS + 1 + k);
  }
  return NULL;
}

dt_inflow dt_begin_inflow(dt_call *call, const dt_pull *pull, int argument, dt_type type,
                          bool can_add) {
  dt_inflow flow = {0};
  if (!push_if_traced(call, pull, argument)) return flow;
  bool made;
  const dt_matrix *gradient = take_gradient(call, &made);
  flow.target = *gradient;
  if (gradient->type == type && (made || can_add)) {
    flow.base = made ? NULL : gradient;
    return flow;
  }
  if (made) dt_check(call, dt_fill(call->context, gradient, 0, 0));
  dt_check(call, dt_matrix_new(call->context, type, DT_SHAPE_OF(gradient), &flow.target));
  flow.pending = gradient;
  return flow;
}

void dt_end_inflow(dt_call *call, const dt_inflow *flow) {
  if (flow->pending)
    dt_check(call, dt_combine(call->context, DT_ADD, flow->pending, &flow->target, flow->pending));
}

/* Turns one list with a traced value into as many arguments. */
static void spread_list(lua_State *lua) {
  if (lua_gettop(lua) != 1 || !lua_istable(lua, 1)) return;
  const int count = (int)lua_rawlen(lua, 1);
  bool traced = false;
  for (int k = 1; k <= count && !traced; k++) {
    lua_rawgeti(lua, 1, k);
    traced = is_traced(lua, -1);
    lua_pop(lua, 1);
  }
  if (!traced) return;
  luaL_checkstack(lua, count + LUA_MINSTACK, "too many parts");
  for (int k = 1; k <= count; k++) lua_rawgeti(lua, 1, k);
  lua_remove(lua, 1);
}

/* Pushes the one tape that the traced arguments share, and refuses those that the rule does. */
static void push_tape(dt_call *call, int count) {
  lua_State *lua = call->lua;
  const dt_rule *rule = call->operation->rule;
  if (!rule) dt_raise(call, "it has no derivative; dictum.operation can give it one");
  lua_pushnil(lua);
  for (int k = 1; k <= count; k++) {
    if (!is_traced(lua, k)) continue;
    if (rule->arguments != -1 && !(rule->options && k > OPTIONS) &&
        (k > 8 || !(rule->arguments >> (k - 1) & 1))) {
      dt_raise(call, "it has no derivative with respect to argument %d", k);
    }
    lua_getiuservalue(lua, k, TAPE);
    if (rule->adjoint && !lua_isnil(lua, -2) && !lua_rawequal(lua, -1, -2)) {
      dt_raise(call,
               "its arguments come from different calls of dictum.grad, which cannot be nested");
    }
    lua_replace(lua, -2);
  }
  if (rule->adjoint && lua_getfield(lua, -1, "closed") != LUA_TNIL) {
    dt_raise(call, "a traced value has outlived its dictum.grad; keep dictum.detach(x) instead");
  }
  lua_settop(lua, count + 1);
}

/* Rises whenever one of the arguments is changed in place. */
static lua_Integer count_changes(lua_State *lua, int count) {
  lua_Integer changes = 0;
  for (int k = 1; k <= count; k++) changes += dt_changes(lua, k);
  return changes;
}

/* Tables of indices or options may be changed later, so the record keeps its own. */
static void push_snapshot(lua_State *lua, int index) {
  if (!lua_istable(lua, index)) {
    lua_pushvalue(lua, index);
    return;
  }
  lua_newtable(lua);
  for (lua_pushnil(lua); lua_next(lua, index);) {
    lua_pushvalue(lua, -2);
    lua_insert(lua, -2);
    lua_rawset(lua, -4);
  }
}

/* Makes arguments of the options that may be traced, and leaves their plain values in a copy of the
 * table. */
static void spread_options(lua_State *lua, const char *const *names) {
  lua_settop(lua, OPTIONS);
  if (!lua_istable(lua, OPTIONS)) return;
  push_snapshot(lua, OPTIONS);
  lua_replace(lua, OPTIONS);
  for (; *names; names++) {
    lua_getfield(lua, OPTIONS, *names);
    lua_pushvalue(lua, -1);
    unwrap(lua, -1);
    lua_setfield(lua, OPTIONS, *names);
  }
}

/* Pushes a record of the arguments, and unwraps them. */
static void begin_record(dt_call *call, int count) {
  lua_State *lua = call->lua;
  lua_createtable(lua, count, 6);
  for (int k = 1; k <= count; k++) {
    push_snapshot(lua, k);
    lua_rawseti(lua, -2, k);
    unwrap(lua, k);
  }
  dt_set_integer(call, "count", count);
  dt_set_integer(call, "changes", count_changes(lua, count));
  lua_pushlightuserdata(lua, (void *)call->operation);
  lua_setfield(lua, -2, "operation");
}

static int run_body(lua_State *lua) {
  dt_call *call = lua_touserdata(lua, -1);
  lua_pop(lua, 1);
  return call->operation->body(call);
}

int dt_run_traced(dt_call *call) {
  lua_State *lua = call->lua;
  const dt_operation *operation = call->operation;
  if (operation->rule && operation->rule->arguments == -1) spread_list(lua);
  if (operation->rule && operation->rule->options) spread_options(lua, operation->rule->options);
  const int count = lua_gettop(lua);
  bool traced = false;
  for (int k = 1; k <= count; k++) traced = traced || is_traced(lua, k);
  if (!traced || operation->places & DT_SEES_TRACES) return operation->body(call);

  call->traced = true;
  push_tape(call, count);
  call->parted = lua_getfield(lua, -1, "parted") != LUA_TNIL;
  lua_pop(lua, 1);
  begin_record(call, count);
  enum { THE_TAPE = 1, THE_RECORD, FIRST_RESULT };
  lua_pushcfunction(lua, run_body);
  lua_rotate(lua, 1, 3);
  lua_pushlightuserdata(lua, call);
  lua_call(lua, count + 1, LUA_MULTRET);
  const int results = lua_gettop(lua) - THE_RECORD;
  if (!operation->rule->adjoint) return results;
  luaL_checkstack(lua, LUA_MINSTACK, NULL);
  lua_createtable(lua, results, 0);
  for (int k = 0; k < results && k < DT_MAX_RESULTS; k++) {
    const dt_matrix *matrix = dt_test_entries(lua, FIRST_RESULT + k);
    const bool labels = k == 0 && operation->rule->results > 1 && matrix && matrix->type == DT_I32;
    if (k < operation->rule->results && !labels) {
      push_traced(lua, FIRST_RESULT + k, THE_TAPE);
      lua_replace(lua, FIRST_RESULT + k);
    }
    lua_pushvalue(lua, FIRST_RESULT + k);
    lua_rawseti(lua, -2, k + 1);
  }
  lua_setfield(lua, THE_RECORD, "results");
  lua_pushvalue(lua, THE_RECORD);
  lua_rawseti(lua, THE_TAPE, (lua_Integer)lua_rawlen(lua, THE_TAPE) + 1);
  return results;
}

/* Runs the adjoint of one record, in the name of its operation. */
static int pull_record(dt_call *call) {
  enum { SPARE = 4 }; /* slots that keep optional arguments nil */
  lua_State *lua = call->lua;
  lua_getfield(lua, 1, "operation");
  lua_getfield(lua, 1, "count");
  lua_getfield(lua, 1, "changes");
  call->operation = lua_touserdata(lua, 2);
  dt_pull pull = {.arguments = (int)lua_tointeger(lua, 3)};
  const lua_Integer changes = lua_tointeger(lua, 4);
  lua_settop(lua, 1);
  luaL_checkstack(lua, pull.arguments + SPARE + LUA_MINSTACK, NULL);
  for (int k = 1; k <= pull.arguments + SPARE; k++) {
    lua_rawgeti(lua, 1, k);
    unwrap(lua, -1);
  }
  lua_rotate(lua, 1, -1);
  pull.record = lua_gettop(lua);
  lua_getfield(lua, pull.record, "results");
  pull.results = pull.record + 2;
  for (int k = 0; k < DT_MAX_RESULTS; k++) {
    lua_rawgeti(lua, pull.record + 1, k + 1);
    if (!is_traced(lua, -1)) continue;
    lua_pushvalue(lua, -1);
    pull.seeds[k] = take_gradient(call, NULL);
    unwrap(lua, -1);
  }
  if (!pull.seeds[0] && !pull.seeds[1] && !pull.seeds[2]) return 0;
  if (count_changes(lua, pull.arguments) != changes) {
    dt_raise(call, "an argument was changed by `set` before the gradient was taken; change a copy");
  }
  call->traced = true;
  call->operation->rule->adjoint(call, &pull);
  luaL_checkstack(lua, LUA_MINSTACK, NULL);
  for (int k = 0; k < DT_MAX_RESULTS; k++) {
    if (!pull.seeds[k]) continue;
    lua_rawgeti(lua, pull.record + 1, k + 1);
    retire_gradient(lua);
  }
  return 0;
}

static int trace_value(dt_call *call) {
  push_traced(call->lua, 1, 2);
  return 1;
}

static int untrace(dt_call *call) {
  lua_settop(call->lua, 1);
  if (!is_traced(call->lua, 1)) return 1;
  for (int slot = VALUE; slot <= GRADIENT; slot++) lua_getiuservalue(call->lua, 1, slot);
  return 3;
}

static int add_gradient(dt_call *call) {
  const dt_array given = dt_array_argument(call, 2, "the gradient");
  lua_settop(call->lua, 2);
  lua_pushvalue(call->lua, 1);
  const dt_matrix *into = take_sum(call), entries = dt_entries(&given);
  lua_getiuservalue(call->lua, 1, GRADIENT);
  const dt_shape wanted = dt_array_argument(call, 3, "the argument").shape;
  if (!dt_same_sides(&given.shape, &wanted)) {
    dt_raise(call, "the gradient is %s but the argument is %s", DT_SPELL(&given.shape),
             DT_SPELL(&wanted));
  }
  dt_check(call, dt_pull_copy(call->context, &entries, 1, into));
  return 0;
}

void dt_pass_seed(dt_call *call, const dt_pull *pull, int argument) {
  dt_inflow flow = dt_begin_inflow(call, pull, argument, pull->seeds[0]->type, true);
  if (!flow.target.data) return;
  const dt_matrix seed = {flow.target.type, DT_SHAPE_OF(&flow.target), pull->seeds[0]->data};
  dt_check(call, flow.base ? dt_combine(call->context, DT_ADD, flow.base, &seed, &flow.target)
                           : dt_copy(call->context, &seed, &flow.target));
  dt_end_inflow(call, &flow);
}

void dt_ask_for_parting(dt_call *call, const dt_pull *pull) {
  lua_pushboolean(call->lua, true);
  lua_setfield(call->lua, pull->record, "repeats");
}

static void pull_copy(dt_call *call, const dt_pull *pull) {
  const dt_type type = dt_outline_argument(call, pull->results, "the result").type;
  if (type == DT_I32 && dt_outline_argument(call, 1, "the matrix").type != DT_I32)
    dt_raise(call, "it has no derivative for i32");
  dt_pass_seed(call, pull, 1);
}

static void pull_transpose(dt_call *call, const dt_pull *pull) {
  const dt_matrix *seed = pull->seeds[0],
                  turned = dt_push_matrix(call, seed->type, seed->cols, seed->rows);
  dt_check(call, dt_transpose(call->context, seed, &turned));
  dt_check(call, dt_pull_copy(call->context, &turned, 1, dt_gradient_of(call, pull, 1)));
}

const dt_rule dt_plain_rule = {NULL, -1, .results = 0}, dt_copy_rule = {pull_copy, 1, .results = 1},
              dt_transpose_rule = {pull_transpose, 1, .results = 1};

static const dt_operation operations[] = {
    {"trace_value", DT_INTERNAL | DT_SEES_TRACES, trace_value,
     .signature = "(value: any, tape: table): any"},
    {"untrace", DT_INTERNAL | DT_SEES_TRACES, untrace, "(value: any): any, table?, Matrix?",
     .help =
         "The plain value; and of a traced one, its tape and any gradient that has reached it."},
    {"add_gradient", DT_INTERNAL | DT_SEES_TRACES, add_gradient,
     .signature = "(traced: any, gradient: Operand)"},
    {"pull_record", DT_INTERNAL, pull_record, .signature = "(record: table)"},
    {0}};

const dt_topic dt_tape_topic = {"Gradients", operations};
