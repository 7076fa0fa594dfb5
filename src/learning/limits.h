/* Where an atom may lie, beside being in the unit ball. */
#ifndef DT_LEARNING_LIMITS_H
#define DT_LEARNING_LIMITS_H

#include "core/matrix.h"

typedef struct dt_atom_limits {
  bool nonnegative;
  int64_t sparsity; /* the most entries that are not 0 */
} dt_atom_limits;

/* Moves an atom to the nearest place within the limits. `spare` is as long. Returns its norm there.
 */
double dt_limit_atom(const dt_atom_limits *limits, double *atom, int64_t length, double *spare);

/* The same for a starting atom, which may first be turned round, and is then scaled to norm 1. */
void dt_start_atom(const dt_atom_limits *limits, double *atom, int64_t length, double *spare);

#endif
