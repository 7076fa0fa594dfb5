/* The joint lasso. Each round admits the rows most past their thresholds, minimises over one row at
 * a time, and then takes Newton steps on the rows in use.
 *
 * With unit rows u_k and ridges d_k, the Hessian is A = G + diag(d) on each column, less d_k u_k
 * u_k' on each row. So by Woodbury's formula, H b = z is b = A^-1 (z + diag(y) U), where y solves
 * (diag(1 / d) - A^-1 .* U U') y = diag(A^-1 z U'), and no system is larger than the rows in use.
 */
#include "coding/joint_rows.h"
#include "core/cholesky.h"
#include "core/threads.h"
#include "kernels/rounds.h"

#include <float.h>
#include <string.h>

enum { LEAST_NEWCOMERS = 8, SWEEPS = 6, NEWTON_STEPS = 16, MOST_HALVINGS = 12 };

static const double LEAST_PIVOT = 1e-13, NOISE = 4 * DBL_EPSILON;

DT_WIDE void dt_solve_joint_hessian(const dt_context *context, const dt_joint_hessian *hessian,
                                    double *z, double *spare) {
  const int64_t count = hessian->count, width = hessian->width;
  const double *u = hessian->directions;
  double *factor = hessian->gram, *inverse = factor + count * count,
         *small = inverse + count * count;
  double *y = small + count * count, *roots = y + count;
  memset(inverse, 0, count * count * sizeof *inverse);
  for (int64_t k = 0; k < count; k++) {
    factor[k * count + k] += hessian->ridges[k] + DT_LEAST_RIDGE * factor[k * count + k];
    inverse[k * count + k] = 1;
    roots[k] = sqrt(hessian->ridges[k]);
  }
  dt_cholesky_factor(context, factor, count, LEAST_PIVOT);
  dt_cholesky_apply(factor, count, inverse, count);
  memcpy(spare, z, count * width * sizeof *z);
  dt_cholesky_apply(factor, count, spare, width);
  for (int64_t k = 0; k < count; k++) {
    y[k] = roots[k] * dt_dot(spare + k * width, u + k * width, width);
    for (int64_t l = 0; l <= k; l++) {
      small[k * count + l] = (k == l) - roots[k] * roots[l] * inverse[k * count + l] *
                                            dt_dot(u + k * width, u + l * width, width);
    }
  }
  dt_cholesky_factor(context, small, count, LEAST_PIVOT);
  dt_cholesky_apply(small, count, y, 1);
  for (int64_t k = 0; k < count; k++)
    dt_add_scaled(z + k * width, roots[k] * y[k], u + k * width, width);
  dt_cholesky_apply(factor, count, z, width);
}

/* All but `thresholds` and `excess` go by the atoms in use. */
typedef struct solver {
  dt_joint_rows *problem;
  double *thresholds; /* with the present boost */
  double *code, *pulls, *directions, *step, *move, *row;
  double *norms, *overlaps, *excess, *gram;
} solver;

/* result = the atom's correlations with the residuals. Returns its squared norm. */
static inline double pull_on(const solver *own, int32_t atom, double *result) {
  const dt_joint_rows *problem = own->problem;
  const double *column = (const double *)problem->atoms->gram + atom * problem->atoms->padded;
  for (int64_t a = 0; a < problem->count; a++) own->overlaps[a] = column[problem->used[a]];
  return problem->context->kernels->real[DT_F64].residual(
      own->code, problem->width, problem->in_order, own->overlaps, problem->count,
      problem->correlations + atom * problem->width, result);
}

static void drop_zero_rows(const solver *own) {
  dt_joint_rows *problem = own->problem;
  int64_t kept = 0;
  for (int64_t a = 0; a < problem->count; a++) {
    const double *row = own->code + a * problem->width;
    own->norms[kept] = sqrt(dt_dot(row, row, problem->width));
    if (!(own->norms[kept] > 0)) continue;
    memmove(own->code + kept * problem->width, row, problem->width * sizeof *row);
    problem->ridges[kept] = own->thresholds[problem->used[a]] / own->norms[kept];
    problem->used[kept++] = problem->used[a];
  }
  problem->count = kept;
}

DT_WIDE static void sweep(const solver *own) {
  const dt_joint_rows *problem = own->problem;
  for (int64_t a = 0; a < problem->count; a++) {
    double *row = own->code + a * problem->width;
    pull_on(own, problem->used[a], own->row);
    dt_add_scaled(row, 1, own->row, problem->width);
    const double norm = sqrt(dt_dot(row, row, problem->width)),
                 threshold = own->thresholds[problem->used[a]];
    const double share = norm > threshold ? 1 - threshold / norm : 0;
    for (int64_t t = 0; t < problem->width; t++) row[t] *= share;
  }
}

/* After how many steps a row is at right angles to where it is. */
static inline double turn_of(const solver *own, int64_t a) {
  const int64_t width = own->problem->width;
  const double along = dt_dot(own->directions + a * width, own->step + a * width, width);
  return along < 0 && own->problem->ridges[a] > 0 ? own->norms[a] / -along : INFINITY;
}

/* Plans `length` steps, with zeros for the rows that have turned. Returns the objective's change.
 */
