#include "learning/kmeans.h"

#include "coding/blocks.h"
#include "core/cluster.h"
#include "core/sort.h"
#include "core/threads.h"
#include "learning/neediest.h"

#include <math.h>
#include <string.h>

static double squared_distance(const dt_context *context, const dt_matrix *centres, int32_t k,
                               const void *signal, void *scratch) {
  const float single_one = 1;
  const double double_one = 1;
  const void *one = centres->type == DT_F32 ? (const void *)&single_one : &double_one;
  return context->kernels->real[centres->type].residual(centres->data, centres->rows, &k, one, 1,
                                                        signal, scratch);
}

/* The place at which running sums of the weights pass `*rest`, which loses those before it. */
static int64_t pass_weights(const double *weights, int64_t count, double *rest) {
  int64_t last = 0;
  for (int64_t j = 0; j < count; j++) {
    if (weights[j] == 0) continue;
    last = j;
    if (*rest < weights[j]) break;
    *rest -= weights[j];
  }
  return last;
}

/* Draws a signal of any rank by its weight; or evenly, if the weights are all 0 or infinite. */
static dt_status draw_weighted(dt_context *context, dt_random *random, const dt_matrix *signals,
                               const double *weights, const dt_matrix *centre) {
  double own = 0, total = 0, *shares;
  DT_ALLOC(context, shares, dt_ranks(context));
  for (int64_t j = 0; j < signals->cols; j++) own += weights[j];
  DT_TRY(dt_cluster_gather(context, own, shares));
  for (int rank = 0; rank < dt_ranks(context); rank++) total += shares[rank];
  const bool even = !(total > 0 && isfinite(total));
  if (even) {
    DT_TRY(dt_cluster_gather(context, (double)signals->cols, shares));
    total = 0;
    for (int rank = 0; rank < dt_ranks(context); rank++) total += shares[rank];
  }
  double rest = dt_uniform(random) * total;
  const int owner = (int)pass_weights(shares, dt_ranks(context), &rest);
  if (owner == dt_rank(context)) {
    const dt_matrix drawn = dt_columns(signals,
                                       even ? dt_min((int64_t)rest, signals->cols - 1)
                                            : pass_weights(weights, signals->cols, &rest),
                                       1);
    DT_TRY(dt_copy(context, &drawn, centre));
  }
  return dt_cluster_broadcast(context, centre->data, (int64_t)dt_bytes(centre), owner);
}

dt_status dt_kmeans_seed(dt_context *context, dt_random *random, const dt_matrix *signals,
                         const dt_matrix *centres) {
  const int64_t tasks = dt_ceil_div(signals->cols, DT_CHUNK);
  double *nearest;
  dt_matrix scratch;
  DT_ALLOC(context, nearest, signals->cols);
  DT_TRY(dt_matrix_new(context, signals->type, dt_round_up(signals->rows, DT_ALIGNMENT),
                       dt_workers(context, tasks), &scratch));
  for (int64_t j = 0; j < signals->cols; j++) nearest[j] = INFINITY;
  for (int32_t k = 0; k < centres->cols; k++) {
    const dt_matrix centre = dt_columns(centres, k, 1);
    DT_TRY(draw_weighted(context, random, signals, nearest, &centre));
    DT_PARALLEL_FOR_STATIC(context, tasks)
    for (int64_t j = 0; j < signals->cols; j++) {
      if (dt_cancelled(context)) continue;
      double distance = squared_distance(context, centres, k, dt_column(signals, j),
                                         dt_column(&scratch, dt_worker()));
      if (distance < nearest[j]) nearest[j] = distance;
    }
  }
  return dt_poll(context);
}

typedef struct search {
  const dt_context *context;
  const dt_matrix *centres;
  dt_matrix gains, offsets;
  int32_t *labels;
} search;

static int64_t find_nearest(const void *settings, const dt_coding_task *task, double *cost) {
  const search *job = settings;
  const int32_t nearest = job->context->kernels->real[job->centres->type].greatest(
      task->correlations, job->gains.data, job->offsets.data, job->gains.rows);
  job->labels[task->column] = nearest + 1;
  *cost = squared_distance(job->context, job->centres, nearest, task->signal, task->work);
  return 0;
}

/* |x - c|^2 = |x|^2 - (2 |c| u'x - |c|^2), where u is c's direction. */
dt_status dt_nearest_centres(dt_context *context, const dt_matrix *centres,
                             const dt_matrix *signals, const dt_matrix *labels,
                             const dt_matrix *distances) {
  dt_dictionary dictionary;
  dt_sparse no_codes;
  DT_TRY(dt_dictionary_new(context, centres, signals->type, &dictionary));
  search job = {context, &dictionary.atoms, .labels = labels->data};
  DT_TRY(dt_matrix_new(context, signals->type, dictionary.unit.padded, 1, &job.gains));
  DT_TRY(dt_matrix_new(context, signals->type, dictionary.unit.padded, 1, &job.offsets));
  for (int64_t k = 0; k < job.gains.rows; k++) {
    dt_put(&job.gains, k, k < centres->cols ? 2 * dictionary.norms[k] : 0);
    dt_put(&job.offsets, k,
           k < centres->cols ? -dictionary.norms[k] * dictionary.norms[k] : -INFINITY);
  }
  const dt_coder coder = {find_nearest, &job, 0, signals->rows * (int64_t)sizeof(double),
                          NULL,         NULL};
  return dt_code_signals(context, &dictionary, signals, &coder, &no_codes, distances);
}

dt_status dt_add_members(dt_context *context, const dt_matrix *signals, const dt_matrix *labels,
                         const dt_matrix *sums) {
  for (int64_t j = 0; j < signals->cols; j++) {
    DT_TRY(dt_poll(context));
    double *sum = dt_column(sums, ((const int32_t *)labels->data)[j] - 1);
    context->kernels->real[signals->type].accumulate(sum, 1, dt_column(signals, j), signals->rows);
    sum[signals->rows]++;
  }
  return DT_OK;
}

dt_status dt_move_centres(dt_context *context, const dt_matrix *sums, const dt_matrix *signals,
                          const dt_matrix *distances, const dt_matrix *centres) {
  dt_matrix totals;
  dt_neediest farthest = {.signals = signals, .need = distances};
  DT_TRY(dt_clone(context, sums, DT_F64, &totals));
  DT_TRY(dt_cluster_sum(context, totals.data, dt_count(&totals)));
  for (int64_t k = 0; k < centres->cols; k++) {
    double *sum = dt_column(&totals, k), distance;
    const double members = sum[centres->rows];
    for (int64_t i = 0; members > 0 && i < centres->rows; i++) sum[i] /= members;
    if (members == 0) DT_TRY(dt_take_neediest(context, &farthest, sum, &distance));
    dt_store(centres, k * centres->rows, centres->rows, sum);
  }
  return DT_OK;
}
