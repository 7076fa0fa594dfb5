#include "core/factor.h"

#include "core/arrange.h"
#include "core/job.h"
#include "core/product.h"

#include <float.h>
#include <lapacke.h>
#include <math.h>

/* LAPACK counts its workspace, up to about 4 entries for each of the matrix, in 32 bits. */
static const int64_t MAX_FACTORED_ENTRIES = (int64_t)1 << 28;

static int rows_of(const dt_matrix *matrix) { return (int)matrix->rows; }
static int cols_of(const dt_matrix *matrix) { return (int)matrix->cols; }
static int stride_of(const dt_matrix *matrix) { return (int)dt_max(1, matrix->rows); }

/* Starts a job on a copy of `a`. `effort` is its time in units of rows * cols * the shorter. */
static dt_status begin(dt_context *context, int (*routine)(const dt_job *), const dt_matrix *a,
                       double effort, dt_job *job) {
  if (dt_count(a) > MAX_FACTORED_ENTRIES) {
    return DT_FAIL(context, DT_INVALID,
                   DT_SHAPE " is too large to factorise: the limit is 2^28 entries",
                   DT_SHAPE_OF(a));
  }
  *job = (dt_job){.run = routine,
                  .flops = effort * (double)dt_count(a) * (double)dt_min(a->rows, a->cols),
                  .mark = context->blocks};
  return dt_clone(context, a, DT_F64, &job->matrices[0]);
}

static dt_status run(dt_context *context, const dt_job *job, const char *failure) {
  int outcome = 0;
  if (dt_count(&job->matrices[0]) > 0) DT_TRY(dt_run_job(context, job, &outcome));
  if (outcome == LAPACK_WORK_MEMORY_ERROR) {
    return DT_FAIL(context, DT_NO_MEMORY, "not enough memory for the factorisation");
  }
  return outcome == 0 ? DT_OK : DT_FAIL(context, DT_NUMERICAL, "%s", failure);
}

/* Matrices: a, b, pivots, and the least reciprocal condition number to accept. */
static int run_lu(const dt_job *job) {
  const dt_matrix *a = &job->matrices[0], *b = &job->matrices[1];
  int n = rows_of(a);
  double norm = LAPACKE_dlange(LAPACK_COL_MAJOR, '1', n, n, a->data, n), reciprocal = 0;
  int outcome =
      LAPACKE_dgesv(LAPACK_COL_MAJOR, n, cols_of(b), a->data, n, job->matrices[2].data, b->data, n);
  if (outcome == 0)
    outcome = LAPACKE_dgecon(LAPACK_COL_MAJOR, '1', n, a->data, n, norm, &reciprocal);
  return outcome != 0 ? outcome : reciprocal < dt_get(&job->matrices[3], 0);
}

/* Matrices: a, b with room for x, singular values, and the relative size of a zero one. */
static int run_least_squares(const dt_job *job) {
  const dt_matrix *a = &job->matrices[0], *b = &job->matrices[1];
  int rank;
  return LAPACKE_dgelsd(LAPACK_COL_MAJOR, rows_of(a), cols_of(a), cols_of(b), a->data, rows_of(a),
                        b->data, rows_of(b), job->matrices[2].data, dt_get(&job->matrices[3], 0),
                        &rank);
}

dt_status dt_solve(dt_context *context, const dt_matrix *a, const dt_matrix *b, dt_matrix *x) {
  if (a->rows != b->rows) {
    return DT_FAIL(
        context, DT_INVALID, "the matrix is " DT_SHAPE " but the right-hand side is " DT_SHAPE "%s",
        DT_SHAPE_OF(a), DT_SHAPE_OF(b), a->rows == b->cols ? "; its :t() would fit" : "");
  }
  if (dt_count(a) == 0 || b->cols == 0) {
    return dt_matrix_zeros(context, DT_F64, a->cols, b->cols, x);
  }
  bool square = a->rows == a->cols;
  int64_t longer = dt_max(a->rows, a->cols);
  dt_job job;
  dt_matrix sides;
  DT_TRY(begin(context, square ? run_lu : run_least_squares, a, square ? 0.5 : 8, &job));
  job.flops += (double)dt_count(a) * (double)b->cols;
  DT_TRY(dt_as_type(context, b, DT_F64, &sides));
  DT_TRY(dt_matrix_zeros(context, DT_F64, longer, b->cols, &job.matrices[1]));
  DT_TRY(dt_matrix_new(context, square ? DT_I32 : DT_F64, longer, 1, &job.matrices[2]));
  DT_TRY(dt_matrix_new(context, DT_F64, 1, 1, &job.matrices[3]));
  dt_put(&job.matrices[3], 0, square ? DBL_EPSILON : dt_rank_tolerance(a));
  dt_selection given = dt_span(0, a->rows), found = dt_span(0, a->cols), all = dt_span(0, b->cols);
  const dt_array values = dt_as_array(&sides);
  dt_scatter(&values, &(dt_part){dt_as_array(&job.matrices[1]), {given, all}});
  DT_TRY(run(context, &job, square ? "the matrix is singular" : "least squares did not converge"));
  DT_TRY(dt_matrix_new(context, DT_F64, a->cols, b->cols, x));
  return dt_gather(context, &job.matrices[1], &found, &all, x);
}

