#include "bind/coder_values.h"
#include "bind/operations.h"
#include "learning/kmeans.h"
#include "learning/ksvd.h"
#include "learning/masked.h"
#include "learning/mod.h"
#include "learning/nearest.h"
#include "learning/nonnegative.h"
#include "learning/online.h"
#include "learning/statistics.h"

#include <math.h>

#define REPLACE_OPTION                                                                             \
  { "replace", "boolean", "true", "replace unused and repeated atoms by badly coded signals" }

#define SHARDED_OPTION                                                                             \
  {                                                                                                \
    "sharded", "boolean", "false",                                                                 \
        "X is this rank's share of the signals; every rank gets the same atoms"                    \
  }

static dt_fit fit_arguments(dt_call *call, int options) {
  dt_read_options(call, options);
  dt_sharded_option(call);
  const dt_matrix atoms = dt_matrix_argument(call, 1, "the dictionary");
  dt_matrix signals = dt_matrix_argument(call, 2, "the signals");
  const dt_sparse codes = dt_sparse_argument(call, 3, "the codes");
  const int top = lua_gettop(call->lua);
  dt_presence mask = dt_mask_option(call, &signals);
  lua_settop(call->lua, top);
  dt_fit fit;
  dt_check(call, dt_fit_new(call->context, &atoms, &signals, &codes, &fit));
  fit.mask = mask;
  if (mask) dt_check(call, dt_fill_from_codes(call->context, &fit));
  return fit;
}

static const dt_option mod_options[] = {
    {"weights", "matrix", NULL, "a row with a weight of either sign for each signal"},
    {"step", "nonnegative", "1", "the share of the full step to take"},
    {"constraint", "sphere|ball", "sphere", "scale every atom to norm 1, or only the longer ones"},
    DT_MASK_OPTION,
    REPLACE_OPTION,
    SHARDED_OPTION,
    {0}};

enum { ONE_BATCH, LAST_BATCH };

static int mod_update(dt_call *call) {
  const dt_fit fit = fit_arguments(call, 4);
  dt_mod_options options = {
      NULL, dt_number_option(call, "step", 1), dt_flag_option(call, "replace"),
      dt_option_is(call, "constraint", "ball"),
      call->operation->variant == LAST_BATCH ? dt_test_matrix(call->lua, 5) : NULL};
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
    DT_MASK_OPTION,
    REPLACE_OPTION,
    SHARDED_OPTION,
    {0}};

