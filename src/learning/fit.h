/* Signals, atoms and codes in one real type, as the dictionary updates take them. */
#ifndef DT_LEARNING_FIT_H
#define DT_LEARNING_FIT_H

#include "coding/dictionary.h"
#include "coding/mask.h"

typedef struct dt_fit {
  dt_matrix atoms, signals;
  dt_sparse codes;
  dt_presence mask; /* if there is one, the signals are a copy, whose gaps may be written */
} dt_fit;

/* Checks the three, and converts those that lack their common type. */
dt_status dt_fit_new(dt_context *context, const dt_matrix *atoms, const dt_matrix *signals,
                     const dt_sparse *codes, dt_fit *fit);

/* errors (f64, in working memory) receives |x_j - D s_j|^2. `residuals`, unless NULL, has the
 * signals' shape and type, and receives X - D S. */
dt_status dt_fit_errors(dt_context *context, const dt_fit *fit, dt_matrix *errors,
                        const dt_matrix *residuals);

#endif
