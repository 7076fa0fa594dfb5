#include "core/sparse.h"

#include "core/threads.h"

#include <math.h>
#include <string.h>

dt_status dt_sparse_new(dt_context *context, const dt_matrix *shape, int64_t capacity,
                        dt_sparse *sparse) {
  DT_TRY(dt_check_shape(context, shape->rows, 1));
  DT_TRY(dt_check_shape(context, 1, shape->cols));
  *sparse =
      (dt_sparse){.type = dt_real_type(shape->type), .rows = shape->rows, .cols = shape->cols};
  DT_ALLOC(context, sparse->starts, shape->cols + 1);
  memset(sparse->starts, 0, (shape->cols + 1) * sizeof *sparse->starts);
  DT_ALLOC(context, sparse->indices, capacity);
  sparse->values = dt_alloc(context, capacity, dt_type_size(sparse->type));
  return sparse->values ? DT_OK : DT_NO_MEMORY;
}

/* A counting sort of entries by column, which keeps their order within each column. */
static dt_status group_by_column(dt_context *context, const dt_matrix *shape, const int32_t *rows,
                                 const int32_t *cols, const dt_matrix *values, dt_sparse *sparse) {
  int64_t count = dt_count(values), *next;
  DT_TRY(dt_sparse_new(context, shape, count, sparse));
  DT_ALLOC(context, next, shape->cols);
  for (int64_t k = 0; k < count; k++) sparse->starts[cols[k] + 1]++;
  for (int64_t j = 0; j < shape->cols; j++) {
    next[j] = sparse->starts[j];
    sparse->starts[j + 1] += sparse->starts[j];
  }
  const dt_matrix source = *values, target = dt_sparse_values(sparse);
  for (int64_t k = 0; k < count; k++) {
    if (k % DT_CHUNK == 0) DT_TRY(dt_poll(context));
    int64_t place = next[cols[k]]++;
    sparse->indices[place] = rows[k];
    dt_put(&target, place, dt_get(&source, k));
  }
  return DT_OK;
}

dt_status dt_sparse_entry_columns(dt_context *context, const dt_sparse *sparse, int32_t **columns) {
  DT_ALLOC(context, *columns, dt_sparse_count(sparse));
  for (int64_t j = 0; j < sparse->cols; j++) {
    for (int64_t k = sparse->starts[j]; k < sparse->starts[j + 1]; k++) (*columns)[k] = (int32_t)j;
  }
  return DT_OK;
}

dt_status dt_sparse_transpose(dt_context *context, const dt_sparse *sparse, dt_sparse *result) {
  int32_t *columns;
  DT_TRY(dt_sparse_entry_columns(context, sparse, &columns));
  dt_matrix shape = {sparse->type, sparse->cols, sparse->rows, NULL};
  dt_matrix values = dt_sparse_values(sparse);
  return group_by_column(context, &shape, columns, sparse->indices, &values, result);
}

/* Adds neighbouring entries of one row and drops zeros, in place. */
static void compact(dt_sparse *sparse) {
  dt_matrix values = dt_sparse_values(sparse);
  for (int64_t j = 0, k = 0, kept = 0; j < sparse->cols; j++) {
    for (int64_t end = sparse->starts[j + 1]; k < end;) {
      int32_t row = sparse->indices[k];
      double sum = 0;
      for (; k < end && sparse->indices[k] == row; k++) sum += dt_get(&values, k);
      if (sum == 0) continue;
      sparse->indices[kept] = row;
      dt_put(&values, kept++, sum);
    }
    sparse->starts[j + 1] = kept;
  }
}

static bool is_sorted(const int32_t *rows, const int32_t *cols, int64_t count) {
  for (int64_t k = 1; k < count; k++) {
    if (cols[k] < cols[k - 1] || (cols[k] == cols[k - 1] && rows[k] < rows[k - 1])) return false;
  }
  return true;
}

/* Sorting takes memory for each row, and hashed features have billions. */
dt_status dt_sparse_from_entries(dt_context *context, const dt_matrix *shape, const int32_t *rows,
                                 const int32_t *cols, const dt_matrix *values, dt_sparse *sparse) {
  if (is_sorted(rows, cols, dt_count(values))) {
    DT_TRY(group_by_column(context, shape, rows, cols, values, sparse));
  } else {
    dt_matrix turned_shape = {shape->type, shape->cols, shape->rows, NULL};
    const int32_t *turned_rows = cols, *turned_cols = rows;
    dt_sparse turned;
    DT_TRY(group_by_column(context, &turned_shape, turned_rows, turned_cols, values, &turned));
    DT_TRY(dt_sparse_transpose(context, &turned, sparse));
  }
  compact(sparse);
  return DT_OK;
}

