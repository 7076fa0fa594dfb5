/* Ridge coding with a mask. Its cost is a quadratic form x'Qx, and leaving out the gaps is the same
 * as giving them the values that cost the least. */
#ifndef DT_CODING_CHEAPEST_H
#define DT_CODING_CHEAPEST_H

#include "coding/mask.h"

/* Writes those values into the gaps of `signals`, which hold 0. `form` is f64, and positive
 * definite. */
dt_status dt_fill_cheapest(dt_context *context, const dt_matrix *form, dt_presence mask,
                           const dt_matrix *signals);

#endif
