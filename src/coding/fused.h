/* Total variation in one dimension. */
#ifndef DT_CODING_FUSED_H
#define DT_CODING_FUSED_H

#include "core/matrix.h"

/* Replaces each column y of real `values` by the x that minimises |x - y|^2 / 2 + t sum of |x_i+1 -
 * x_i|. */
dt_status dt_fuse(dt_context *context, double t, const dt_matrix *values);

#endif
