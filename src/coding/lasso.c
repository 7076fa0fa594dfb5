#include "coding/lasso.h"

#include "coding/kinks.h"
#include "core/threads.h"

#include <math.h>
#include <string.h>

/* Feature-sign search keeps a square of this side for each thread. */
enum { MAX_ACTIVE = 2048 };

typedef struct settings {
  dt_shrinkage problem;
  const dt_real_kernels *kernels;
  const dt_dictionary *dictionary;
  const dt_lasso_options *options;
  bool shared; /* the problem's penalties serve every signal that has no gaps */
  double *violations, *lambdas;
  uint8_t *short_of_bound;
  dt_kinks *path; /* or NULL */
} settings;

static inline __attribute__((always_inline)) void divide_by_norms(dt_type type, int64_t padded,
                                                                  double lambda, double ridge,
                                                                  void *thresholds, void *ridges) {
  const dt_matrix weights = {type, 0, 0, thresholds}, norms = {type, 0, 0, ridges};
  for (int64_t k = 0; k < padded; k++) {
    const double norm = dt_get(&norms, k), inverse = 1 / norm;
    dt_put(&weights, k, norm > 0 ? lambda * dt_get(&weights, k) * inverse : INFINITY);
    dt_put(&norms, k, norm > 0 ? ridge * inverse * inverse : 0);
  }
}

/* Gives `problem` the penalties on the codes of its unit atoms, in two padded columns at `storage`.
 * A zero atom, and the padding, can never enter. */
DT_WIDE static void scale_penalties(const settings *job, int64_t column, double lambda,
                                    void *storage, dt_shrinkage *problem) {
  const dt_unit_atoms *atoms = problem->atoms;
  const dt_matrix both = {job->dictionary->atoms.type, atoms->padded, 2, storage};
  const dt_matrix *weights = job->options->weights;
  void *ridges = dt_column(&both, 1);
  double run[DT_CHUNK];
  const bool alike = weights && weights->type == both.type;
  if (alike)
    memcpy(storage, dt_entry(weights, dt_weight_place(weights, atoms->count, 0, column)),
           atoms->count * dt_type_size(both.type));
  for (int64_t first = alike ? atoms->count : 0; first < atoms->padded; first += DT_CHUNK) {
    const int64_t count = dt_min(DT_CHUNK, atoms->padded - first);
    for (int64_t k = 0; k < count; k++) run[k] = 1;
    if (weights && !alike) {
      dt_load(weights, dt_weight_place(weights, atoms->count, first, column),
              dt_min(count, atoms->count - first), run);
    }
    dt_store(&both, first, count, run);
  }
  dt_norms_seen(job->dictionary, atoms, ridges);
  if (both.type == DT_F32) {
    divide_by_norms(DT_F32, atoms->padded, lambda, job->options->ridge, storage, ridges);
  } else {
    divide_by_norms(DT_F64, atoms->padded, lambda, job->options->ridge, storage, ridges);
  }
  problem->thresholds = storage;
  problem->ridges = ridges;
}

static void warm_start(const settings *job, const dt_coding_task *task, dt_code *code) {
  const dt_sparse *start = job->options->start;
  const dt_matrix given = dt_sparse_values(start),
                  values = {job->dictionary->atoms.type, 0, 0, code->values};
  for (int64_t k = start->starts[task->column]; k < start->starts[task->column + 1]; k++) {
    const double value =
        dt_get(&given, k) / dt_given_scale(job->dictionary, task->atoms->cut, start->indices[k]);
    if (value == 0 || !isfinite(value) || (value < 0 && job->options->nonnegative)) continue;
    code->indices[code->count] = start->indices[k];
    dt_put(&values, code->count++, value);
  }
}

/* Keeps the lambda that it reaches. Returns whether that is where it should end. */
static bool follow_path(const settings *job, const dt_coding_task *task,
                        const dt_shrinkage *problem, dt_code *code) {
  const dt_lasso_options *options = job->options;
  dt_homotopy path = {task->signal,
                      job->path ? options->lambda : 0,
                      options->form == DT_BY_ERROR ? options->bound : -1,
                      options->form == DT_BY_L1 ? options->bound : INFINITY,
                      job->path ? dt_hear_kink : NULL,
                      job->path,
                      false};
  if (job->path) job->path->cut = task->atoms->cut;
  job->lambdas[task->column] = job->kernels->homotopy(problem, &path, task->correlations, code);
  const dt_matrix values = {job->dictionary->atoms.type, 0, 0, code->values};
  int64_t kept = 0;
  for (int64_t a = 0; a < code->count; a++) {
    code->indices[kept] = code->indices[a];
    dt_put(&values, kept, dt_get(&values, a));
    kept += dt_get(&values, a) != 0;
  }
  code->count = kept;
  return path.ended;
}

