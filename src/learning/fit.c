#include "learning/fit.h"

#include "core/threads.h"

dt_status dt_fit_new(dt_context *context, const dt_matrix *atoms, const dt_matrix *signals,
                     const dt_sparse *codes, dt_fit *fit) {
  fit->mask = NULL;
  DT_TRY(dt_check_codes(context, atoms, signals, codes));
  dt_type type = dt_common_type(dt_common_type(atoms->type, signals->type), codes->type);
  DT_TRY(dt_as_type(context, atoms, type, &fit->atoms));
  DT_TRY(dt_as_type(context, signals, type, &fit->signals));
  return dt_sparse_as_type(context, codes, type, &fit->codes);
}

dt_status dt_fit_errors(dt_context *context, const dt_fit *fit, dt_matrix *errors,
                        const dt_matrix *residuals) {
  const dt_matrix *signals = &fit->signals, values = dt_sparse_values(&fit->codes);
  const int64_t tasks = dt_ceil_div(signals->cols, DT_CHUNK), *starts = fit->codes.starts;
  dt_residual_kernel *subtract = context->kernels->real[signals->type].residual;
  dt_matrix scratch;
  DT_TRY(dt_matrix_new(context, DT_F64, 1, signals->cols, errors));
  DT_TRY(dt_matrix_new(context, signals->type, dt_round_up(signals->rows, DT_ALIGNMENT),
                       dt_workers(context, tasks), &scratch));
  DT_PARALLEL_FOR_STATIC(context, tasks)
  for (int64_t j = 0; j < signals->cols; j++) {
    if (dt_cancelled(context)) continue;
    void *residual = residuals ? dt_column(residuals, j) : dt_column(&scratch, dt_worker());
    dt_put(errors, j,
           subtract(fit->atoms.data, signals->rows, fit->codes.indices + starts[j],
                    dt_entry(&values, starts[j]), starts[j + 1] - starts[j], dt_column(signals, j),
                    residual));
  }
  return dt_poll(context);
}
