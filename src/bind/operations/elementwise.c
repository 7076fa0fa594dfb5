#include "core/elementwise.h"
#include "bind/arithmetic.h"
#include "bind/operations.h"

#include <math.h>

static bool is_number(const dt_call *call, int index) {
  return lua_type(call->lua, index) == LUA_TNUMBER;
}

/* As dt_array_argument, but a number takes the type of what it meets if that can hold it. */
static dt_array operand(dt_call *call, int index, int partner) {
  const dt_array given = dt_array_argument(call, index, "each operand");
  if (!is_number(call, index) || is_number(call, partner)) return given;
  const dt_type type = dt_outline_argument(call, partner, "each operand").type;
  dt_matrix number = dt_entries(&given);
  const bool whole = lua_isinteger(call->lua, index) && fabs(dt_get(&number, 0)) <= INT32_MAX;
  dt_check(call, dt_as_type(call->context, &number, whole ? type : dt_real_type(type), &number));
  return dt_as_array(&number);
}

/* Gives the result on top its kind: a plain number if all `count` operands are, a
 * mask after a test, or an Image if one of them is. */
static int finish(dt_call *call, int count, bool test) {
  bool numbers = true, image = false;
  for (int index = 1; index <= count; index++) {
    numbers = numbers && is_number(call, index);
    image = image || dt_is_image(call->lua, index);
  }
  if (test) dt_mark_mask(call->lua, -1, true);
  if (image) dt_mark_image(call->lua);
  if (numbers) dt_push_entry(call->lua, dt_test_matrix(call->lua, -1), 0);
  return 1;
}

static int unary(dt_call *call) {
  const dt_unary function = call->operation->variant;
  const dt_sparse *sparse = dt_test_sparse(call->lua, 1);
  if (sparse && (function == DT_NEGATE || function == DT_ABS || function == DT_SIGN)) {
    const dt_sparse result = dt_push_sparse(call, sparse);
    const dt_matrix values = dt_sparse_values(&result);
    dt_check(call, dt_map(call->context, function, &values, &values));
    return 1;
  }
  const dt_array x = dt_array_argument(call, 1, "the operand"),
                 result = dt_push_array(call, dt_unary_type(function, x.type), &x.shape);
  const dt_matrix source = dt_entries(&x), target = dt_entries(&result);
  dt_check(call, dt_map(call->context, function, &source, &target));
  return finish(call, 1, dt_unary_is_test(function));
}

/* Scales a Sparse by a number without making it dense. Returns whether that was the task. */
static bool scale_sparse(dt_call *call, dt_binary function) {
  const int number = is_number(call, 2) ? 2 : 1;
  const dt_sparse *sparse = dt_test_sparse(call->lua, 3 - number);
  const bool scales = function == DT_MULTIPLY || (function == DT_DIVIDE && number == 2);
  if (!sparse || !scales || !isnormal(lua_tonumber(call->lua, number))) return false;
  const dt_array scale = operand(call, number, 3 - number);
  const dt_sparse result = dt_push_sparse(call, sparse);
  const dt_matrix values = dt_sparse_values(&result), factor = dt_entries(&scale);
  dt_check(call, dt_combine(call->context, function, &values, &factor, &values));
  return true;
}

int dt_apply_binary(dt_call *call, dt_binary function) {
  if (scale_sparse(call, function)) return 1;
  const dt_array a = operand(call, 1, 2), b = operand(call, 2, 1);
  dt_shape shape;
  dt_check(call, dt_broadcast(call->context, &a.shape, &b.shape, &shape));
  const dt_array result = dt_push_array(call, dt_binary_type(function, a.type, b.type), &shape);
  dt_check(call, dt_combine_arrays(call->context, function, &a, &b, &result));
  return finish(call, 2, dt_binary_is_test(function));
}

static int binary(dt_call *call) { return dt_apply_binary(call, call->operation->variant); }

static int divide(dt_call *call) {
  const dt_array divisor = dt_outline_argument(call, 2, "each operand");
  if (!is_number(call, 1) && dt_size(&divisor.shape) != 1) {
    dt_raise(call, "divide entry by entry with A:div(B), or solve with dictum.solve(A, B)");
  }
  return dt_apply_binary(call, DT_DIVIDE);
}

static int power(dt_call *call) {
  const dt_array base = dt_outline_argument(call, 1, "each operand");
  if (dt_size(&base.shape) != 1) {
    dt_raise(call, "raise each entry with A:pow(p), or multiply matrices with A * A");
  }
  return dt_apply_binary(call, DT_POWER);
}

/* Only a traced number gets here as a number. */
static int order(dt_call *call) {
  if (is_number(call, 1) && is_number(call, 2)) {
    lua_pushboolean(call->lua, lua_compare(call->lua, 1, 2, call->operation->variant));
    return 1;
  }
  dt_raise(call, "compare entries with A:lt(B), A:le(B), A:gt(B) or A:ge(B)");
}

