/* Online dictionary learning (Mairal, Bach, Ponce and Sapiro 2010). It keeps A = sum s s' and
 * B = sum x s' over the batches so far, and moves each atom in turn to the best place in the unit
 * ball given the others: d_k += (B_k - D A_k) / A_kk. */
#ifndef DT_LEARNING_ONLINE_H
#define DT_LEARNING_ONLINE_H

#include "learning/fit.h"
#include "learning/limits.h"

typedef struct dt_online_options {
  const dt_matrix *earlier; /* the `sums` of the last step, or NULL */
  double kept;              /* the share of them that still counts */
  bool replace;             /* atoms that nothing has used, by badly coded signals */
  int64_t sweeps;
  dt_atom_limits limits;
} dt_online_options;

/* Both matrices are in working memory. */
typedef struct dt_online_result {
  dt_matrix atoms, sums;
  int64_t replaced;
} dt_online_result;

dt_status dt_online_update(dt_context *context, const dt_fit *fit, const dt_online_options *options,
                           dt_online_result *result);

#endif
