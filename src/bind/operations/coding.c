#include "bind/coder_values.h"
#include "bind/operations.h"
#include "coding/cheapest.h"
#include "coding/groups.h"
#include "coding/lasso.h"
#include "coding/llc.h"
#include "coding/neighbours.h"
#include "coding/omp.h"

static int dictionary(dt_call *call) {
  if (dt_test_dictionary(call->lua, 1)) {
    lua_settop(call->lua, 1);
  } else {
    const dt_matrix atoms = dt_matrix_argument(call, 1, "the atoms");
    dt_push_dictionary(call, &atoms);
  }
  return 1;
}

static const dt_option omp_options[] = {
    {"sparsity", "count", NULL,
     "the most atoms in a code; with neither limit, a tenth of a signal's length"},
    {"max_squared_error", "nonnegative", NULL, "stop once |x - Ds|^2 is no more than this"},
    {"selection", "textbook|order_recursive|unscaled", "textbook",
     "take the atom most correlated with the residual; or the one that lowers the error most; or "
     "as the first, but "
     "long atoms count for more, as in scikit-learn"},
    DT_MASK_OPTION,
    {0}};

static int omp(dt_call *call) {
  dt_coding job = dt_begin_coding(call, DT_F32);
  dt_omp_options options = dt_pursuit_options(call, job.signals.rows);
  options.mask = job.mask;
  dt_check(call,
           dt_omp(call->context, &job.dictionary, &job.signals, &options, &job.codes, &job.costs));
  return dt_end_coding(call, &job);
}

#define LASSO_OPTIONS                                                                              \
  {"lambda", "penalty", NULL, "the weight of |s|_1; by default 0.1"},                              \
      {"ridge", "penalty", "0", "the weight of |s|^2 / 2, which makes it the elastic net"},        \
      {"weights", "matrix", NULL, "a factor of |s_k| for each atom, or atoms x signals"},          \
      DT_NONNEGATIVE_OPTION, DT_MASK_OPTION, {"init", "matrix", NULL, "codes to start from"},      \
      {"tolerance", "positive", NULL,                                                              \
       "of `violation`; by default 1e-5 for f32 and 1e-12 for f64"},                               \
  {                                                                                                \
    "iterations", "count", "100000", "the most sweeps of coordinate descent for one signal"        \
  }

static const dt_option shooting_options[] = {LASSO_OPTIONS, {0}};

static const dt_option lasso_options[] = {
    LASSO_OPTIONS,
    {"max_squared_error", "penalty", NULL,
     "in place of lambda: the least |s|_1 with |x - Ds|^2 no more than this"},
    {"max_l1", "penalty", NULL, "or the least |x - Ds|^2 / 2 with |s|_1 no more than this"},
    {0}};

enum { FASTEST, SHOOTING };

static dt_lasso_options read_lasso(dt_call *call) {
  const double lambda = dt_number_option(call, "lambda", -1),
               error = dt_number_option(call, "max_squared_error", -1),
               l1 = dt_number_option(call, "max_l1", -1);
  const dt_lasso_options options = {.lambda = lambda < 0 ? 0.1 : lambda,
                                    .ridge = dt_number_option(call, "ridge", 0),
                                    .form = error >= 0 ? DT_BY_ERROR
                                            : l1 >= 0  ? DT_BY_L1
                                                       : DT_PENALISED,
                                    .bound = error >= 0 ? error : l1,
                                    .weights = dt_matrix_option(call, "weights"),
                                    .nonnegative = dt_flag_option(call, "nonnegative"),
                                    .shoot = call->operation->variant == SHOOTING,
                                    .tolerance = dt_number_option(call, "tolerance", 0),
                                    .max_sweeps = dt_integer_option(call, "iterations", 1)};
  if ((lambda >= 0) + (error >= 0) + (l1 >= 0) > 1)
    dt_raise(call, "give only one of lambda, max_squared_error and max_l1");
  if (options.form != DT_PENALISED && (options.ridge > 0 || dt_push_option(call, "init")))
    dt_raise(call, "`ridge` and `init` go with lambda, and not with a bound");
  return options;
}

