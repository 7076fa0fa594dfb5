/* Passes over the groups of a forest. Values are in the order of its places. An array with an entry
 * for each group has one more, into which the roots add. */
#ifndef DT_KERNELS_FOREST_H
#define DT_KERNELS_FOREST_H

#include "kernels/vector.h"

dt_shrink_groups_kernel KERNEL(shrink_groups);

/* The sum of a b over the atoms of a group that are in none of its children. */
INLINE real own_product(const dt_forest *forest, int64_t group, const real *a, const real *b) {
  const int64_t first = forest->ends[group - 1], count = forest->ends[group] - first;
  if (count == 1) return a[first] * b[first];
  vector sum = splat(0);
  for (int64_t k = 0; k < count; k += LANES) {
    const int64_t some = dt_min(LANES, count - k);
    sum += load_some(a + first + k, some) * load_some(b + first + k, some);
  }
  return sum_lanes(sum);
}

/* The same over all the atoms of each group. */
INLINE void group_products(const dt_forest *forest, const real *a, const real *b, real *products) {
  memset(products, 0, (forest->count + 1) * sizeof(real));
  for (int64_t g = 0; g < forest->count; g++) {
    products[g] += own_product(forest, g, a, b);
    products[forest->parents[g]] += products[g];
  }
}

/* The norm of each group once those within it have shrunk by `step` times their weights. */
INLINE void norms_before_shrinking(const dt_forest *forest, double step, const real *values,
                                   real *norms) {
  memset(norms, 0, (forest->count + 1) * sizeof(real));
  for (int64_t g = 0; g < forest->count; g++) {
    norms[g] = sqrt(norms[g] + own_product(forest, g, values, values));
    const real left = norms[g] - (real)(step * forest->weights[g]);
    if (left > 0) norms[forest->parents[g]] += left * left;
  }
}

/* The share of a group that is left after it shrinks. */
INLINE real share_left(real norm, double threshold) {
  return norm > (real)threshold ? 1 - (real)threshold / norm : threshold == 0;
}

#endif
