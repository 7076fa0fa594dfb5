#include "learning/limits.h"

#include "core/cholesky.h"

#include <stdlib.h>

static int falling(const void *a, const void *b) {
  return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

static void keep_greatest(double *atom, int64_t length, int64_t wanted, double *sizes) {
  for (int64_t i = 0; i < length; i++) sizes[i] = isnan(atom[i]) ? INFINITY : fabs(atom[i]);
  qsort(sizes, length, sizeof *sizes, falling);
  const double least = sizes[wanted - 1];
  int64_t ties = 0;
  for (int64_t i = 0; i < wanted; i++) ties += sizes[i] == least;
  for (int64_t i = 0; i < length; i++) {
    if (fabs(atom[i]) < least || (fabs(atom[i]) == least && ties-- <= 0)) atom[i] = 0;
  }
}

double dt_limit_atom(const dt_atom_limits *limits, double *atom, int64_t length, double *spare) {
  for (int64_t i = 0; limits->nonnegative && i < length; i++) atom[i] = atom[i] < 0 ? 0 : atom[i];
  if (limits->sparsity < length) keep_greatest(atom, length, limits->sparsity, spare);
  return sqrt(dt_dot(atom, atom, length));
}

void dt_start_atom(const dt_atom_limits *limits, double *atom, int64_t length, double *spare) {
  double leaning = 0;
  for (int64_t i = 0; limits->nonnegative && i < length; i++) leaning += atom[i] * fabs(atom[i]);
  for (int64_t i = 0; leaning < 0 && i < length; i++) atom[i] = -atom[i];
  const double norm = dt_limit_atom(limits, atom, length, spare);
  for (int64_t i = 0; norm > 0 && i < length; i++) atom[i] /= norm;
}
