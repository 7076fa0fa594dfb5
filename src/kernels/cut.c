/* Coding a signal with gaps. Each product runs over the rows of the atoms that it has; or, if its
 * gaps are few, over those, and is taken from the whole product. */
#include "kernels/gram.h"

enum { GROUP = 4, WIDEST = VECTOR_BYTES == 64 ? 16 : 8 };

/* A smaller squared norm has lost digits to underflow. */
static const real LEAST_SQUARE = FLT_MIN / FLT_EPSILON;

/* Taking the gaps from the whole product loses this squared of its precision. */
static const real GREATEST_SCALE = 3;

void KERNEL(cut)(const dt_unit_atoms *atoms, const uint8_t *present, const void *signal,
                 void *correlations) {
  dt_cut *cut = atoms->cut;
  int64_t length = 0, missing = 0;
  for (int32_t i = 0; i < atoms->length; i++) {
    cut->entries[length] = cut->entries[atoms->length - 1 - missing] = i;
    ((real *)cut->kept)[i] = present[i];
    length += present[i];
    missing += 1 - present[i];
  }
  cut->signal = signal;
  cut->length = length;
  cut->missing = missing;
  cut->made = cut->passes = 0;
  memset(cut->slots, -1, atoms->count * sizeof *cut->slots);
  const int64_t vectors = atoms->padded / LANES;
  for (int64_t v = 0; v < vectors; v += GROUP) {
    vector sums[GROUP] = {0}, squares[GROUP] = {0};
    for (int64_t e = 0; e < length; e++) {
      const vector *row = (const vector *)cut->rows + cut->entries[e] * vectors + v;
      const real entry = ((const real *)signal)[cut->entries[e]];
      UNROLL
      for (int g = 0; g < GROUP; g++) {
        sums[g] += entry * row[g];
        squares[g] += row[g] * row[g];
      }
    }
    UNROLL
    for (int g = 0; g < GROUP; g++) {
      ((vector *)correlations)[v + g] = sums[g];
      ((vector *)cut->scales)[v + g] = squares[g];
    }
  }
  real *scales = cut->scales;
#pragma omp simd
  for (int64_t k = 0; k < atoms->padded; k++) {
    scales[k] = scales[k] > LEAST_SQUARE ? 1 / sqrt(scales[k]) : 0;
    ((real *)correlations)[k] *= scales[k];
  }
  vector greatest = splat(0);
  for (int64_t v = 0; v < vectors; v++) greatest = greater(greatest, ((const vector *)scales)[v]);
  cut->by_gaps = missing < length && greatest_lane(greatest) <= GREATEST_SCALE;
}

/* The rows are taken to and fro, so that a pass starts with what the last one left in the cache. */
INLINE void mix_rows(const dt_cut *cut, int64_t vectors, int64_t first, int width,
                     const vector *whole, real scale, vector *column) {
  const int32_t *entries = cut->entries + (whole ? cut->length : 0);
  const int64_t count = whole ? cut->missing : cut->length, turn = cut->passes % 2 ? 1 : -1;
  vector sums[WIDEST];
  UNROLL
  for (int g = 0; g < width; g++) sums[g] = splat(0);
  for (int64_t left = count, e = turn > 0 ? 0 : count - 1; left > 0; left--, e += turn) {
    const vector *row = (const vector *)cut->rows + entries[e] * vectors + first;
    UNROLL
    for (int g = 0; g < width; g++) sums[g] += ((const real *)cut->spare)[e] * row[g];
  }
  UNROLL
  for (int g = 0; g < width; g++) {
    if (whole) sums[g] += scale * whole[first + g];
    column[first + g] = sums[g] * ((const vector *)cut->scales)[first + g];
  }
}

/* result = the cut atoms times the weights in `spare`, plus `scale` times a `whole` Gram column. */
INLINE void mix_all_rows(const dt_unit_atoms *atoms, const vector *whole, real scale,
                         vector *result) {
  const int64_t vectors = atoms->padded / LANES;
  int64_t first = 0;
  for (; first + WIDEST <= vectors; first += WIDEST)
    mix_rows(atoms->cut, vectors, first, WIDEST, whole, scale, result);
  for (; first < vectors; first += GROUP)
    mix_rows(atoms->cut, vectors, first, GROUP, whole, scale, result);
  atoms->cut->passes++;
}

void KERNEL(make_gram_column)(const dt_unit_atoms *atoms, int32_t atom) {
  dt_cut *cut = atoms->cut;
  const int64_t vectors = atoms->padded / LANES, count = cut->by_gaps ? cut->missing : cut->length;
  const real *column = (const real *)atoms->columns + atom * atoms->length;
  const real scale = ((const real *)cut->scales)[atom], weight = cut->by_gaps ? -scale : scale;
  const int32_t *entries = cut->entries + (cut->by_gaps ? cut->length : 0);
  for (int64_t e = 0; e < count; e++) ((real *)cut->spare)[e] = weight * column[entries[e]];
  mix_all_rows(atoms, cut->by_gaps ? (const vector *)atoms->gram + atom * vectors : NULL, scale,
               (vector *)cut->gram + cut->made * vectors);
  cut->slots[atom] = cut->made++;
}

void KERNEL(probe_atom)(const dt_unit_atoms *atoms, int32_t atom) {
  const real *column = (const real *)atoms->columns + atom * atoms->length,
             *kept = atoms->cut->kept;
  const real scale = ((const real *)atoms->cut->scales)[atom];
  real *probe = atoms->cut->probe;
#pragma omp simd
  for (int64_t i = 0; i < atoms->length; i++) probe[i] = scale * kept[i] * column[i];
}

INLINE void subtract_cut(const dt_unit_atoms *atoms, const dt_code *code, real *residual) {
  const dt_cut *cut = atoms->cut;
  real *values = cut->spare;
  for (int64_t a = 0; a < code->count; a++)
    values[a] = ((const real *)code->values)[a] * ((const real *)cut->scales)[code->indices[a]];
  KERNEL(residual)
  (atoms->columns, atoms->length, code->indices, values, code->count, cut->signal, residual);
#pragma omp simd
  for (int64_t i = 0; i < atoms->length; i++) residual[i] *= ((const real *)cut->kept)[i];
}

void KERNEL(probe_residual)(const dt_unit_atoms *atoms, const dt_code *code) {
  subtract_cut(atoms, code, atoms->cut->probe);
}

void KERNEL(probe_some)(const dt_unit_atoms *atoms, const int32_t *indices, int64_t count,
                        double *products) {
  const dt_cut *cut = atoms->cut;
  KERNEL(project)(atoms->columns, atoms->length, indices, count, cut->probe, cut->spare);
  for (int64_t a = 0; a < count; a++)
    products[a] = ((const real *)cut->spare)[a] * ((const real *)cut->scales)[indices[a]];
}

void KERNEL(probe_all)(const dt_unit_atoms *atoms, real *products) {
  const dt_cut *cut = atoms->cut;
  for (int64_t e = 0; e < cut->length; e++)
    ((real *)cut->spare)[e] = ((const real *)cut->probe)[cut->entries[e]];
  mix_all_rows(atoms, NULL, 0, (vector *)products);
}

double KERNEL(error)(const dt_unit_atoms *atoms, const dt_code *code, const void *signal,
                     void *residual) {
  if (!atoms->cut) {
    return KERNEL(residual)(atoms->columns, atoms->length, code->indices, code->values, code->count,
                            signal, residual);
  }
  subtract_cut(atoms, code, residual);
  return KERNEL(residual)(NULL, atoms->length, NULL, NULL, 0, residual, residual);
}
