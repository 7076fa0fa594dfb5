#include "bind/operations.h"
#include "core/factor.h"

#include <math.h>

/* Parted values need float64 to stay apart. */
static dt_type result_type(const dt_call *call, const dt_matrix *a) {
  return call->parted ? DT_F64 : dt_real_type(a->type);
}

static int svd(dt_call *call) {
  const dt_matrix a = dt_finite_argument(call, 1, "the matrix");
  const dt_type type = result_type(call, &a);
  dt_matrix u, values, vt, v;
  dt_check(call, dt_svd(call->context, &a, &u, &values, &vt));
  if (call->parted) dt_part_values(&values, true);
  dt_check(call, dt_matrix_new(call->context, vt.type, vt.cols, vt.rows, &v));
  dt_check(call, dt_transpose(call->context, &vt, &v));
  dt_push_copy(call, &u, type);
  dt_push_copy(call, &values, type);
  dt_push_copy(call, &v, type);
  return 3;
}

static int eigen(dt_call *call) {
  const dt_matrix a = dt_square_argument(call, 1);
  dt_matrix values, vectors;
  dt_check(call, dt_eigenvectors(call->context, &a, &values, &vectors));
  if (call->parted) dt_part_values(&values, false);
  dt_push_copy(call, &values, result_type(call, &a));
  dt_push_copy(call, &vectors, result_type(call, &a));
  return 2;
}

static int chol(dt_call *call) {
  const dt_matrix a = dt_square_argument(call, 1);
  dt_matrix root;
  dt_check(call, dt_lower_root(call->context, &a, &root));
  dt_push_copy(call, &root, dt_real_type(a.type));
  return 1;
}

static int qr(dt_call *call) {
  const dt_matrix a = dt_finite_argument(call, 1, "the matrix");
  dt_matrix q, r;
  dt_check(call, dt_qr(call->context, &a, &q, &r));
  dt_push_copy(call, &q, dt_real_type(a.type));
  dt_push_copy(call, &r, dt_real_type(a.type));
  return 2;
}

static const dt_option pinv_options[] = {
    {"tolerance", "fraction", NULL,
     "singular values up to this share of the greatest count as 0; by default those of rounding"},
    {0}};

static int pinv(dt_call *call) {
  const dt_matrix a = dt_finite_argument(call, 1, "the matrix");
  dt_read_options(call, 2);
  const double tolerance = dt_number_option(call, "tolerance", dt_rank_tolerance(&a));
  dt_matrix inverse;
  dt_check(call, dt_pseudo_inverse(call->context, &a, tolerance, &inverse));
  dt_push_copy(call, &inverse, dt_real_type(a.type));
  return 1;
}

enum { LOGARITHM, ITSELF };

static int determinant(dt_call *call) {
  const dt_matrix a = dt_square_argument(call, 1);
  double logarithm, sign;
  dt_check(call, dt_log_determinant(call->context, &a, &logarithm, &sign));
  lua_pushnumber(call->lua,
                 call->operation->variant == LOGARITHM ? logarithm : sign * exp(logarithm) + 0.0);
  return 1;
}

static int nuclear_norm(dt_call *call) {
  const dt_matrix a = dt_finite_argument(call, 1, "the matrix");
  dt_matrix u, values, vt;
  double sum;
  dt_check(call, dt_svd(call->context, &a, &u, &values, &vt));
  dt_check(call,
           dt_reduce(call->context, DT_SUM, &values, DT_WHOLE, &(dt_matrix){DT_F64, 1, 1, &sum}));
  lua_pushnumber(call->lua, sum);
  return 1;
}

static const dt_matrix *result_of(const dt_call *call, const dt_pull *pull, int place) {
  return dt_test_matrix(call->lua, pull->results + place);
}

static void pull_svd(dt_call *call, const dt_pull *pull) {
  const dt_matrix *parts[] = {result_of(call, pull, 0), result_of(call, pull, 1),
                              result_of(call, pull, 2)};
  if ((pull->seeds[0] || pull->seeds[2]) && dt_values_repeat(parts[1], true))
    dt_ask_for_parting(call, pull);
  dt_check(call, dt_pull_svd(call->context, parts, pull->seeds, dt_gradient_of(call, pull, 1)));
}

static void pull_eigen(dt_call *call, const dt_pull *pull) {
  const dt_matrix *parts[] = {result_of(call, pull, 0), result_of(call, pull, 1)};
  if (pull->seeds[1] && dt_values_repeat(parts[0], false)) dt_ask_for_parting(call, pull);
  dt_check(call, dt_pull_eigen(call->context, parts, pull->seeds, dt_gradient_of(call, pull, 1)));
}

