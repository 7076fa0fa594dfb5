/* Both methods see a set only through X X', so a large one is replaced by the Cholesky factor of
 * that. They choose its atoms and a ridge for each, and then each signal is coded by itself. */
#include "coding/joint.h"

#include "coding/blocks.h"
#include "coding/forest.h"
#include "coding/joint_rows.h"
#include "core/cholesky.h"
#include "core/threads.h"

#include <string.h>

enum { SETS_IN_A_ROUND = 256 };

static const double LEAST_PIVOT = 1e-14;

typedef struct choice {
  int64_t count;
  int32_t *used;
  double *ridges;
} choice;

typedef struct worker {
  double *signals, *products, *rows, *work;
  int64_t factored; /* the set whose system is in `work`, or -1 */
} worker;

typedef struct job {
  const dt_context *context;
  const dt_dictionary *dictionary;
  const dt_matrix *signals;
  const dt_joint_options *options;
  double *thresholds, *gaps;
  int32_t *in_order;
  choice *choices;
  worker *hands;
} job;

/* Writes up to as many signals as they have entries, with the set's X X'. Returns how many. */
DT_WIDE static int64_t gather_set(const job *task, int64_t set, const worker *hand) {
  const dt_sets *sets = &task->options->sets;
  const int64_t length = task->signals->rows, size = sets->starts[set + 1] - sets->starts[set];
  const int32_t *members = sets->members + sets->starts[set];
  double *x = hand->signals, *moments = hand->products;
  if (size <= length) {
    for (int64_t t = 0; t < size; t++)
      dt_load(task->signals, members[t] * length, length, x + t * length);
    return size;
  }
  memset(moments, 0, length * length * sizeof *moments);
  for (int64_t t = 0; t < size && !dt_cancelled(task->context); t++) {
    dt_load(task->signals, members[t] * length, length, x);
    for (int64_t i = 0; i < length; i++) dt_add_scaled(moments + i * length, x[i], x, i + 1);
  }
  dt_cholesky_factor(task->context, moments, length, LEAST_PIVOT);
  for (int64_t t = 0; t < length; t++) {
    for (int64_t i = 0; i < length; i++) {
      const double entry = i < t ? 0 : moments[i * length + t];
      x[t * length + i] = i == t && entry > 0 ? 1 / entry : entry;
    }
  }
  return length;
}

static void choose_atoms(const job *task, int64_t set, const worker *hand) {
  const dt_unit_atoms *unit = &task->dictionary->unit;
  const dt_joint_options *options = task->options;
  const int64_t width = gather_set(task, set, hand);
  task->context->kernels->real[DT_F64].correlate(unit, hand->signals, width, hand->products);
  for (int64_t k = 0; k < unit->count; k++) {
    for (int64_t t = 0; t < width; t++)
      hand->rows[k * width + t] = hand->products[t * unit->padded + k];
  }
  choice *chosen = &task->choices[set];
  dt_joint_rows problem = {task->context,
                           unit,
                           width,
                           hand->rows,
                           dt_dot(hand->signals, hand->signals, width * unit->length),
                           task->in_order,
                           hand->work,
                           0,
                           chosen->used,
                           chosen->ridges};
  task->gaps[set] = 0;
  if (options->pursuit) {
    dt_omp_options pursuit = *options->pursuit;
    pursuit.max_squared_error *=
        (double)(options->sets.starts[set + 1] - options->sets.starts[set]);
    dt_pursue_jointly(&problem, &pursuit);
  } else {
    task->gaps[set] = dt_shrink_jointly(&problem, task->thresholds, &options->stopping);
  }
  chosen->count = problem.count;
}

/* Moves some choices to memory of their own size. */
static dt_status keep(dt_context *context, choice *choices, int64_t count) {
  int64_t total = 0;
  for (int64_t k = 0; k < count; k++) total += choices[k].count;
  int32_t *used;
  double *ridges;
  DT_ALLOC(context, used, total);
  DT_ALLOC(context, ridges, total);
  for (int64_t k = 0; k < count; used += choices[k].count, ridges += choices[k].count, k++) {
    choices[k].used = memcpy(used, choices[k].used, choices[k].count * sizeof *used);
    choices[k].ridges = memcpy(ridges, choices[k].ridges, choices[k].count * sizeof *ridges);
  }
  return DT_OK;
}

