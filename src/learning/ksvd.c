#include "learning/ksvd.h"

#include "core/cluster.h"
#include "core/factor.h"
#include "core/product.h"
#include "learning/replace.h"

#include <math.h>
#include <string.h>

typedef struct sweep {
  const dt_real_kernels *kernels;
  dt_matrix atoms, residuals;
  dt_sparse usage;     /* the codes transposed: column k lists the signals that use atom k */
  dt_matrix direction; /* the next atom, in f64 */
  dt_matrix fresh;     /* the same in the atoms' type */
} sweep;

/* The users' residuals lie far apart, so the processor is told which comes soon. */
static void *user_residual(const sweep *state, int64_t entry) {
  enum { AHEAD = 4, MOST_BYTES = 1024 };
  const int32_t *users = state->usage.indices;
  const char *soon = dt_column(&state->residuals,
                               users[dt_min(entry + AHEAD, dt_sparse_count(&state->usage) - 1)]);
  int64_t bytes = dt_min(MOST_BYTES, state->atoms.rows * (int64_t)dt_type_size(state->atoms.type));
  for (int64_t b = 0; b < bytes; b += DT_ALIGNMENT) __builtin_prefetch(soon + b);
  return dt_column(&state->residuals, users[entry]);
}

/* With g the atom's coefficients and E its users' residuals: (E + d g') g. */
static void power_step(const sweep *state, int64_t k) {
  const dt_matrix values = dt_sparse_values(&state->usage);
  double *direction = state->direction.data, squares = 0;
  memset(direction, 0, dt_bytes(&state->direction));
  for (int64_t e = state->usage.starts[k]; e < state->usage.starts[k + 1]; e++) {
    double value = dt_get(&values, e);
    state->kernels->accumulate(direction, value, user_residual(state, e), state->atoms.rows);
    squares += value * value;
  }
  state->kernels->accumulate(direction, squares, dt_column(&state->atoms, k), state->atoms.rows);
}

/* The leading left singular vector of E + d g', from the smaller of its two Gram matrices. Its
 * sign is the one nearer to d. */
static dt_status singular_vector(dt_context *context, const sweep *state, int64_t k) {
  const dt_block *mark = context->blocks;
  const dt_matrix values = dt_sparse_values(&state->usage), atom = dt_columns(&state->atoms, k, 1);
  const int64_t first = state->usage.starts[k], users = state->usage.starts[k + 1] - first;
  dt_matrix target, gram, leading;
  DT_TRY(dt_matrix_zeros(context, DT_F64, atom.rows, users, &target));
  for (int64_t u = 0; u < users; u++) {
    double *column = dt_column(&target, u);
    state->kernels->accumulate(column, 1, user_residual(state, first + u), atom.rows);
    state->kernels->accumulate(column, dt_get(&values, first + u), atom.data, atom.rows);
  }
  const bool wide = users >= atom.rows;
  const int64_t side = wide ? atom.rows : users;
  DT_TRY(dt_matrix_new(context, DT_F64, side, side, &gram));
  DT_TRY(dt_product(context, &target, &target, wide ? DT_TURN_SECOND : DT_TURN_FIRST, &gram));
  DT_TRY(dt_top_eigenvector(context, &gram, &leading));
  DT_TRY(wide ? dt_copy(context, &leading, &state->direction)
              : dt_product(context, &target, &leading, DT_AS_IS, &state->direction));
  double *direction = state->direction.data, overlap = 0;
  for (int64_t i = 0; i < atom.rows; i++) overlap += direction[i] * dt_get(&atom, i);
  for (int64_t i = 0; overlap < 0 && i < atom.rows; i++) direction[i] = -direction[i];
  dt_release(context, mark);
  return DT_OK;
}

