/* Orthogonal matching pursuit on the Gram matrix G = D'D.
 *
 * Let q_1, q_2, ... be the chosen atoms made orthonormal, and u_t = D'q_t. Choosing atom p gives
 *
 *   pivot = G_pp - sum over j < t of u_j[p]^2         what is left of the atom, squared
 *   u_t   = (G_p - sum over j < t of u_j[p] u_j) / sqrt(pivot)
 *   z_t   = c[p] / sqrt(pivot)                        the signal's part along q_t
 *   c    -= z_t u_t                                   the residual's correlations
 *
 * and the squared error falls by z_t^2. The code s solves sum over t >= j of u_j[p_t] s_t = z_j.
 * The textbook rule picks the greatest c^2. The order-recursive one divides that by each atom's
 * own pivot, which makes it the fall in error. */
#include "kernels/gram.h"

enum { GROUP = 4 };

/* An atom with a smaller pivot lies in the span of the chosen ones, to rounding. */
static const real LEAST_PIVOT = 64 * EPSILON;

/* A correlation below this share of the signal's norm is rounding noise. */
static const double LEAST_CORRELATION = 8 * EPSILON;

typedef struct path {
  int64_t padded, chosen;
  real *correlations, *scores, *pivots;
  real *basis;         /* u_t */
  real *overlaps;      /* u_j[p] for the atom being added */
  real *parts;         /* z_t */
  real *inverse_roots; /* 1 / sqrt(pivot) of each chosen atom */
  real *residual;
} path;

INLINE path lay_out(const dt_pursuit *pursuit, real *correlations) {
  int64_t padded = pursuit->atoms->padded;
  real *work = pursuit->work;
  return (path){.padded = padded,
                .correlations = correlations,
                .scores = work,
                .pivots = work + padded,
                .overlaps = work + 2 * padded,
                .parts = work + 3 * padded,
                .inverse_roots = work + 4 * padded,
                .basis = work + 5 * padded,
                .residual = work + (5 + pursuit->max_atoms) * padded};
}

INLINE double squared_norm(const real *signal, int64_t length) {
  double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(16)
  for (int64_t i = 0; i < length; i++) sum += (double)signal[i] * signal[i];
  return sum;
}

/* Scales the correlations, scores them, and returns the best score. */
INLINE real begin(const path *state, real scale, bool recursive) {
  vector *correlations = (vector *)state->correlations, best = splat(0);
  for (int64_t v = 0; v < state->padded / LANES; v++) {
    vector c = correlations[v] * scale;
    correlations[v] = c;
    ((vector *)state->scores)[v] = c * c;
    best = greater(best, c * c);
    if (recursive) ((vector *)state->pivots)[v] = splat(1);
  }
  return greatest_lane(best);
}

/* Passes over an atom, and returns the best score of the others. */
INLINE real reject(const path *state, int64_t atom) {
  state->correlations[atom] = state->scores[atom] = 0;
  vector best = splat(0);
  for (int64_t k = 0; k < state->padded; k += LANES) best = greater(best, load(state->scores + k));
  return greatest_lane(best);
}

/* One pass that makes u_t for the newest atom, updates c, and returns the best new score. */
INLINE real advance(const path *state, const real *column, bool recursive) {
  const int64_t t = state->chosen - 1, vectors = state->padded / LANES;
  const real inverse_root = state->inverse_roots[t], part = state->parts[t];
  vector *basis = (vector *)state->basis, *correlations = (vector *)state->correlations;
  vector *pivots = (vector *)state->pivots, *scores = (vector *)state->scores;
  vector best[GROUP] = {0};
  for (int64_t v = 0; v < vectors; v += GROUP) {
    vector sums[GROUP];
    UNROLL
    for (int g = 0; g < GROUP; g++) sums[g] = ((const vector *)column)[v + g];
    for (int64_t j = 0; j < t; j++) {
      UNROLL
      for (int g = 0; g < GROUP; g++) sums[g] -= state->overlaps[j] * basis[j * vectors + v + g];
    }
    UNROLL
    for (int g = 0; g < GROUP; g++) {
      vector u = sums[g] * inverse_root, c = correlations[v + g] - part * u, score = c * c;
      basis[t * vectors + v + g] = u;
      correlations[v + g] = c;
      if (recursive) {
        vector pivot = pivots[v + g] -= u * u;
        score = keep_where(pivot > LEAST_PIVOT, score / pivot);
      }
      scores[v + g] = score;
      best[g] = greater(best[g], score);
    }
  }
  return greatest_lane(greater(greater(best[0], best[1]), greater(best[2], best[3])));
}

