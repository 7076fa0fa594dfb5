/* Shrinking each group after those within it is the exact proximal operator of a tree's penalty
 * (Jenatton, Mairal, Obozinski and Bach, 2011). */
#include "kernels/forest.h"

void KERNEL(shrink_groups)(const dt_forest *forest, double step, void *values, void *work) {
  real *shares = work;
  norms_before_shrinking(forest, step, values, shares);
  shares[forest->count] = 1;
  for (int64_t g = forest->count - 1; g >= 0; g--) {
    const real share = shares[g] =
        share_left(shares[g], step * forest->weights[g]) * shares[forest->parents[g]];
    for (int64_t k = forest->ends[g - 1]; k < forest->ends[g]; k++) ((real *)values)[k] *= share;
  }
}
