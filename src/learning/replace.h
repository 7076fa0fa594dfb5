/* Replacing dead atoms: those that no code uses, and those that repeat an earlier atom. */
#ifndef DT_LEARNING_REPLACE_H
#define DT_LEARNING_REPLACE_H

#include "learning/fit.h"

/* Overwrites each dead one of the unit `fit->atoms` with a signal, normalised, taking those of
 * greatest positive need that repeat no atom. `fit->codes` is remade so that a repeat's
 * coefficients move to the atom that it repeats. An atom stays if no signal is left. */
typedef struct dt_replacement {
  const double *usage;     /* positive for each atom that some rank uses */
  const dt_matrix *scales; /* the codes are for the atoms times these; NULL for ones */
  const dt_matrix
      *weights; /* a signal's need is its squared error times its weight; NULL for ones */
} dt_replacement;

dt_status dt_replace_dead_atoms(dt_context *context, dt_fit *fit, const dt_replacement *given,
                                int64_t *replaced);

/* Scales the atoms to norm 1; a zero atom becomes an axis. `norms` (in working memory) receives
 * the norms that they had. */
dt_status dt_normalise_atoms(dt_context *context, const dt_matrix *atoms, double **norms);

#endif
