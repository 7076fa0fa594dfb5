/* What the two lasso kernels share. On unit atoms the problem is
 *
 *   minimise |x - D u|^2 / 2 + sum of thresholds[k] |u_k| + sum of ridges[k] u_k^2 / 2
 *
 * With c = D'(x - D u) - ridges u, the code u is optimal when c_k = thresholds[k] sign(u_k) where
 * u_k is not 0, and |c_k| <= thresholds[k] elsewhere. */
#ifndef DT_KERNELS_LASSO_H
#define DT_KERNELS_LASSO_H

#include "kernels/gram.h"

INLINE vector magnitude(vector a) { return greater(a, -a); }

/* Writes how far each correlation is past its threshold, and returns the greatest of that and 0. */
INLINE real measure_excess(const dt_shrinkage *problem, const real *correlations, real *excess) {
  const vector *thresholds = problem->thresholds;
  const int64_t vectors = problem->atoms->padded / LANES;
  const real mirror = problem->nonnegative ? 1 : -1;
  vector worst = splat(0);
  for (int64_t first = 0; first < vectors; first += 4) {
    vector over[4];
    UNROLL
    for (int g = 0; g < 4; g++) {
      const vector c = ((const vector *)correlations)[first + g];
      over[g] = ((vector *)excess)[first + g] = greater(c, mirror * c) - thresholds[first + g];
    }
    worst = greater(worst, greatest_of_four(over));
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