static double penalty_of(const dt_shrinkage *problem, dt_type type, const dt_code *code) {
  const dt_matrix values = {type, 0, 0, code->values},
                  thresholds = {type, 0, 0, (void *)problem->thresholds},
                  ridges = {type, 0, 0, (void *)problem->ridges};
  double penalty = 0;
  for (int64_t a = 0; a < code->count; a++) {
    const double size = fabs(dt_get(&values, a));
    penalty += size * (dt_get(&thresholds, code->indices[a]) +
                       size * dt_get(&ridges, code->indices[a]) / 2);
  }
  return penalty;
}

static int64_t penalty_bytes(const dt_unit_atoms *atoms) { return 2 * atoms->padded * 8; }

static int64_t code_signal(const void *shared, const dt_coding_task *task, double *cost) {
  const settings *job = shared;
  const dt_lasso_options *options = job->options;
  const bool by_path = job->lambdas != NULL;
  dt_shrinkage problem = job->problem;
  problem.atoms = task->atoms;
  problem.work = (char *)task->work + penalty_bytes(task->atoms);
  if (options->ridge == 0)
    problem.max_active = dt_min(problem.max_active, dt_greatest_rank(task->atoms));
  if (!job->shared || task->atoms->cut)
    scale_penalties(job, task->column, by_path ? 1 : options->lambda, task->work, &problem);
  dt_code code = {0, task->indices, task->values};
  double violation = INFINITY;
  bool ended = true;
  if (by_path) {
    ended = follow_path(job, task, &problem, &code);
    *cost = penalty_of(&problem, job->dictionary->atoms.type, &code);
    scale_penalties(job, task->column, job->lambdas[task->column], task->work, &problem);
  } else if (options->start) {
    warm_start(job, task, &code);
  }
  if (!options->shoot && !job->path)
    violation = job->kernels->feature_sign(&problem, task->correlations, &code);
  if (violation > problem.tolerance && !by_path)
    violation = job->kernels->shoot(&problem, task->correlations, &code);
  job->violations[task->column] = violation;

  const double error = job->kernels->error(task->atoms, &code, task->signal, problem.work);
  job->short_of_bound[task->column] = !ended;
  if (options->form != DT_BY_ERROR) {
    *cost = error / 2 + (by_path ? 0 : penalty_of(&problem, job->dictionary->atoms.type, &code));
    return code.count;
  }
  const double energy = job->kernels->error(task->atoms, &(dt_code){0}, task->signal, problem.work);
  job->short_of_bound[task->column] =
      error > options->bound + fmax(1e-9, problem.tolerance) * energy;
  if (!isfinite(error)) *cost = error;
  return code.count;
}

/* How many of the first weights are surely finite and above 0. */
DT_WIDE static int64_t skip_positive(const dt_matrix *weights) {
  double run[DT_CHUNK];
  int64_t first = 0;
  for (; first + DT_CHUNK <= dt_count(weights); first += DT_CHUNK) {
    int64_t good = 0;
    dt_load(weights, first, DT_CHUNK, run);
    for (int k = 0; k < DT_CHUNK; k++) good += (run[k] > 0) & (run[k] < INFINITY);
    if (good < DT_CHUNK) break;
  }
  return first;
}

static dt_status check_weights(dt_context *context, const dt_matrix *weights, int64_t atoms,
                               int64_t signals, bool positive) {
  const bool shared = dt_count(weights) == atoms && dt_min(weights->rows, weights->cols) == 1;
  if (!shared && (weights->rows != atoms || weights->cols != signals)) {
    const bool turned = weights->cols == atoms && weights->rows == signals;
    return DT_FAIL(
        context, DT_INVALID,
        "the weights are " DT_SHAPE " but there are %" PRId64 " atoms and %" PRId64 " signals%s",
        DT_SHAPE_OF(weights), atoms, signals, turned ? "; :t() on the weights would fit" : "");
  }
  for (int64_t k = skip_positive(weights); k < dt_count(weights); k++) {
    const double weight = dt_get(weights, k);
    if ((positive ? weight > 0 : weight >= 0) && isfinite(weight)) continue;
    const char *wanted = positive ? "above 0, for a bound or a path" : "at least 0";
    return shared
               ? DT_FAIL(context, DT_INVALID, "weight %" PRId64 " is %g, but must be finite and %s",
                         k + 1, weight, wanted)
               : DT_FAIL(context, DT_INVALID,
                         "weight %" PRId64 " of signal %" PRId64
                         " is %g, but must be finite and %s",
                         k % atoms + 1, k / atoms + 1, weight, wanted);
  }
  return DT_OK;
}

