/* Proximal steps find which groups are in use, and Newton's method finds their values. On the atoms
 * in use the objective is smooth: a group of weight w and norm r adds w s / r to the gradient, and
 * (w / r) (I - s s' / r^2) to the Hessian. A group that a step would turn about is set to zero. */
#include "kernels/working_set.h"

enum { MOST_NEWTON_STEPS = 16, MOST_HALVINGS = 12 };

/* The share of its diagonal that the Hessian gains. A singular one then gives a long step, which
 * ends at a zero. An atom whose pivot rounding takes even so stays where it is. */
static const real DAMPING = REAL_BYTES == 4 ? (real)2e-6 : (real)1e-12;

/* Newton's method stops once it foresees this share of the gain that it first did. */
static const real ENOUGH = (real)0.02;

/* From entry `from` on, result = base - the sum of weights[k] times column listed[k]. */
INLINE void subtract(const working_set *set, const real *base, const real *columns,
                     const int32_t *listed, const real *weights, int64_t count, int64_t from,
                     real *result) {
  const int64_t vectors = set->stride / LANES;
  for (int64_t v = from / WORKING_STEP * 2; v < vectors; v += 2) {
    vector sums[4] = {((const vector *)base)[v], ((const vector *)base)[v + 1]};
    int64_t k = 0;
    for (; k + 1 < count; k += 2) {
      UNROLL
      for (int g = 0; g < 4; g++)
        sums[g] -=
            weights[k + g / 2] * ((const vector *)columns)[listed[k + g / 2] * vectors + v + g % 2];
    }
    for (int g = 0; g < 2; g++) {
      if (k < count) sums[g] -= weights[k] * ((const vector *)columns)[listed[k] * vectors + v + g];
      ((vector *)result)[v + g] = sums[g] + sums[g + 2];
    }
  }
}

/* result = base - G s. */
INLINE void subtract_product(const working_set *set, const real *base, const real *s,
                             real *result) {
  int32_t *listed = set->listed[0];
  real *weights = set->spare[0];
  int64_t count = 0;
  for (int32_t k = 0; k < set->size; k++) {
    listed[count] = k;
    weights[count] = s[k];
    count += s[k] != 0;
  }
  subtract(set, base, set->gram, listed, weights, count, 0, result);
}

INLINE real dot(const working_set *set, const real *a, const real *b, int64_t from) {
  vector sum = splat(0);
  for (int64_t v = from / LANES; v < set->stride / LANES; v++)
    sum += ((const vector *)a)[v] * ((const vector *)b)[v];
  return sum_lanes(sum);
}

/* The lesser of two bounds on the greatest eigenvalue: Gershgorin's, and the Frobenius norm. */
INLINE real greatest_curvature(const working_set *set) {
  vector greatest = splat(0), squares = splat(0);
  for (int64_t i = 0; i < set->stride; i += LANES) {
    vector sums = splat(0);
    for (int64_t k = 0; k < set->size; k++) {
      const vector entries = load(set->gram + k * set->stride + i);
      sums += greater(entries, -entries);
      squares += entries * entries;
    }
    greatest = greater(greatest, sums);
  }
  const real frobenius = sqrt(sum_lanes(squares)); /* its squares may underflow */
  return frobenius > sqrt(FLT_MIN) ? fmin(greatest_lane(greatest), frobenius)
                                   : greatest_lane(greatest);
}

