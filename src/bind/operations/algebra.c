#include "bind/arithmetic.h"
#include "bind/operations.h"
#include "core/factor.h"
#include "core/product.h"

static int multiply(dt_call *call) {
  lua_State *lua = call->lua;
  if (lua_type(lua, 1) == LUA_TNUMBER || lua_type(lua, 2) == LUA_TNUMBER) {
    return dt_apply_binary(call, DT_MULTIPLY);
  }
  if (dt_test_array(lua, 1) || dt_test_array(lua, 2))
    dt_raise(call, "multiply arrays entry by entry with A:mul(B); the product is for matrices");
  const dt_matrix a = dt_shape_argument(call, 1, "each operand");
  const dt_matrix b = dt_shape_argument(call, 2, "each operand");
  dt_context *context = call->context;
  dt_check(call, dt_check_product(context, &a, &b));
  const dt_type type = dt_real_type(dt_common_type(a.type, b.type));
  const dt_matrix result = dt_push_matrix(call, type, a.rows, b.cols);
  const dt_sparse *left = dt_test_sparse(lua, 1), *right = dt_test_sparse(lua, 2);
  if (left && right) {
    dt_check(call, dt_sparse_times_sparse(context, left, right, &result));
  } else if (left) {
    dt_check(call, dt_sparse_times_dense(context, left, &b, &result));
  } else if (right) {
    dt_check(call, dt_dense_times_sparse(context, &a, right, &result));
  } else {
    dt_check(call, dt_product(context, &a, &b, DT_AS_IS, &result));
  }
  return 1;
}

static int solve(dt_call *call) {
  const dt_matrix a = dt_finite_argument(call, 1, "A"), b = dt_finite_argument(call, 2, "B");
  dt_matrix x;
  dt_check(call, dt_solve(call->context, &a, &b, &x));
  dt_push_copy(call, &x, dt_real_type(dt_common_type(a.type, b.type)));
  return 1;
}

static int inverse(dt_call *call) {
  const dt_matrix a = dt_square_argument(call, 1);
  dt_matrix identity, x;
  dt_check(call, dt_matrix_zeros(call->context, DT_F64, a.rows, a.rows, &identity));
  for (int64_t k = 0; k < a.rows; k++) dt_put(&identity, k + k * a.rows, 1);
  dt_check(call, dt_solve(call->context, &a, &identity, &x));
  dt_push_copy(call, &x, dt_real_type(a.type));
  return 1;
}

static int trace(dt_call *call) {
  const dt_matrix a = dt_square_argument(call, 1);
  double sum = 0;
  for (int64_t k = 0; k < a.rows; k++) sum += dt_get(&a, k + k * a.rows);
  lua_pushnumber(call->lua, sum);
  return 1;
}

static int normalise(dt_call *call) {
  const dt_matrix matrix = dt_matrix_argument(call, 1, "the matrix");
  const dt_matrix result = dt_push_copy(call, &matrix, dt_real_type(matrix.type));
  dt_check(call, dt_normalise(call->context, &result));
  return 1;
}

static void pull_multiply(dt_call *call, const dt_pull *pull) {
  if (lua_type(call->lua, 1) == LUA_TNUMBER || lua_type(call->lua, 2) == LUA_TNUMBER) {
    dt_pull_back_binary(call, pull, DT_MULTIPLY);
    return;
  }
  for (int side = 1; side <= 2; side++) {
    const dt_matrix *into = dt_gradient_of(call, pull, side);
    const dt_factor other = {dt_shape_argument(call, 3 - side, "each operand"),
                             dt_test_sparse(call->lua, 3 - side)};
    if (into)
      dt_check(call, dt_pull_product(call->context, side == 2, &other, pull->seeds[0], into));
  }
}

/* It serves the inverse too, where B is a constant. */
static void pull_solve(dt_call *call, const dt_pull *pull) {
  const dt_matrix a = dt_matrix_argument(call, 1, "A");
  const dt_matrix *into_a = dt_gradient_of(call, pull, 1), *into_b = dt_gradient_of(call, pull, 2);
  if (a.rows != a.cols) {
    const dt_matrix b = dt_matrix_argument(call, 2, "B");
    dt_check(call, dt_pull_least_squares(call->context, &a, &b, pull->seeds[0], into_a, into_b));
    return;
  }
  dt_check(call, dt_pull_solve(call->context, &a, dt_test_matrix(call->lua, pull->results),
                               pull->seeds[0], into_a, into_b));
}

static void pull_trace(dt_call *call, const dt_pull *pull) {
  const dt_matrix *into = dt_gradient_of(call, pull, 1);
  for (int64_t k = 0; k < dt_count(into); k += into->rows + 1)
    dt_put(into, k, dt_get(into, k) + dt_get(pull->seeds[0], 0));
}

static void pull_normalise(dt_call *call, const dt_pull *pull) {
  const dt_matrix x = dt_matrix_argument(call, 1, "the matrix");
  dt_check(call,
           dt_pull_normalise(call->context, &x, pull->seeds[0], dt_gradient_of(call, pull, 1)));
}

static const dt_rule multiply_rule = {pull_multiply, 3, .results = 1},
                     solve_rule = {pull_solve, 3, .results = 1},
                     trace_rule = {pull_trace, 1, .results = 1},
                     normalise_rule = {pull_normalise, 1, .results = 1};

static const dt_operation operations[] = {
    {"__mul", DT_ANY_RANK, multiply, "mul: Matrix",
     "The matrix product, which is dense; or any array scaled by a number.", .symbol = "A * B",
     .rule = &multiply_rule},
    {"solve", DT_FUNCTION_AND_METHOD, solve, "(self: MatrixLike, B: MatrixLike): Matrix",
     .help = "X with A * X = B. If A is not square, the least-squares solution of least norm.",
     .rule = &solve_rule},
    {"inv", DT_FUNCTION_AND_METHOD, inverse, "(self: MatrixLike): Matrix", .help = "The inverse.",
     .rule = &solve_rule},
    {"trace", DT_FUNCTION_AND_METHOD, trace, "(self: MatrixLike): number",
     .help = "The sum of the diagonal.", .rule = &trace_rule},
    {"normalise", DT_FUNCTION_AND_METHOD, normalise, "(self: MatrixLike): Matrix",
     .help = "Scales each column to norm 1. A zero column stays zero.", .rule = &normalise_rule},
    {0}};

const dt_topic dt_algebra_topic = {"Linear algebra", operations};