static void pull_chol(dt_call *call, const dt_pull *pull) {
  dt_check(call, dt_pull_lower_root(call->context, result_of(call, pull, 0), pull->seeds[0],
                                    dt_gradient_of(call, pull, 1)));
}

static void pull_qr(dt_call *call, const dt_pull *pull) {
  const dt_matrix a = dt_matrix_argument(call, 1, "the matrix");
  const dt_matrix *parts[] = {result_of(call, pull, 0), result_of(call, pull, 1)};
  const dt_status status =
      dt_pull_qr(call->context, &a, parts, pull->seeds, dt_gradient_of(call, pull, 1));
  if (status == DT_NUMERICAL)
    dt_raise(call, "it has no derivative where the first columns are dependent");
  dt_check(call, status);
}

static void pull_pinv(dt_call *call, const dt_pull *pull) {
  const dt_matrix a = dt_matrix_argument(call, 1, "the matrix");
  if (lua_istable(call->lua, 2) && lua_getfield(call->lua, 2, "tolerance") != LUA_TNIL)
    dt_raise(call, "it has no derivative with a `tolerance`; cut the values of :svd() instead");
  dt_check(call, dt_pull_pseudo_inverse(call->context, &a, result_of(call, pull, 0), pull->seeds[0],
                                        dt_gradient_of(call, pull, 1)));
}

static void pull_determinant(dt_call *call, const dt_pull *pull) {
  const dt_matrix a = dt_matrix_argument(call, 1, "the matrix");
  const double factor =
      call->operation->variant == ITSELF ? lua_tonumber(call->lua, pull->results) : 1;
  dt_check(call, dt_pull_log_determinant(call->context, &a, factor * dt_get(pull->seeds[0], 0),
                                         dt_gradient_of(call, pull, 1)));
}

static void pull_nuclear_norm(dt_call *call, const dt_pull *pull) {
  const dt_matrix a = dt_matrix_argument(call, 1, "the matrix");
  dt_check(call, dt_pull_nuclear_norm(call->context, &a, dt_get(pull->seeds[0], 0),
                                      dt_gradient_of(call, pull, 1)));
}

static const dt_rule svd_rule = {pull_svd, 1, .results = 3},
                     eigen_rule = {pull_eigen, 1, .results = 2},
                     chol_rule = {pull_chol, 1, .results = 1}, qr_rule = {pull_qr, 1, .results = 2},
                     pinv_rule = {pull_pinv, 1, .results = 1},
                     determinant_rule = {pull_determinant, 1, .results = 1},
                     nuclear_rule = {pull_nuclear_norm, 1, .results = 1};

static const dt_operation operations[] = {
    {"svd", DT_FUNCTION_AND_METHOD, svd, "(self: MatrixLike): Matrix, Matrix, Matrix",
     .help = "U, s and V of the thin decomposition U * s:diag() * V:t(). The row s falls.",
     .rule = &svd_rule},
    {"eigen", DT_FUNCTION_AND_METHOD, eigen, "(self: MatrixLike): Matrix, Matrix",
     .help = "Of a symmetric matrix, whose lower half it reads: a rising row of eigenvalues, and "
             "their unit vectors as columns.",
     .rule = &eigen_rule},
    {"chol", DT_FUNCTION_AND_METHOD, chol, "(self: MatrixLike): Matrix",
     .help = "Cholesky's lower triangular L with A = L * L:t(), from the lower half of a positive "
             "definite matrix.",
     .rule = &chol_rule},
    {"qr", DT_FUNCTION_AND_METHOD, qr, "(self: MatrixLike): Matrix, Matrix",
     .help = "The thin A = Q * R: orthonormal columns, and an upper triangle whose diagonal is at "
             "0 or above.",
     .rule = &qr_rule},
    {"pinv", DT_FUNCTION_AND_METHOD, pinv, "(self: MatrixLike, options?: table): Matrix",
     "The Moore-Penrose pseudo-inverse.", pinv_options, .rule = &pinv_rule},
    {"det", DT_FUNCTION_AND_METHOD, determinant, "(self: MatrixLike): number", "The determinant.",
     .variant = ITSELF, .rule = &determinant_rule},
    {"logdet", DT_FUNCTION_AND_METHOD, determinant, "(self: MatrixLike): number",
     "The logarithm of the determinant's absolute value, without overflow.", .variant = LOGARITHM,
     .rule = &determinant_rule},
    {"nuclear_norm", DT_FUNCTION_AND_METHOD, nuclear_norm, "(self: MatrixLike): number",
     .help = "The sum of the singular values.", .rule = &nuclear_rule},
    {0}};

const dt_topic dt_decompositions_topic = {"Linear algebra", operations};