static int ksvd_step(dt_call *call) {
  const dt_fit fit = fit_arguments(call, 4);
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

static int statistics(dt_call *call) {
  const dt_fit fit = fit_arguments(call, 4);
  dt_statistics sums;
  dt_check(call, dt_gather_statistics(call->context, &fit, NULL, &sums));
  dt_push_copy(call, &sums.all, DT_F64);
  return 1;
}

#define LIMITS_OPTIONS                                                                             \
  {"nonnegative_atoms", "boolean", "false", "keep the atoms at 0 or above"}, {                     \
    "atom_sparsity", "count", NULL, "the most entries of an atom that are not 0"                   \
  }

static dt_atom_limits read_limits(dt_call *call) {
  return (dt_atom_limits){dt_flag_option(call, "nonnegative_atoms"),
                          dt_integer_option(call, "atom_sparsity", INT64_MAX)};
}

static const dt_option limits_options[] = {LIMITS_OPTIONS, {0}};

static int start_atoms(dt_call *call) {
  dt_read_options(call, 2);
  const dt_atom_limits limits = read_limits(call);
  const dt_matrix given = dt_matrix_argument(call, 1, "the atoms"),
                  atoms = dt_push_copy(call, &given, DT_F64);
  double *spare = dt_scratch(call, atoms.rows, sizeof *spare);
  for (int64_t k = 0; k < atoms.cols; k++)
    dt_start_atom(&limits, dt_column(&atoms, k), atoms.rows, spare);
  dt_push_copy(call, &atoms, dt_real_type(given.type));
  return 1;
}

static int descend_rows(dt_call *call) {
  const dt_matrix start = dt_matrix_argument(call, 1, "the factor");
  dt_matrix gram = dt_matrix_argument(call, 2, "the Gram matrix"),
            targets = dt_matrix_argument(call, 3, "the targets");
  const double lambda = dt_number_argument(call, 4, "lambda");
  const int64_t sweeps = dt_integer_argument(call, 5, "the sweeps", 1);
  const dt_matrix factor = dt_push_copy(call, &start, dt_real_type(start.type));
  dt_check(call, dt_as_type(call->context, &gram, factor.type, &gram));
  dt_check(call, dt_as_type(call->context, &targets, factor.type, &targets));
  dt_check(call, dt_descend_rows(call->context, &gram, &targets, lambda, sweeps, &factor));
  return 1;
}

static const dt_option online_options[] = {
    {"sweeps", "natural", "1", "over the atoms"},
    LIMITS_OPTIONS,
    {"forgetting", "nonnegative", "4", "step t scales the earlier sums by (1 - 1/t) to this power"},
    DT_MASK_OPTION,
    REPLACE_OPTION,
    SHARDED_OPTION,
    {0}};

static int online_update(dt_call *call) {
  lua_State *lua = call->lua;
  const dt_fit fit = fit_arguments(call, 5);
  dt_online_options options = {.replace = dt_flag_option(call, "replace"),
                               .sweeps = dt_integer_option(call, "sweeps", 1),
                               .limits = read_limits(call)};
  double steps = 1;
  if (!lua_isnil(lua, 4)) {
    if (lua_istable(lua, 4) && lua_getfield(lua, 4, "sums") != LUA_TNIL)
      options.earlier = dt_test_matrix(lua, -1);
    if (!options.earlier)
      dt_refuse(call, 4, "the memory", "nil or the second result of the last step");
    lua_getfield(lua, 4, "steps");
    steps += (double)dt_integer_argument(call, lua_gettop(lua), "memory.steps", 1);
  }
  options.kept = pow(1 - 1 / steps, dt_number_option(call, "forgetting", 0));
  dt_online_result result;
  dt_check(call, dt_online_update(call->context, &fit, &options, &result));
  dt_push_dictionary(call, &result.atoms);
  lua_newtable(lua);
  dt_push_copy(call, &result.sums, DT_F64);
  lua_setfield(lua, -2, "sums");
  dt_set_number(call, "steps", steps);
  dt_set_integer(call, "replaced", result.replaced);
  return 2;
}

static const dt_option seed_options[] = {DT_SEED_OPTION, SHARDED_OPTION, {0}},
                       move_options[] = {SHARDED_OPTION, {0}};

static int seed_centres(dt_call *call) {
  const dt_matrix signals = dt_matrix_argument(call, 1, "the signals");
  const int64_t count = dt_integer_argument(call, 2, "the number of centres", 1);
  dt_read_options(call, 3);
  dt_sharded_option(call);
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

static int move_members(dt_call *call) {
  const dt_matrix sums = dt_matrix_argument(call, 1, "the sums"),
                  signals = dt_matrix_argument(call, 2, "the signals");
  const dt_matrix labels = dt_labels_argument(call, 3, "the labels");
  const int32_t *former =
      lua_isnoneornil(call->lua, 4) ? NULL : dt_labels_argument(call, 4, "the former labels").data;
  dt_check(call, dt_move_members(call->context, &signals, labels.data, former, &sums));
  return 0;
}

static int move_centres(dt_call *call) {
  dt_read_options(call, 4);
  dt_sharded_option(call);
  const dt_matrix sums = dt_matrix_argument(call, 1, "the sums"),
                  signals = dt_matrix_argument(call, 2, "the signals");
  const dt_matrix distances = dt_matrix_argument(call, 3, "the distances");
  const dt_matrix centres = dt_push_matrix(call, signals.type, signals.rows, sums.cols);
  dt_check(call, dt_move_centres(call->context, &sums, &signals, &distances, &centres));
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
     "(D: MatrixLike, X: MatrixLike, S: MatrixLike, options?: table): Dictionary, table",
     "One step of the method of optimal directions: D + step (sum w e s') (sum |w| s s')^-1 with "
     "e = x - Ds, scaled to unit atoms. Also returns `condition`, that of the inverted matrix, "
     "and the number of atoms `replaced`.",
     .options = mod_options},
    {"ksvd_step", DT_LIBRARY, ksvd_step,
     "(D: MatrixLike, X: MatrixLike, S: MatrixLike, options?: table): Dictionary, Sparse, table",
     "One sweep of K-SVD. Returns unit atoms, their codes, and a table with the mean squared "
     "`error` and the number of atoms `replaced`.",
     .options = ksvd_options},
    {"online_update", DT_LIBRARY, online_update,
     "(D: MatrixLike, X: MatrixLike, S: MatrixLike, memory?: table, options?: table): Dictionary, "
     "table",
     "One step of online learning on a small batch. It adds S S' and X S' to the sums A and B, and "
     "moves each atom in turn by (B_k - D A_k) / A_kk, within the unit ball. Also returns the "
     "memory for the next step, which is nil at the first. With a mask, the sums take Ds for what "
     "is missing.",
     .options = online_options},
    {"start_atoms", DT_INTERNAL, start_atoms, "(atoms: MatrixLike, options: table): Matrix",
     .options = limits_options},
    {"descend_rows", DT_INTERNAL, descend_rows,
     .signature = "(factor: Matrix, gram: Matrix, targets: Matrix, lambda: number, sweeps: "
                  "integer): Matrix"},
    {"statistics", DT_INTERNAL, statistics,
     .signature = "(D: MatrixLike, X: MatrixLike, S: MatrixLike): Matrix"},
    {"finish_mod", DT_INTERNAL, mod_update,
     "(D: MatrixLike, X: MatrixLike, S: MatrixLike, options: table, statistics?: Matrix): "
     "Dictionary, table",
     "As `mod_update`, after batches with these statistics.", mod_options, .variant = LAST_BATCH},
    {"seed_centres", DT_INTERNAL, seed_centres,
     "(X: Matrix, count: integer, options?: table): Matrix", .options = seed_options},
    {"nearest_centres", DT_INTERNAL, nearest_centres,
     .signature = "(centres: Matrix, X: Matrix): Matrix, Matrix"},
    {"move_members", DT_INTERNAL, move_members,
     .signature = "(sums: Matrix, X: Matrix, labels: Matrix, former?: Matrix)"},
    {"move_centres", DT_INTERNAL, move_centres,
     "(sums: Matrix, X: Matrix, distances: Matrix, options: table): Matrix",
     .options = move_options},
    {"real_matrix", DT_INTERNAL, real_matrix, "(value: any, name: string): Matrix",
     .help = "The value as a finite f32 or f64 Matrix, copied only if it is not one."},
    {0}};

const dt_topic dt_learning_topic = {"Learning", operations};
