/* Which entries of the signals are present. */
#ifndef DT_CODING_MASK_H
#define DT_CODING_MASK_H

#include "core/matrix.h"

/* A byte of 1 or 0 for each entry, or NULL if nothing is missing. */
typedef const uint8_t *dt_presence;

/* `marks` has the signals' shape, or is one column for them all, and 0 means missing; if it is
 * NULL, NaN among the signals does. If anything is missing, `signals` becomes a real copy with 0
 * there. Both results are in working memory. */
dt_status dt_take_mask(dt_context *context, const dt_matrix *marks, dt_matrix *signals,
                       dt_presence *mask);

#endif
