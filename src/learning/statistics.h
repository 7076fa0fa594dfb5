/* The sums over signals that MOD and online learning solve from. Those of batches and ranks add. */
#ifndef DT_LEARNING_STATISTICS_H
#define DT_LEARNING_STATISTICS_H

#include "learning/fit.h"

/* All are f64. Without weights the two Gram matrices are one. */
typedef struct dt_statistics {
  dt_matrix all;            /* one column, of which the others are parts */
  dt_matrix signal_by_code; /* sum w x s' */
  dt_matrix signed_gram;    /* sum w s s' */
  dt_matrix gram;           /* sum |w| s s' */
} dt_statistics;

/* The statistics of one batch, in working memory. `weights` has one for each signal, or is NULL. */
dt_status dt_gather_statistics(dt_context *context, const dt_fit *fit, const dt_matrix *weights,
                               dt_statistics *statistics);

/* Adds `factor` times the `all` of other statistics. */
dt_status dt_add_statistics(dt_context *context, const dt_matrix *other, double factor,
                            const dt_statistics *statistics);

/* The diagonal of `gram`, in working memory. */
dt_status dt_atom_usage(dt_context *context, const dt_statistics *statistics, dt_matrix *usage);

#endif