static int clip(dt_call *call) {
  const dt_array x = dt_array_argument(call, 1, "the operand");
  const dt_array low = operand(call, 2, 1), high = operand(call, 3, 1);
  if (dt_number_argument(call, 2, "the least value") >
      dt_number_argument(call, 3, "the greatest value")) {
    dt_raise(call, "the least value is above the greatest");
  }
  const dt_type type = dt_common_type(low.type, high.type);
  const dt_array result = dt_push_array(call, type, &x.shape);
  dt_check(call, dt_combine_arrays(call->context, DT_MAXIMUM, &x, &low, &result));
  dt_check(call, dt_combine_arrays(call->context, DT_MINIMUM, &result, &high, &result));
  return finish(call, 1, false);
}

static int where(dt_call *call) {
  const dt_array condition = dt_array_argument(call, 1, "the condition");
  const dt_array yes = operand(call, 2, 3), no = operand(call, 3, 2);
  dt_shape values, shape;
  dt_check(call, dt_broadcast(call->context, &yes.shape, &no.shape, &values));
  dt_check(call, dt_broadcast(call->context, &condition.shape, &values, &shape));
  const dt_array result = dt_push_array(call, dt_common_type(yes.type, no.type), &shape);
  dt_check(call, dt_where(call->context, &condition, &yes, &no, &result));
  if (dt_is_image(call->lua, 2) || dt_is_image(call->lua, 3)) dt_mark_image(call->lua);
  return 1;
}

/* The seed, in the shape of the result. */
static dt_array shaped_seed(dt_call *call, const dt_pull *pull) {
  const dt_array result = dt_outline_argument(call, pull->results, "the result");
  return dt_shaped(pull->seeds[0], &result.shape);
}

static void pull_unary(dt_call *call, const dt_pull *pull) {
  const dt_matrix x = dt_entries_argument(call, 1, "the operand");
  dt_check(call, dt_pull_unary(call->context, call->operation->variant, &x, pull->seeds[0],
                               dt_gradient_of(call, pull, 1)));
}

void dt_pull_back_binary(dt_call *call, const dt_pull *pull, dt_binary function) {
  const dt_array a = operand(call, 1, 2), b = operand(call, 2, 1), seed = shaped_seed(call, pull);
  for (int side = 1; side <= 2; side++) {
    const bool adds = function == DT_ADD || (function == DT_SUBTRACT && side == 1);
    if (adds && dt_size(side == 1 ? &a.shape : &b.shape) == dt_size(&seed.shape)) {
      dt_pass_seed(call, pull, side);
      continue;
    }
    const dt_matrix *gradient = dt_gradient_of(call, pull, side);
    if (!gradient) continue;
    const dt_array into = dt_shaped(gradient, side == 1 ? &a.shape : &b.shape);
    dt_check(call, dt_pull_binary(call->context, function, side == 2, &a, &b, &seed, &into));
  }
}

static void pull_binary(dt_call *call, const dt_pull *pull) {
  dt_pull_back_binary(call, pull, call->operation->variant);
}

static void pull_clip(dt_call *call, const dt_pull *pull) {
  const dt_array x = dt_array_argument(call, 1, "the operand"),
                 result = dt_array_argument(call, pull->results, "the result"),
                 kept = dt_push_array(call, DT_I32, &x.shape), seed = shaped_seed(call, pull),
                 into = dt_shaped(dt_gradient_of(call, pull, 1), &x.shape);
  dt_check(call, dt_combine_arrays(call->context, DT_EQUAL, &x, &result, &kept));
  dt_check(call, dt_pull_where(call->context, &kept, true, &seed, &into));
}

static void pull_where(dt_call *call, const dt_pull *pull) {
  const dt_array condition = dt_array_argument(call, 1, "the condition"),
                 seed = shaped_seed(call, pull);
  for (int side = 2; side <= 3; side++) {
    const dt_matrix *gradient = dt_gradient_of(call, pull, side);
    if (!gradient) continue;
    const dt_array branch = dt_outline_argument(call, side, "each operand"),
                   into = dt_shaped(gradient, &branch.shape);
    dt_check(call, dt_pull_where(call->context, &condition, side == 2, &seed, &into));
  }
}

/* Lua passes the operand of -A twice. */
static const dt_rule unary_rule = {pull_unary, 3, .results = 1},
                     binary_rule = {pull_binary, 3, .results = 1},
                     clip_rule = {pull_clip, 1, .results = 1},
                     where_rule = {pull_where, 6, .results = 1};

#define UNARY(name, function, derivative, text)                                                    \
  {                                                                                                \
    name, DT_FUNCTION_OF_ANY_RANK, unary, "(self: Operand): Matrix", text, .variant = (function),  \
                                                                           .rule = (derivative)    \
  }
#define BINARY(name, function, derivative, text)                                                   \
  {                                                                                                \
    name, DT_FUNCTION_OF_ANY_RANK, binary, "(self: Operand, other: Operand): Matrix", text,        \
        .variant = (function), .rule = (derivative)                                                \
  }
