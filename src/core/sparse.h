/* A sparse matrix in compressed columns. The descriptor owns nothing. Functions that return one
 * make it in working memory. */
#ifndef DT_CORE_SPARSE_H
#define DT_CORE_SPARSE_H

#include "core/arrange.h"
#include "core/reduce.h"

typedef struct dt_sparse {
  dt_type type; /* f32 or f64 */
  int64_t rows, cols;
  int64_t *starts;  /* column j holds the entries from starts[j] up to starts[j + 1] */
  int32_t *indices; /* the row of each entry, from 0, rising within a column */
  void *values;
} dt_sparse;

static inline int64_t dt_sparse_count(const dt_sparse *sparse) {
  return sparse->starts[sparse->cols];
}

/* A view of the stored entries as one column. */
static inline dt_matrix dt_sparse_values(const dt_sparse *sparse) {
  return (dt_matrix){sparse->type, dt_sparse_count(sparse), 1, sparse->values};
}

/* The shape and type, with no data. */
static inline dt_matrix dt_sparse_shape(const dt_sparse *sparse) {
  return (dt_matrix){sparse->type, sparse->rows, sparse->cols, NULL};
}

/* Room for `capacity` entries; every column starts empty. */
dt_status dt_sparse_new(dt_context *context, const dt_matrix *shape, int64_t capacity,
                        dt_sparse *sparse);

/* Builds a matrix from the row, column (both from 0, in range) and value of each entry, in any
 * order. Entries at one place are added, and zeros are dropped. */
dt_status dt_sparse_from_entries(dt_context *context, const dt_matrix *shape, const int32_t *rows,
                                 const int32_t *cols, const dt_matrix *values, dt_sparse *sparse);

/* The column of each stored entry, from 0, in working memory. */
dt_status dt_sparse_entry_columns(dt_context *context, const dt_sparse *sparse, int32_t **columns);

dt_status dt_sparse_from_dense(dt_context *context, const dt_matrix *matrix, dt_sparse *sparse);
dt_status dt_sparse_to_dense(dt_context *context, const dt_sparse *sparse, const dt_matrix *result);

/* Shares the pattern of `sparse`, and its values too if they have the type. */
dt_status dt_sparse_as_type(dt_context *context, const dt_sparse *sparse, dt_type type,
                            dt_sparse *result);

dt_status dt_sparse_transpose(dt_context *context, const dt_sparse *sparse, dt_sparse *result);
dt_status dt_sparse_columns(dt_context *context, const dt_sparse *sparse,
                            const dt_selection *columns, dt_sparse *result);

double dt_sparse_get(const dt_sparse *sparse, int64_t row, int64_t col);

/* As dt_check_finite. */
dt_status dt_sparse_check_finite(dt_context *context, const dt_sparse *sparse, const char *name);

/* Whether a reduction needs only the stored entries. */
static inline bool dt_sparse_reduces(dt_reduction reduction) {
  return reduction == DT_SUM || reduction == DT_MEAN || reduction == DT_NORM ||
         reduction == DT_NONZEROS;
}

/* As dt_reduce, for such a reduction. */
dt_status dt_sparse_reduce(dt_context *context, dt_reduction reduction, const dt_sparse *sparse,
                           dt_axis axis, const dt_matrix *result);

/* result = dense * sparse. */
dt_status dt_dense_times_sparse(dt_context *context, const dt_matrix *dense,
                                const dt_sparse *sparse, const dt_matrix *result);

/* result = sparse * dense. */
dt_status dt_sparse_times_dense(dt_context *context, const dt_sparse *sparse,
                                const dt_matrix *dense, const dt_matrix *result);

/* result = a * b, which is dense. */
dt_status dt_sparse_times_sparse(dt_context *context, const dt_sparse *a, const dt_sparse *b,
                                 const dt_matrix *result);

#endif
