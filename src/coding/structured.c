#include "coding/structured.h"

#include "coding/blocks.h"

#include <math.h>

typedef struct settings {
  dt_structured problem;
  const dt_real_kernels *kernels;
  const dt_dictionary *dictionary;
  double *gaps;
} settings;

/* A worker's memory has the atoms' norms and a residual before the kernel's own. */
static int64_t own_bytes(const dt_unit_atoms *atoms) {
  return 8 * (atoms->padded + dt_round_up(atoms->length, DT_ALIGNMENT));
}

static int64_t code_signal(const void *shared, const dt_coding_task *task, double *cost) {
  const settings *job = shared;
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

dt_status dt_structured_lasso(dt_context *context, const dt_dictionary *dictionary,
                              const dt_matrix *signals, const dt_structured_options *options,
                              dt_sparse *codes, const dt_matrix *costs, dt_gap_report *report) {
  const dt_unit_atoms *unit = &dictionary->unit;
  const dt_type type = dictionary->atoms.type;
  settings job = {{.context = context,
                   .forest = options->forest,
                   .nonnegative = options->nonnegative,
                   .tolerance = options->stopping.tolerance,
                   .max_rounds = options->stopping.max_rounds},
                  &context->kernels->real[type],
                  .dictionary = dictionary};
  DT_ALLOC(context, job.gaps, signals->cols);
  const dt_coder coder = {code_signal, &job, unit->count,
                          own_bytes(unit) + dt_structured_bytes(unit, type), options->mask};
  DT_TRY(dt_code_signals(context, dictionary, signals, &coder, codes, costs));
  *report = dt_report_gaps(job.gaps, signals->cols, job.problem.tolerance);
  return DT_OK;
}
