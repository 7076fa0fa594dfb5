/* The lasso's path (Osborne, Presnell and Turlach, 2000; Efron and others, 2004). With thresholds t
 * and signs z on the atoms in use, the code moves along w = G^-1 (z t) as lambda falls, until an
 * atom's correlation meets lambda t or a value meets 0. With q = (z t)'w, a fall from lambda to mu
 * adds q (lambda - mu) to the penalty, and takes q (lambda^2 - mu^2) from the squared error. */
#include "kernels/active_set.h"

/* Below this share of the first lambda, kinks are rounding noise. */
static const double LEAST_LAMBDA = 64 * EPSILON;

/* Against the sum of the values: with more left of their equations, they are not to be trusted. */
static const double ROUGH = 4096 * EPSILON;

enum { MOST_REFINEMENTS = 4 };

typedef struct walk {
  search state;
  const real *start, *thresholds;
  real *correlations, *slopes; /* the latter is the correlations' gain as lambda falls by 1 */
  real *barred;                /* 1 for an atom in use or in the span of those, and else 0 */
  real *zeros;
  dt_code *code;
  double lambda;
} walk;

/* Changes `values` until start - G values is lambda z t on the atoms in use, and leaves that
 * product in `result`. The inverse gathers rounding along the path, so one step may not be enough.
 * Returns false if it has gathered too much. */
INLINE bool solve(const walk *at, const real *start, double lambda, double *values, real *result) {
  const search *state = &at->state;
  double before = INFINITY;
  for (int round = 0;; round++) {
    publish(state, values, at->code);
    subtract_code(state->problem->atoms, start, state->indices, at->code->values, state->count,
                  result);
    double worst = 0, size = 0;
    for (int64_t a = 0; a < state->count; a++) {
      const int32_t atom = state->indices[a];
      state->lacks[a] = result[atom] - lambda * state->signs[a] * at->thresholds[atom];
      worst = fabs(state->lacks[a]) > worst ? fabs(state->lacks[a]) : worst;
      size += fabs(values[a]) + fabs(start[atom]);
    }
    if (!(worst < before)) {
      for (int64_t a = 0; a < state->count; a++) values[a] -= state->step[a];
      return worst <= ROUGH * size;
    }
    if (worst <= 2 * EPSILON * size || round == MOST_REFINEMENTS) return worst <= ROUGH * size;
    before = worst;
    apply_inverse(state, state->lacks);
    for (int64_t a = 0; a < state->count; a++) values[a] += state->step[a];
  }
}

INLINE bool refresh(const walk *at) {
  return solve(at, at->start, at->lambda, at->state.values, at->correlations);
}

/* Leaves w in `step`, and returns q; or -1. */
INLINE double aim(const walk *at) {
  const search *state = &at->state;
  double *w = state->overlaps, rate = 0;
  for (int64_t a = 0; a < state->count; a++)
    state->lacks[a] = state->signs[a] * at->thresholds[state->indices[a]];
  apply_inverse(state, state->lacks);
  memcpy(w, state->step, state->count * sizeof *w);
  if (!solve(at, at->zeros, -1, w, at->slopes)) return -1;
  for (int64_t a = 0; a < state->count; a++) {
    rate += w[a] * state->signs[a] * at->thresholds[state->indices[a]];
    state->step[a] = w[a];
  }
  return rate;
}

/* The atom that enters first within a fall of *length, which it shortens to that; or -1. */
INLINE int32_t next_entry(const walk *at, double *length, double *sign) {
  const dt_shrinkage *problem = at->state.problem;
  int32_t first = -1;
  for (int32_t k = 0; k < problem->atoms->count; k++) {
    if (at->barred[k] != 0 || !isfinite(at->thresholds[k])) continue;
    for (int side = 1; side >= (problem->nonnegative ? 1 : -1); side -= 2) {
      const double room = at->lambda * at->thresholds[k] - (double)side * at->correlations[k];
      const double closing = at->thresholds[k] + (double)side * at->slopes[k];
      if (room >= *length * closing || closing <= 16 * EPSILON * at->thresholds[k]) continue;
      *length = room > 0 ? room / closing : 0;
      *sign = side;
      first = k;
    }
  }
  return first;
}