#define OPERATOR(name, body, function, derivative, written, text)                                  \
  {                                                                                                \
    "__" name, DT_ANY_RANK, body, name ": Matrix", text, .variant = (function),                    \
                                                         .symbol = (written), .rule = (derivative) \
  }

static const dt_operation operations[] = {
    OPERATOR("add", binary, DT_ADD, &binary_rule, "A + B", "The sum."),
    OPERATOR("sub", binary, DT_SUBTRACT, &binary_rule, "A - B", "The difference."),
    OPERATOR("unm", unary, DT_NEGATE, &unary_rule, "-A", "The negative."),
    OPERATOR("div", divide, DT_DIVIDE, &binary_rule, "A / B",
             "The quotient, where one side is a number."),
    OPERATOR("mod", binary, DT_MODULO, NULL, "A % B", "The remainder, with the sign of B."),
    OPERATOR("idiv", binary, DT_FLOOR_DIVIDE, NULL, "A // B",
             "The quotient of each pair of entries, rounded down."),
    OPERATOR("pow", power, DT_POWER, &binary_rule, "A ^ B", "The power, where A is a number."),
    OPERATOR("band", binary, DT_AND, &dt_plain_rule, "A & B", "A mask of where neither is zero."),
    OPERATOR("bor", binary, DT_OR, &dt_plain_rule, "A | B", "A mask of where either is not zero."),
    OPERATOR("bnot", unary, DT_NOT, &dt_plain_rule, "~A", "A mask of the zeros."),
    {"__lt", DT_ANY_RANK, order, .variant = LUA_OPLT, .symbol = "A < B", .rule = &dt_plain_rule},
    {"__le", DT_ANY_RANK, order, .variant = LUA_OPLE, .symbol = "A <= B", .rule = &dt_plain_rule},
    BINARY("mul", DT_MULTIPLY, &binary_rule, "The product of each pair of entries."),
    BINARY("div", DT_DIVIDE, &binary_rule, "The quotient of each pair of entries."),
    BINARY("pow", DT_POWER, &binary_rule, "Each entry to a power."),
    BINARY("minimum", DT_MINIMUM, &binary_rule, "The lesser of each pair of entries."),
    BINARY("maximum", DT_MAXIMUM, &binary_rule, "The greater of each pair of entries."),
    BINARY("eq", DT_EQUAL, &dt_plain_rule, "A mask of where the entries are equal."),
    BINARY("ne", DT_NOT_EQUAL, &dt_plain_rule, "A mask of where the entries differ."),
    BINARY("lt", DT_LESS, &dt_plain_rule, "A mask of where the first is less."),
    BINARY("le", DT_LESS_EQUAL, &dt_plain_rule, "A mask of where the first is less or equal."),
    BINARY("gt", DT_GREATER, &dt_plain_rule, "A mask of where the first is greater."),
    BINARY("ge", DT_GREATER_EQUAL, &dt_plain_rule,
           "A mask of where the first is greater or equal."),
    UNARY("isnan", DT_IS_NAN, &dt_plain_rule, "A mask of the entries that are NaN."),
    UNARY("isfinite", DT_IS_FINITE, &dt_plain_rule,
          "A mask of the entries that are neither NaN nor infinite."),
    UNARY("abs", DT_ABS, &unary_rule, "Absolute values."),
    UNARY("hinge", DT_HINGE, &unary_rule, "max(0, x) for each entry."),
    UNARY("sign", DT_SIGN, NULL, "-1, 0 or 1 for each entry."),
    UNARY("floor", DT_FLOOR, NULL, "Rounds down."),
    UNARY("ceil", DT_CEIL, NULL, "Rounds up."),
    UNARY("round", DT_ROUND, NULL,
          "Rounds to the nearest whole number, and halves away from zero."),
    UNARY("sqrt", DT_SQRT, &unary_rule, "Square roots."),
    UNARY("exp", DT_EXP, &unary_rule, "Exponentials."),
    UNARY("log", DT_LOG, &unary_rule, "Natural logarithms."),
    UNARY("sin", DT_SIN, &unary_rule, "Sines."),
    UNARY("cos", DT_COS, &unary_rule, "Cosines."),
    UNARY("tanh", DT_TANH, &unary_rule, "Hyperbolic tangents."),
    {"clip", DT_FUNCTION_OF_ANY_RANK, clip,
     "(self: Operand, least: number, greatest: number): Matrix",
     .help = "Moves each entry into a range.", .rule = &clip_rule},
    {"where", DT_LIBRARY, where, "(condition: Operand, yes: Operand, no: Operand): Matrix",
     .help = "Entries of `yes` where the condition is not zero, and of `no` elsewhere.",
     .rule = &where_rule},
    {0}};

const dt_topic dt_elementwise_topic = {"Entry by entry", operations};
