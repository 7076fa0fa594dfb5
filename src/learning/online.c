#include "learning/online.h"

#include "core/cluster.h"
#include "core/product.h"
#include "learning/replace.h"
#include "learning/statistics.h"

#include <math.h>

/* D A is one product for this many atoms, and is then corrected as each of them moves. */
enum { BLOCK = 32 };

/* An atom whose A_kk is below this share of the greatest counts as unused. */
static const double LEAST_USAGE = 1e-8;

/* `column` holds D A_k, and receives the atom's change. An atom that would vanish stays as it is.
 */
static void move_atom(const dt_atom_limits *limits, double *atom, const double *target,
                      double usage, int64_t length, double *column, double *spare) {
  for (int64_t i = 0; i < length; i++) column[i] = atom[i] + (target[i] - column[i]) * (1 / usage);
  const double norm = dt_limit_atom(limits, column, length, spare), scale = 1 / fmax(1, norm);
  for (int64_t i = 0; i < length; i++) {
    column[i] = norm == 0 ? 0 : scale * column[i] - atom[i];
    atom[i] += column[i];
  }
}

static dt_status sweep(dt_context *context, const dt_statistics *statistics, const double *usage,
                       const dt_atom_limits *limits, const dt_matrix *atoms) {
  const dt_block *mark = context->blocks;
  dt_matrix fitted;
  DT_TRY(dt_matrix_new(context, DT_F64, atoms->rows, BLOCK + 1, &fitted));
  for (int64_t first = 0; first < atoms->cols; first += BLOCK) {
    fitted.cols = dt_min(BLOCK, atoms->cols - first);
    const dt_matrix gram = dt_columns(&statistics->gram, first, fitted.cols);
    DT_TRY(dt_product(context, atoms, &gram, DT_AS_IS, &fitted));
    for (int64_t b = 0, k = first; b < fitted.cols; b++, k++) {
      if (usage[k] == 0) continue;
      move_atom(limits, dt_column(atoms, k), dt_column(&statistics->signal_by_code, k), usage[k],
                atoms->rows, dt_column(&fitted, b), dt_column(&fitted, BLOCK));
      for (int64_t later = b + 1; later < fitted.cols; later++) {
        context->kernels->real[DT_F64].accumulate(dt_column(&fitted, later),
                                                  dt_get(&gram, k + later * gram.rows),
                                                  dt_column(&fitted, b), atoms->rows);
      }
    }
  }
  dt_release(context, mark);
  return dt_check_finite(context, atoms, "the updated atoms");
}

/* The atoms in use keep their norms, since the sums are for those. */
static dt_status replace_unused(dt_context *context, const dt_fit *fit, const double *usage,
                                const dt_atom_limits *limits, dt_online_result *result) {
  dt_fit unit = *fit;
  double *norms, *spare;
  DT_ALLOC(context, spare, fit->atoms.rows);
  DT_TRY(dt_clone(context, &result->atoms, fit->atoms.type, &unit.atoms));
  DT_TRY(dt_normalise_atoms(context, &unit.atoms, &norms));
  const dt_matrix scales = {DT_F64, 1, unit.atoms.cols, norms};
  DT_TRY(dt_replace_dead_atoms(context, &unit, &(dt_replacement){usage, &scales, NULL},
                               &result->replaced));
  for (int64_t k = 0; k < unit.atoms.cols; k++) {
    if (usage[k] > 0) continue;
    dt_load(&unit.atoms, k * unit.atoms.rows, unit.atoms.rows, dt_column(&result->atoms, k));
    if (limits->nonnegative || limits->sparsity < unit.atoms.rows)
      dt_start_atom(limits, dt_column(&result->atoms, k), unit.atoms.rows, spare);
  }
  return DT_OK;
}

dt_status dt_online_update(dt_context *context, const dt_fit *fit, const dt_online_options *options,
                           dt_online_result *result) {
  dt_statistics statistics;
  dt_matrix diagonal;
  DT_TRY(dt_gather_statistics(context, fit, NULL, &statistics));
  DT_TRY(dt_cluster_sum(context, statistics.all.data, dt_count(&statistics.all)));
  if (options->earlier)
    DT_TRY(dt_add_statistics(context, options->earlier, options->kept, &statistics));
  DT_TRY(dt_atom_usage(context, &statistics, &diagonal));
  double *usage = diagonal.data, greatest = 0;
  bool any_unused = false;
  for (int64_t k = 0; k < diagonal.rows; k++) greatest = fmax(greatest, usage[k]);
  for (int64_t k = 0; k < diagonal.rows; k++) {
    if (!(usage[k] > LEAST_USAGE * greatest)) usage[k] = 0;
    any_unused |= usage[k] == 0;
  }
  *result = (dt_online_result){.sums = statistics.all};
  DT_TRY(dt_clone(context, &fit->atoms, DT_F64, &result->atoms));
  for (int64_t done = 0; done < options->sweeps; done++)
    DT_TRY(sweep(context, &statistics, usage, &options->limits, &result->atoms));
  if (any_unused && options->replace)
    DT_TRY(replace_unused(context, fit, usage, &options->limits, result));
  return dt_as_type(context, &result->atoms, fit->atoms.type, &result->atoms);
}
