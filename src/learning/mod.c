#include "learning/mod.h"

#include "core/elementwise.h"
#include "core/factor.h"
#include "core/product.h"
#include "core/threads.h"
#include "learning/replace.h"

#include <float.h>
#include <math.h>

/* The ridge, relative to each diagonal entry, so that it ignores the scale of codes and weights. */
static const double RIDGE = 1e-10;

dt_status dt_mod_statistics_new(dt_context *context, const dt_matrix *atoms,
                                dt_mod_statistics *statistics) {
  DT_TRY(dt_matrix_zeros(context, DT_F64, atoms->rows, atoms->cols, &statistics->signal_by_code));
  DT_TRY(dt_matrix_zeros(context, DT_F64, atoms->cols, atoms->cols, &statistics->signed_gram));
  return dt_matrix_zeros(context, DT_F64, atoms->cols, atoms->cols, &statistics->gram);
}

/* Adds signal j to the columns that belong to the atoms from `first` up to `end`. */
static void add_signal(const dt_context *context, const dt_fit *fit, int64_t j, double weight,
                       int64_t first, int64_t end, const dt_mod_statistics *statistics) {
  const dt_matrix values = dt_sparse_values(&fit->codes);
  const int32_t *indices = fit->codes.indices;
  const int64_t start = fit->codes.starts[j], stop = fit->codes.starts[j + 1];
  for (int64_t e = start; e < stop && indices[e] < end; e++) {
    if (indices[e] < first) continue;
    const double value = dt_get(&values, e);
    double *signed_column = dt_column(&statistics->signed_gram, indices[e]);
    double *column = dt_column(&statistics->gram, indices[e]);
    context->kernels->real[values.type].accumulate(
        dt_column(&statistics->signal_by_code, indices[e]), weight * value,
        dt_column(&fit->signals, j), fit->signals.rows);
    for (int64_t other = start; other < stop; other++) {
      double product = value * dt_get(&values, other);
      signed_column[indices[other]] += weight * product;
      column[indices[other]] += fabs(weight) * product;
    }
  }
}

static dt_status check_weights(dt_context *context, const dt_matrix *weights, int64_t count) {
  if (dt_count(weights) != count || (weights->rows != 1 && weights->cols != 1)) {
    return DT_FAIL(context, DT_INVALID,
                   "the weights are " DT_SHAPE " but the signals need 1x%" PRId64,
                   DT_SHAPE_OF(weights), count);
  }
  return dt_check_finite(context, weights, "the weights");
}

/* Threads share out the atoms, so every sum runs over the signals in order on any thread count. */
dt_status dt_mod_accumulate(dt_context *context, const dt_fit *fit, const dt_matrix *weights,
                            const dt_mod_statistics *statistics) {
  if (weights) DT_TRY(check_weights(context, weights, fit->signals.cols));
  const int64_t atoms = fit->atoms.cols;
  const int shares = dt_workers(context, dt_min(atoms, fit->signals.cols / DT_CHUNK));
  DT_PARALLEL_FOR(context, shares)
  for (int share = 0; share < shares; share++) {
    const int64_t first = atoms * share / shares, end = atoms * (share + 1) / shares;
    for (int64_t j = 0; j < fit->signals.cols && !dt_cancelled(context); j++) {
      double weight = weights ? dt_get(weights, j) : 1;
      if (weight != 0) add_signal(context, fit, j, weight, first, end, statistics);
    }
  }
  return dt_poll(context);
}

dt_status dt_mod_solve(dt_context *context, const dt_matrix *atoms,
                       const dt_mod_statistics *statistics, double step, dt_matrix *result) {
  dt_matrix pull, turned, gram, direction;
  DT_TRY(dt_clone(context, atoms, DT_F64, result));
  DT_TRY(dt_matrix_new(context, DT_F64, atoms->rows, atoms->cols, &pull));
  DT_TRY(dt_product(context, result, &statistics->signed_gram, DT_AS_IS, &pull));
  DT_TRY(dt_combine(context, DT_SUBTRACT, &statistics->signal_by_code, &pull, &pull));
  DT_TRY(dt_matrix_new(context, DT_F64, atoms->cols, atoms->rows, &turned));
  DT_TRY(dt_transpose(context, &pull, &turned));
  DT_TRY(dt_clone(context, &statistics->gram, DT_F64, &gram));
  for (int64_t k = 0; k < gram.cols; k++) {
    double *diagonal = dt_entry(&gram, k * (gram.rows + 1));
    *diagonal = *diagonal > 0 ? *diagonal * (1 + RIDGE) : 1;
  }
  DT_TRY(dt_solve_positive(context, &gram, &turned, &direction));
  DT_TRY(dt_transpose(context, &direction, &pull));
  double *entries = result->data;
  for (int64_t k = 0; k < dt_count(result); k++) entries[k] += step * dt_get(&pull, k);
  return dt_check_finite(context, result, "the updated atoms");
}

static dt_status measure_condition(dt_context *context, const dt_matrix *gram, double *condition) {
  dt_matrix diagonal, block, spectrum;
  dt_selection used;
  DT_TRY(dt_matrix_new(context, DT_F64, gram->rows, 1, &diagonal));
  for (int64_t k = 0; k < gram->rows; k++) dt_put(&diagonal, k, dt_get(gram, k * (gram->rows + 1)));
  DT_TRY(dt_select_mask(context, &diagonal, &used));
  *condition = INFINITY;
  if (used.count == 0) return DT_OK;
  DT_TRY(dt_matrix_new(context, DT_F64, used.count, used.count, &block));
  DT_TRY(dt_gather(context, gram, &used, &used, &block));
  DT_TRY(dt_eigenvalues(context, &block, &spectrum));
  double least = dt_get(&spectrum, 0), greatest = dt_get(&spectrum, used.count - 1);
  if (least > greatest * DBL_EPSILON) *condition = greatest / least;
  return DT_OK;
}

dt_status dt_mod_update(dt_context *context, const dt_fit *fit, const dt_mod_options *options,
                        dt_matrix *result, dt_mod_report *report) {
  dt_mod_statistics statistics;
  dt_fit next = *fit;
  dt_matrix moved, need;
  double *norms;
  *report = (dt_mod_report){0};
  DT_TRY(dt_mod_statistics_new(context, &fit->atoms, &statistics));
  DT_TRY(dt_mod_accumulate(context, fit, options->weights, &statistics));
  DT_TRY(dt_mod_solve(context, &fit->atoms, &statistics, options->step, &moved));
  DT_TRY(measure_condition(context, &statistics.gram, &report->condition));
  DT_TRY(dt_as_type(context, &moved, fit->atoms.type, &next.atoms));
  *result = next.atoms;
  if (options->replace) DT_TRY(dt_fit_errors(context, &next, &need, NULL));
  DT_TRY(dt_normalise_atoms(context, result, &norms));
  for (int64_t j = 0; options->replace && options->weights && j < need.cols; j++) {
    dt_put(&need, j, dt_get(&need, j) * dt_get(options->weights, j));
  }
  if (options->replace) DT_TRY(dt_replace_dead_atoms(context, &next, &need, &report->replaced));
  if (!options->ball) return DT_OK;
  for (int64_t k = 0; k < result->cols; k++) norms[k] = norms[k] > 0 ? fmin(norms[k], 1) : 1;
  return dt_combine(context, DT_MULTIPLY, result, &(dt_matrix){DT_F64, 1, result->cols, norms},
                    result);
}
