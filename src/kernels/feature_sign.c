/* The lasso by feature-sign search (Lee, Battle, Raina and Ng, 2007). Given the atoms in use and
 * their signs, the optimum is one Newton step away. Take that step as far as the signs hold, drop
 * the atom that reaches zero, and once a step is whole admit the atom most past its threshold.
 *
 * Each step starts from fresh correlations, so it also mends the rounding of the steps before. */
#include "kernels/active_set.h"

/* `newest` says that only the last atom lacks anything. */
INLINE void settle(search *state, bool newest) {
  for (; state->count > 0; newest = false) {
    if (newest) {
      const wide *row = (const wide *)(state->inverse + (state->count - 1) * state->stride);
      for (int64_t v = 0; v < vectors_of(state->count + 1); v++)
        ((wide *)state->step)[v] = state->lacks[state->count - 1] * row[v];
    } else {
      apply_inverse(state, state->lacks);
    }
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

enum { POOL = 16 };

/* Against the greatest excess when the pool was drawn. */
static const real WORTHWHILE = (real)0.05;

/* Of the atoms at each place modulo POOL, the one of greatest excess. Returns how many there are.
 */
INLINE int32_t draw_pool(const real *excess, int64_t padded, int32_t *pool) {
  int32_t size = 0;
  for (int32_t first = 0; first < POOL; first += LANES) {
    vector most = splat(-INFINITY), places = splat(0);
    for (int32_t k = first; k < padded; k += POOL) {
      const vector_mask wins = load(excess + k) > most;
      places = keep_where(wins, splat((real)k)) + keep_where(~wins, places);
      most = greater(most, load(excess + k));
    }
    for (int32_t lane = 0; lane < LANES; lane++) {
      pool[size] = (int32_t)places[lane] + lane;
      size += most[lane] > -INFINITY;
    }
  }
  return size;
}

/* Cut atoms have no Gram matrix, so a look at all of them costs a product with the dictionary.
 * Between two looks, the search goes on among a few that were far past their thresholds. */
INLINE void grow_from_pool(search *state, const real *excess, double least, dt_code *code) {
  const dt_shrinkage *problem = state->problem;
  int32_t pool[POOL], size = draw_pool(excess, problem->atoms->padded, pool);
  while (size > 0) {
    double correlations[POOL], most = least;
    int32_t best = -1;
    publish(state, state->values, code);
    KERNEL(probe_residual)(problem->atoms, code);
    KERNEL(probe_some)(problem->atoms, pool, size, correlations);
    for (int32_t k = 0; k < size; k++) {
      const double over = (problem->nonnegative ? correlations[k] : fabs(correlations[k])) -
                          ((const real *)problem->thresholds)[pool[k]];
      best = over > most ? k : best;
      most = over > most ? over : most;
    }
    if (best < 0) return;
    const double sign = correlations[best] > 0 ? 1 : -1;
    memset(state->lacks, 0, state->count * sizeof *state->lacks);
    if (!bring_in(state, pool[best], sign, sign * most)) return;
    settle(state, true);
    pool[best] = pool[--size];
  }
}

/* Makes the correlations afresh. Those of the atoms in use become their lacks, of which it returns
 * the worst. */
INLINE double look(const search *state, const real *start, dt_code *code, real *correlations) {
  const dt_unit_atoms *atoms = state->problem->atoms;
  publish(state, state->values, code);
  if (atoms->cut && state->count > 0) {
    KERNEL(probe_residual)(atoms, code);
    KERNEL(probe_all)(atoms, correlations);
  } else {
    subtract_code(atoms, start, state->indices, code->values, state->count, correlations);
  }
  double unsettled = 0;
  for (int64_t a = 0; a < state->count; a++) {
    const int32_t atom = state->indices[a];
    state->lacks[a] = imbalance(state->problem, atom, correlations[atom],
                                ((const real *)code->values)[a], state->signs[a]);
    unsettled = fabs(state->lacks[a]) > unsettled ? fabs(state->lacks[a]) : unsettled;
    correlations[atom] = 0;
  }
  return unsettled;
}

double KERNEL(feature_sign)(const dt_shrinkage *problem, const void *start, dt_code *code) {
  const dt_unit_atoms *atoms = problem->atoms;
  real *correlations = problem->work, *excess = correlations + atoms->padded;
  const real scale = scale_of(atoms, start), limit = (real)problem->tolerance * scale;
  if (!(scale > 0)) code->count = 0;
  search state = begin(problem, code);
  bool settled = state.count == 0, stuck = false;
  for (int64_t steps_left = 8 * problem->max_active + 32;; steps_left--) {
    const double unsettled = look(&state, start, code, correlations);
    const real outside = measure_excess(problem, correlations, excess);
    const double worst = unsettled > outside ? unsettled : outside;
    if (!(worst > limit) || stuck || steps_left == 0 || dt_cancelled(problem->context)) {
      return worst > 0 ? worst / scale : 0;
    }
    const bool grows = settled && outside > limit && outside > unsettled;
    if (grows) {
      const int32_t atom = first_equal(excess, atoms->padded, outside);
      const double sign = correlations[atom] > 0 ? 1 : -1;
      for (int64_t a = 0; atoms->cut && a < state.count; a++) excess[state.indices[a]] = -INFINITY;
      excess[atom] = -INFINITY;
      stuck = !bring_in(&state, atom, sign, sign * outside);
    }
    if (!stuck) settle(&state, false);
    if (grows && !stuck && atoms->cut)
      grow_from_pool(&state, excess, fmax(limit, WORTHWHILE * outside), code);
    settled = true;
  }
}
