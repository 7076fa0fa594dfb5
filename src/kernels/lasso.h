/* What the two lasso kernels share. On unit atoms the problem is
 *
 *   minimise |x - D u|^2 / 2 + sum of thresholds[k] |u_k| + sum of ridges[k] u_k^2 / 2
 *
 * With c = D'(x - D u) - ridges u, the code u is optimal when c_k = thresholds[k] sign(u_k) where
 * u_k is not 0, and |c_k| <= thresholds[k] elsewhere. */
#ifndef DT_KERNELS_LASSO_H
#define DT_KERNELS_LASSO_H

#include "kernels/vector.h"

INLINE vector magnitude(vector a) { return greater(a, -a); }

/* correlations = start - the sum of values[a] times Gram column indices[a]. */
INLINE void subtract_code(const dt_unit_atoms *atoms, const real *start, const int32_t *indices,
                          const real *values, int64_t count, real *correlations) {
  enum { GROUP = 4 };
  const int64_t vectors = atoms->padded / LANES;
  for (int64_t v = 0; v < vectors; v += GROUP) {
    vector sums[GROUP];
    UNROLL
    for (int g = 0; g < GROUP; g++) sums[g] = ((const vector *)start)[v + g];
    for (int64_t a = 0; a < count; a++) {
      const vector *column = (const vector *)atoms->gram + indices[a] * vectors + v;
      UNROLL
      for (int g = 0; g < GROUP; g++) sums[g] -= values[a] * column[g];
    }
    UNROLL
    for (int g = 0; g < GROUP; g++) ((vector *)correlations)[v + g] = sums[g];
  }
}

/* Writes how far each correlation is past its threshold, and returns the greatest of that and 0. */
INLINE real measure_excess(const dt_shrinkage *problem, const real *correlations, real *excess) {
  vector worst = splat(0);
  for (int64_t v = 0; v < problem->atoms->padded / LANES; v++) {
    const vector c = ((const vector *)correlations)[v];
    const vector over =
        (problem->nonnegative ? c : magnitude(c)) - ((const vector *)problem->thresholds)[v];
    ((vector *)excess)[v] = over;
    worst = greater(worst, over);
  }
  return greatest_lane(worst);
}

/* What an atom in use lacks of its condition. */
INLINE double imbalance(const dt_shrinkage *problem, int32_t atom, double correlation, double value,
                        double sign) {
  const real *thresholds = problem->thresholds, *ridges = problem->ridges;
  return correlation - ridges[atom] * value - sign * thresholds[atom];
}

/* The unit of violations: the signal's greatest correlation. */
INLINE real scale_of(const dt_unit_atoms *atoms, const real *correlations) {
  vector best = splat(0);
  for (int64_t v = 0; v < atoms->padded / LANES; v++) {
    best = greater(best, magnitude(((const vector *)correlations)[v]));
  }
  return greatest_lane(best);
}

#endif
