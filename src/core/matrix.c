#include "core/matrix.h"
#include "core/threads.h"

#include <math.h>
#include <string.h>

const char *const dt_type_names[] = {"f32", "f64", "i32", NULL};

void dt_load(const dt_matrix *matrix, int64_t first, int64_t count, double *values) {
  /* A local copy lets the compiler lift the test of the type out of the loop. */
  const dt_matrix source = *matrix;
  for (int64_t k = 0; k < count; k++) values[k] = dt_get(&source, first + k);
}

void dt_store(const dt_matrix *matrix, int64_t first, int64_t count, const double *values) {
  const dt_matrix target = *matrix;
  for (int64_t k = 0; k < count; k++) dt_put(&target, first + k, values[k]);
}

dt_status dt_check_range(dt_context *context, dt_type type, const double *values, int64_t count) {
  if (type != DT_I32) return DT_OK;
  for (int64_t k = 0; k < count; k++) {
    if (!(values[k] > INT32_MIN - 1.0 && values[k] < INT32_MAX + 1.0)) {
      return DT_FAIL(context, DT_INVALID, "%.17g does not fit in i32", values[k]);
    }
  }
  return DT_OK;
}

dt_status dt_check_shape(dt_context *context, int64_t rows, int64_t cols) {
  if (rows < 0 || cols < 0) {
    return DT_FAIL(context, DT_INVALID, "the shape " DT_SHAPE " has a negative side", rows, cols);
  }
  if (rows > DT_MAX_SIDE || cols > DT_MAX_SIDE || rows * cols > DT_MAX_ENTRIES) {
    return DT_FAIL(context, DT_INVALID,
                   DT_SHAPE " is too large: the limits are 2^31 - 1 a side and 2^34 entries", rows,
                   cols);
  }
  return DT_OK;
}

dt_status dt_refuse_value(dt_context *context, double value, const char *name, int64_t row,
                          int64_t col) {
  return DT_FAIL(context, DT_INVALID, "%s in %s at row %" PRId64 ", column %" PRId64,
                 isnan(value) ? "NaN" : "infinity", name, row + 1, col + 1);
}

/* Adding 1 to an exponent of all ones carries into the sign. */
DT_WIDE static bool is_finite_run(const dt_matrix *matrix, int64_t first, int64_t count) {
  typedef uint32_t narrow __attribute__((may_alias));
  typedef uint64_t wide __attribute__((may_alias));
  const void *run = dt_entry(matrix, first);
  uint32_t singles = 0;
  uint64_t doubles = 0;
  if (matrix->type == DT_F32) {
    for (int64_t k = 0; k < count; k++)
      singles |= (((const narrow *)run)[k] & INT32_MAX) + (1U << 23);
  } else {
    for (int64_t k = 0; k < count; k++)
      doubles |= (((const wide *)run)[k] & INT64_MAX) + (1ULL << 52);
  }
  return singles <= INT32_MAX && doubles <= INT64_MAX;
}

dt_status dt_check_finite(dt_context *context, const dt_matrix *matrix, const char *name) {
  if (matrix->type == DT_I32) return DT_OK;
  double values[DT_CHUNK];
  for (int64_t first = 0; first < dt_count(matrix); first += DT_CHUNK) {
    DT_TRY(dt_poll(context));
    int64_t count = dt_min(DT_CHUNK, dt_count(matrix) - first);
    if (is_finite_run(matrix, first, count)) continue;
    dt_load(matrix, first, count, values);
    for (int64_t k = 0; k < count; k++) {
      if (isfinite(values[k])) continue;
      int64_t place = first + k;
      return dt_refuse_value(context, values[k], name, place % matrix->rows, place / matrix->rows);
    }
  }
  return DT_OK;
}

dt_status dt_matrix_new(dt_context *context, dt_type type, int64_t rows, int64_t cols,
                        dt_matrix *matrix) {
  DT_TRY(dt_check_shape(context, rows, cols));
  *matrix = (dt_matrix){type, rows, cols, dt_alloc(context, rows * cols, dt_type_size(type))};
  return matrix->data ? DT_OK : DT_NO_MEMORY;
}

dt_status dt_matrix_zeros(dt_context *context, dt_type type, int64_t rows, int64_t cols,
                          dt_matrix *matrix) {
  DT_TRY(dt_matrix_new(context, type, rows, cols, matrix));
  return dt_fill(context, matrix, 0, 0);
}

dt_status dt_copy(dt_context *context, const dt_matrix *source, const dt_matrix *target) {
  double values[DT_CHUNK];
  for (int64_t first = 0; first < dt_count(source); first += DT_CHUNK) {
    DT_TRY(dt_poll(context));
    int64_t count = dt_min(DT_CHUNK, dt_count(source) - first);
    if (source->type == target->type) {
      memcpy(dt_entry(target, first), dt_entry(source, first), count * dt_type_size(source->type));
    } else {
      dt_load(source, first, count, values);
      DT_TRY(dt_check_range(context, target->type, values, count));
      dt_store(target, first, count, values);
    }
  }
  return DT_OK;
}

dt_status dt_clone(dt_context *context, const dt_matrix *source, dt_type type, dt_matrix *result) {
  dt_matrix copy;
  DT_TRY(dt_matrix_new(context, type, source->rows, source->cols, &copy));
  DT_TRY(dt_copy(context, source, &copy));
  *result = copy;
  return DT_OK;
}

dt_status dt_as_type(dt_context *context, const dt_matrix *source, dt_type type,
                     dt_matrix *result) {
  if (source->type != type) return dt_clone(context, source, type, result);
  *result = *source;
  return DT_OK;
}

dt_status dt_fill(dt_context *context, const dt_matrix *matrix, double first, double step) {
  double values[DT_CHUNK];
  for (int64_t start = 0; start < dt_count(matrix); start += DT_CHUNK) {
    DT_TRY(dt_poll(context));
    int count = (int)dt_min(DT_CHUNK, dt_count(matrix) - start);
    if (start == 0 || step != 0) {
      for (int k = 0; k < count; k++) values[k] = first + ((double)start + k) * step;
      DT_TRY(dt_check_range(context, matrix->type, values, count));
    }
    dt_store(matrix, start, count, values);
  }
  return DT_OK;
}
