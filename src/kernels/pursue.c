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
 * own pivot, which makes it the fall in error. The unscaled one multiplies it by the square of the
 * norm that the atom was given with.
 *
 * Choosing an atom is a chain of short steps that wait for each other. Several signals go through
 * each stage together, so that the processor overlaps their chains. */
#include "kernels/gram.h"

enum { GROUP = 4, LINES_FETCHED = 16 };

/* An atom with a smaller pivot lies in the span of the chosen ones, to rounding. */
static const real LEAST_PIVOT = 64 * EPSILON;

/* A correlation below this share of the signal's norm is rounding noise. */
static const double LEAST_CORRELATION = 8 * EPSILON;

typedef struct path {
  dt_chase *chase;
  int64_t padded, chosen;
  vector *correlations;
  vector *pivots;      /* or for the unscaled rule, the squared norms over the greatest */
  real *basis;         /* u_t */
  real *overlaps;      /* u_j[p] for the atom being added */
  real *parts;         /* z_t */
  real *inverse_roots; /* 1 / sqrt(pivot) of each chosen atom */
  real *residual;
  const real *column; /* of the Gram matrix, for the newest atom */
  real norm, noise; /* a power of two near |x| is the unit, which keeps squares in range and rounds
                       nothing */
  double remaining, near_goal;
} path;

/* For each lane, its best score so far, and the first vector of the group that had it. */
typedef struct contest {
  vector best, places;
} contest;

INLINE double squared_norm(const real *signal, int64_t length) {
  double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(16)
  for (int64_t i = 0; i < length; i++) sum += (double)signal[i] * signal[i];
  return sum;
}

INLINE vector score_of(vector correlations, const vector *pivots, dt_selection_rule rule) {
  const vector square = correlations * correlations;
  if (rule == DT_TEXTBOOK) return square;
  if (rule == DT_UNSCALED) return square * *pivots;
  return keep_where(*pivots > LEAST_PIVOT, square / *pivots);
}

/* Of equal groups the first wins, so in a pass `backwards` the newest. */
INLINE void enter(contest *race, const vector scores[GROUP], vector first, bool backwards) {
  const vector most = greatest_of_four(scores);
  race->places = choose(backwards ? most >= race->best : most > race->best, first, race->places);
  race->best = greater(race->best, most);
}

/* The first atom with the best score, or -1 if that is noise. */
INLINE int32_t winner(const path *state, const contest *race, dt_selection_rule rule) {
  const real best = greatest_lane(race->best);
  if (!(best > state->noise)) return -1;
  int64_t first = state->padded;
  for (uint64_t lanes = equal_lanes(race->best, splat(best)); lanes; lanes &= lanes - 1)
    first = dt_min(first, (int64_t)race->places[__builtin_ctzll(lanes)]);
  uint64_t found = 0;
  UNROLL
  for (int g = 0; g < GROUP; g++) {
    const vector scores = score_of(state->correlations[first + g], state->pivots + first + g, rule);
    found |= equal_lanes(scores, splat(best)) << (g * LANES);
  }
  return found ? (int32_t)(first * LANES + __builtin_ctzll(found))
               : -1; /* none after an overflow */
}

/* Scales the correlations, and scores them. */
INLINE contest rescale(const path *state, real scale, dt_selection_rule rule) {
  contest race = {0};
  for (int64_t v = 0; v < state->padded / LANES; v += GROUP) {
    vector scores[GROUP];
    UNROLL
    for (int g = 0; g < GROUP; g++)
      scores[g] = score_of(state->correlations[v + g] *= scale, state->pivots + v + g, rule);
    enter(&race, scores, splat((real)v), false);
  }
  return race;
}