/* The end of a path is badly conditioned, so it is always followed in f64. */
static int lasso(dt_call *call) {
  dt_read_options(call, 3);
  dt_lasso_options options = read_lasso(call);
  dt_coding job = dt_begin_coding(call, options.form == DT_PENALISED ? DT_F32 : DT_F64);
  if (options.tolerance == 0 && options.form != DT_PENALISED)
    options.tolerance = job.costs.type == DT_F32 ? 1e-5 : 1e-10;
  options.mask = job.mask;
  dt_sparse start;
  if (dt_push_option(call, "init")) {
    start = dt_sparse_argument(call, -1, "init");
    options.start = &start;
  }
  dt_lasso_report report;
  dt_check(call, dt_lasso(call->context, &job.dictionary, &job.signals, &options, &job.codes,
                          &job.costs, &report));
  if (report.unconverged > 0) {
    dt_warn(call, "%" PRId64 " of %" PRId64 " codes did not converge; the worst violation is %.2g",
            report.unconverged, job.signals.cols, report.violation);
  }
  if (report.short_of_bound > 0) {
    dt_warn(call,
            "%" PRId64 " of %" PRId64
            " signals cannot be brought to that bound; they get the nearest code",
            report.short_of_bound, job.signals.cols);
  }
  dt_end_coding(call, &job);
  dt_set_number(call, "violation", report.violation);
  dt_set_flag(call, "converged", report.unconverged == 0);
  if (options.form == DT_PENALISED) return 3;
  dt_push_copy(call, &report.lambdas, job.costs.type);
  lua_setfield(call->lua, -2, "lambdas");
  return 3;
}

static void pull_lasso(dt_call *call, const dt_pull *pull) {
  dt_coder_pull job = dt_begin_coder_pull(call, pull, 1);
  const dt_lasso_options options = read_lasso(call);
  job.into.second = dt_gradient_of_option(call, pull, "ridge");
  job.into.bound =
      dt_gradient_of_option(call, pull, options.form == DT_BY_L1 ? "max_l1" : "max_squared_error");
  dt_check(call, dt_pull_lasso(call->context, &job.fit, &job.seeds, &options, &job.into));
}

static const char *const lasso_variables[] = {"lambda", "weights", "ridge", "max_squared_error",
                                              "max_l1", NULL};
static const dt_rule lasso_rule = {pull_lasso, 3, 2, lasso_variables};

static const dt_option path_options[] = {
    {"lambda", "nonnegative", "0", "where the path ends"},
    {"weights", "matrix", NULL, "a factor of |s_k| for each atom"},
    DT_NONNEGATIVE_OPTION,
    DT_MASK_OPTION,
    {0}};

static int lasso_path(dt_call *call) {
  dt_coding job = dt_begin_coding(call, DT_F64);
  dt_lasso_options options = read_lasso(call);
  options.mask = job.mask;
  dt_matrix lambdas;
  dt_check(call, dt_lasso_path(call->context, &job.dictionary, &job.signals, &options, &job.codes,
                               &lambdas));
  const double last = dt_get(&lambdas, lambdas.cols - 1);
  if (last > options.lambda + 1e-12 * dt_get(&lambdas, 0))
    dt_warn(call, "it ends at lambda %.3g, where the atoms in use are too many or too alike", last);
  dt_check(call, dt_sparse_as_type(call->context, &job.codes, job.costs.type, &job.codes));
  dt_push_sparse(call, &job.codes);
  dt_push_copy(call, &lambdas, job.costs.type);
  return 2;
}

static const dt_option llc_options[] = {
    {"neighbours", "count", "5", "the atoms in a code"},
    {"ridge", "nonnegative", "1e-4",
     "the weight of |s|^2, relative to the sum of their squared distances"},
    {0}};