static int run_cholesky(const dt_job *job) {
  const dt_matrix *a = &job->matrices[0], *b = &job->matrices[1];
  return LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', rows_of(a), cols_of(b), a->data, stride_of(a),
                       b->data, stride_of(b));
}

dt_status dt_solve_positive(dt_context *context, const dt_matrix *a, const dt_matrix *b,
                            dt_matrix *x) {
  dt_job job;
  DT_TRY(begin(context, run_cholesky, a, 0.3, &job));
  job.flops += (double)dt_count(a) * (double)b->cols;
  DT_TRY(dt_clone(context, b, DT_F64, &job.matrices[1]));
  *x = job.matrices[1];
  return run(context, &job, "the matrix is not positive definite");
}

static int run_svd(const dt_job *job) {
  const dt_matrix *a = &job->matrices[0], *u = &job->matrices[1], *vt = &job->matrices[3];
  return LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'S', rows_of(a), cols_of(a), a->data, stride_of(a),
                        job->matrices[2].data, u->data, stride_of(u), vt->data, stride_of(vt));
}

dt_status dt_svd(dt_context *context, const dt_matrix *a, dt_matrix *u, dt_matrix *values,
                 dt_matrix *vt) {
  int64_t rank = dt_min(a->rows, a->cols);
  dt_job job;
  DT_TRY(begin(context, run_svd, a, 10, &job));
  DT_TRY(dt_matrix_new(context, DT_F64, a->rows, rank, u));
  DT_TRY(dt_matrix_new(context, DT_F64, 1, rank, values));
  DT_TRY(dt_matrix_new(context, DT_F64, rank, a->cols, vt));
  job.matrices[1] = *u;
  job.matrices[2] = *values;
  job.matrices[3] = *vt;
  return run(context, &job, "the SVD did not converge");
}

static int run_eigenvalues(const dt_job *job) {
  const dt_matrix *a = &job->matrices[0];
  return LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'L', rows_of(a), a->data, stride_of(a),
                       job->matrices[1].data);
}

dt_status dt_eigenvalues(dt_context *context, const dt_matrix *a, dt_matrix *values) {
  dt_job job;
  DT_TRY(begin(context, run_eigenvalues, a, 2, &job));
  DT_TRY(dt_matrix_new(context, DT_F64, 1, a->rows, values));
  job.matrices[1] = *values;
  return run(context, &job, "the eigenvalues did not converge");
}

static int run_eigenvectors(const dt_job *job) {
  const dt_matrix *a = &job->matrices[0];
  return LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', rows_of(a), a->data, stride_of(a),
                        job->matrices[1].data);
}

dt_status dt_eigenvectors(dt_context *context, const dt_matrix *a, dt_matrix *values,
                          dt_matrix *vectors) {
  dt_job job;
  DT_TRY(begin(context, run_eigenvectors, a, 5, &job));
  DT_TRY(dt_matrix_new(context, DT_F64, 1, a->rows, values));
  job.matrices[1] = *values;
  *vectors = job.matrices[0];
  return run(context, &job, "the eigenvalues did not converge");
}

static int run_top_eigenvector(const dt_job *job) {
  const dt_matrix *a = &job->matrices[0];
  int n = rows_of(a), found, support[2];
  return LAPACKE_dsyevr(LAPACK_COL_MAJOR, 'V', 'I', 'L', n, a->data, n, 0, 0, n, n, 0, &found,
                        job->matrices[1].data, job->matrices[2].data, n, support);
}

dt_status dt_top_eigenvector(dt_context *context, const dt_matrix *a, dt_matrix *vector) {
  dt_job job;
  DT_TRY(begin(context, run_top_eigenvector, a, 2, &job));
  DT_TRY(dt_matrix_new(context, DT_F64, 1, a->rows, &job.matrices[1]));
  DT_TRY(dt_matrix_zeros(context, DT_F64, a->rows, 1, vector));
  job.matrices[2] = *vector;
  return run(context, &job, "the eigenvector did not converge");
}