/* Writes the code over the atoms chosen so far. Returns the squared error, from the residual
 * itself: the running figure cancels to noise when the fit is close. */
INLINE double solve(const path *state, const dt_unit_atoms *atoms, const real *signal, real norm,
                    int32_t *indices, real *values) {
  for (int64_t j = state->chosen - 1; j >= 0; j--) {
    real sum = state->parts[j] * norm;
    const real *u = state->basis + j * state->padded;
    for (int64_t t = state->chosen - 1; t > j; t--) sum -= u[indices[t]] * values[t];
    values[j] = sum * state->inverse_roots[j];
  }
  return KERNEL(error)(atoms, &(dt_code){state->chosen, indices, values}, signal, state->residual);
}

INLINE int64_t pursue(const dt_pursuit *pursuit, const real *signal, real *correlations,
                      int32_t *indices, real *values, double *error, bool recursive) {
  const dt_unit_atoms *atoms = pursuit->atoms;
  const double energy = *error = squared_norm(signal, atoms->length);
  if (!isfinite(energy) || energy <= pursuit->max_squared_error) return 0;

  /* Working in units of a power of two near |x| keeps squares in range and rounds nothing. */
  int exponent;
  frexp(energy, &exponent);
  const double norm = ldexp(1.0, exponent / 2), scale = 1 / norm;
  if (!isfinite((real)scale)) return 0;
  double remaining = energy * scale * scale;
  const real noise = (real)(LEAST_CORRELATION * LEAST_CORRELATION * remaining);
  const double near_goal = pursuit->max_squared_error * scale * scale + LEAST_PIVOT * remaining;

  path state = lay_out(pursuit, correlations);
  real best = begin(&state, (real)scale, recursive);
  while (best > noise && !dt_cancelled(pursuit->context)) {
    const int32_t atom = first_equal(state.scores, state.padded, best);
    const int64_t t = state.chosen;
    real pivot = atoms->cut ? 1 : gram_column(atoms, atom)[atom];
    for (int64_t j = 0; j < t; j++) {
      state.overlaps[j] = state.basis[j * state.padded + atom];
      pivot -= state.overlaps[j] * state.overlaps[j];
    }
    if (pivot <= LEAST_PIVOT) {
      best = reject(&state, atom);
      continue;
    }
    indices[t] = atom;
    state.inverse_roots[t] = 1 / sqrt(pivot);
    state.parts[t] = correlations[atom] * state.inverse_roots[t];
    remaining -= (double)state.parts[t] * state.parts[t];
    if (++state.chosen == pursuit->max_atoms) break;
    if (pursuit->max_squared_error > 0 && remaining <= near_goal) {
      *error = solve(&state, atoms, signal, (real)norm, indices, values);
      if (*error <= pursuit->max_squared_error) return state.chosen;
    }
    if (atoms->cut) atoms->cut->made = 0; /* a column serves once, so one slot stays in the cache */
    best = advance(&state, gram_column(atoms, atom), recursive);
  }
  *error = solve(&state, atoms, signal, (real)norm, indices, values);
  return state.chosen;
}

int64_t KERNEL(pursue)(const dt_pursuit *pursuit, const void *signal, void *correlations,
                       int32_t *indices, void *values, double *error) {
  if (pursuit->order_recursive) {
    return pursue(pursuit, signal, correlations, indices, values, error, true);
  }
  return pursue(pursuit, signal, correlations, indices, values, error, false);
}
