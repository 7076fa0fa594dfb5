/* Loopy belief propagation, on energies. */
#ifndef DT_FIELD_PROPAGATE_H
#define DT_FIELD_PROPAGATE_H

#include "field/crf.h"

/* Sum-product; or with `map`, max-product, whose beliefs are normalised max-marginals. An iteration
 * visits each node once, in turn from the last and from the first. A graph without loops takes
 * three, undamped, and its result is exact. */
dt_status dt_propagate(dt_context *context, const dt_crf *crf, const dt_inference_options *options,
                       bool map, dt_inference *result);

#endif
