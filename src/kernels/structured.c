/* The lasso with a forest of groups, by working sets. Each round looks at all the atoms, takes
 * those in use and the most promising others, and improves the code on them alone.
 */
#include "kernels/gram.h"
#include "kernels/rounds.h"
#include "kernels/working_set.h"

enum { LEAST_NEWCOMERS = 16, PROXIMAL_STEPS = 6, MOST_PROXIMAL_STEPS = 256 };

/* A correlation below this share of |x| times the atom's norm is rounding noise. */
static const real NOISE = 4 * EPSILON;

/* A penalty this much lighter than one that empties the code is lost in float32's Gram matrix. */
static const double LIGHTEST = 1000;

typedef struct solver {
  const dt_structured *problem;
  const real *start;
  dt_forest forest;                          /* with the present boost */
  real *unit_correlations;                   /* by atom */
  real *code, *correlations;                 /* by place */
  real *squares, *norms, *shares, *promises; /* by group */
  int32_t *numbers;                          /* of each group in the working set, or -1 */
  int32_t *places;                           /* of the working set's atoms */
  working_set set;
} solver;

/* There are at most twice as many groups as atoms. */
INLINE void *take(char **work, int64_t padded) {
  void *array = *work;
  *work += 2 * padded * 8 + DT_ALIGNMENT;
  return array;
}

INLINE solver lay_out(const dt_structured *problem, const real *start) {
  const int64_t padded = problem->atoms->padded, square = padded * problem->atoms->count;
  solver own = {problem, start, *problem->forest,
                .set = {problem->context, .nonnegative = problem->nonnegative}};
  working_set *set = &own.set;
  char *work = problem->work;
  real **reals[] = {&own.unit_correlations, &own.code,     &own.correlations,
                    &own.squares,           &own.norms,    &own.shares,
                    &own.promises,          &set->targets, &set->code};
  int32_t **integers[] = {&own.numbers,      &own.places,         &set->listed[0],
                          &set->listed[1],   &set->forest.atoms,  &set->forest.firsts,
                          &set->forest.ends, &set->forest.parents};
  for (size_t k = 0; k < sizeof reals / sizeof *reals; k++) *reals[k] = take(&work, padded);
  for (size_t k = 0; k < sizeof integers / sizeof *integers; k++)
    *integers[k] = take(&work, padded);
  for (size_t k = 0; k < sizeof set->spare / sizeof *set->spare; k++)
    set->spare[k] = take(&work, padded);
  for (size_t k = 0; k < sizeof set->sums / sizeof *set->sums; k++)
    set->sums[k] = take(&work, padded);
  set->forest.weights = take(&work, padded);
  own.forest.weights = take(&work, padded);
  *set->forest.ends++ = 0;
  set->gram = (real *)work;
  set->factor = set->gram + square;
  memset(own.code, 0, padded * sizeof(real));
  return own;
}

/* Writes the code over the unit atoms, and measures it. */
INLINE dt_survey survey(const solver *own, double boost, dt_code *code) {
  const dt_structured *problem = own->problem;
  const dt_forest *forest = &own->forest;
  for (int64_t g = 0; g < forest->count; g++)
    forest->weights[g] = boost * problem->forest->weights[g];
  const real *norms = problem->norms, noise = NOISE * (real)sqrt(problem->energy);
  real *values = code->values;
  code->count = 0;
  for (int64_t k = 0; k < own->set.size; k++) {
    const int32_t atom = code->indices[code->count] = own->set.forest.atoms[k];
    values[code->count] = own->set.code[k] * norms[atom];
    code->count += values[code->count] != 0;
  }
  subtract_code(problem->atoms, own->start, code->indices, values, code->count,
                own->unit_correlations);
  double error = problem->energy, along = 0, excess = 1;
  for (int64_t a = 0; a < code->count; a++) {
    along += (double)values[a] * own->unit_correlations[code->indices[a]];
    error -= (double)values[a] * own->start[code->indices[a]];
  }
  for (int64_t k = 0; k < problem->atoms->padded; k += LANES) {
    const vector c = load(own->unit_correlations + k);
    const vector kept = shrunk(c, splat(noise), problem->nonnegative);
    store(own->unit_correlations + k, kept * load(norms + k));
  }
  for (int64_t k = 0; k < problem->atoms->count; k++)
    own->correlations[k] = own->unit_correlations[forest->atoms[k]];
  group_products(forest, own->code, own->code, own->squares);
  norms_before_shrinking(forest, 1, own->correlations, own->norms);

  real *unbounded = own->shares; /* 1 where no group at or above it has a weight */
  unbounded[forest->count] = 1;
  double penalty = 0;
  for (int64_t g = forest->count - 1; g >= 0; g--) {
    const bool top = unbounded[forest->parents[g]] != 0;
    unbounded[g] = top && forest->weights[g] == 0;
    if (own->squares[g] > 0) penalty += forest->weights[g] * sqrt(own->squares[g]);
    if (unbounded[g] != 0) {
      if (own_product(forest, g, own->correlations, own->correlations) > 0) excess = INFINITY;
    } else if (top && own->norms[g] > excess * forest->weights[g]) {
      excess = own->norms[g] / forest->weights[g];
    }
  }
  return (dt_survey){error - along, penalty, along, excess};
}

