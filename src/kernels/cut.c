/* Coding a signal with gaps. Each product runs over the rows of the atoms that it has, so it costs
 * less the more is missing. */
#include "kernels/gram.h"

enum { GROUP = 4 };

/* A smaller squared norm has lost digits to underflow. */
static const real LEAST_SQUARE = FLT_MIN / FLT_EPSILON;

void KERNEL(cut)(const dt_unit_atoms *atoms, const uint8_t *present, const void *signal,
                 void *correlations) {
  dt_cut *cut = atoms->cut;
  int64_t length = 0;
  for (int32_t i = 0; i < atoms->length; i++) {
    cut->entries[length] = i;
    length += present[i];
  }
  cut->length = length;
  cut->made = 0;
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
}

INLINE void mix_rows(const dt_cut *cut, int64_t vectors, int64_t first, int width, vector *column) {
  vector sums[2 * GROUP] = {0};
  for (int64_t e = 0; e < cut->length; e++) {
    const vector *row = (const vector *)cut->rows + cut->entries[e] * vectors + first;
    UNROLL
    for (int g = 0; g < width; g++) sums[g] += ((const real *)cut->spare)[e] * row[g];
  }
  UNROLL
  for (int g = 0; g < width; g++)
    column[first + g] = sums[g] * ((const vector *)cut->scales)[first + g];
}

void KERNEL(make_gram_column)(const dt_unit_atoms *atoms, int32_t atom) {
  dt_cut *cut = atoms->cut;
  const real *entries = (const real *)atoms->columns + atom * atoms->length;
  const real scale = ((const real *)cut->scales)[atom];
  for (int64_t e = 0; e < cut->length; e++)
    ((real *)cut->spare)[e] = scale * entries[cut->entries[e]];
  const int64_t vectors = atoms->padded / LANES, parts = dt_ceil_div(vectors, 2 * (int64_t)GROUP);
  vector *column = (vector *)cut->gram + cut->made * vectors;
  /* To and fro, so that a pass starts with what the last one left in the cache. */
  for (int64_t part = 0; part < parts; part++) {
    const int64_t first = 2 * (int64_t)GROUP * (cut->made % 2 ? part : parts - 1 - part);
    if (vectors - first > GROUP) {
      mix_rows(cut, vectors, first, 2 * GROUP, column);
    } else {
      mix_rows(cut, vectors, first, GROUP, column);
    }
  }
  cut->slots[atom] = cut->made++;
}

double KERNEL(error)(const dt_unit_atoms *atoms, const dt_code *code, const void *signal,
                     void *residual) {
  const dt_cut *cut = atoms->cut;
  if (!cut) {
    return KERNEL(residual)(atoms->columns, atoms->length, code->indices, code->values, code->count,
                            signal, residual);
  }
  real *values = cut->spare;
  for (int64_t a = 0; a < code->count; a++)
    values[a] = ((const real *)code->values)[a] * ((const real *)cut->scales)[code->indices[a]];
  KERNEL(residual)
  (atoms->columns, atoms->length, code->indices, values, code->count, signal, residual);
  double sum = 0;
  for (int64_t e = 0; e < cut->length; e++) {
    const real rest = ((const real *)residual)[cut->entries[e]];
    sum += rest * rest;
  }
  return sum;
}