static dt_status choose_for_all(dt_context *context, const job *task) {
  const int64_t sets = task->options->sets.count, atoms = task->dictionary->unit.count;
  int32_t *used;
  double *ridges;
  DT_ALLOC(context, used, dt_min(sets, SETS_IN_A_ROUND) * atoms);
  DT_ALLOC(context, ridges, dt_min(sets, SETS_IN_A_ROUND) * atoms);
  for (int64_t first = 0; first < sets; first += SETS_IN_A_ROUND) {
    const int64_t count = dt_min(SETS_IN_A_ROUND, sets - first);
    DT_PARALLEL_FOR(context, count)
    for (int64_t k = 0; k < count; k++) {
      task->choices[first + k] = (choice){0, used + k * atoms, ridges + k * atoms};
      if (!dt_cancelled(context)) choose_atoms(task, first + k, &task->hands[dt_worker()]);
    }
    DT_TRY(dt_poll(context));
    DT_TRY(keep(context, task->choices + first, count));
  }
  return DT_OK;
}

static int64_t code_signal(const void *shared, const dt_coding_task *turn, double *cost) {
  const job *task = shared;
  const int64_t set = task->options->sets.of_signal[turn->column];
  const choice *chosen = &task->choices[set];
  worker *hand = &task->hands[dt_worker()];
  double *values = turn->values, penalty = 0;
  if (hand->factored != set) {
    for (int64_t a = 0; a < chosen->count; a++) {
      const double *column =
          (const double *)turn->atoms->gram + chosen->used[a] * turn->atoms->padded;
      for (int64_t b = 0; b <= a; b++)
        hand->work[a * chosen->count + b] =
            column[chosen->used[b]] +
            (a == b ? fmax(chosen->ridges[a], task->options->pursuit ? 0 : DT_LEAST_RIDGE) : 0);
    }
    dt_cholesky_factor(task->context, hand->work, chosen->count, LEAST_PIVOT);
    hand->factored = set;
  }
  for (int64_t a = 0; a < chosen->count; a++) {
    turn->indices[a] = chosen->used[a];
    values[a] = ((const double *)turn->correlations)[chosen->used[a]];
  }
  dt_cholesky_apply(hand->work, chosen->count, values, 1);
  for (int64_t a = 0; a < chosen->count; a++) penalty += chosen->ridges[a] * values[a] * values[a];
  const double error = task->context->kernels->real[DT_F64].error(
      turn->atoms, &(dt_code){chosen->count, turn->indices, values}, turn->signal, turn->work);
  *cost = task->options->pursuit ? error : error / 2 + penalty;
  return chosen->count;
}

static dt_status equip(dt_context *context, job *task) {
  const dt_unit_atoms *unit = &task->dictionary->unit;
  const dt_joint_options *options = task->options;
  const int64_t width = dt_min(options->sets.largest, unit->length);
  const int workers = dt_workers(context, task->signals->cols);
  DT_ALLOC(context, task->thresholds, unit->count);
  DT_ALLOC(context, task->in_order, unit->count);
  DT_ALLOC(context, task->gaps, options->sets.count);
  DT_ALLOC(context, task->choices, options->sets.count);
  DT_ALLOC(context, task->hands, workers);
  for (int32_t k = 0; k < unit->count; k++) {
    const double norm = task->dictionary->norms[k],
                 weight = options->weights ? dt_get(options->weights, k) : 1;
    task->thresholds[k] = norm > 0 ? options->lambda * weight / norm : INFINITY;
    task->in_order[k] = k;
  }
  for (worker *hand = task->hands; hand < task->hands + workers; hand++) {
    hand->factored = -1;
    DT_ALLOC(context, hand->signals, unit->length * width);
    DT_ALLOC(context, hand->products, dt_max(unit->padded, unit->length) * width);
    DT_ALLOC(context, hand->rows, unit->count * width);
    DT_ALLOC(context, hand->work, dt_joint_work(unit->count, width));
  }
  return DT_OK;
}

dt_status dt_code_jointly(dt_context *context, const dt_dictionary *dictionary,
                          const dt_matrix *signals, const dt_joint_options *options,
                          dt_sparse *codes, const dt_matrix *costs, dt_gap_report *report) {
  DT_TRY(dt_check_signals(context, &dictionary->atoms, signals));
  DT_TRY(dt_check_finite(context, signals, "the signals"));
  if (options->weights)
    DT_TRY(dt_check_weights(context, options->weights, dictionary->atoms.cols, "atoms"));
  job task = {context, dictionary, signals, .options = options};
  DT_TRY(equip(context, &task));
  DT_TRY(choose_for_all(context, &task));
  *report = dt_report_gaps(task.gaps, options->sets.count, options->stopping.tolerance);
  dt_coder coder = {code_signal, &task, .work_bytes = signals->rows * (int64_t)sizeof(double)};
  for (int64_t k = 0; k < options->sets.count; k++)
    coder.max_atoms = dt_max(coder.max_atoms, task.choices[k].count);
  return dt_code_signals(context, dictionary, signals, &coder, codes, costs);
}
