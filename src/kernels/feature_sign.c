/* The lasso by feature-sign search (Lee, Battle, Raina and Ng, 2007). Given the atoms in use and
 * their signs, the optimum is one Newton step away. Take that step as far as the signs hold, drop
 * the atom that reaches zero, and once a step is whole admit the atom most past its threshold.
 *
 * Each step starts from fresh correlations, so it also mends the rounding of the steps before. */
#include "kernels/active_set.h"

INLINE void settle(search *state) {
  while (state->count > 0) {
    apply_inverse(state, state->lacks);
    double length = 1;
    const int64_t blocker = advance(state, 1, &length);
    if (blocker < 0) return;
    for (int64_t a = 0; a < state->count; a++) state->lacks[a] *= 1 - length;
    drop(state, blocker);
  }
}

/* An atom in the span of the others enters at no change in the fit, and so pushes one out. Returns
 * whether the atom is now in use. */
INLINE bool bring_in(search *state, int32_t atom, double sign, double lack) {
  double pivot = project(state, atom), value = 0;
  const bool full = state->count == state->problem->max_active;
  const bool spanned =
      pivot <= LEAST_PIVOT || (full && state->count == dt_greatest_rank(state->problem->atoms));
  if (spanned || full) {
    double length = INFINITY;
    const int64_t blocker = spanned ? advance(state, -sign, &length) : -1;
    if (blocker < 0) return false;
    drop(state, blocker);
    pivot = project(state, atom);
    if (pivot <= LEAST_PIVOT) return false;
    value = sign * length;
  }
  state->lacks[state->count] = lack;
  admit(state, atom, pivot, sign, value);
  return true;
}

double KERNEL(feature_sign)(const dt_shrinkage *problem, const void *start, dt_code *code) {
  const dt_unit_atoms *atoms = problem->atoms;
  real *correlations = problem->work, *excess = correlations + atoms->padded,
       *values = code->values;
  const real scale = scale_of(atoms, start), limit = (real)problem->tolerance * scale;
  if (!(scale > 0)) code->count = 0;
  search state = begin(problem, code);
  bool settled = state.count == 0, stuck = false;
  for (int64_t steps_left = 8 * problem->max_active + 32;; steps_left--) {
    code->count = state.count;
    for (int64_t a = 0; a < state.count; a++) values[a] = (real)state.values[a];
    subtract_code(atoms, start, state.indices, values, state.count, correlations);
    double unsettled = 0;
    for (int64_t a = 0; a < state.count; a++) {
      const int32_t atom = state.indices[a];
      state.lacks[a] = imbalance(problem, atom, correlations[atom], values[a], state.signs[a]);
      unsettled = fabs(state.lacks[a]) > unsettled ? fabs(state.lacks[a]) : unsettled;
      correlations[atom] = 0;
    }
    const real outside = measure_excess(problem, correlations, excess);
    const double worst = unsettled > outside ? unsettled : outside;
    if (!(worst > limit) || stuck || steps_left == 0 || dt_cancelled(problem->context)) {
      return worst > 0 ? worst / scale : 0;
    }
    if (settled && outside > limit && outside > unsettled) {
      const int32_t atom = first_equal(excess, atoms->padded, outside);
      const double sign = correlations[atom] > 0 ? 1 : -1;
      stuck = !bring_in(&state, atom, sign, sign * outside);
    }
    if (!stuck) settle(&state);
    settled = true;
  }
}
