/* The atoms that a lasso code has in use. The inverse of their Gram matrix is kept in float64, and
 * changed by rank one as they come and go. */
#ifndef DT_KERNELS_ACTIVE_SET_H
#define DT_KERNELS_ACTIVE_SET_H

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

/* Calls `body` on vectors from `first`, in runs of a constant `width`, which stay in registers. */
#define IN_RUNS(vectors, body, ...)                                                                \
  for (int64_t first = 0; first < (vectors); first += RUN) {                                       \
    const int64_t left = (vectors)-first;                                                          \
    if (left == 1) body(first, 1, __VA_ARGS__);                                                    \
    if (left == 2) body(first, 2, __VA_ARGS__);                                                    \
    if (left == 3) body(first, 3, __VA_ARGS__);                                                    \
    if (left >= RUN) body(first, RUN, __VA_ARGS__);                                                \
  }

enum { RUN = 4 };

INLINE void apply_run(int64_t first, int width, const search *state, const double *given) {
  wide sums[RUN] = {0}, others[RUN] = {0};
  for (int64_t a = 0; a < state->count; a++) {
    const wide *row = (const wide *)(state->inverse + a * state->stride) + first;
    UNROLL
    for (int v = 0; v < width; v++) {
      const wide sum = sums[v] + given[a] * row[v];
      sums[v] = others[v];
      others[v] = sum;
    }
  }
  UNROLL
  for (int v = 0; v < width; v++) ((wide *)state->step)[first + v] = sums[v] + others[v];
}

/* step = inverse * given. */
INLINE void apply_inverse(const search *state, const double *given) {
  const int64_t vectors = vectors_of(state->count + 1);
  IN_RUNS(vectors, apply_run, state, given)
}

INLINE void change_run(int64_t first, int width, const search *state, double factor) {
  const search own = *state;
  wide scaled[RUN];
  UNROLL
  for (int v = 0; v < width; v++) scaled[v] = factor * ((const wide *)own.step)[first + v];
  for (int64_t a = 0; a < own.count; a++) {
    wide *row = (wide *)(own.inverse + a * own.stride) + first;
    const double entry = own.step[a];
    UNROLL
    for (int v = 0; v < width; v++) row[v] += entry * scaled[v];
  }
}

/* inverse += factor * step * step'. */
INLINE void change_inverse(const search *state, double factor) {
  const int64_t vectors = vectors_of(state->count);
  IN_RUNS(vectors, change_run, state, factor)
}

/* Leaves in `step` the atom's best fit by those in use, and returns what remains of it, squared. */
INLINE double project(const search *state, int32_t atom) {
  const dt_unit_atoms *atoms = state->problem->atoms;
  double pivot = ((const real *)state->problem->ridges)[atom];
  if (atoms->cut) {
    KERNEL(probe_atom)(atoms, atom);
    KERNEL(probe_some)(atoms, state->indices, state->count, state->overlaps);
    pivot += 1;
  } else {
    const real *column = gram_column(atoms, atom);
    for (int64_t a = 0; a < state->count; a++) state->overlaps[a] = column[state->indices[a]];
    pivot += column[atom];
  }
  apply_inverse(state, state->overlaps);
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
    if (__builtin_expect(*length * fall >= height, 0) && fall > 0) {
      *length = height / fall;
      blocker = a;
    }
  }
  if (!isfinite(*length)) return -1;
  for (int64_t a = 0; a < state->count; a++)
    state->values[a] += *length * direction * state->step[a];
  return blocker;
}

/* Rounds `values`, which go with the atoms in use, into the code. */
INLINE void publish(const search *state, const double *values, dt_code *code) {
  code->count = state->count;
  for (int64_t a = 0; a < state->count; a++) ((real *)code->values)[a] = (real)values[a];
}

/* It leaves the first four padded columns of the work to the caller. */
INLINE search begin(const dt_shrinkage *problem, const dt_code *code) {
  const int64_t stride = dt_shrinkage_stride(problem->max_active);
  double *work = (double *)((real *)problem->work + 4 * problem->atoms->padded);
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

#endif
