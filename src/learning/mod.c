#include "learning/mod.h"

#include "core/cluster.h"
#include "core/elementwise.h"
#include "core/factor.h"
#include "core/product.h"
#include "learning/masked.h"
#include "learning/replace.h"
#include "learning/statistics.h"

#include <float.h>
#include <math.h>

/* The ridge, relative to each diagonal entry, so that it ignores the scale of codes and weights. */
static const double RIDGE = 1e-10;

/* `pull` (f64) receives the full step. */
static dt_status find_direction(dt_context *context, const dt_matrix *atoms,
                                const dt_statistics *statistics, const dt_matrix *pull) {
  dt_matrix turned, gram, direction;
  DT_TRY(dt_product(context, atoms, &statistics->signed_gram, DT_AS_IS, pull));
  DT_TRY(dt_combine(context, DT_SUBTRACT, &statistics->signal_by_code, pull, pull));
  DT_TRY(dt_matrix_new(context, DT_F64, atoms->cols, atoms->rows, &turned));
  DT_TRY(dt_transpose(context, pull, &turned));
  DT_TRY(dt_clone(context, &statistics->gram, DT_F64, &gram));
  for (int64_t k = 0; k < gram.cols; k++) {
    double *diagonal = dt_entry(&gram, k * (gram.rows + 1));
    *diagonal = *diagonal > 0 ? *diagonal * (1 + RIDGE) : 1;
  }
  DT_TRY(dt_solve_positive(context, &gram, &turned, &direction));
  return dt_transpose(context, &direction, pull);
}

/* The atoms after one step, not normalised: f64, in working memory. */
static dt_status solve(dt_context *context, const dt_fit *fit, const dt_statistics *statistics,
                       const dt_mod_options *options, dt_matrix *result) {
  dt_matrix pull;
  DT_TRY(dt_clone(context, &fit->atoms, DT_F64, result));
  DT_TRY(dt_matrix_new(context, DT_F64, DT_SHAPE_OF(result), &pull));
  DT_TRY(fit->mask ? dt_masked_direction(context, fit, options->weights, RIDGE, &pull)
                   : find_direction(context, result, statistics, &pull));
  double *entries = result->data;
  for (int64_t k = 0; k < dt_count(result); k++) entries[k] += options->step * dt_get(&pull, k);
  return dt_check_finite(context, result, "the updated atoms");
}

static dt_status measure_condition(dt_context *context, const dt_matrix *gram,
                                   const dt_matrix *usage, double *condition) {
  dt_matrix block, spectrum;
  dt_selection used;
  DT_TRY(dt_select_mask(context, usage, &used));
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
  dt_statistics statistics;
  dt_fit next = *fit;
  dt_matrix moved, usage;
  double *norms;
  *report = (dt_mod_report){0};
  DT_TRY(dt_gather_statistics(context, fit, options->weights, &statistics));
  if (options->earlier) DT_TRY(dt_add_statistics(context, options->earlier, 1, &statistics));
  DT_TRY(dt_cluster_sum(context, statistics.all.data, dt_count(&statistics.all)));
  DT_TRY(solve(context, fit, &statistics, options, &moved));
  DT_TRY(dt_atom_usage(context, &statistics, &usage));
  DT_TRY(measure_condition(context, &statistics.gram, &usage, &report->condition));

  DT_TRY(dt_as_type(context, &moved, fit->atoms.type, &next.atoms));
  *result = next.atoms;
  if (fit->mask) DT_TRY(dt_fill_from_codes(context, &next));
  DT_TRY(dt_normalise_atoms(context, result, &norms));
  const dt_matrix scales = {DT_F64, 1, result->cols, norms};
  if (options->replace)
    DT_TRY(dt_replace_dead_atoms(context, &next,
                                 &(dt_replacement){usage.data, &scales, options->weights},
                                 &report->replaced));
  if (!options->ball) return DT_OK;
  for (int64_t k = 0; k < result->cols; k++) norms[k] = norms[k] > 0 ? fmin(norms[k], 1) : 1;
  return dt_combine(context, DT_MULTIPLY, result, &scales, result);
}
