/* The joint lasso's adjoint; active.h has the notation, and coding/joint_lasso.c the Hessian. The
 * costs of a set have the seeds r_j, and their mean under the squares of a unit row u is m. Only
 * their sum is minimised, so row k passes its weight times u_j (r_j - m) on to the code. */
#include "autodiff/active.h"
#include "coding/joint_rows.h"
#include "core/cholesky.h"
#include "core/threads.h"

typedef struct job {
  const dt_context *context;
  const dt_fit *fit;
  const dt_joint_options *options;
  dt_active_seeds active;
  dt_matrix atoms; /* f64 */
  double *slopes;  /* of each row's weight, at the entries of its set's first signal */
} job;

static int64_t work_size(int64_t count, int64_t width) {
  return count * (3 * count + 3 * width + 4);
}

static void pull_set(const job *task, int64_t set, double *work) {
  const dt_sets *sets = &task->options->sets;
  const dt_sparse *codes = &task->fit->codes;
  const dt_matrix values = dt_sparse_values(codes), *weights = task->options->weights;
  const int32_t *members = sets->members + sets->starts[set],
                *used = codes->indices + codes->starts[members[0]];
  const int64_t width = sets->starts[set + 1] - sets->starts[set];
  const int64_t count = codes->starts[members[0] + 1] - codes->starts[members[0]];
  double *directions = work, *b = directions + count * width, *spare = b + count * width;
  double *ridges = spare + count * width, *gram = ridges + count,
         *slopes = task->slopes + codes->starts[members[0]];
  for (int64_t a = 0; a < count; a++) {
    double *u = directions + a * width, mean = 0;
    for (int64_t t = 0; t < width; t++) u[t] = dt_get(&values, codes->starts[members[t]] + a);
    const double norm = dt_normalise_column(&(dt_matrix){DT_F64, width, 1, u}, 0);
    const double weight = task->options->lambda * (weights ? dt_get(weights, used[a]) : 1);
    for (int64_t t = 0; t < width; t++) mean += task->active.errors[members[t]] * u[t] * u[t];
    for (int64_t t = 0; t < width; t++) {
      b[a * width + t] = task->active.entries[codes->starts[members[t]] + a] +
                         weight * u[t] * (task->active.errors[members[t]] - mean);
    }
    ridges[a] = norm > 0 ? weight / norm : 0;
    slopes[a] = norm * mean;
    for (int64_t other = 0; other <= a; other++)
      gram[a * count + other] = dt_dot(dt_column(&task->atoms, used[a]),
                                       dt_column(&task->atoms, used[other]), task->atoms.rows);
  }
  dt_solve_joint_hessian(task->context, &(dt_joint_hessian){count, width, gram, directions, ridges},
                         b, spare);
  for (int64_t a = 0; a < count; a++) {
    slopes[a] -= dt_dot(b + a * width, directions + a * width, width);
    for (int64_t t = 0; t < width; t++)
      task->active.entries[codes->starts[members[t]] + a] = b[a * width + t];
  }
}

dt_status dt_pull_joint_lasso(dt_context *context, const dt_fit *fit, const dt_coder_seeds *seeds,
                              const dt_joint_options *options, const dt_coder_gradients *into) {
  const dt_sets *sets = &options->sets;
  const int64_t *starts = fit->codes.starts;
  job task = {context, fit, .options = options};
  DT_TRY(dt_gather_seeds(context, fit, seeds, &task.active));
  DT_TRY(dt_as_type(context, &fit->atoms, DT_F64, &task.atoms));
  DT_ALLOC(context, task.slopes, dt_sparse_count(&fit->codes));
  int64_t size = 0;
  for (int64_t set = 0; set < sets->count; set++) {
    const int32_t first = sets->members[sets->starts[set]];
    size = dt_max(size, work_size(starts[first + 1] - starts[first],
                                  sets->starts[set + 1] - sets->starts[set]));
  }
  double *work, of_lambda = 0;
  DT_ALLOC(context, work, size * dt_workers(context, sets->count));
  DT_PARALLEL_FOR(context, sets->count)
  for (int64_t set = 0; set < sets->count; set++) {
    if (!dt_cancelled(context)) pull_set(&task, set, work + size * dt_worker());
  }
  DT_TRY(dt_poll(context));
  for (int64_t set = 0; set < sets->count; set++) {
    const int32_t first = sets->members[sets->starts[set]];
    for (int64_t e = starts[first]; e < starts[first + 1]; e++) {
      const int32_t atom = fit->codes.indices[e];
      of_lambda += task.slopes[e] * (options->weights ? dt_get(options->weights, atom) : 1);
      dt_add_entry(into->weights, atom, task.slopes[e] * options->lambda);
    }
  }
  dt_add_entry(into->lambda, 0, of_lambda);
  return dt_pull_fit(context, fit, &task.active, into);
}
