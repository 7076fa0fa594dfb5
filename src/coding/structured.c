#include "coding/structured.h"

#include "coding/blocks.h"

#include <math.h>

typedef struct settings {
  dt_structured problem;
  const dt_real_kernels *kernels;
  const dt_dictionary *dictionary;
  double *gaps;
  const dt_sparse *earlier; /* from f32, or NULL */
  const dt_matrix *costs;
} settings;

/* A worker's memory has the atoms' norms and a residual before the kernel's own. */
static int64_t own_bytes(const dt_unit_atoms *atoms) {
  return 8 * (atoms->padded + dt_round_up(atoms->length, DT_ALIGNMENT));
}

static int64_t keep_earlier(const settings *job, const dt_coding_task *task, double *cost) {
  const dt_matrix given = dt_sparse_values(job->earlier);
  const int64_t first = job->earlier->starts[task->column],
                count = job->earlier->starts[task->column + 1] - first;
  for (int64_t a = 0; a < count; a++) {
    task->indices[a] = job->earlier->indices[first + a];
    ((double *)task->values)[a] =
        dt_get(&given, first + a) /
        dt_given_scale(job->dictionary, task->atoms->cut, task->indices[a]);
  }
  *cost = dt_get(job->costs, task->column);
  return count;
}

static int64_t code_signal(const void *shared, const dt_coding_task *task, double *cost) {
  const settings *job = shared;
  if (job->earlier && job->gaps[task->column] <= job->problem.tolerance)
    return keep_earlier(job, task, cost);
  dt_structured problem = job->problem;
  dt_code code = {0, task->indices, task->values};
  void *residual = (double *)task->work + task->atoms->padded;
  dt_norms_seen(job->dictionary, task->atoms, task->work);
  problem.atoms = task->atoms;
  problem.norms = task->work;
  problem.work = (char *)task->work + own_bytes(task->atoms);
  problem.energy = *cost = job->kernels->error(task->atoms, &code, task->signal, residual);
  job->gaps[task->column] = 0;
  if (!isfinite(problem.energy) || problem.energy == 0) return 0;
  job->gaps[task->column] = job->kernels->structured(&problem, task->correlations, &code, cost);
  *cost += job->kernels->error(task->atoms, &code, task->signal, residual) / 2;
  return code.count;
}

dt_gap_report dt_report_gaps(const double *gaps, int64_t count, double tolerance) {
  dt_gap_report report = {.problems = count};
  for (int64_t j = 0; j < count; j++) {
    report.gap = fmax(report.gap, gaps[j]);
    report.unconverged += gaps[j] > tolerance * (1 + 1e-6);
  }
  return report;
}

static dt_status run(dt_context *context, settings *job, const dt_matrix *signals, dt_presence mask,
                     dt_sparse *codes) {
  const dt_unit_atoms *unit = &job->dictionary->unit;
  const dt_type type = job->dictionary->atoms.type;
  const dt_coder coder = {
      code_signal, job, unit->count, own_bytes(unit) + dt_structured_bytes(unit, type), mask, NULL};
  job->kernels = &context->kernels->real[type];
  return dt_code_signals(context, job->dictionary, signals, &coder, codes, job->costs);
}

dt_status dt_structured_lasso(dt_context *context, const dt_dictionary *dictionary,
                              const dt_matrix *signals, const dt_structured_options *options,
                              dt_sparse *codes, const dt_matrix *costs, dt_gap_report *report) {
  settings job = {{.context = context,
                   .forest = options->forest,
                   .nonnegative = options->nonnegative,
                   .tolerance = options->stopping.tolerance,
                   .max_rounds = options->stopping.max_rounds},
                  .dictionary = dictionary,
                  .costs = costs};
  DT_ALLOC(context, job.gaps, signals->cols);
  DT_TRY(run(context, &job, signals, options->mask, codes));
  *report = dt_report_gaps(job.gaps, signals->cols, job.problem.tolerance);
  if (report->unconverged == 0 || dictionary->atoms.type == DT_F64) return DT_OK;
  const dt_sparse earlier = *codes;
  dt_dictionary wide;
  DT_TRY(dt_dictionary_new(context, &dictionary->atoms, DT_F64, &wide));
  job.dictionary = &wide;
  job.earlier = &earlier;
  DT_TRY(run(context, &job, signals, options->mask, codes));
  *report = dt_report_gaps(job.gaps, signals->cols, job.problem.tolerance);
  return DT_OK;
}
