/* The method of optimal directions, with signed weights:
 *
 *   D += step * (sum w e s') (sum |w| s s')^-1,   e = x - D s
 *
 * The literal form inverts sum w s s', which is indefinite when weights are negative, and
 * diverges. This one always points downhill, and is plain MOD for w > 0 and a step of 1. */
#ifndef DT_LEARNING_MOD_H
#define DT_LEARNING_MOD_H

#include "learning/fit.h"

/* Sums over signals, in f64. Those of two batches add. */
typedef struct dt_mod_statistics {
  dt_matrix signal_by_code; /* sum w x s' */
  dt_matrix signed_gram;    /* sum w s s' */
  dt_matrix gram;           /* sum |w| s s' */
} dt_mod_statistics;

typedef struct dt_mod_options {
  const dt_matrix *weights; /* one for each signal, or NULL for ones */
  double step;
  bool replace; /* dead atoms, by signals of great w |e|^2 */
  bool ball;    /* shorten long atoms to norm 1, and leave the rest */
} dt_mod_options;

typedef struct dt_mod_report {
  double condition; /* of sum |w| s s' over the atoms in use; infinity if it is singular */
  int64_t replaced;
} dt_mod_report;

/* Zero statistics for `atoms`, in working memory. */
dt_status dt_mod_statistics_new(dt_context *context, const dt_matrix *atoms,
                                dt_mod_statistics *statistics);

/* Adds a batch. */
dt_status dt_mod_accumulate(dt_context *context, const dt_fit *fit, const dt_matrix *weights,
                            const dt_mod_statistics *statistics);

/* The atoms after one step, not normalised: f64, in working memory. */
dt_status dt_mod_solve(dt_context *context, const dt_matrix *atoms,
                       const dt_mod_statistics *statistics, double step, dt_matrix *result);

/* The whole update on one batch. `result` is made in working memory. */
dt_status dt_mod_update(dt_context *context, const dt_fit *fit, const dt_mod_options *options,
                        dt_matrix *result, dt_mod_report *report);

#endif