static int llc(dt_call *call) {
  dt_coding job = dt_begin_coding(call, DT_F32);
  const dt_llc_options options = {dt_integer_option(call, "neighbours", 0),
                                  dt_number_option(call, "ridge", 0)};
  dt_check(call,
           dt_llc(call->context, &job.dictionary, &job.signals, &options, &job.codes, &job.costs));
  return dt_end_coding(call, &job);
}

static void pull_llc(dt_call *call, const dt_pull *pull) {
  const dt_coder_pull job = dt_begin_coder_pull(call, pull, 2);
  dt_check(call,
           dt_pull_llc(call->context, &job.fit, &job.seeds,
                       dt_integer_option(call, "neighbours", 0), job.into.atoms, job.into.signals));
}

static const dt_rule llc_rule = {pull_llc, 3, .results = 2};

static int fill_cheapest(dt_call *call) {
  dt_matrix form = dt_matrix_argument(call, 1, "the form"),
            signals = dt_matrix_argument(call, 2, "the signals");
  dt_presence mask;
  dt_check(call, dt_as_type(call->context, &form, DT_F64, &form));
  dt_check(call, dt_take_mask(call->context, NULL, &signals, &mask));
  if (mask) dt_check(call, dt_fill_cheapest(call->context, &form, mask, &signals));
  dt_push_copy(call, &signals, signals.type);
  return 1;
}

static int group_errors(dt_call *call) {
  const dt_matrix atoms = dt_matrix_argument(call, 1, "the dictionary");
  dt_matrix signals = dt_matrix_argument(call, 2, "the signals");
  dt_presence mask = NULL;
  if (lua_toboolean(call->lua, 6))
    dt_check(call, dt_take_mask(call->context, NULL, &signals, &mask));
  const dt_sparse codes = dt_sparse_argument(call, 3, "the codes");
  const dt_matrix groups = dt_labels_argument(call, 4, "the groups");
  const int64_t count = dt_integer_argument(call, 5, "the number of groups", 1);
  dt_fit fit;
  dt_check(call, dt_fit_new(call->context, &atoms, &signals, &codes, &fit));
  dt_check(call, dt_check_groups(call->context, &groups, atoms.cols, count));
  const dt_matrix errors = dt_push_matrix(call, fit.atoms.type, count, signals.cols);
  dt_check(call, dt_group_errors(call->context, &fit.atoms, &fit.signals, &fit.codes, mask,
                                 groups.data, &errors));
  return 1;
}

static int max_pool(dt_call *call) {
  const dt_sparse codes = dt_sparse_argument(call, 1, "the codes");
  const dt_matrix groups = dt_labels_argument(call, 2, "the groups");
  const int64_t count = dt_integer_argument(call, 3, "the number of groups", 1);
  dt_check(call, dt_sparse_check_finite(call->context, &codes, "the codes"));
  dt_check(call, dt_check_groups(call->context, &groups, codes.cols, count));
  const dt_matrix pooled = dt_push_matrix(call, codes.type, codes.rows, count);
  dt_check(call, dt_max_pool(call->context, &codes, groups.data, &pooled));
  return 1;
}

static void pull_max_pool(dt_call *call, const dt_pull *pull) {
  const dt_sparse codes = dt_sparse_argument(call, 1, "the codes");
  const dt_matrix groups = dt_labels_argument(call, 2, "the groups"),
                  pooled = dt_push_copy(call, dt_test_matrix(call->lua, pull->results), codes.type);
  dt_pull_max_pool(&codes, groups.data, &pooled, pull->seeds[0], dt_gradient_of(call, pull, 1));
}

static const dt_rule max_pool_rule = {pull_max_pool, 1, .results = 1};

