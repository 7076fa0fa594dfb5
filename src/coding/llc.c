#include "coding/llc.h"

#include "coding/blocks.h"
#include "coding/neighbours.h"
#include "core/cholesky.h"

#include <math.h>

typedef struct settings {
  const dt_dictionary *dictionary;
  const dt_real_kernels *kernels;
  int64_t count;
  double ridge;
  dt_matrix factors; /* padded columns: |a|, -|a|^2 / 2, ones and zeros */
} settings;

/* The nearest atoms have the greatest x'a - |a|^2 / 2, which `best` receives. A few are quicker to
 * find by one vector search each. */
static void choose_nearest(const settings *job, const dt_coding_task *task, double *closeness,
                           double *best) {
  enum { FEW = 12 };
  const dt_matrix scores = {job->factors.type, job->factors.rows, 1, task->correlations};
  for (int64_t i = 0; i < (job->count > FEW ? 1 : job->count); i++) {
    const int64_t column = i == 0 ? 0 : 2;
    task->indices[i] = job->kernels->greatest(scores.data, dt_column(&job->factors, column),
                                              dt_column(&job->factors, column + 1), scores.rows);
    best[i] = dt_get(&scores, task->indices[i]);
    if (job->count <= FEW) dt_put(&scores, task->indices[i], -INFINITY);
  }
  if (job->count <= FEW) return;
  dt_load(&scores, 0, job->dictionary->unit.count, closeness);
  dt_keep_greatest(closeness, job->dictionary->unit.count, job->count, best, task->indices);
}

/* The covariance of the neighbours about x is (x - a)'(x - b) = |x|^2 - x'a - x'b + a'b. */
static int64_t code_signal(const void *shared, const dt_coding_task *task, double *cost) {
  const settings *job = shared;
  const dt_unit_atoms *unit = &job->dictionary->unit;
  const dt_type type = job->dictionary->atoms.type;
  const int64_t count = job->count;
  const double *norms = job->dictionary->norms;
  const dt_matrix gram = {type, unit->padded, unit->count, unit->gram},
                  values = {type, count, 1, task->values};
  double *residual = task->work, *closeness = residual + unit->length,
         *best = closeness + unit->count, *covariance = best + count;
  const double square = *cost =
      job->kernels->residual(unit->columns, unit->length, NULL, NULL, 0, task->signal, residual);
  if (!isfinite(square)) return 0;
  choose_nearest(job, task, closeness, best);
  double trace = 0, total = 0;
  for (int64_t i = 0; i < count; i++) {
    for (int64_t k = 0; k <= i; k++) {
      const int32_t a = task->indices[i], b = task->indices[k];
      covariance[i * count + k] = square - best[i] - best[k] -
                                  (norms[a] * norms[a] + norms[b] * norms[b]) / 2 +
                                  norms[a] * norms[b] * dt_get(&gram, a + b * gram.rows);
    }
    trace += covariance[i * count + i];
  }
  const double ridge = dt_llc_ridge(job->ridge * trace, square, type);
  for (int64_t i = 0; i < count; i++) covariance[i * count + i] += ridge, best[i] = 1;
  dt_cholesky_solve(covariance, count, ridge, best);
  for (int64_t i = 0; i < count; i++) total += best[i];
  for (int64_t i = 0; i < count; i++) dt_put(&values, i, best[i] / total * norms[task->indices[i]]);
  *cost = job->kernels->residual(unit->columns, unit->length, task->indices, task->values, count,
                                 task->signal, residual);
  int64_t kept = 0; /* a zero atom has no place in a code */
  for (int64_t i = 0; i < count; i++) {
    task->indices[kept] = task->indices[i];
    dt_put(&values, kept, dt_get(&values, i));
    kept += norms[task->indices[i]] > 0;
  }
  return kept;
}

dt_status dt_llc(dt_context *context, const dt_dictionary *dictionary, const dt_matrix *signals,
                 const dt_llc_options *options, dt_sparse *codes, const dt_matrix *errors) {
  const dt_unit_atoms *unit = &dictionary->unit;
  const int64_t count = dt_min(options->neighbours, unit->count);
  if (count > DT_MAX_LLC_NEIGHBOURS)
    return DT_FAIL(context, DT_INVALID, "the limit is %d neighbours", DT_MAX_LLC_NEIGHBOURS);
  settings job = {dictionary, &context->kernels->real[dictionary->atoms.type], count,
                  .ridge = options->ridge};
  DT_TRY(dt_matrix_zeros(context, dictionary->atoms.type, unit->padded, 4, &job.factors));
  for (int64_t k = 0; k < unit->padded; k++) {
    const double norm = k < unit->count ? dictionary->norms[k] : 0;
    dt_put(&job.factors, k, norm);
    dt_put(&job.factors, k + unit->padded, k < unit->count ? -norm * norm / 2 : -INFINITY);
    dt_put(&job.factors, k + 2 * unit->padded, 1);
  }
  const dt_coder coder = {
      code_signal, &job,
      count,       (unit->length + unit->count + count * (count + 1)) * (int64_t)sizeof(double),
      NULL,        NULL};
  return dt_code_signals(context, dictionary, signals, &coder, codes, errors);
}