DT_WIDE static double plan_move(const solver *own, double length) {
  const dt_joint_rows *problem = own->problem;
  const int64_t width = problem->width;
  double change = 0;
  for (int64_t a = 0; a < problem->count; a++) {
    const double *row = own->code + a * width;
    const double *column =
        (const double *)problem->atoms->gram + problem->used[a] * problem->atoms->padded;
    double *move = own->move + a * width;
    const bool turned = turn_of(own, a) <= length;
    for (int64_t t = 0; t < width; t++)
      move[t] = turned ? -row[t] : length * own->step[a * width + t];
    const double square = dt_dot(move, move, width), growth = square + 2 * dt_dot(move, row, width);
    const double norm = sqrt(fmax(0, own->norms[a] * own->norms[a] + growth));
    change += own->thresholds[problem->used[a]] * growth / (norm + own->norms[a]) +
              (0.5 + NOISE) * square - dt_dot(move, own->pulls + a * width, width);
    for (int64_t b = 0; b < a; b++)
      change += column[problem->used[b]] * dt_dot(move, own->move + b * width, width);
  }
  return change;
}

/* Returns whether it took a step that dropped a row. */
static bool step_newton(const solver *own) {
  const dt_joint_rows *problem = own->problem;
  const int64_t count = problem->count, width = problem->width;
  for (int64_t a = 0; a < count; a++) {
    pull_on(own, problem->used[a], own->pulls + a * width);
    memcpy(own->gram + a * count, own->overlaps, count * sizeof *own->gram);
    for (int64_t t = a * width; t < (a + 1) * width; t++) {
      own->directions[t] = own->code[t] / own->norms[a];
      own->step[t] = own->pulls[t] - problem->ridges[a] * own->code[t];
    }
  }
  const dt_joint_hessian hessian = {count, width, own->gram, own->directions, problem->ridges};
  dt_solve_joint_hessian(problem->context, &hessian, own->step, own->move);
  double length = 1, first_turn = INFINITY;
  for (int64_t a = 0; a < count; a++) first_turn = fmin(first_turn, turn_of(own, a));
  for (int tries = 0; tries <= MOST_HALVINGS; tries++) {
    if (plan_move(own, length) < 0) {
      dt_add_scaled(own->code, 1, own->move, count * width);
      drop_zero_rows(own);
      break;
    }
    length = first_turn < length ? fmax(first_turn, tries < MOST_HALVINGS / 2 ? length / 8 : 0)
                                 : length / 2;
  }
  return problem->count < count;
}

/* Measures how far each row that is not in use is past its threshold. */
static dt_survey survey(const solver *own) {
  const dt_joint_rows *problem = own->problem;
  const int64_t width = problem->width;
  const double noise = NOISE * sqrt(problem->energy);
  double scale = 1, along = 0, penalty = 0, error = problem->energy;
  for (int32_t k = 0; k < problem->atoms->count; k++) {
    const double size = sqrt(pull_on(own, k, own->row)) - noise;
    own->excess[k] = size - own->thresholds[k];
    if (size > scale * own->thresholds[k]) scale = size / own->thresholds[k];
  }
  for (int64_t a = 0; a < problem->count; a++) {
    const int32_t atom = problem->used[a];
    pull_on(own, atom, own->row);
    along += dt_dot(own->row, own->code + a * width, width);
    error -= dt_dot(problem->correlations + atom * width, own->code + a * width, width);
    penalty += own->thresholds[atom] * own->norms[a];
    own->excess[atom] = 0;
  }
  return (dt_survey){error - along, penalty, along, scale};
}

static void admit_rows(const solver *own) {
  dt_joint_rows *problem = own->problem;
  for (int64_t wanted = dt_max(LEAST_NEWCOMERS, problem->count / 8); wanted > 0; wanted--) {
    int32_t best = 0;
    for (int32_t k = 1; k < problem->atoms->count; k++)
      best = own->excess[k] > own->excess[best] ? k : best;
    if (!(own->excess[best] > 0)) return;
    own->excess[best] = 0;
    memset(own->code + problem->count * problem->width, 0, problem->width * sizeof *own->code);
    problem->used[problem->count++] = best;
  }
}

double dt_shrink_jointly(dt_joint_rows *problem, const double *thresholds,
                         const dt_stopping *stopping) {
  const int64_t atoms = problem->atoms->count, size = atoms * problem->width;
  double *rows = problem->work, *rest = rows + 5 * size + problem->width;
  const solver own = {
      problem,         rest + 3 * atoms, rows, rows + size,  rows + 2 * size,  rows + 3 * size,
      rows + 4 * size, rows + 5 * size,  rest, rest + atoms, rest + 2 * atoms, rest + 4 * atoms};
  dt_rounds rounds = dt_begin_rounds(problem->energy, stopping->tolerance, stopping->max_rounds);
  for (problem->count = 0;;) {
    for (int64_t k = 0; k < atoms; k++) own.thresholds[k] = rounds.boost * thresholds[k];
    drop_zero_rows(&own);
    const dt_survey found = survey(&own);
    const dt_verdict verdict = dt_judge_round(&rounds, &found);
    if (verdict == DT_STOP || dt_cancelled(problem->context)) return rounds.gap;
    if (verdict == DT_LOOK_AGAIN) continue;
    admit_rows(&own);
    for (int sweeps = 0; sweeps < SWEEPS; sweeps++) sweep(&own);
    drop_zero_rows(&own);
    for (int steps = 1; step_newton(&own) && steps < NEWTON_STEPS; steps++) continue;
  }
}
