/* Columns of the unit atoms' Gram matrix, whether they are whole or cut to a signal's entries. */
#ifndef DT_KERNELS_GRAM_H
#define DT_KERNELS_GRAM_H

#include "kernels/vector.h"

dt_error_kernel KERNEL(error);

/* Gives the atom a slot, and fills it. */
void KERNEL(make_gram_column)(const dt_unit_atoms *atoms, int32_t atom);

/* Set the probe of cut atoms to one of them, or to the residual of a code. */
void KERNEL(probe_atom)(const dt_unit_atoms *atoms, int32_t atom);
void KERNEL(probe_residual)(const dt_unit_atoms *atoms, const dt_code *code);

/* The probe's products with the listed atoms, or with all. */
void KERNEL(probe_some)(const dt_unit_atoms *atoms, const int32_t *indices, int64_t count,
                        double *products);
void KERNEL(probe_all)(const dt_unit_atoms *atoms, real *products);

INLINE const real *gram_column(const dt_unit_atoms *atoms, int32_t atom) {
  if (!atoms->cut) return (const real *)atoms->gram + atom * atoms->padded;
  if (atoms->cut->slots[atom] < 0) KERNEL(make_gram_column)(atoms, atom);
  return (const real *)atoms->cut->gram + atoms->cut->slots[atom] * atoms->padded;
}

INLINE void subtract_columns(const vector *gram, const int32_t *slots, int64_t vectors,
                             const real *start, const int32_t *indices, const real *values,
                             int64_t count, real *correlations) {
  for (int64_t v = 0; v < vectors; v += SPAN) {
    vector sums[SPAN];
    UNROLL
    for (int g = 0; g < SPAN; g++) sums[g] = ((const vector *)start)[v + g];
    for (int64_t a = 0; a < count; a++) {
      const vector *column = gram + (slots ? slots[indices[a]] : indices[a]) * vectors + v;
      UNROLL
      for (int g = 0; g < SPAN; g++) sums[g] -= values[a] * column[g];
    }
    UNROLL
    for (int g = 0; g < SPAN; g++) ((vector *)correlations)[v + g] = sums[g];
  }
}

/* correlations = start - the sum of values[a] times Gram column indices[a]. */
INLINE void subtract_code(const dt_unit_atoms *atoms, const real *start, const int32_t *indices,
                          const real *values, int64_t count, real *correlations) {
  const int64_t vectors = atoms->padded / LANES;
  if (!atoms->cut) {
    subtract_columns(atoms->gram, NULL, vectors, start, indices, values, count, correlations);
    return;
  }
  for (int64_t a = 0; a < count; a++) gram_column(atoms, indices[a]);
  subtract_columns(atoms->cut->gram, atoms->cut->slots, vectors, start, indices, values, count,
                   correlations);
}

#endif
