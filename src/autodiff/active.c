#include "autodiff/active.h"

#include "autodiff/signals.h"
#include "core/cholesky.h"
#include "core/threads.h"

dt_status dt_gather_seeds(dt_context *context, const dt_fit *fit, const dt_coder_seeds *seeds,
                          dt_active_seeds *active) {
  const dt_sparse *codes = &fit->codes;
  DT_ALLOC(context, active->entries, dt_sparse_count(codes));
  DT_ALLOC(context, active->errors, codes->cols);
  for (int64_t j = 0; j < codes->cols; j++) {
    active->errors[j] = seeds->costs ? seeds->error_weight * dt_get(seeds->costs, j) : 0;
    for (int64_t e = codes->starts[j]; e < codes->starts[j + 1]; e++)
      active->entries[e] =
          seeds->codes ? dt_get(seeds->codes, codes->indices[e] + j * codes->rows) : 0;
  }
  return DT_OK;
}

/* `cut` has room for an atom. */
DT_WIDE static void fill_gram(const dt_fit *fit, const dt_matrix *atoms, int64_t j, double ridge,
                              double *cut, double *gram) {
  const int64_t first = fit->codes.starts[j], count = fit->codes.starts[j + 1] - first,
                length = atoms->rows;
  const int32_t *used = fit->codes.indices + first;
  for (int64_t a = 0; a < count; a++) {
    const double *atom = dt_column(atoms, used[a]);
    for (int64_t i = 0; fit->mask && i < length; i++)
      cut[i] = fit->mask[j * length + i] ? atom[i] : 0;
    for (int64_t b = 0; b <= a; b++)
      gram[a * count + b] = dt_dot(fit->mask ? cut : atom, dt_column(atoms, used[b]), length);
    gram[a * count + a] += ridge;
  }
}

dt_status dt_solve_active(dt_context *context, const dt_fit *fit, const dt_curvature *curvature,
                          double *entries) {
  const dt_sparse *codes = &fit->codes;
  const int64_t tasks = dt_ceil_div(codes->cols, DT_SIGNAL_BLOCK);
  const double least_pivot = fit->atoms.type == DT_F32 ? 1e-6 : 1e-13;
  int64_t most = 0;
  for (int64_t j = 0; j < codes->cols; j++)
    most = dt_max(most, codes->starts[j + 1] - codes->starts[j]);
  dt_matrix atoms, work;
  DT_TRY(dt_as_type(context, &fit->atoms, DT_F64, &atoms));
  DT_TRY(dt_matrix_new(context, DT_F64, most * most + atoms.rows + DT_ALIGNMENT,
                       dt_workers(context, tasks), &work));
  DT_PARALLEL_FOR(context, tasks)
  for (int64_t first = 0; first < codes->cols; first += DT_SIGNAL_BLOCK) {
    double *cut = dt_column(&work, dt_worker()), *hessian = cut + atoms.rows;
    for (int64_t j = first;
         j < dt_min(first + DT_SIGNAL_BLOCK, codes->cols) && !dt_cancelled(context); j++) {
      const int64_t count = codes->starts[j + 1] - codes->starts[j];
      fill_gram(fit, &atoms, j, curvature->ridge, cut, hessian);
      if (curvature->add) curvature->add(curvature->task, dt_worker(), j, hessian);
      dt_cholesky_factor(context, hessian, count, least_pivot);
      dt_cholesky_apply(hessian, count, entries + codes->starts[j], 1);
    }
  }
  return dt_poll(context);
}

typedef struct job {
  const dt_fit *fit;
  const dt_active_seeds *active;
  const dt_real_kernels *kernels;
  const dt_matrix *into_signals;
  dt_matrix zeros, work; /* each worker has three columns: e, -v and b */
} job;

static void clear_gaps(const dt_fit *fit, int64_t j, const dt_matrix *column) {
  const int64_t length = fit->signals.rows;
  for (int64_t i = 0; fit->mask && i < length; i++)
    dt_put(column, i, fit->mask[j * length + i] ? dt_get(column, i) : 0);
}

static void pull_signal(const void *shared, int number, int64_t j, double *sum) {
  const job *task = shared;
  const dt_fit *fit = task->fit;
  const dt_matrix values = dt_sparse_values(&fit->codes),
                  error = dt_columns(&task->work, 3 * (int64_t)number, 1),
                  shift = dt_columns(&task->work, 3 * number + 1, 1),
                  weights = dt_columns(&task->work, 3 * number + 2, 1);
  const int64_t length = fit->atoms.rows, first = fit->codes.starts[j];
  const int64_t count = fit->codes.starts[j + 1] - first;
  const int32_t *used = fit->codes.indices + first;
  const double r = task->active->errors[j], *b = task->active->entries + first;
  bool through_code = false;
  for (int64_t a = 0; a < count; a++) through_code |= b[a] != 0;
  if (r == 0 && !through_code) return;
  task->kernels->residual(fit->atoms.data, length, used, dt_entry(&values, first), count,
                          dt_column(&fit->signals, j), error.data);
  clear_gaps(fit, j, &error);
  if (through_code) {
    dt_store(&weights, 0, count, b);
    task->kernels->residual(fit->atoms.data, length, used, weights.data, count, task->zeros.data,
                            shift.data);
    clear_gaps(fit, j, &shift);
  }
  for (int64_t a = 0; sum && a < count; a++) {
    const double s = dt_get(&values, first + a);
    task->kernels->accumulate(sum + used[a] * length, b[a] - r * s, error.data, length);
    if (through_code) task->kernels->accumulate(sum + used[a] * length, s, shift.data, length);
  }
  for (int64_t i = 0; task->into_signals && i < length; i++)
    dt_add_entry(task->into_signals, i + j * length,
                 r * dt_get(&error, i) - (through_code ? dt_get(&shift, i) : 0));
}

dt_status dt_pull_fit(dt_context *context, const dt_fit *fit, const dt_active_seeds *active,
                      const dt_coder_gradients *into) {
  const dt_matrix *atoms = &fit->atoms;
  if (!into->atoms && !into->signals) return DT_OK;
  job task = {fit, active, &context->kernels->real[atoms->type], .into_signals = into->signals};
  DT_TRY(dt_matrix_zeros(context, atoms->type, atoms->rows, 1, &task.zeros));
  DT_TRY(dt_matrix_new(context, atoms->type,
                       dt_round_up(dt_max(atoms->rows, atoms->cols), DT_ALIGNMENT),
                       3 * (int64_t)dt_signal_workers(context, fit), &task.work));
  return dt_pull_signals(context, fit, pull_signal, &task, into->atoms);
}

dt_status dt_pull_coder(dt_context *context, const dt_fit *fit, const dt_coder_seeds *seeds,
                        const dt_coder_gradients *into) {
  dt_active_seeds active;
  DT_TRY(dt_gather_seeds(context, fit, seeds, &active));
  if (seeds->codes) DT_TRY(dt_solve_active(context, fit, &(dt_curvature){0}, active.entries));
  return dt_pull_fit(context, fit, &active, into);
}