/* How far lambda may fall before one of the path's limits is met. */
INLINE double fall_to_end(const walk *at, const dt_homotopy *path, double rate, real *residual) {
  const search *state = &at->state;
  double fall = at->lambda - path->least_lambda, penalty = 0;
  for (int64_t a = 0; a < state->count; a++)
    penalty += fabs(state->values[a]) * at->thresholds[state->indices[a]];
  if (penalty + fall * rate >= path->max_penalty)
    fall = rate > 0 ? (path->max_penalty - penalty) / rate : 0;
  if (path->max_squared_error >= 0) {
    publish(state, state->values, at->code);
    const double excess = KERNEL(error)(state->problem->atoms, at->code, path->signal, residual) -
                          path->max_squared_error;
    const double square = at->lambda * at->lambda - excess / rate;
    /* The root of mere rounding would leave half of the digits wrong. */
    const bool is_met = square > 1024 * EPSILON * at->lambda * at->lambda;
    fall = excess <= 0 ? 0 : is_met ? fmin(fall, at->lambda - sqrt(square)) : fall;
  }
  return fmax(fall, 0);
}

INLINE void bar_active(const walk *at) {
  memset(at->barred, 0, at->state.problem->atoms->padded * sizeof(real));
  for (int64_t a = 0; a < at->state.count; a++) at->barred[at->state.indices[a]] = 1;
}

INLINE bool tell(const walk *at, const dt_homotopy *path) {
  publish(&at->state, at->state.values, at->code);
  return !path->at_kink || path->at_kink(path->listener, at->lambda, at->code);
}

/* The least at which the code is 0. */
INLINE double emptying_lambda(const dt_shrinkage *problem, const real *correlations) {
  double lambda = 0;
  for (int64_t k = 0; k < problem->atoms->count; k++) {
    const real size = problem->nonnegative ? correlations[k] : fabs(correlations[k]);
    lambda = fmax(lambda, (double)size / ((const real *)problem->thresholds)[k]);
  }
  return lambda;
}

double KERNEL(homotopy)(const dt_shrinkage *problem, dt_homotopy *path, const void *correlations,
                        dt_code *code) {
  const dt_unit_atoms *atoms = problem->atoms;
  real *work = problem->work;
  code->count = 0;
  walk at = {begin(problem, code),
             correlations,
             problem->thresholds,
             work,
             work + atoms->padded,
             work + 2 * atoms->padded,
             memset(work + 3 * atoms->padded, 0, atoms->padded * sizeof(real)),
             code,
             path->least_lambda};
  search *state = &at.state;
  real *residual =
      (real *)((char *)work + dt_shrinkage_bytes(atoms, problem->max_active)) - atoms->length;
  at.lambda = fmax(at.lambda, emptying_lambda(problem, correlations));
  const double noise = LEAST_LAMBDA * at.lambda;
  bar_active(&at);
  for (int64_t left = 64 * (problem->max_active + 8) + atoms->count;
       left > 0 && !dt_cancelled(problem->context); left--) {
    const double rate = refresh(&at) ? aim(&at) : -1;
    if (!(rate >= 0)) break;
    const double whole = fall_to_end(&at, path, rate, residual);
    double length = whole, sign = 0;
    int32_t entering =
        state->count < dt_greatest_rank(atoms) ? next_entry(&at, &length, &sign) : -1;
    if (at.lambda - length <= noise) {
      entering = -1;
      length = whole;
    }
    const int64_t leaving = advance(state, 1, &length);
    at.lambda -= length;
    if (leaving >= 0) {
      drop(state, leaving);
      bar_active(&at);
      if (at.lambda <= noise) at.lambda = path->least_lambda;
    } else if (entering >= 0) {
      if (state->count == problem->max_active) break;
      at.barred[entering] = 1;
      const double pivot = project(state, entering);
      if (pivot <= LEAST_PIVOT) continue;
      admit(state, entering, pivot, sign, 0);
    }
    path->ended = leaving < 0 && entering < 0;
    if (path->ended) refresh(&at);
    if (!tell(&at, path) || path->ended) break;
  }
  publish(state, state->values, code);
  return at.lambda;
}
