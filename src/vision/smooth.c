#include "vision/smooth.h"

#include "core/arrange.h"
#include "core/threads.h"
#include "kernels/kernels.h"

#include <math.h>
#include <string.h>

/* Each column of `result` becomes a Gaussian mean of the nearby columns of `source`. Both f64. */
static dt_status blend_columns(dt_context *context, const dt_matrix *source, double sigma,
                               const dt_matrix *result) {
  const int64_t radius = (int64_t)fmin(ceil(4 * sigma), (double)source->cols - 1);
  double *weights;
  DT_ALLOC(context, weights, radius + 1);
  for (int64_t d = 0; d <= radius; d++) weights[d] = exp(-0.5 * pow((double)d / sigma, 2));
  DT_PARALLEL_FOR_STATIC(context, dt_count(source) / 65536)
  for (int64_t j = 0; j < source->cols; j++) {
    if (dt_cancelled(context)) continue;
    const int64_t first = dt_max(j - radius, 0), last = dt_min(j + radius, source->cols - 1);
    double total = 0, *sum = dt_column(result, j);
    memset(sum, 0, source->rows * sizeof *sum);
    for (int64_t k = first; k <= last; k++) total += weights[imaxabs(k - j)];
    for (int64_t k = first; k <= last; k++) {
      context->kernels->real[DT_F64].accumulate(sum, weights[imaxabs(k - j)] / total,
                                                dt_column(source, k), source->rows);
    }
  }
  return dt_poll(context);
}

dt_status dt_smooth(dt_context *context, const dt_matrix *field, int64_t rows, int64_t cols,
                    double sigma, const dt_matrix *result) {
  if (sigma == 0 || dt_count(field) == 0) return dt_copy(context, field, result);
  const dt_block *mark = context->blocks;
  const int64_t depth = dt_count(field) / (rows * cols);
  dt_matrix here, there;
  DT_TRY(dt_matrix_new(context, DT_F64, depth * rows, cols, &here));
  DT_TRY(dt_matrix_new(context, DT_F64, depth * rows, cols, &there));
  DT_TRY(dt_copy(context, field, &here));
  DT_TRY(blend_columns(context, &here, sigma, &there));

  /* Transposed, each row of places is one run of cols * depth entries. */
  const dt_matrix turned = {DT_F64, cols, depth * rows, here.data};
  const dt_matrix runs = {DT_F64, cols * depth, rows, here.data};
  const dt_matrix blended_runs = {DT_F64, cols * depth, rows, there.data};
  const dt_matrix blended = {DT_F64, cols, depth * rows, there.data};
  DT_TRY(dt_transpose(context, &there, &turned));
  DT_TRY(blend_columns(context, &runs, sigma, &blended_runs));
  DT_TRY(dt_transpose(context, &blended, &here));
  DT_TRY(dt_copy(context, &here, result));
  dt_release(context, mark);
  return DT_OK;
}