static dt_status update_atom(dt_context *context, const sweep *state, int64_t k, bool exact) {
  if (exact) {
    if (state->usage.starts[k] == state->usage.starts[k + 1]) return DT_OK;
    DT_TRY(singular_vector(context, state, k));
  } else {
    power_step(state, k);
    DT_TRY(dt_cluster_sum(context, state->direction.data, state->atoms.rows));
  }
  const dt_matrix values = dt_sparse_values(&state->usage), atom = dt_columns(&state->atoms, k, 1);
  const bool moved = dt_normalise_column(&state->direction, 0) > 0;
  DT_TRY(dt_copy(context, moved ? &state->direction : &atom, &state->fresh));
  for (int64_t e = state->usage.starts[k]; e < state->usage.starts[k + 1]; e++) {
    dt_put(&values, e,
           state->kernels->exchange(user_residual(state, e), atom.data, dt_get(&values, e),
                                    state->fresh.data, atom.rows));
  }
  return dt_copy(context, &state->fresh, &atom);
}

static dt_status begin_sweep(dt_context *context, const dt_fit *fit, sweep *state) {
  const dt_type type = fit->atoms.type;
  const int64_t length = fit->atoms.rows;
  dt_matrix errors;
  double *norms;
  state->kernels = &context->kernels->real[type];
  DT_TRY(dt_matrix_new(context, type, length, fit->signals.cols, &state->residuals));
  DT_TRY(dt_matrix_new(context, DT_F64, length, 1, &state->direction));
  DT_TRY(dt_matrix_new(context, type, length, 1, &state->fresh));
  DT_TRY(dt_fit_errors(context, fit, &errors, &state->residuals));
  DT_TRY(dt_clone(context, &fit->atoms, type, &state->atoms));
  DT_TRY(dt_normalise_atoms(context, &state->atoms, &norms));
  DT_TRY(dt_sparse_transpose(context, &fit->codes, &state->usage));
  const dt_matrix values = dt_sparse_values(&state->usage);
  for (int64_t k = 0; k < state->atoms.cols; k++) {
    for (int64_t e = state->usage.starts[k]; e < state->usage.starts[k + 1]; e++) {
      dt_put(&values, e, dt_get(&values, e) * norms[k]);
    }
  }
  return DT_OK;
}

dt_status dt_ksvd_step(dt_context *context, const dt_fit *fit, const dt_ksvd_options *options,
                       dt_fit *result, dt_ksvd_report *report) {
  if (options->exact && context->cluster)
    return DT_FAIL(context, DT_INVALID, "the exact form cannot be sharded");
  sweep state;
  DT_TRY(begin_sweep(context, fit, &state));
  for (int64_t k = 0; k < state.atoms.cols; k++)
    DT_TRY(update_atom(context, &state, k, options->exact));
  *result = (dt_fit){.atoms = state.atoms, .signals = fit->signals};
  DT_TRY(dt_sparse_transpose(context, &state.usage, &result->codes));

  const int64_t atoms = state.atoms.cols;
  double *totals; /* each atom's usage, then the error and the number of signals */
  DT_ALLOC(context, totals, atoms + 2);
  DT_TRY(dt_sparse_reduce(context, DT_NONZEROS, &state.usage, DT_DOWN,
                          &(dt_matrix){DT_F64, 1, atoms, totals}));
  totals[atoms] = 0;
  totals[atoms + 1] = (double)fit->signals.cols;
  for (int64_t j = 0; j < fit->signals.cols; j++) {
    totals[atoms] += state.kernels->residual(NULL, state.atoms.rows, NULL, NULL, 0,
                                             dt_column(&state.residuals, j), state.fresh.data);
  }
  DT_TRY(dt_cluster_sum(context, totals, atoms + 2));
  *report = (dt_ksvd_report){totals[atoms] / fmax(1, totals[atoms + 1]), 0};
  return options->replace
             ? dt_replace_dead_atoms(context, result, &(dt_replacement){.usage = totals},
                                     &report->replaced)
             : DT_OK;
}
