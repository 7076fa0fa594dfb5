/* One side of a non-negative factorisation, by hierarchical alternating least squares. */
#ifndef DT_LEARNING_NONNEGATIVE_H
#define DT_LEARNING_NONNEGATIVE_H

#include "core/matrix.h"

/* Sweeps of coordinate descent on h'Gh / 2 - c'h + lambda sum(h) over h >= 0, for each row h of
 * `factor` and c of `targets`. The three matrices have one real type. */
dt_status dt_descend_rows(dt_context *context, const dt_matrix *gram, const dt_matrix *targets,
                          double lambda, int64_t sweeps, const dt_matrix *factor);

#endif