/* FISTA, which starts again when it overshoots. */
INLINE void step_proximally(const working_set *set, int64_t steps) {
  real *ahead = set->spare[1], *moved = set->spare[2], *code = set->code;
  const real length = 1 / greatest_curvature(set), floor = set->nonnegative ? 0 : -INFINITY;
  if (!isfinite(length)) return;
  memcpy(ahead, code, set->stride * sizeof(real));
  for (int64_t step = 0, run = 0; step < steps && !dt_cancelled(set->context); step++, run++) {
    subtract_product(set, set->targets, ahead, moved);
    for (int64_t k = 0; k < set->stride; k += LANES)
      store(moved + k, greater(load(ahead + k) + length * load(moved + k), splat(floor)));
    KERNEL(shrink_groups)(&set->forest, length, moved, set->sums[0]);
    vector agreement = splat(0);
    for (int64_t k = 0; k < set->stride; k += LANES)
      agreement += (load(moved + k) - load(ahead + k)) * (load(moved + k) - load(code + k));
    if (sum_lanes(agreement) < 0) run = 0;
    const real momentum = (real)(run + 1) / (real)(run + 3);
    for (int64_t k = 0; k < set->stride; k += LANES) {
      store(ahead + k, load(moved + k) + momentum * (load(moved + k) - load(code + k)));
      store(code + k, load(moved + k));
    }
  }
}

/* Puts the Hessian in `factor`, and takes the penalty's gradient from `pull`. */
INLINE void add_penalty(const working_set *set, const real *squares, real *pull) {
  const dt_forest *forest = &set->forest;
  const real *code = set->code;
  memcpy(set->factor, set->gram, set->stride * set->size * sizeof(real));
  for (int64_t g = 0; g < forest->count; g++) {
    if (squares[g] == 0) continue;
    const real stiffness = (real)forest->weights[g] / sqrt(squares[g]);
    const int64_t first = forest->firsts[g], end = forest->ends[g];
    for (int64_t k = first; k < end; k++) {
      pull[k] -= stiffness * code[k];
      if (code[k] == 0 || end - first == 1) continue;
      real *column = set->factor + k * set->stride;
      const real scale = stiffness * (code[k] / squares[g]);
      column[k] += stiffness * (1 - code[k] * code[k] / squares[g]);
      for (int64_t i = k + 1; i < end; i += LANES) {
        const int64_t some = dt_min(LANES, end - i);
        store_some(column + i, load_some(column + i, some) - scale * load_some(code + i, some),
                   some);
      }
    }
  }
}

/* step = Hessian^-1 pull over the atoms in use, by Cholesky's method. Returns pull'step. */
INLINE real solve(const working_set *set, real *pull, real *step) {
  real *row = set->spare[0], *later = set->spare[3], *inverse_roots = set->spare[4],
       *parts = set->spare[5];
  int32_t *used = set->listed[1];
  int64_t count = 0;
  real gain = 0;
  for (int64_t k = 0; k < set->stride; k++) later[k] = set->code[k] != 0;
  for (int32_t k = 0; k < set->size && !dt_cancelled(set->context); k++) {
    if (set->code[k] == 0) continue;
    real *column = set->factor + k * set->stride;
    const real least = DAMPING * column[k];
    column[k] += least;
    later[k] = 0;
    for (int64_t u = 0; u < count; u++) row[u] = set->factor[used[u] * set->stride + k];
    subtract(set, column, set->factor, used, row, count, k, column);
    const real inverse_root = inverse_roots[count] =
        column[k] > least / 2 ? 1 / sqrt(column[k]) : 0;
    const real part = parts[count] = pull[k] * inverse_root;
    for (int64_t i = (int64_t)k / WORKING_STEP * WORKING_STEP; i < set->stride; i += LANES) {
      const vector entries = keep_where(load(later + i) != 0, load(column + i) * inverse_root);
      store(column + i, entries);
      store(pull + i, load(pull + i) - part * entries);
    }
    gain += part * part;
    used[count++] = k;
  }
  memset(step, 0, set->stride * sizeof(real));
  for (int64_t u = count - 1; u >= 0; u--) {
    const real *column = set->factor + used[u] * set->stride;
    step[used[u]] = (parts[u] - dot(set, column, step, used[u])) * inverse_roots[u];
  }
  return gain;
}

