/* Linear systems and decompositions, through LAPACKE. They compute in float64, leave their
 * arguments as they were, and return f64 matrices in working memory. Input must be finite. */
#ifndef DT_CORE_FACTOR_H
#define DT_CORE_FACTOR_H

#include "core/matrix.h"

/* x with a x = b. A square `a` that is singular to rounding is an error; any other
 * shape gives the least-squares solution of least norm. */
dt_status dt_solve(dt_context *context, const dt_matrix *a, const dt_matrix *b, dt_matrix *x);

/* The same for a symmetric positive definite `a`. */
dt_status dt_solve_positive(dt_context *context, const dt_matrix *a, const dt_matrix *b,
                            dt_matrix *x);

/* The thin decomposition a = u diag(values) vt; `values` is a falling row. */
dt_status dt_svd(dt_context *context, const dt_matrix *a, dt_matrix *u, dt_matrix *values,
                 dt_matrix *vt);

/* The eigenvalues of a symmetric matrix, rising. */
dt_status dt_eigenvalues(dt_context *context, const dt_matrix *a, dt_matrix *values);

/* The same, with the unit eigenvectors as columns. */
dt_status dt_eigenvectors(dt_context *context, const dt_matrix *a, dt_matrix *values,
                          dt_matrix *vectors);

/* The unit eigenvector for the greatest eigenvalue of a symmetric matrix that is not empty. */
dt_status dt_top_eigenvector(dt_context *context, const dt_matrix *a, dt_matrix *vector);

/* The lower triangular `root` with a = root root', from the lower half of a positive definite `a`.
 */
dt_status dt_lower_root(dt_context *context, const dt_matrix *a, dt_matrix *root);

/* The thin decomposition a = q r, in which the diagonal of r is at 0 or above. */
dt_status dt_qr(dt_context *context, const dt_matrix *a, dt_matrix *q, dt_matrix *r);

/* The determinant of a square matrix is sign exp(logarithm). */
dt_status dt_log_determinant(dt_context *context, const dt_matrix *a, double *logarithm,
                             double *sign);

/* The share of the greatest singular value of `a` up to which one is rounding, and counts as 0. */
double dt_rank_tolerance(const dt_matrix *a);

/* The Moore-Penrose inverse. Singular values up to `tolerance` times the greatest count as 0. */
dt_status dt_pseudo_inverse(dt_context *context, const dt_matrix *a, double tolerance,
                            dt_matrix *inverse);

#endif
