/* Sum-product messages of a Potts field as odds, exp(-energy), so that a sweep takes no logarithm.
 * The steps are those of propagate.c. */
#ifndef DT_FIELD_POTTS_ODDS_H
#define DT_FIELD_POTTS_ODDS_H

#include "field/crf.h"
#include "field/fixed_power.h"

typedef struct dt_potts_odds {
  const dt_crf *crf;
  dt_fixed_power *damping; /* NULL for none */
  double *unary;           /* labels x nodes */
  double *agreement;       /* for each edge, the odds of equal labels against unequal ones */
  double *messages;        /* laid out as in propagate.c */
  double *work;
} dt_potts_odds;

/* Whether the edges are weak enough for odds to keep their range and their digits. */
bool dt_suits_odds(const dt_crf *crf);

/* Sets the messages to even odds. */
dt_status dt_begin_odds(dt_context *context, const dt_crf *crf, double damping, double *messages,
                        dt_potts_odds *odds);

/* Visits the nodes in `order`, or against it. `change` is the furthest that a message moved before
 * damping, as an energy. */
dt_status dt_sweep_odds(dt_context *context, const dt_potts_odds *odds, const int32_t *order,
                        bool forwards, double *change);

/* Turns the messages into energies. */
dt_status dt_end_odds(dt_context *context, const dt_potts_odds *odds);

#endif
