/* Dictionary updates that count only the entries that are present. */
#ifndef DT_LEARNING_MASKED_H
#define DT_LEARNING_MASKED_H

#include "learning/fit.h"

/* Writes D s into the gaps of the signals, so that their residuals are 0 there. The plain error
 * then bounds the masked one from above and touches it here: what lowers the one lowers the other.
 */
dt_status dt_fill_from_codes(dt_context *context, const dt_fit *fit);

/* MOD's direction (f64). Each row of it has a system of its own, from the signals that have that
 * row. */
dt_status dt_masked_direction(dt_context *context, const dt_fit *fit, const dt_matrix *weights,
                              double ridge, const dt_matrix *direction);

/* One atom's turn in K-SVD. The residuals are 0 in the gaps, and stay so. */
typedef struct dt_masked_atom {
  dt_matrix atom, coefficients, residuals;
  const int32_t *users;
  dt_presence mask;
} dt_masked_atom;

/* Fits the unit atom to its coefficients and then those to it, by least squares (Mairal, Elad and
 * Sapiro, 2008), `rounds` times. */
dt_status dt_refit_masked(dt_context *context, const dt_masked_atom *turn, int rounds);

#endif