dt_status dt_sparse_from_dense(dt_context *context, const dt_matrix *matrix, dt_sparse *sparse) {
  int64_t count = 0;
  for (int64_t k = 0; k < dt_count(matrix); k++) count += dt_get(matrix, k) != 0;
  DT_TRY(dt_sparse_new(context, matrix, count, sparse));
  dt_matrix values = {sparse->type, count, 1, sparse->values};
  for (int64_t j = 0, k = 0; j < matrix->cols; j++) {
    DT_TRY(dt_poll(context));
    for (int64_t i = 0; i < matrix->rows; i++) {
      double value = dt_get(matrix, i + j * matrix->rows);
      if (value == 0) continue;
      sparse->indices[k] = (int32_t)i;
      dt_put(&values, k++, value);
    }
    sparse->starts[j + 1] = k;
  }
  return DT_OK;
}

dt_status dt_sparse_to_dense(dt_context *context, const dt_sparse *sparse,
                             const dt_matrix *result) {
  const dt_matrix values = dt_sparse_values(sparse);
  DT_PARALLEL_FOR_STATIC(context, dt_count(result) / 262144)
  for (int64_t j = 0; j < sparse->cols; j++) {
    if (dt_cancelled(context)) continue;
    memset(dt_column(result, j), 0, sparse->rows * dt_type_size(result->type));
    for (int64_t k = sparse->starts[j]; k < sparse->starts[j + 1]; k++) {
      dt_put(result, sparse->indices[k] + j * sparse->rows, dt_get(&values, k));
    }
  }
  return dt_poll(context);
}

dt_status dt_sparse_as_type(dt_context *context, const dt_sparse *sparse, dt_type type,
                            dt_sparse *result) {
  dt_matrix values = dt_sparse_values(sparse);
  *result = *sparse;
  if (type == values.type) return DT_OK;
  dt_matrix converted = {type, values.rows, 1, dt_alloc(context, values.rows, dt_type_size(type))};
  if (!converted.data) return DT_NO_MEMORY;
  result->type = type;
  result->values = converted.data;
  return dt_copy(context, &values, &converted);
}

dt_status dt_sparse_columns(dt_context *context, const dt_sparse *sparse,
                            const dt_selection *columns, dt_sparse *result) {
  int64_t total = 0;
  for (int64_t j = 0; j < columns->count; j++) {
    const int64_t *start = &sparse->starts[dt_selected(columns, j)];
    total += start[1] - start[0];
  }
  dt_matrix shape = {sparse->type, sparse->rows, columns->count, NULL};
  DT_TRY(dt_sparse_new(context, &shape, total, result));
  size_t size = dt_type_size(sparse->type);
  for (int64_t j = 0; j < columns->count; j++) {
    const int64_t *start = &sparse->starts[dt_selected(columns, j)];
    int64_t from = start[0], count = start[1] - from, to = result->starts[j];
    memcpy(result->indices + to, sparse->indices + from, count * sizeof *result->indices);
    memcpy((char *)result->values + to * size, (char *)sparse->values + from * size, count * size);
    result->starts[j + 1] = to + count;
  }
  return DT_OK;
}

double dt_sparse_get(const dt_sparse *sparse, int64_t row, int64_t col) {
  dt_matrix values = dt_sparse_values(sparse);
  for (int64_t k = sparse->starts[col]; k < sparse->starts[col + 1]; k++) {
    if (sparse->indices[k] == row) return dt_get(&values, k);
  }
  return 0;
}

dt_status dt_sparse_check_finite(dt_context *context, const dt_sparse *sparse, const char *name) {
  dt_matrix values = dt_sparse_values(sparse);
  for (int64_t j = 0; j < sparse->cols; j++) {
    for (int64_t k = sparse->starts[j]; k < sparse->starts[j + 1]; k++) {
      double value = dt_get(&values, k);
      if (!isfinite(value)) return dt_refuse_value(context, value, name, sparse->indices[k], j);
    }
  }
  return DT_OK;
}

dt_status dt_sparse_reduce(dt_context *context, dt_reduction reduction, const dt_sparse *sparse,
                           dt_axis axis, const dt_matrix *result) {
  const dt_matrix values = dt_sparse_values(sparse);
  dt_matrix totals;
  DT_TRY(dt_matrix_zeros(context, DT_F64, result->rows, result->cols, &totals));
  double *total = totals.data;
  for (int64_t j = 0; j < sparse->cols; j++) {
    DT_TRY(dt_poll(context));
    for (int64_t k = sparse->starts[j]; k < sparse->starts[j + 1]; k++) {
      double x = dt_get(&values, k);
      if (reduction == DT_NONZEROS) x = x != 0;
      total[axis == DT_ACROSS ? sparse->indices[k] : (axis == DT_DOWN) * j] +=
          reduction == DT_NORM ? x * x : x;
    }
  }
  const double length = (double)sparse->rows * (double)sparse->cols / (double)dt_count(result);
  for (int64_t k = 0; k < dt_count(result); k++) {
    if (reduction == DT_MEAN) total[k] /= length;
    dt_put(result, k, reduction == DT_NORM ? sqrt(total[k]) : total[k]);
  }
  return DT_OK;
}
