/* Simultaneous OMP (Tropp, Gilbert and Strauss, 2006). It is kernels/pursue.c with a row of
 * correlations for each atom, whose sum of squares is the atom's score. */
#include "coding/joint_rows.h"
#include "core/cholesky.h"
#include "core/threads.h"

#include <float.h>
#include <string.h>

static const double LEAST_PIVOT = 1e-10, NOISE = 64 * DBL_EPSILON;

DT_WIDE void dt_pursue_jointly(dt_joint_rows *problem, const dt_omp_options *options) {
  const dt_unit_atoms *atoms = problem->atoms;
  const int64_t width = problem->width, most = dt_min(options->sparsity, dt_greatest_rank(atoms));
  double *pivots = problem->work, *part = pivots + atoms->count, *basis = part + width;
  double error = problem->energy;
  for (int64_t k = 0; k < atoms->count; k++) pivots[k] = 1;
  problem->count = 0;
  while (problem->count < most && error > options->max_squared_error &&
         !dt_cancelled(problem->context)) {
    int32_t atom = -1;
    double best = NOISE * NOISE * problem->energy;
    for (int32_t k = 0; k < atoms->count; k++) {
      const double *row = problem->correlations + k * width;
      const double score =
          dt_dot(row, row, width) / (options->rule == DT_ORDER_RECURSIVE ? pivots[k] : 1);
      if (!(pivots[k] > LEAST_PIVOT && score > best)) continue;
      best = score;
      atom = k;
    }
    if (atom < 0) return;
    const double inverse_root = 1 / sqrt(pivots[atom]);
    double *u = basis + problem->count * atoms->count;
    memcpy(u, (const double *)atoms->gram + atom * atoms->padded, atoms->count * sizeof *u);
    for (const double *earlier = basis; earlier < u; earlier += atoms->count)
      dt_add_scaled(u, -earlier[atom], earlier, atoms->count);
    for (int64_t t = 0; t < width; t++)
      part[t] = problem->correlations[atom * width + t] * inverse_root;
    for (int64_t k = 0; k < atoms->count; k++) {
      u[k] *= inverse_root;
      pivots[k] -= u[k] * u[k];
      dt_add_scaled(problem->correlations + k * width, -u[k], part, width);
    }
    error -= dt_dot(part, part, width);
    problem->ridges[problem->count] = 0;
    problem->used[problem->count++] = atom;
  }
}
