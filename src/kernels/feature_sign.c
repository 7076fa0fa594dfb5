/* The lasso by feature-sign search (Lee, Battle, Raina and Ng, 2007). Given the atoms in use and
 * their signs, the optimum is one Newton step away. Take that step as far as the signs hold, drop
 * the atom that reaches zero, and once a step is whole admit the atom most past its threshold.
 *
 * The inverse of the active Gram matrix is kept in float64 and changed by rank one. Each step
 * starts from fresh correlations, so it also mends the rounding of the steps before. */
#include "kernels/lasso.h"

/* An atom with a smaller pivot lies in the span of those in use, to rounding. */
static const double LEAST_PIVOT = 256 * EPSILON + 1e-10;

enum { WIDE = VECTOR_BYTES / 8 };
typedef double wide __attribute__((vector_size(VECTOR_BYTES), may_alias));

/* Arrays have an entry for each atom in use, then zeros to the end of their last vector. */
typedef struct search {
  const dt_shrinkage *problem;
  int64_t count, stride;
  int32_t *indices;
  double *values, *signs, *lacks, *overlaps, *step, *inverse;
} search;

INLINE int64_t vectors_of(int64_t count) { return (count + WIDE - 1) / WIDE; }

/* step = inverse * given. */
INLINE void apply_inverse(const search *state, const double *given) {
  for (int64_t v = 0; v < vectors_of(state->count + 1); v++) {
    wide sums[2] = {0};
    for (int64_t a = 0; a < state->count; a++) {
      const wide sum = sums[0] + given[a] * ((const wide *)(state->inverse + a * state->stride))[v];
      sums[0] = sums[1];
      sums[1] = sum;
    }
    ((wide *)state->step)[v] = sums[0] + sums[1];
  }
}

/* inverse += factor * step * step'. */
INLINE void change_inverse(const search *state, double factor) {
  for (int64_t a = 0; a < state->count; a++) {
    wide *row = (wide *)(state->inverse + a * state->stride);
    const double scale = factor * state->step[a];
    for (int64_t v = 0; v < vectors_of(state->count); v++)
      row[v] += scale * ((wide *)state->step)[v];
  }
}

/* Leaves in `step` the atom's best fit by those in use, and returns what remains of it, squared. */
INLINE double project(const search *state, int32_t atom) {
  const dt_unit_atoms *atoms = state->problem->atoms;
  const real *column = (const real *)atoms->gram + atom * atoms->padded;
  for (int64_t a = 0; a < state->count; a++) state->overlaps[a] = column[state->indices[a]];
  apply_inverse(state, state->overlaps);
  double pivot = (double)column[atom] + ((const real *)state->problem->ridges)[atom];
  for (int64_t a = 0; a < state->count; a++) pivot -= state->overlaps[a] * state->step[a];
  return pivot;
}

/* Follows `project`. */
INLINE void admit(search *state, int32_t atom, double pivot, double sign, double value) {
  const int64_t last = state->count++, vectors = vectors_of(state->count + 1);
  for (int64_t v = 0; v < vectors; v++)
    ((wide *)(state->inverse + last * state->stride))[v] = (wide){0};
  for (int64_t a = 0; a < last && state->count % WIDE == 0; a++) {
    ((wide *)(state->inverse + a * state->stride))[vectors - 1] = (wide){0};
  }
  state->step[last] = -1;
  change_inverse(state, 1 / pivot);
  state->indices[last] = atom;
  state->signs[last] = sign;
  state->values[last] = value;
}

/* The last atom takes the place of the one that goes. */
INLINE void drop(search *state, int64_t gone) {
  double *own = state->inverse + gone * state->stride;
  const size_t bytes = vectors_of(state->count + 1) * sizeof(wide);
  memcpy(state->step, own, bytes);
  change_inverse(state, -1 / own[gone]);
  const int64_t last = --state->count;
  memmove(own, state->inverse + last * state->stride, bytes);
  for (int64_t a = 0; a < last; a++) {
    double *row = state->inverse + a * state->stride;
    row[gone] = row[last];
    row[last] = 0;
  }
  state->indices[gone] = state->indices[last];
  state->signs[gone] = state->signs[last];
  state->values[gone] = state->values[last];
  state->lacks[gone] = state->lacks[last];
}

/* Moves by up to *length times `direction` * step. Returns the atom that reaches 0 first, or -1. */
INLINE int64_t advance(const search *state, double direction, double *length) {
  int64_t blocker = -1;
  for (int64_t a = 0; a < state->count; a++) {
    const double fall = -direction * state->step[a] * state->signs[a];
    const double height = state->values[a] * state->signs[a];
    if (fall > 0 && *length * fall >= height) {
      *length = height / fall;
      blocker = a;
    }
  }
  if (!isfinite(*length)) return -1;
  for (int64_t a = 0; a < state->count; a++)
    state->values[a] += *length * direction * state->step[a];
  return blocker;
}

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
      pivot <= LEAST_PIVOT || (full && state->count == state->problem->atoms->length);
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

INLINE search begin(const dt_shrinkage *problem, const dt_code *code) {
  const int64_t stride = dt_shrinkage_stride(problem->max_active);
  double *work = (double *)((real *)problem->work + 2 * problem->atoms->padded);
  search state = {problem,
                  0,
                  stride,
                  code->indices,
                  work,
                  work + stride,
                  work + 2 * stride,
                  work + 3 * stride,
                  work + 4 * stride,
                  work + 5 * stride};
  for (int64_t a = 0; a < code->count && state.count < problem->max_active; a++) {
    const double value = ((const real *)code->values)[a], pivot = project(&state, code->indices[a]);
    if (pivot > LEAST_PIVOT) admit(&state, code->indices[a], pivot, value > 0 ? 1 : -1, value);
  }
  return state;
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
