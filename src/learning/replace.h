/* Replacing dead atoms: those that no code uses, and those that repeat an earlier atom. */
#ifndef DT_LEARNING_REPLACE_H
#define DT_LEARNING_REPLACE_H

#include "learning/fit.h"

/* Overwrites each dead one of the unit `fit->atoms` with a signal, normalised, taking those of
 * greatest positive `need` (1 x N) that repeat no atom. `fit->codes` is remade so that a repeat's
 * coefficients move to the atom that it repeats. An atom stays if no signal is left. */
dt_status dt_replace_dead_atoms(dt_context *context, dt_fit *fit, const dt_matrix *need,
                                int64_t *replaced);

/* Scales the atoms to norm 1; a zero atom becomes an axis. `norms` (in working memory) receives
 * the norms that they had. */
dt_status dt_normalise_atoms(dt_context *context, const dt_matrix *atoms, double **norms);

#endif
