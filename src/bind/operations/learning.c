#include "bind/operations.h"
#include "learning/kmeans.h"
#include "learning/ksvd.h"
#include "learning/mod.h"

#define REPLACE_OPTION                                                                             \
  { "replace", "boolean", "true", "replace unused and repeated atoms by badly coded signals" }

static dt_fit fit_arguments(dt_call *call) {
  dt_read_options(call, 4);
  const dt_matrix atoms = dt_matrix_argument(call, 1, "the dictionary");
  const dt_matrix signals = dt_matrix_argument(call, 2, "the signals");
  const dt_sparse codes = dt_sparse_argument(call, 3, "the codes");
  dt_fit fit;
  dt_check(call, dt_fit_new(call->context, &atoms, &signals, &codes, &fit));
  return fit;
}

static const dt_option mod_options[] = {
    {"weights", "matrix", NULL, "a row with a weight of either sign for each signal"},
    {"step", "nonnegative", "1", "the share of the full step to take"},
    {"constraint", "sphere|ball", "sphere", "scale every atom to norm 1, or only the longer ones"},
    REPLACE_OPTION,
    {0}};

static int mod_update(dt_call *call) {
  const dt_fit fit = fit_arguments(call);
  dt_mod_options options = {NULL, dt_number_option(call, "step", 1),
                            dt_flag_option(call, "replace"),
                            dt_option_is(call, "constraint", "ball")};
  dt_matrix weights, atoms;
  if (dt_push_option(call, "weights")) {
    weights = dt_matrix_argument(call, -1, "the weights");
    options.weights = &weights;
  }
  dt_mod_report report;
  dt_check(call, dt_mod_update(call->context, &fit, &options, &atoms, &report));
  dt_push_dictionary(call, &atoms);
  lua_newtable(call->lua);
  dt_set_number(call, "condition", report.condition);
  dt_set_integer(call, "replaced", report.replaced);
  return 2;
}

static const dt_option ksvd_options[] = {
    {"exact", "boolean", "false", "use the leading singular vector, not one power step towards it"},
    REPLACE_OPTION,
    {0}};

static int ksvd_step(dt_call *call) {
  const dt_fit fit = fit_arguments(call);
  const dt_ksvd_options options = {dt_flag_option(call, "exact"), dt_flag_option(call, "replace")};
  dt_fit result;
  dt_ksvd_report report;
  dt_check(call, dt_ksvd_step(call->context, &fit, &options, &result, &report));
  dt_push_dictionary(call, &result.atoms);
  dt_push_sparse(call, &result.codes);
  lua_newtable(call->lua);
  dt_set_number(call, "error", report.error);
  dt_set_integer(call, "replaced", report.replaced);
  return 3;
}

static const dt_option seed_options[] = {DT_SEED_OPTION, {0}};

static int seed_centres(dt_call *call) {
  const dt_matrix signals = dt_matrix_argument(call, 1, "the signals");
  const int64_t count = dt_integer_argument(call, 2, "the number of centres", 1);
  dt_read_options(call, 3);
  const dt_matrix centres = dt_push_matrix(call, signals.type, signals.rows, count);
  dt_check(call, dt_kmeans_seed(call->context, dt_random_option(call), &signals, &centres));
  return 1;
}

static int nearest_centres(dt_call *call) {
  const dt_matrix centres = dt_matrix_argument(call, 1, "the centres");
  const dt_matrix signals = dt_matrix_argument(call, 2, "the signals");
  const dt_matrix labels = dt_push_matrix(call, DT_I32, 1, signals.cols);
  const dt_matrix distances = dt_push_matrix(call, signals.type, 1, signals.cols);
  dt_check(call, dt_nearest_centres(call->context, &centres, &signals, &labels, &distances));
  return 2;
}

static int move_centres(dt_call *call) {
  const dt_matrix centres = dt_matrix_argument(call, 1, "the centres");
  const dt_matrix signals = dt_matrix_argument(call, 2, "the signals");
  const dt_matrix labels = dt_labels_argument(call, 3, "the labels");
  const dt_matrix distances = dt_matrix_argument(call, 4, "the distances");
  const dt_matrix moved = dt_push_copy(call, &centres, centres.type);
  dt_check(call, dt_move_centres(call->context, &signals, &labels, &distances, &moved));
  return 1;
}

static int real_matrix(dt_call *call) {
  const char *name = dt_string_argument(call, 2, "the name");
  const dt_matrix matrix = dt_matrix_argument(call, 1, name);
  dt_check(call, dt_check_finite(call->context, &matrix, name));
  if (dt_test_matrix(call->lua, 1) && matrix.type != DT_I32) {
    lua_settop(call->lua, 1);
  } else {
    dt_push_copy(call, &matrix, dt_real_type(matrix.type));
  }
  return 1;
}

static const dt_operation operations[] = {
    {"mod_update", DT_LIBRARY, mod_update,
     "(D: Array, X: Array, S: Array, options?: table): Dictionary, table",
     "One step of the method of optimal directions: D + step (sum w e s') (sum |w| s s')^-1 with "
     "e = x - Ds, scaled to unit atoms. Also returns `condition`, that of the inverted matrix, "
     "and the number of atoms `replaced`.",
     .options = mod_options},
    {"ksvd_step", DT_LIBRARY, ksvd_step,
     "(D: Array, X: Array, S: Array, options?: table): Dictionary, Sparse, table",
     "One sweep of K-SVD. Returns unit atoms, their codes, and a table with the mean squared "
     "`error` and the number of atoms `replaced`.",
     .options = ksvd_options},
    {"seed_centres", DT_INTERNAL, seed_centres,
     "(X: Matrix, count: integer, options?: table): Matrix", .options = seed_options},
    {"nearest_centres", DT_INTERNAL, nearest_centres,
     .signature = "(centres: Matrix, X: Matrix): Matrix, Matrix"},
    {"move_centres", DT_INTERNAL, move_centres,
     .signature = "(centres: Matrix, X: Matrix, labels: Matrix, distances: Matrix): Matrix"},
    {"real_matrix", DT_INTERNAL, real_matrix, "(value: any, name: string): Matrix",
     .help = "The value as a finite f32 or f64 Matrix, copied only if it is not one."},
    {0}};

const dt_topic dt_learning_topic = {"Learning", operations};