/* One pass that makes u_t for the newest atom, updates c, and scores it. */
INLINE contest sweep(const path *state, dt_selection_rule rule, bool backwards) {
  const int64_t t = state->chosen - 1, vectors = state->padded / LANES,
                step = backwards ? -SPAN : SPAN;
  const real inverse_root = state->inverse_roots[t], part = state->parts[t],
             *overlaps = state->overlaps;
  const int64_t start = backwards ? vectors - SPAN : 0;
  const vector *column = (const vector *)state->column + start;
  vector *basis = (vector *)state->basis + start, *correlations = state->correlations + start,
         *pivots = state->pivots + start;
  vector first = splat((real)start);
  contest race = {0};
  for (int64_t left = vectors; left > 0; left -= SPAN) {
    vector sums[SPAN], *row = basis;
    UNROLL
    for (int g = 0; g < SPAN; g++) sums[g] = column[g];
    for (int64_t j = 0; j < t; j++, row += vectors) {
      UNROLL
      for (int g = 0; g < SPAN; g++) sums[g] -= overlaps[j] * row[g];
    }
    UNROLL
    for (int done = 0; done < SPAN; done += GROUP) {
      const int place = backwards ? SPAN - GROUP - done : done;
      vector scores[GROUP];
      UNROLL
      for (int g = place; g < place + GROUP; g++) {
        const vector u = row[g] = sums[g] * inverse_root, c = correlations[g] -= part * u;
        if (rule == DT_ORDER_RECURSIVE) pivots[g] -= u * u;
        scores[g - place] = score_of(c, pivots + g, rule);
      }
      enter(&race, scores, first + (real)place, backwards);
    }
    first += (real)step;
    column += step;
    basis += step;
    correlations += step;
    pivots += step;
  }
  return race;
}

/* Long passes run back and forth, so that each starts with what the last one left in the cache. */
INLINE contest advance(const path *state, dt_selection_rule rule) {
  const bool is_long = state->chosen * state->padded * REAL_BYTES > DT_PAIRED_BYTES;
  return is_long && state->chosen % 2 ? sweep(state, rule, true) : sweep(state, rule, false);
}

/* Writes the code over the atoms chosen so far, and the squared error, from the residual
 * itself: the running figure cancels to noise when the fit is close. */
INLINE void solve(const path *state, const dt_unit_atoms *atoms) {
  dt_chase *chase = state->chase;
  const int32_t *indices = chase->code.indices;
  real *values = chase->code.values;
  for (int64_t j = state->chosen - 1; j >= 0; j--) {
    real sum = state->parts[j] * state->norm;
    const real *u = state->basis + j * state->padded;
    for (int64_t t = state->chosen - 1; t > j; t--) sum -= u[indices[t]] * values[t];
    values[j] = sum * state->inverse_roots[j];
  }
  chase->code.count = state->chosen;
  chase->error = KERNEL(error)(atoms, &chase->code, chase->signal, state->residual);
}

/* Adds the best atom that is not in the span of the others. Returns whether the code is still
 * wanting. */
INLINE bool add_atom(const dt_pursuit *pursuit, path *state, int32_t atom, dt_selection_rule rule) {
  const dt_unit_atoms *atoms = pursuit->atoms;
  const int64_t t = state->chosen;
  real *correlations = (real *)state->correlations;
  while (atom >= 0 && !dt_cancelled(pursuit->context)) {
    real pivot = atoms->cut ? 1 : gram_column(atoms, atom)[atom];
    for (int64_t j = 0; j < t; j++) {
      state->overlaps[j] = state->basis[j * state->padded + atom];
      pivot -= state->overlaps[j] * state->overlaps[j];
    }
    if (pivot <= LEAST_PIVOT) {
      correlations[atom] = 0;
      const contest race = rescale(state, 1, rule);
      atom = winner(state, &race, rule);
      continue;
    }
    state->chase->code.indices[t] = atom;
    state->inverse_roots[t] = 1 / sqrt(pivot);
    state->parts[t] = correlations[atom] * state->inverse_roots[t];
    state->remaining -= (double)state->parts[t] * state->parts[t];
    if (++state->chosen == pursuit->max_atoms) return false;
    if (pursuit->max_squared_error > 0 && state->remaining <= state->near_goal) {
      solve(state, atoms);
      if (state->chase->error <= pursuit->max_squared_error) return false;
    }
    if (atoms->cut) atoms->cut->made = 0; /* a column serves once, so one slot stays in the cache */
    state->column = gram_column(atoms, atom);
    UNROLL
    for (int line = 0; line < LINES_FETCHED; line++)
      __builtin_prefetch((const char *)state->column + (ptrdiff_t)line * DT_ALIGNMENT);
    return true;
  }
  return false;
}

