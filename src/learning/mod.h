/* The method of optimal directions, with signed weights:
 *
 *   D += step * (sum w e s') (sum |w| s s')^-1,   e = x - D s
 *
 * The literal form inverts sum w s s', which is indefinite when weights are negative, and
 * diverges. This one always points downhill, and is plain MOD for w > 0 and a step of 1. */
#ifndef DT_LEARNING_MOD_H
#define DT_LEARNING_MOD_H

#include "learning/fit.h"

typedef struct dt_mod_options {
  const dt_matrix *weights; /* one for each signal, or NULL for ones */
  double step;
  bool replace;             /* dead atoms, by signals of great w |e|^2 */
  bool ball;                /* shorten long atoms to norm 1, and leave the rest */
  const dt_matrix *earlier; /* the statistics of this rank's other batches, or NULL */
} dt_mod_options;

typedef struct dt_mod_report {
  double condition; /* of sum |w| s s' over the atoms in use; infinity if it is singular */
  int64_t replaced;
} dt_mod_report;

/* `result` is made in working memory. */
dt_status dt_mod_update(dt_context *context, const dt_fit *fit, const dt_mod_options *options,
                        dt_matrix *result, dt_mod_report *report);

#endif