static dt_status check_start(dt_context *context, const dt_sparse *start, int64_t atoms,
                             int64_t signals) {
  if (start->rows != atoms || start->cols != signals) {
    return DT_FAIL(context, DT_INVALID, "init is " DT_SHAPE " but the codes are " DT_SHAPE,
                   DT_SHAPE_OF(start), atoms, signals);
  }
  return dt_sparse_check_finite(context, start, "init");
}

static dt_status run(dt_context *context, settings *job, const dt_matrix *signals, dt_sparse *codes,
                     const dt_matrix *costs) {
  const dt_lasso_options *options = job->options;
  const dt_unit_atoms *unit = &job->dictionary->unit;
  const dt_type type = job->dictionary->atoms.type;
  const bool by_path = job->path || options->form != DT_PENALISED;
  if (options->weights)
    DT_TRY(check_weights(context, options->weights, unit->count, signals->cols, by_path));
  if (options->start) DT_TRY(check_start(context, options->start, unit->count, signals->cols));
  job->kernels = &context->kernels->real[type];
  DT_ALLOC(context, job->violations, signals->cols);
  DT_ALLOC(context, job->short_of_bound, signals->cols);
  if (by_path) DT_ALLOC(context, job->lambdas, signals->cols);
  const int64_t independent = options->ridge > 0 ? unit->count : dt_greatest_rank(unit);
  const double usual_tolerance = type == DT_F32 ? 1e-5 : 1e-12;
  job->problem =
      (dt_shrinkage){.context = context,
                     .atoms = unit,
                     .nonnegative = options->nonnegative,
                     .tolerance = options->tolerance > 0 ? options->tolerance : usual_tolerance,
                     .max_sweeps = options->max_sweeps,
                     .max_active = options->shoot ? 0 : dt_min(independent, MAX_ACTIVE)};
  job->shared = !by_path && (!options->weights || dt_count(options->weights) == unit->count);
  char *penalties;
  DT_ALLOC(context, penalties, penalty_bytes(unit));
  if (job->shared) scale_penalties(job, 0, options->lambda, penalties, &job->problem);
  const dt_coder coder = {
      code_signal,   job,
      unit->count,   penalty_bytes(unit) + dt_shrinkage_bytes(unit, job->problem.max_active),
      options->mask, NULL};
  return dt_code_signals(context, job->dictionary, signals, &coder, codes, costs);
}

dt_status dt_lasso(dt_context *context, const dt_dictionary *dictionary, const dt_matrix *signals,
                   const dt_lasso_options *options, dt_sparse *codes, const dt_matrix *costs,
                   dt_lasso_report *report) {
  settings job = {.dictionary = dictionary, .options = options};
  DT_TRY(run(context, &job, signals, codes, costs));
  *report = (dt_lasso_report){.lambdas = {DT_F64, 1, signals->cols, job.lambdas}};
  for (int64_t j = 0; j < signals->cols; j++) {
    report->violation = fmax(report->violation, job.violations[j]);
    report->unconverged += job.violations[j] > job.problem.tolerance * (1 + 1e-6);
    report->short_of_bound += job.short_of_bound[j];
  }
  return DT_OK;
}

/* One signal is coded on the calling thread, so the listener may allocate. */
dt_status dt_lasso_path(dt_context *context, const dt_dictionary *dictionary,
                        const dt_matrix *signal, const dt_lasso_options *options, dt_sparse *codes,
                        dt_matrix *lambdas) {
  if (signal->cols != 1) {
    return DT_FAIL(context, DT_INVALID, "a path is of one signal, and these are " DT_SHAPE,
                   DT_SHAPE_OF(signal));
  }
  dt_kinks path = {context, .dictionary = dictionary};
  settings job = {.dictionary = dictionary, .options = options, .path = &path};
  dt_matrix cost;
  DT_TRY(dt_matrix_new(context, DT_F64, 1, 1, &cost));
  DT_TRY(run(context, &job, signal, codes, &cost));
  DT_TRY(path.status);
  if (path.count == 0)
    return DT_FAIL(context, DT_NUMERICAL, "the signal and the atoms are too far apart in size");
  return dt_gather_kinks(&path, codes, lambdas);
}
