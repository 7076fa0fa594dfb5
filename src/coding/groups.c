#include "coding/groups.h"

#include "core/threads.h"
#include "kernels/kernels.h"

#include <math.h>

dt_status dt_check_groups(dt_context *context, const dt_matrix *groups, int64_t count,
                          int64_t most) {
  if (dt_count(groups) != count)
    return DT_FAIL(context, DT_INVALID, "the groups are " DT_SHAPE ", but %" PRId64 " are needed",
                   DT_SHAPE_OF(groups), count);
  const int32_t *given = groups->data;
  for (int64_t k = 0; k < count; k++) {
    if (given[k] < 1 || given[k] > most)
      return DT_FAIL(context, DT_INVALID, "a group is %d, but must be from 1 to %" PRId64, given[k],
                     most);
  }
  return DT_OK;
}

static double square_where(const uint8_t *present, const dt_matrix *residual) {
  double sum = 0;
  for (int64_t i = 0; i < residual->rows; i++)
    sum += present[i] * dt_get(residual, i) * dt_get(residual, i);
  return sum;
}

dt_status dt_group_errors(dt_context *context, const dt_matrix *atoms, const dt_matrix *signals,
                          const dt_sparse *codes, dt_presence mask, const int32_t *groups,
                          const dt_matrix *errors) {
  for (int64_t k = 1; k < atoms->cols; k++) {
    if (groups[k] < groups[k - 1])
      return DT_FAIL(context, DT_INVALID, "the atoms must be in the order of their groups");
  }
  const dt_matrix values = dt_sparse_values(codes);
  const int64_t tasks = signals->cols / 8;
  dt_residual_kernel *subtract = context->kernels->real[atoms->type].residual;
  dt_matrix scratch;
  DT_TRY(dt_matrix_new(context, atoms->type, dt_round_up(atoms->rows, DT_ALIGNMENT),
                       dt_workers(context, tasks), &scratch));
  DT_PARALLEL_FOR_STATIC(context, tasks)
  for (int64_t j = 0; j < signals->cols; j++) {
    if (dt_cancelled(context)) continue;
    void *residual = dt_column(&scratch, dt_worker());
    const double whole =
        subtract(atoms->data, atoms->rows, NULL, NULL, 0, dt_column(signals, j), residual);
    for (int64_t g = 0, end = codes->starts[j]; g < errors->rows; g++) {
      const int64_t first = end;
      while (end < codes->starts[j + 1] && groups[codes->indices[end]] == g + 1) end++;
      double error = whole;
      if (end > first) {
        error = subtract(atoms->data, atoms->rows, codes->indices + first, dt_entry(&values, first),
                         end - first, dt_column(signals, j), residual);
        if (mask)
          error = square_where(mask + j * atoms->rows,
                               &(dt_matrix){atoms->type, atoms->rows, 1, residual});
      }
      dt_put(errors, g + j * errors->rows, error);
    }
  }
  return dt_poll(context);
}

dt_status dt_max_pool(dt_context *context, const dt_sparse *codes, const int32_t *groups,
                      const dt_matrix *pooled) {
  const dt_matrix values = dt_sparse_values(codes);
  DT_TRY(dt_fill(context, pooled, 0, 0));
  for (int64_t j = 0; j < codes->cols; j++) {
    for (int64_t e = codes->starts[j]; e < codes->starts[j + 1]; e++) {
      const int64_t place = codes->indices[e] + (groups[j] - 1) * pooled->rows;
      const double size = fabs(dt_get(&values, e));
      if (size > dt_get(pooled, place)) dt_put(pooled, place, size);
    }
  }
  return dt_poll(context);
}

void dt_pull_max_pool(const dt_sparse *codes, const int32_t *groups, const dt_matrix *pooled,
                      const dt_matrix *seed, const dt_matrix *into) {
  const dt_matrix values = dt_sparse_values(codes);
  for (int64_t j = 0; j < codes->cols; j++) {
    for (int64_t e = codes->starts[j]; e < codes->starts[j + 1]; e++) {
      const int64_t place = codes->indices[e] + (groups[j] - 1) * pooled->rows,
                    entry = codes->indices[e] + j * into->rows;
      const double value = dt_get(&values, e);
      if (value == 0 || fabs(value) != dt_get(pooled, place)) continue;
      dt_put(into, entry, dt_get(into, entry) + copysign(1, value) * dt_get(seed, place));
      dt_put(pooled, place, -1);
    }
  }
}
