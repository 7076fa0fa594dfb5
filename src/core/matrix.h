/* A dense column-major matrix. The descriptor owns nothing. */
#ifndef DT_CORE_MATRIX_H
#define DT_CORE_MATRIX_H

#include "core/context.h"

typedef enum dt_type { DT_F32, DT_F64, DT_I32 } dt_type;

typedef struct dt_matrix {
  dt_type type;
  int64_t rows, cols;
  void *data;
} dt_matrix;

/* A side fits BLAS's 32-bit integers and an i32 index. */
#define DT_MAX_SIDE ((int64_t)INT32_MAX)
#define DT_MAX_ENTRIES ((int64_t)1 << 34)

/* Code that serves every type passes entries through a buffer of this many doubles. */
enum { DT_CHUNK = 1024 };

#define DT_SHAPE "%" PRId64 "x%" PRId64
#define DT_SHAPE_OF(matrix) (matrix)->rows, (matrix)->cols

extern const char *const dt_type_names[];

static inline size_t dt_type_size(dt_type type) { return type == DT_F64 ? 8 : 4; }

/* The type of a result that mixes two types: f64 over f32 over i32. */
static inline dt_type dt_common_type(dt_type a, dt_type b) {
  if (a == DT_F64 || b == DT_F64) return DT_F64;
  return a == DT_F32 || b == DT_F32 ? DT_F32 : DT_I32;
}

/* The type that holds fractions of `type`. */
static inline dt_type dt_real_type(dt_type type) { return type == DT_I32 ? DT_F64 : type; }

static inline int64_t dt_count(const dt_matrix *matrix) { return matrix->rows * matrix->cols; }

static inline size_t dt_bytes(const dt_matrix *matrix) {
  return (size_t)dt_count(matrix) * dt_type_size(matrix->type);
}

static inline void *dt_entry(const dt_matrix *matrix, int64_t index) {
  return (char *)matrix->data + (size_t)index * dt_type_size(matrix->type);
}

static inline void *dt_column(const dt_matrix *matrix, int64_t j) {
  return dt_entry(matrix, j * matrix->rows);
}

/* A view of `count` columns from `first`. */
static inline dt_matrix dt_columns(const dt_matrix *matrix, int64_t first, int64_t count) {
  return (dt_matrix){matrix->type, matrix->rows, count, dt_column(matrix, first)};
}

static inline double dt_get(const dt_matrix *matrix, int64_t index) {
  if (matrix->type == DT_F32) return ((const float *)matrix->data)[index];
  if (matrix->type == DT_F64) return ((const double *)matrix->data)[index];
  return ((const int32_t *)matrix->data)[index];
}

/* For i32, `value` must pass dt_check_range. */
static inline void dt_put(const dt_matrix *matrix, int64_t index, double value) {
  if (matrix->type == DT_F32) {
    ((float *)matrix->data)[index] = (float)value;
  } else if (matrix->type == DT_F64) {
    ((double *)matrix->data)[index] = value;
  } else {
    ((int32_t *)matrix->data)[index] = (int32_t)value;
  }
}

/* dt_get and dt_put for `count` entries in a row of storage. */
void dt_load(const dt_matrix *matrix, int64_t first, int64_t count, double *values);
void dt_store(const dt_matrix *matrix, int64_t first, int64_t count, const double *values);

/* Refuses values that `type` cannot take: for i32, NaN and anything out of its range. */
dt_status dt_check_range(dt_context *context, dt_type type, const double *values, int64_t count);

/* Refuses a shape past the limits above. */
dt_status dt_check_shape(dt_context *context, int64_t rows, int64_t cols);

/* Refuses NaN and infinity, saying where in the argument `name` the first one is. */
dt_status dt_check_finite(dt_context *context, const dt_matrix *matrix, const char *name);

/* The error for a value that is not finite, at a place counted from 0. */
dt_status dt_refuse_value(dt_context *context, double value, const char *name, int64_t row,
                          int64_t col);

/* A matrix in working memory: uninitialised, or full of zeros. */
dt_status dt_matrix_new(dt_context *context, dt_type type, int64_t rows, int64_t cols,
                        dt_matrix *matrix);
dt_status dt_matrix_zeros(dt_context *context, dt_type type, int64_t rows, int64_t cols,
                          dt_matrix *matrix);

/* Copies entries in storage order, converting them; fractions are cut off for i32. */
dt_status dt_copy(dt_context *context, const dt_matrix *source, const dt_matrix *target);

/* A copy of `source` with the given type, in working memory. */
dt_status dt_clone(dt_context *context, const dt_matrix *source, dt_type type, dt_matrix *result);

/* `source` itself if it has the type, or else dt_clone. */
dt_status dt_as_type(dt_context *context, const dt_matrix *source, dt_type type, dt_matrix *result);

/* Entry k becomes first + k * step. */
dt_status dt_fill(dt_context *context, const dt_matrix *matrix, double first, double step);

#endif