static int neighbours(dt_call *call) {
  const dt_matrix points = dt_matrix_argument(call, 1, "the points");
  const dt_matrix queries = dt_matrix_argument(call, 2, "the queries");
  const int64_t count = dt_integer_argument(call, 3, "the count", 1);
  if (points.rows != queries.rows || count > points.cols) {
    dt_raise(call,
             "cannot find %" PRId64 " among points that are " DT_SHAPE
             " for queries that are " DT_SHAPE,
             count, DT_SHAPE_OF(&points), DT_SHAPE_OF(&queries));
  }
  dt_check(call, dt_check_finite(call->context, &points, "the points"));
  dt_check(call, dt_check_finite(call->context, &queries, "the queries"));
  const dt_matrix nearest = dt_push_matrix(call, DT_I32, count, queries.cols);
  dt_check(call, dt_neighbours(call->context, &points, &queries, &nearest));
  return 1;
}

static const dt_operation operations[] = {
    {"dictionary", DT_LIBRARY, dictionary, "(atoms: MatrixLike): Dictionary",
     .help = "An immutable dictionary of the columns of a matrix, which may have any norm. It "
             "keeps their Gram matrix, so coding with it again and again is faster.",
     .rule = &dt_copy_rule},
    {"omp", DT_LIBRARY, omp, DT_CODER,
     "Orthogonal matching pursuit of each column of X. Returns the codes S (atoms x signals), a "
     "row of the errors |x - Ds|^2, and a table with `mean_atoms`.",
     .options = omp_options, .rule = &dt_pursuit_rule},
    {"lasso", DT_LIBRARY, lasso, DT_CODER,
     "Minimises |x - Ds|^2 / 2 + lambda |s|_1 for each column of X, by feature-sign search. "
     "Returns the codes, a row of those minima, and a table with `mean_atoms`, `converged`, and "
     "the worst `violation` of the optimality conditions, relative to a signal's greatest "
     "correlation with a unit atom. It warns if a code did not converge. With a bound it follows "
     "the path, and the table has the `lambdas` that give the same codes.",
     lasso_options, .variant = FASTEST, .rule = &lasso_rule},
    {"lasso_shoot", DT_LIBRARY, lasso, DT_CODER, "The same as `lasso`, by coordinate descent.",
     shooting_options, .variant = SHOOTING, .rule = &lasso_rule},
    {"lasso_path", DT_LIBRARY, lasso_path,
     "(D: MatrixLike, x: MatrixLike, options?: table): Sparse, Matrix",
     "The lasso's code of one signal for every lambda. Returns a column at each kink, and a row of "
     "their lambdas, "
     "which fall; between two kinks the code is linear. `plot(lambdas, S)` draws it.",
     .options = path_options},
    {"llc", DT_LIBRARY, llc, DT_CODER,
     "Locality-constrained linear coding: each signal by its nearest atoms, with coefficients that "
     "sum to 1. It has the results of `omp`.",
     .options = llc_options, .rule = &llc_rule},
    {"max_pool", DT_LIBRARY, max_pool,
     "(S: MatrixLike, groups: MatrixLike, count: integer): Matrix",
     .help = "For each atom and each of `count` groups of signals, the greatest size of its "
             "coefficients.",
     .rule = &max_pool_rule},
    {"group_errors", DT_INTERNAL, group_errors,
     .signature = "(D: MatrixLike, X: MatrixLike, S: MatrixLike, groups: MatrixLike, count: "
                  "integer, gaps?: boolean): Matrix"},
    {"fill_cheapest", DT_INTERNAL, fill_cheapest, "(Q: Matrix, X: Matrix): Matrix",
     .help = "X, with the values in place of its NaNs that make x'Qx least."},
    {"neighbours", DT_LIBRARY, neighbours,
     "(points: MatrixLike, queries: MatrixLike, count: integer): Matrix",
     "For each column of `queries`, a column with the indices of the nearest columns of `points`, "
     "the nearest first.",
     .rule = &dt_plain_rule},
    {0}};

const dt_topic dt_coding_topic = {"Coding", operations};