static int run_lower_root(const dt_job *job) {
  const dt_matrix *a = &job->matrices[0];
  double *entries = a->data;
  for (int64_t j = 1; j < a->cols; j++) memset(entries + j * a->rows, 0, j * sizeof *entries);
  return LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', rows_of(a), entries, stride_of(a));
}

dt_status dt_lower_root(dt_context *context, const dt_matrix *a, dt_matrix *root) {
  dt_job job;
  DT_TRY(begin(context, run_lower_root, a, 0.3, &job));
  *root = job.matrices[0];
  return run(context, &job, "the matrix is not positive definite");
}

/* Matrices: a, whose first columns become q; r, full of zeros; and the reflectors' factors. */
static int run_qr(const dt_job *job) {
  const dt_matrix *a = &job->matrices[0], *r = &job->matrices[1];
  double *q = a->data, *upper = r->data, *factors = job->matrices[2].data;
  const int m = rows_of(a), rank = rows_of(r);
  int outcome = LAPACKE_dgeqrf(LAPACK_COL_MAJOR, m, cols_of(a), q, m, factors);
  if (outcome == 0)
    outcome = LAPACKE_dlacpy(LAPACK_COL_MAJOR, 'U', rank, cols_of(a), q, m, upper, rank);
  if (outcome == 0) outcome = LAPACKE_dorgqr(LAPACK_COL_MAJOR, m, rank, rank, q, m, factors);
  for (int64_t k = 0; k < rank; k++) {
    if (upper[k + k * rank] >= 0) continue;
    for (int64_t j = k; j < r->cols; j++) upper[k + j * rank] *= -1;
    for (int64_t i = 0; i < m; i++) q[i + k * m] *= -1;
  }
  return outcome;
}

dt_status dt_qr(dt_context *context, const dt_matrix *a, dt_matrix *q, dt_matrix *r) {
  const int64_t rank = dt_min(a->rows, a->cols);
  dt_job job;
  DT_TRY(begin(context, run_qr, a, 4, &job));
  DT_TRY(dt_matrix_zeros(context, DT_F64, rank, a->cols, r));
  DT_TRY(dt_matrix_new(context, DT_F64, 1, rank, &job.matrices[2]));
  job.matrices[1] = *r;
  *q = dt_columns(&job.matrices[0], 0, rank);
  return run(context, &job, "the QR decomposition failed");
}

/* A pivot of 0 is no failure here. */
static int run_pivots(const dt_job *job) {
  const dt_matrix *a = &job->matrices[0];
  const int n = rows_of(a);
  return LAPACKE_dgetrf(LAPACK_COL_MAJOR, n, n, a->data, n, job->matrices[1].data) < 0;
}

dt_status dt_log_determinant(dt_context *context, const dt_matrix *a, double *logarithm,
                             double *sign) {
  dt_job job;
  DT_TRY(begin(context, run_pivots, a, 0.7, &job));
  DT_TRY(dt_matrix_new(context, DT_I32, 1, a->rows, &job.matrices[1]));
  DT_TRY(run(context, &job, "the LU decomposition failed"));
  *logarithm = 0;
  *sign = 1;
  for (int64_t k = 0; k < a->rows; k++) {
    const double pivot = dt_get(&job.matrices[0], k + k * a->rows);
    const bool swapped = (int64_t)dt_get(&job.matrices[1], k) != k + 1;
    *logarithm += log(fabs(pivot));
    if ((pivot < 0) != swapped) *sign = -*sign;
  }
  return DT_OK;
}

double dt_rank_tolerance(const dt_matrix *a) {
  return a->type == DT_F32 ? FLT_EPSILON : DBL_EPSILON * (double)dt_max(a->rows, a->cols);
}

dt_status dt_pseudo_inverse(dt_context *context, const dt_matrix *a, double tolerance,
                            dt_matrix *inverse) {
  dt_matrix u, values, vt, turned;
  DT_TRY(dt_svd(context, a, &u, &values, &vt));
  const double *s = values.data;
  for (int64_t k = 0; k < u.cols; k++) {
    double *column = dt_column(&u, k);
    const double factor = s[k] > tolerance * s[0] ? 1 / s[k] : 0;
    for (int64_t i = 0; i < u.rows; i++) column[i] *= factor;
  }
  DT_TRY(dt_matrix_new(context, DT_F64, a->rows, a->cols, &turned));
  DT_TRY(dt_product(context, &u, &vt, DT_AS_IS, &turned));
  DT_TRY(dt_matrix_new(context, DT_F64, a->cols, a->rows, inverse));
  return dt_transpose(context, &turned, inverse);
}
