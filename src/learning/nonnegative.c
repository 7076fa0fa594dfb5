#include "learning/nonnegative.h"

#include "core/threads.h"
#include "kernels/kernels.h"

enum { ROWS_IN_A_TASK = 128 };

dt_status dt_descend_rows(dt_context *context, const dt_matrix *gram, const dt_matrix *targets,
                          double lambda, int64_t sweeps, const dt_matrix *factor) {
  const int64_t rank = factor->cols, tasks = dt_ceil_div(factor->rows, ROWS_IN_A_TASK);
  if (gram->rows != rank || gram->cols != rank || targets->rows != factor->rows ||
      targets->cols != rank) {
    return DT_FAIL(context, DT_INVALID,
                   "the factor is " DT_SHAPE ", its targets " DT_SHAPE
                   " and its Gram matrix " DT_SHAPE,
                   DT_SHAPE_OF(factor), DT_SHAPE_OF(targets), DT_SHAPE_OF(gram));
  }
  const int64_t bytes = 2 * rank * DT_DESCENT_BYTES;
  char *work;
  DT_ALLOC(context, work, bytes * dt_workers(context, tasks));
  DT_PARALLEL_FOR(context, tasks)
  for (int64_t first = 0; first < factor->rows; first += ROWS_IN_A_TASK) {
    const dt_descent problem = {gram->data,
                                dt_entry(targets, first),
                                dt_entry(factor, first),
                                dt_min(ROWS_IN_A_TASK, factor->rows - first),
                                factor->rows,
                                rank,
                                sweeps,
                                lambda,
                                work + bytes * dt_worker()};
    if (!dt_cancelled(context)) context->kernels->real[factor->type].descend(&problem);
  }
  return dt_poll(context);
}
