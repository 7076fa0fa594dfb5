/* The adjoint of locality-constrained linear coding. With the neighbours A, Z = A - x 1' and
 * M = Z'Z + rho I, the code is s = M^-1 1 / (1'M^-1 1), and the cost is |Z s|^2. With r the seed of
 * the cost, and g that of the code plus 2 r Z'Z s,
 *
 *   b = M^-1 (g - (g's) 1),   dLoss/drho = -b's
 *   dLoss/dZ = Z s (2 r s - b)' - Z b s' + dLoss/drho drho/dZ
 *
 * where rho = ridge |Z|^2, unless its floor, a multiple of |x|^2, is greater. */
#include "coding/llc.h"
#include "autodiff/adjoints.h"
#include "autodiff/signals.h"
#include "core/cholesky.h"

typedef struct job {
  const dt_fit *fit;
  const dt_coder_seeds *seeds;
  const dt_matrix *into_signals;
  int64_t count;  /* of neighbours */
  dt_matrix work; /* a column for each worker */
} job;

/* One signal's neighbourhood. Zero atoms have no place in a code, so they follow the `kept` others,
 * and get no gradient. */
typedef struct local {
  int64_t length, count, kept;
  const int32_t *atoms;
  double *x, *zs, *zb, *s, *b, *z, *m;
} local;

/* product = Z weights */
static void combine(const local *near, const double *weights, double *product) {
  for (int64_t i = 0; i < near->length; i++) product[i] = 0;
  for (int64_t a = 0; a < near->count; a++) {
    for (int64_t i = 0; i < near->length; i++)
      product[i] += weights[a] * near->z[i + a * near->length];
  }
}

static int64_t work_size(int64_t length, int64_t count) {
  return 3 * length + count * (2 + length + count);
}

/* Fills x, Z, s and Z s. */
static local gather(const job *task, double *work, int64_t j) {
  const dt_fit *fit = task->fit;
  const dt_matrix values = dt_sparse_values(&fit->codes);
  const int64_t length = fit->atoms.rows, count = task->count, first = fit->codes.starts[j];
  local near = {length, count, fit->codes.starts[j + 1] - first, fit->codes.indices + first,
                .x = work};
  near.zs = near.x + length, near.zb = near.zs + length, near.s = near.zb + length;
  near.b = near.s + count, near.z = near.b + count, near.m = near.z + count * length;
  dt_load(&fit->signals, j * length, length, near.x);
  dt_load(&values, first, near.kept, near.s);
  double rest = 1;
  for (int64_t a = 0; a < count; a++) {
    const bool kept = a < near.kept;
    double *column = near.z + a * length;
    if (kept) dt_load(&fit->atoms, near.atoms[a] * length, length, column);
    for (int64_t i = 0; i < length; i++) column[i] = (kept ? column[i] : 0) - near.x[i];
    if (kept) rest -= near.s[a];
    if (!kept) near.s[a] = rest / (double)(count - near.kept);
  }
  combine(&near, near.s, near.zs);
  return near;
}

/* Fills b and Z b. */
static void solve(const job *task, const local *near, int64_t j, double r, double rho) {
  const int64_t length = near->length, count = near->count;
  const dt_matrix *seed = task->seeds->codes;
  for (int64_t a = 0; a < count; a++) {
    const double *column = near->z + a * length;
    for (int64_t k = 0; k <= a; k++)
      near->m[a * count + k] = dt_dot(column, near->z + k * length, length) + (k == a ? rho : 0);
    near->b[a] = 2 * r * dt_dot(column, near->zs, length);
    if (seed && a < near->kept) near->b[a] += dt_get(seed, near->atoms[a] + j * seed->rows);
  }
  const double along = dt_dot(near->b, near->s, count);
  for (int64_t a = 0; a < count; a++) near->b[a] -= along;
  dt_cholesky_solve(near->m, count, rho, near->b);
  combine(near, near->b, near->zb);
}

static void pull_signal(const void *shared, int worker, int64_t j, double *sum) {
  const job *task = shared;
  const double r = task->seeds->costs ? dt_get(task->seeds->costs, j) : 0;
  if (r == 0 && !task->seeds->codes) return;
  const local near = gather(task, dt_column(&task->work, worker), j);
  const int64_t length = near.length;
  const double square = dt_dot(near.x, near.x, length),
               wanted = task->seeds->ridge * dt_dot(near.z, near.z, near.count * length),
               rho = dt_llc_ridge(wanted, square, task->fit->atoms.type);
  solve(task, &near, j, r, rho);
  const double by_rho = -dt_dot(near.b, near.s, near.count),
               by_z = rho == wanted ? 2 * by_rho * task->seeds->ridge : 0,
               by_x = rho == wanted || square == 0 ? 0 : 2 * by_rho * rho / square;
  double *slope = near.x;
  for (int64_t i = 0; i < length; i++) slope[i] *= by_x;
  for (int64_t a = 0; a < near.count; a++) {
    for (int64_t i = 0; i < length; i++) {
      const double part = near.zs[i] * (2 * r * near.s[a] - near.b[a]) - near.zb[i] * near.s[a] +
                          by_z * near.z[i + a * length];
      if (sum && a < near.kept) sum[i + near.atoms[a] * length] += part;
      slope[i] -= part;
    }
  }
  for (int64_t i = 0; task->into_signals && i < length; i++)
    dt_put(task->into_signals, i + j * length,
           dt_get(task->into_signals, i + j * length) + slope[i]);
}

dt_status dt_pull_llc(dt_context *context, const dt_fit *fit, const dt_coder_seeds *seeds,
                      int64_t neighbours, const dt_matrix *into_atoms,
                      const dt_matrix *into_signals) {
  job task = {fit, seeds, into_signals, .count = dt_min(neighbours, fit->atoms.cols)};
  DT_TRY(dt_matrix_new(context, DT_F64, work_size(fit->atoms.rows, task.count),
                       dt_signal_workers(context, fit), &task.work));
  return dt_pull_signals(context, fit, pull_signal, &task, into_atoms);
}