/* Marks in `numbers` the groups in use, and others with about `wanted` atoms. Those are the ones
 * that a proximal step would bring in fastest, each with the groups above it. */
INLINE void choose_groups(const solver *own, int64_t wanted) {
  const dt_forest *forest = &own->forest;
  int32_t *candidates = own->set.listed[0];
  int64_t count = 0;
  own->shares[forest->count] = 1;
  own->numbers[forest->count] = 0;
  for (int32_t g = (int32_t)forest->count - 1; g >= 0; g--) {
    const bool used = own->squares[g] > 0;
    const real share = own->shares[g] =
        used ? 1 : own->shares[forest->parents[g]] * share_left(own->norms[g], forest->weights[g]);
    own->numbers[g] = used ? 0 : -1;
    if (used || share == 0) continue;
    own->promises[count] =
        share * share * own_product(forest, g, own->correlations, own->correlations);
    candidates[count] = g;
    count += own->promises[count] > 0;
  }
  while (wanted > 0 && count > 0) {
    int64_t best = 0;
    for (int64_t k = 1; k < count; k++) best = own->promises[k] > own->promises[best] ? k : best;
    for (int32_t g = candidates[best]; own->numbers[g] < 0; g = forest->parents[g]) {
      own->numbers[g] = 0;
      wanted -= forest->ends[g] - forest->ends[g - 1];
    }
    candidates[best] = candidates[--count];
    own->promises[best] = own->promises[count];
  }
}

INLINE void gather_groups(solver *own) {
  const dt_forest *whole = &own->forest;
  dt_forest *part = &own->set.forest;
  int32_t size = 0, count = 0;
  for (int64_t g = 0; g < whole->count; g++) {
    if (own->numbers[g] < 0) continue;
    part->firsts[count] = size;
    for (int32_t place = whole->ends[g - 1]; place < whole->ends[g]; place++, size++) {
      own->places[size] = place;
      part->atoms[size] = whole->atoms[place];
    }
    part->ends[count] = size;
    part->parents[count] = whole->parents[g];
    part->weights[count] = whole->weights[g];
    own->numbers[g] = count++;
  }
  part->count = own->numbers[whole->count] = count;
  part->firsts[count] = 0;
  for (int32_t g = 0; g < count; g++) {
    const int32_t parent = part->parents[g] = own->numbers[part->parents[g]];
    if (part->firsts[g] < part->firsts[parent]) part->firsts[parent] = part->firsts[g];
  }
  own->set.size = size;
  own->set.stride = dt_round_up(size, WORKING_STEP);
}

INLINE void gather_atoms(const solver *own) {
  const working_set *set = &own->set;
  int32_t *atoms = set->forest.atoms;
  real *norms = set->spare[0];
  for (int64_t k = 0; k < set->stride; k++) {
    const bool padding = k >= set->size;
    if (padding) atoms[k] = 0;
    norms[k] = padding ? 0 : ((const real *)own->problem->norms)[atoms[k]];
    set->targets[k] = norms[k] * own->start[atoms[k]];
    set->code[k] = padding ? 0 : own->code[own->places[k]];
  }
  for (int64_t k = 0; k < set->size; k++) {
    const real *whole = gram_column(own->problem->atoms, atoms[k]), norm = norms[k];
    real *column = set->gram + k * set->stride;
    for (int64_t i = 0; i < set->size; i++) column[i] = whole[atoms[i]];
    for (int64_t i = 0; i < set->stride; i += LANES)
      store(column + i,
            keep_where(load(norms + i) != 0, load(column + i) * load(norms + i) * norm));
  }
}

double KERNEL(structured)(const dt_structured *problem, const void *correlations, dt_code *code,
                          double *penalty) {
  solver own = lay_out(problem, correlations);
  dt_rounds rounds = dt_begin_rounds(problem->energy, problem->tolerance, problem->max_rounds);
  /* With no penalty, a few atoms that are nearly dependent would get huge values. */
  int64_t wanted = problem->atoms->count;
  for (int64_t g = 0; g < own.forest.count; g++)
    wanted = problem->forest->weights[g] > 0 ? LEAST_NEWCOMERS : wanted;
  for (int64_t steps = PROXIMAL_STEPS;;) {
    const dt_survey found = survey(&own, rounds.boost, code);
    const dt_verdict verdict = dt_judge_round(&rounds, &found);
    *penalty = found.penalty;
    if (REAL_BYTES == 4 && code->count == 0 && found.excess > LIGHTEST) return INFINITY;
    if (verdict == DT_STOP || dt_cancelled(problem->context)) return rounds.gap;
    if (verdict == DT_LOOK_AGAIN) continue;
    /* Some groups of a tree can only come in together, and some problems defeat Newton's method. */
    if (rounds.idle > 0) {
      wanted = dt_min(2 * wanted, problem->atoms->count);
      steps = dt_min(2 * steps, MOST_PROXIMAL_STEPS);
    }
    choose_groups(&own, dt_max(wanted, code->count / 8));
    gather_groups(&own);
    gather_atoms(&own);
    if (!KERNEL(improve)(&own.set, steps)) steps = dt_min(2 * steps, MOST_PROXIMAL_STEPS);
    for (int64_t k = 0; k < own.set.size; k++) own.code[own.places[k]] = own.set.code[k];
  }
}
