/* The lasso by coordinate descent. Sweeps visit the atoms in use and those that break their
 * condition; between runs of sweeps the correlations are made afresh, which ends any drift. */
#include "kernels/lasso.h"

enum { SWEEPS_IN_A_RUN = 16 };

/* Minimises over each listed coordinate in turn. Returns the greatest change. */
INLINE real sweep(const dt_shrinkage *problem, const dt_code *code, real *correlations) {
  const real *thresholds = problem->thresholds, *ridges = problem->ridges;
  const int64_t vectors = problem->atoms->padded / LANES;
  real *values = code->values, greatest = 0;
  for (int64_t a = 0; a < code->count; a++) {
    const int32_t atom = code->indices[a];
    const vector *column = (const vector *)gram_column(problem->atoms, atom);
    const real own = ((const real *)column)[atom], pull = correlations[atom] + own * values[a];
    const real beyond = (problem->nonnegative ? pull : fabs(pull)) - thresholds[atom];
    const real value = beyond > 0 ? copysign(beyond, pull) / (own + ridges[atom]) : 0;
    const real change = value - values[a];
    if (change == 0) continue;
    for (int64_t v = 0; v < vectors; v++) ((vector *)correlations)[v] -= change * column[v];
    values[a] = value;
    greatest = fabs(change) > greatest ? fabs(change) : greatest;
  }
  return greatest;
}

INLINE void drop_zeros(dt_code *code) {
  real *values = code->values;
  int64_t kept = 0;
  for (int64_t a = 0; a < code->count; a++) {
    code->indices[kept] = code->indices[a];
    values[kept] = values[a];
    kept += values[a] != 0;
  }
  code->count = kept;
}

double KERNEL(shoot)(const dt_shrinkage *problem, const void *start, dt_code *code) {
  const dt_unit_atoms *atoms = problem->atoms;
  real *correlations = problem->work, *excess = correlations + atoms->padded,
       *values = code->values;
  const real scale = scale_of(atoms, start), limit = (real)problem->tolerance * scale;
  if (!(scale > 0)) code->count = 0;
  for (int64_t sweeps = 0;;) {
    drop_zeros(code);
    subtract_code(atoms, start, code->indices, values, code->count, correlations);
    double worst = 0;
    for (int64_t a = 0; a < code->count; a++) {
      const int32_t atom = code->indices[a];
      worst = fmax(worst, fabs(imbalance(problem, atom, correlations[atom], values[a],
                                         values[a] > 0 ? 1 : -1)));
    }
    measure_excess(problem, correlations, excess);
    for (int64_t a = 0; a < code->count; a++) excess[code->indices[a]] = 0;
    const int64_t in_use = code->count;
    for (int32_t atom = 0; atom < atoms->count; atom++) {
      if (!(excess[atom] > 0)) continue;
      worst = excess[atom] > worst ? excess[atom] : worst;
      code->indices[code->count] = atom;
      values[code->count++] = 0;
    }
    if (!(worst > limit) || sweeps >= problem->max_sweeps || dt_cancelled(problem->context)) {
      code->count = in_use;
      return worst > 0 ? worst / scale : 0;
    }
    for (int run = 0; run < SWEEPS_IN_A_RUN && sweeps++ < problem->max_sweeps; run++) {
      if (sweep(problem, code, correlations) <= limit / 4) break;
      if (run == 1) drop_zeros(code);
    }
  }
}
