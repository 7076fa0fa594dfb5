/* Mean field and pseudolikelihood: both treat a node's neighbours as independent of it. A is the
 * map of coupling.h. */
#ifndef DT_FIELD_MEAN_FIELD_H
#define DT_FIELD_MEAN_FIELD_H

#include "field/crf.h"

/* From m = 0, repeats q = softmin(unary + m), m = damping m + (1 - damping) A q on all nodes at
 * once. With `logs` the beliefs are logarithms. */
dt_status dt_mean_field(dt_context *context, const dt_crf *crf, const dt_inference_options *options,
                        bool logs, dt_inference *result);

/* The gradient through those same iterations. `seed` is labels x nodes. */
dt_status dt_pull_mean_field(dt_context *context, const dt_crf *crf,
                             const dt_inference_options *options, bool logs, const dt_matrix *seed,
                             const dt_energies *into);

/* For each node, the log of the probability of its label given those of its neighbours. A node
 * with label 0 gets 0, and its edges do not count. */
dt_status dt_pseudolikelihood(dt_context *context, const dt_crf *crf, const int32_t *labels,
                              const dt_matrix *logs);

dt_status dt_pull_pseudolikelihood(dt_context *context, const dt_crf *crf, const int32_t *labels,
                                   const dt_matrix *seed, const dt_energies *into);

#endif