/* The objective's change, from terms that are as small as the move and so keep their digits. */
INLINE real change_of(const working_set *set, const real *squares, const real *correlations,
                      const real *move) {
  real *mean = set->spare[4], *moved = set->spare[5], *growth = set->sums[2];
  for (int64_t k = 0; k < set->stride; k++) {
    mean[k] = 2 * correlations[k];
    moved[k] = 2 * set->code[k] + move[k];
  }
  subtract_product(set, mean, move, mean);
  real change = -dot(set, mean, move, 0) / 2;
  for (int64_t k = 0; k < set->size;
       k++) /* a long move must gain more than rounding could pretend */
    change += 4 * EPSILON * set->gram[k * set->stride + k] * move[k] * move[k];
  group_products(&set->forest, moved, move, growth);
  for (int64_t g = 0; g < set->forest.count; g++) {
    if (growth[g] == 0) continue;
    const real square = squares[g] + growth[g];
    change += (real)set->forest.weights[g] * growth[g] /
              (sqrt(squares[g]) + sqrt(square > 0 ? square : 0));
  }
  return change;
}

/* The move of `length` steps, with zeros for what has turned about by then. */
INLINE void plan_move(const working_set *set, const real *turns, const real *step, real length,
                      real *move) {
  const dt_forest *forest = &set->forest;
  for (int64_t k = 0; k < set->stride; k++) {
    const bool stopped = set->nonnegative && step[k] < 0 && set->code[k] / -step[k] <= length;
    move[k] = stopped ? -set->code[k] : length * step[k];
  }
  for (int64_t g = 0; g < forest->count; g++) {
    for (int64_t k = forest->firsts[g]; turns[g] <= length && k < forest->ends[g]; k++)
      move[k] = -set->code[k];
  }
}

/* After how many steps each group is at right angles to where it is. Returns the least. */
INLINE real find_turns(const working_set *set, const real *squares, const real *step, real *turns) {
  real first = INFINITY;
  group_products(&set->forest, set->code, step, turns);
  for (int64_t g = 0; g < set->forest.count; g++) {
    turns[g] = turns[g] < 0 && set->forest.weights[g] > 0 ? squares[g] / -turns[g] : INFINITY;
    first = turns[g] < first ? turns[g] : first;
  }
  for (int64_t k = 0; set->nonnegative && k < set->size; k++) {
    if (step[k] < 0 && set->code[k] / -step[k] < first) first = set->code[k] / -step[k];
  }
  return first;
}

/* Returns the gain that it foresaw, or -1 if it found none. `whole` says that nothing cut it short.
 */
INLINE real step_newton(const working_set *set, bool *whole) {
  real *correlations = set->spare[1], *pull = set->spare[2], *step = set->spare[6];
  real *squares = set->sums[0], *turns = set->sums[1], *move = pull;
  subtract_product(set, set->targets, set->code, correlations);
  memcpy(pull, correlations, set->stride * sizeof(real));
  group_products(&set->forest, set->code, set->code, squares);
  add_penalty(set, squares, pull);
  const real gain = solve(set, pull, step), first_turn = find_turns(set, squares, step, turns);
  real length = 1;
  for (int tries = 0; tries <= MOST_HALVINGS; tries++) {
    plan_move(set, turns, step, length, move);
    if (change_of(set, squares, correlations, move) < 0) {
      for (int64_t k = 0; k < set->size; k++) set->code[k] += move[k];
      *whole = length == 1 && first_turn > 1;
      return gain;
    }
    length = first_turn < length ? fmax(first_turn, tries < MOST_HALVINGS / 2 ? length / 8 : 0)
                                 : length / 2;
  }
  return -1;
}

bool KERNEL(improve)(const working_set *set, int64_t proximal_steps) {
  step_proximally(set, proximal_steps);
  real first = 0;
  for (int step = 0; step < MOST_NEWTON_STEPS; step++) {
    bool whole = false;
    const real gain = step_newton(set, &whole);
    if (gain < 0) return step > 0;
    first = step == 0 ? gain : first;
    if (whole && gain <= ENOUGH * first) break;
  }
  return true;
}