/* A power of two near the root, by halving the exponent's bits. */
INLINE double near_root(double energy) {
  uint64_t bits;
  memcpy(&bits, &energy, sizeof bits);
  bits = ((bits >> 52) + 1023) / 2 << 52;
  memcpy(&energy, &bits, sizeof bits);
  return energy;
}

/* Returns whether there is anything to code. */
INLINE bool begin(const dt_pursuit *pursuit, dt_chase *chase, path *state, dt_selection_rule rule) {
  const int64_t padded = pursuit->atoms->padded;
  real *work = chase->work;
  *state = (path){.chase = chase,
                  .padded = padded,
                  .correlations = chase->correlations,
                  .pivots = chase->work,
                  .overlaps = work + padded,
                  .parts = work + padded + pursuit->max_atoms,
                  .inverse_roots = work + padded + 2 * pursuit->max_atoms,
                  .basis = work + 4 * padded,
                  .residual = work + (4 + pursuit->max_atoms) * padded};
  const double energy = chase->error = squared_norm(chase->signal, pursuit->atoms->length);
  chase->code.count = 0;
  if (!isfinite(energy) || energy <= pursuit->max_squared_error) return false;
  const double norm = near_root(energy), scale = 1 / norm;
  if (!isfinite((real)scale)) return false;
  state->norm = (real)norm;
  state->remaining = energy * scale * scale;
  state->noise = (real)(LEAST_CORRELATION * LEAST_CORRELATION * state->remaining);
  state->near_goal = pursuit->max_squared_error * scale * scale + LEAST_PIVOT * state->remaining;
  for (int64_t k = 0; rule != DT_TEXTBOOK && k < padded; k++)
    work[k] = rule == DT_ORDER_RECURSIVE  ? 1
              : k < pursuit->atoms->count ? (real)pursuit->squared_norms[k]
                                          : 0;
  return true;
}

INLINE void pursue(const dt_pursuit *pursuit, dt_chase *chases, int count, dt_selection_rule rule) {
  path states[DT_MOST_TOGETHER];
  unsigned wanting = 0;
  for (int s = 0; s < count; s++)
    wanting |= (unsigned)begin(pursuit, chases + s, states + s, rule) << s;
  while (wanting) {
    contest races[DT_MOST_TOGETHER];
    int32_t atoms[DT_MOST_TOGETHER];
    for (int s = 0; s < count; s++) {
      if (!(wanting >> s & 1)) continue;
      races[s] = states[s].chosen ? advance(states + s, rule)
                                  : rescale(states + s, 1 / states[s].norm, rule);
    }
    for (int s = 0; s < count; s++)
      atoms[s] = wanting >> s & 1 ? winner(states + s, races + s, rule) : -1;
    for (int s = 0; s < count; s++) {
      if (!add_atom(pursuit, states + s, atoms[s], rule)) wanting &= ~(1U << s);
    }
  }
  for (int s = 0; s < count; s++) {
    if (states[s].chosen > chases[s].code.count) solve(states + s, pursuit->atoms);
  }
}

void KERNEL(pursue)(const dt_pursuit *pursuit, dt_chase *chases, int count) {
  if (pursuit->rule == DT_ORDER_RECURSIVE) {
    pursue(pursuit, chases, count, DT_ORDER_RECURSIVE);
  } else if (pursuit->rule == DT_UNSCALED) {
    pursue(pursuit, chases, count, DT_UNSCALED);
  } else {
    pursue(pursuit, chases, count, DT_TEXTBOOK);
  }
}
