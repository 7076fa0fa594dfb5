#include "coding/lasso.h"

#include "coding/blocks.h"

#include <math.h>

/* Feature-sign search keeps a square of this side for each thread. */
enum { MAX_ACTIVE = 2048 };

typedef struct settings {
  dt_shrinkage problem;
  const dt_real_kernels *kernels;
  const dt_dictionary *dictionary;
  const dt_lasso_options *options;
  dt_matrix thresholds, ridges;
  double *violations;
} settings;

static void warm_start(const settings *job, int64_t column, dt_code *code) {
  const dt_sparse *start = job->options->start;
  const dt_matrix given = dt_sparse_values(start), values = {job->ridges.type, 0, 0, code->values};
  for (int64_t k = start->starts[column]; k < start->starts[column + 1]; k++) {
    const double value = dt_get(&given, k) * job->dictionary->norms[start->indices[k]];
    if (value == 0 || (value < 0 && job->options->nonnegative)) continue;
    code->indices[code->count] = start->indices[k];
    dt_put(&values, code->count++, value);
  }
}

static int64_t code_signal(const void *shared, const dt_coding_task *task, double *cost) {
  const settings *job = shared;
  dt_shrinkage problem = job->problem;
  problem.work = task->work;
  dt_code code = {0, task->indices, task->values};
  if (job->options->start) warm_start(job, task->column, &code);
  double violation = INFINITY;
  if (!job->options->shoot)
    violation = job->kernels->feature_sign(&problem, task->correlations, &code);
  if (violation > problem.tolerance)
    violation = job->kernels->shoot(&problem, task->correlations, &code);
  job->violations[task->column] = violation;

  const dt_unit_atoms *unit = problem.atoms;
  *cost = job->kernels->residual(unit->columns, unit->length, code.indices, code.values, code.count,
                                 task->signal, task->work) /
          2;
  const dt_matrix values = {job->ridges.type, 0, 0, code.values};
  for (int64_t a = 0; a < code.count; a++) {
    const double size = fabs(dt_get(&values, a));
    *cost += size * (dt_get(&job->thresholds, code.indices[a]) +
                     size * dt_get(&job->ridges, code.indices[a]) / 2);
  }
  return code.count;
}

static dt_status check_options(dt_context *context, const dt_lasso_options *options, int64_t atoms,
                               int64_t signals) {
  const dt_matrix *weights = options->weights;
  if (weights && (dt_count(weights) != atoms || dt_min(weights->rows, weights->cols) != 1)) {
    return DT_FAIL(context, DT_INVALID,
                   "the weights are " DT_SHAPE " but there are %" PRId64 " atoms",
                   DT_SHAPE_OF(weights), atoms);
  }
  for (int64_t k = 0; weights && k < atoms; k++) {
    if (dt_get(weights, k) >= 0 && isfinite(dt_get(weights, k))) continue;
    return DT_FAIL(context, DT_INVALID,
                   "weight %" PRId64 " is %g, but must be finite and at least 0", k + 1,
                   dt_get(weights, k));
  }
  const dt_sparse *start = options->start;
  if (start && (start->rows != atoms || start->cols != signals)) {
    return DT_FAIL(context, DT_INVALID, "init is " DT_SHAPE " but the codes are " DT_SHAPE,
                   DT_SHAPE_OF(start), atoms, signals);
  }
  return start ? dt_sparse_check_finite(context, start, "init") : DT_OK;
}

/* The penalties on the codes of unit atoms. A zero atom, and the padding, can never enter. */
static dt_status scale_penalties(dt_context *context, settings *job) {
  const dt_dictionary *dictionary = job->dictionary;
  const dt_lasso_options *options = job->options;
  const int64_t padded = dictionary->unit.padded;
  DT_TRY(dt_matrix_new(context, dictionary->atoms.type, padded, 1, &job->thresholds));
  DT_TRY(dt_matrix_new(context, dictionary->atoms.type, padded, 1, &job->ridges));
  for (int64_t k = 0; k < padded; k++) {
    const double norm = k < dictionary->unit.count ? dictionary->norms[k] : 0;
    const double weight = norm > 0 && options->weights ? dt_get(options->weights, k) : 1;
    dt_put(&job->thresholds, k, norm > 0 ? options->lambda * weight / norm : INFINITY);
    dt_put(&job->ridges, k, norm > 0 ? options->ridge / norm / norm : 0);
  }
  return DT_OK;
}

dt_status dt_lasso(dt_context *context, const dt_dictionary *dictionary, const dt_matrix *signals,
                   const dt_lasso_options *options, dt_sparse *codes, const dt_matrix *costs,
                   dt_lasso_report *report) {
  const dt_unit_atoms *unit = &dictionary->unit;
  const dt_type type = dictionary->atoms.type;
  DT_TRY(check_options(context, options, unit->count, signals->cols));
  settings job = {
      .kernels = &context->kernels->real[type], .dictionary = dictionary, .options = options};
  DT_TRY(scale_penalties(context, &job));
  DT_ALLOC(context, job.violations, signals->cols);
  const int64_t independent = options->ridge > 0 ? unit->count : dt_min(unit->count, unit->length);
  const double usual_tolerance = type == DT_F32 ? 1e-5 : 1e-12;
  job.problem =
      (dt_shrinkage){.context = context,
                     .atoms = unit,
                     .thresholds = job.thresholds.data,
                     .ridges = job.ridges.data,
                     .nonnegative = options->nonnegative,
                     .tolerance = options->tolerance > 0 ? options->tolerance : usual_tolerance,
                     .max_sweeps = options->max_sweeps,
                     .max_active = options->shoot ? 0 : dt_min(independent, MAX_ACTIVE)};
  const dt_coder coder = {code_signal, &job, unit->count,
                          dt_shrinkage_bytes(unit, job.problem.max_active)};
  DT_TRY(dt_code_signals(context, dictionary, signals, &coder, codes, costs));
  *report = (dt_lasso_report){0};
  for (int64_t j = 0; j < signals->cols; j++) {
    report->violation = fmax(report->violation, job.violations[j]);
    report->unconverged += job.violations[j] > job.problem.tolerance * (1 + 1e-6);
  }
  return DT_OK;
}
