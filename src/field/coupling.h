/* The edges as a symmetric linear map A on beliefs: (A q)(c, i) is the energy that node i expects
 * of its edges if it takes label c and each neighbour j draws its label from q(., j). All arrays
 * are labels x nodes. */
#ifndef DT_FIELD_COUPLING_H
#define DT_FIELD_COUPLING_H

#include "field/crf.h"

/* How many tasks a loop over the nodes is worth. */
static inline int64_t dt_field_tasks(const dt_crf *crf) {
  return (crf->graph.nodes + crf->graph.edges) * crf->labels / 16384;
}

/* expected = A beliefs. */
dt_status dt_couple(dt_context *context, const dt_crf *crf, const double *beliefs,
                    double *expected);

/* Adds the gradient of the sum of seed * (A beliefs) with respect to the tables and the weights. */
dt_status dt_pull_coupling(dt_context *context, const dt_crf *crf, const double *beliefs,
                           const double *seed, const dt_energies *into);

#endif
