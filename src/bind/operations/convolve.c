#include "bind/operations.h"
#include "bind/window_values.h"

static const dt_option correlate_options[] = {DT_WINDOW_OPTIONS, {0}};
static const dt_option convolve_options[] = {DT_WINDOW_OPTIONS, DT_SHAPE_OPTION, {0}};

static void require_finite(dt_call *call, int index, const char *name) {
  const dt_sparse *sparse = dt_test_sparse(call->lua, index);
  if (sparse) {
    dt_check(call, dt_sparse_check_finite(call->context, sparse, name));
  } else {
    dt_real_array_argument(call, index, dt_outline_argument(call, index, name).type, name);
  }
}

static int correlate(dt_call *call) {
  const dt_convolution job = dt_read_correlation(call, 3);
  require_finite(call, 2, "the image");
  const dt_matrix maps = dt_push_maps(call, &job);
  dt_check(call,
           dt_correlate(call->context, &job.window, &job.atoms, &job.pictures, NULL, NULL, &maps));
  return 1;
}

static void pull_atoms(dt_call *call, const dt_pull *pull, const dt_window *window,
                       const dt_matrix *pictures, const dt_maps *maps) {
  const dt_matrix *into = dt_gradient_of(call, pull, 1);
  if (into) dt_check(call, dt_gather_atoms(call->context, window, pictures, maps, into));
}

static void pull_correlation(dt_call *call, const dt_pull *pull, const dt_convolution *job,
                             const dt_matrix *seed) {
  const dt_maps maps = {*seed, NULL};
  const dt_inflow flow = dt_begin_inflow(call, pull, 2, job->type, false);
  if (flow.target.data)
    dt_check(call, dt_convolve(call->context, &job->window, &job->atoms, &maps, &flow.target));
  dt_end_inflow(call, &flow);
  pull_atoms(call, pull, &job->window, &job->pictures, &maps);
}

static void pull_correlate(dt_call *call, const dt_pull *pull) {
  const dt_convolution job = dt_read_correlation(call, 3);
  pull_correlation(call, pull, &job, pull->seeds[0]);
}

static int convolve(dt_call *call) {
  const dt_convolution job = dt_read_convolution(call, 3);
  const dt_matrix pictures = dt_push_pictures(call, &job);
  dt_check(call, dt_convolve(call->context, &job.window, &job.atoms, &job.maps, &pictures));
  /* The pictures are the smaller, and show a bad entry of the maps. */
  if (dt_check_finite(call->context, &pictures, "") != DT_OK) require_finite(call, 2, "the maps");
  return 1;
}

static void pull_convolve(dt_call *call, const dt_pull *pull) {
  const dt_convolution job = dt_read_convolution(call, 3);
  pull_atoms(call, pull, &job.window, pull->seeds[0], &job.maps);
  const dt_inflow flow = dt_begin_inflow(call, pull, 2, job.type, true);
  if (!flow.target.data) return;
  dt_check(call, dt_correlate(call->context, &job.window, &job.atoms, pull->seeds[0], flow.base,
                              NULL, &flow.target));
  dt_end_inflow(call, &flow);
}

static const dt_option ista_options[] = {
    DT_WINDOW_OPTIONS,
    {"nonnegative", "boolean", "false",
     "keep the codes at 0 or above; a threshold may then be below 0"},
    {0}};

enum { MAPS = 3, THRESHOLDS, ISTA_OPTIONS };

static dt_thresholds read_thresholds(dt_call *call, const dt_convolution *job) {
  const dt_matrix given = dt_thresholds_argument(call, THRESHOLDS, job->type);
  if (dt_count(&given) != 1 && dt_count(&given) != job->window.atoms) {
    dt_raise(call, "there are %" PRId64 " thresholds for %" PRId64 " atoms", dt_count(&given),
             job->window.atoms);
  }
  return (dt_thresholds){given, dt_map_size(&job->window), dt_flag_option(call, "nonnegative")};
}

static int ista_step(dt_call *call) {
  const dt_convolution job = dt_read_correlation(call, ISTA_OPTIONS);
  require_finite(call, 2, "the image");
  if (dt_test_sparse(call->lua, MAPS)) dt_refuse(call, MAPS, "the maps", "dense");
  const dt_maps base =
      lua_isnoneornil(call->lua, MAPS) ? (dt_maps){0} : dt_maps_argument(call, MAPS, &job);
  dt_thresholds thresholds = read_thresholds(call, &job);
  if (dt_count(&thresholds.values) == 1) {
    const double value = dt_get(&thresholds.values, 0);
    thresholds.values = dt_push_matrix(call, job.type, job.window.atoms, 1);
    dt_check(call, dt_fill(call->context, &thresholds.values, value, 0));
  }
  const dt_matrix maps = dt_push_maps(call, &job);
  dt_check(call, dt_correlate(call->context, &job.window, &job.atoms, &job.pictures,
                              base.dense.data ? &base.dense : NULL, &thresholds, &maps));
  return 1;
}

static void pull_ista_step(dt_call *call, const dt_pull *pull) {
  const dt_convolution job = dt_read_correlation(call, ISTA_OPTIONS);
  const dt_thresholds thresholds = read_thresholds(call, &job);
  const dt_matrix *into = dt_gradient_of(call, pull, THRESHOLDS);
  const dt_inflow flow = dt_begin_inflow(call, pull, MAPS, job.type, false);
  /* What passes the thresholds is the gradient of the old maps too. The seed is not needed again.
   */
  const dt_matrix *passed = flow.target.data ? &flow.target : pull->seeds[0];
  dt_check(call,
           dt_pull_shrink(call->context, &thresholds, dt_test_entries(call->lua, pull->results),
                          pull->seeds[0], NULL, passed, into));
  dt_matrix seed = *passed;
  /* The image may be the maps too, and must not add to what is still being read. */
  if (lua_rawequal(call->lua, 2, MAPS)) seed = dt_push_copy(call, passed, job.type);
  dt_end_inflow(call, &flow);
  pull_correlation(call, pull, &job, &seed);
}

static const dt_rule correlate_rule = {pull_correlate, 3, .results = 1},
                     convolve_rule = {pull_convolve, 3, .results = 1},
                     ista_rule = {pull_ista_step, 15, .results = 1};

static const dt_operation operations[] = {
    {"correlate", DT_LIBRARY, correlate, "(D: MatrixLike, image: Operand, options?: table): Image",
     "D' at every position: a map for each atom. Atoms are laid out as `patches` lays out a patch, "
     "and start size // 2 pixels before their position. The image is sides x channels, and may "
     "have a last axis for a batch.",
     .options = correlate_options, .rule = &correlate_rule},
    {"convolve", DT_LIBRARY, convolve, "(D: MatrixLike, Z: Operand, options?: table): Image",
     "The sum over k of d_k * z_k, which is the exact adjoint of `correlate`. Z may be a Sparse "
     "with "
     "a map in each column, if `shape` is given.",
     .options = convolve_options, .rule = &convolve_rule},
    {"ista_step", DT_LIBRARY, ista_step,
     "(D: MatrixLike, residual: Operand, Z: Operand?, thresholds: Operand, options?: table): Image",
     "soft_threshold(Z + correlate(D, residual), thresholds) in one pass. Z may be nil. There is "
     "one "
     "threshold, or one for each atom.",
     .options = ista_options, .rule = &ista_rule},
    {0}};

const dt_topic dt_convolve_topic = {"Convolution", operations};
