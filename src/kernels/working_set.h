/* A structured lasso on a few of the atoms: minimise s'Gs / 2 - b's + the penalty. */
#ifndef DT_KERNELS_WORKING_SET_H
#define DT_KERNELS_WORKING_SET_H

#include "kernels/forest.h"

/* Arrays over the atoms are aligned, and have zeros from `size` to `stride`. */
typedef struct working_set {
  const dt_context *context; /* only for its cancel flag */
  bool nonnegative;
  dt_forest forest;
  int64_t size, stride;
  real *gram, *factor;      /* stride x size */
  real *targets, *code;     /* b and s */
  real *spare[7], *sums[3]; /* over the atoms, and over the groups */
  int32_t *listed[2];
} working_set;

enum { WORKING_STEP = 2 * LANES };

/* Takes accelerated proximal steps, and then Newton's. Returns false if none of those could help.
 */
bool KERNEL(improve)(const working_set *set, int64_t proximal_steps);

#endif
