/* Cholesky's method, for systems too small to repay a call of LAPACK. */
#ifndef DT_CORE_CHOLESKY_H
#define DT_CORE_CHOLESKY_H

#include "core/context.h"

#include <math.h>

/* Replaces z by a^-1 z, and the lower half of `a`, which is stored by rows, by its factor. */
static inline void dt_cholesky_solve(double *a, int64_t count, double least_pivot, double *z) {
  for (int64_t i = 0; i < count; i++) {
    double *row = a + i * count;
    for (int64_t k = 0; k <= i; k++) {
      double sum = row[k];
      for (int64_t t = 0; t < k; t++) sum -= row[t] * a[k * count + t];
      row[k] = k < i ? sum / a[k * count + k] : sqrt(sum > least_pivot ? sum : least_pivot);
      z[i] = k < i ? z[i] - row[k] * z[k] : z[i] / row[i];
    }
  }
  for (int64_t i = count - 1; i >= 0; i--) {
    for (int64_t k = i + 1; k < count; k++) z[i] -= a[k * count + i] * z[k];
    z[i] /= a[i * count + i];
  }
}

/* Replaces the lower half of `a` by its factor, with the diagonal inverted. A variable that depends
 * on those before it, with a pivot below `least_share` of its entry, gets 0 there and in solutions.
 */
void dt_cholesky_factor(const dt_context *context, double *a, int64_t count, double least_share);

/* Replaces z by a^-1 z, where z has `count` rows of `width` entries and is stored by rows. */
void dt_cholesky_apply(const double *factor, int64_t count, double *z, int64_t width);

static inline double dt_dot(const double *a, const double *b, int64_t count) {
  double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
  for (int64_t i = 0; i < count; i++) sum += a[i] * b[i];
  return sum;
}

static inline void dt_add_scaled(double *sum, double scale, const double *x, int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; i++) sum[i] += scale * x[i];
}

#endif
