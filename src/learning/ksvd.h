/* One sweep of K-SVD (Aharon, Elad and Bruckstein 2006). */
#ifndef DT_LEARNING_KSVD_H
#define DT_LEARNING_KSVD_H

#include "learning/fit.h"

typedef struct dt_ksvd_options {
  bool exact;   /* the leading singular vector, or else one power step towards it */
  bool replace; /* dead atoms, by badly coded signals */
} dt_ksvd_options;

typedef struct dt_ksvd_report {
  double error; /* the mean of |x - D s|^2 after the sweep */
  int64_t replaced;
} dt_ksvd_report;

/* Gives each atom in turn, and its coefficients, the best rank-one fit to what the other atoms
 * leave of the signals that use it. `result` has unit atoms, and is made in working memory. */
dt_status dt_ksvd_step(dt_context *context, const dt_fit *fit, const dt_ksvd_options *options,
                       dt_fit *result, dt_ksvd_report *report);

#endif
