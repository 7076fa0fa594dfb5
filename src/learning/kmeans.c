#include "learning/kmeans.h"

#include "coding/blocks.h"
#include "core/sort.h"
#include "core/threads.h"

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

static int64_t draw_weighted(dt_random *random, const double *weights, int64_t count) {
  double total = 0;
  for (int64_t j = 0; j < count; j++) total += weights[j];
  if (!(total > 0 && isfinite(total))) return dt_random_index(random, count);
  double rest = dt_uniform(random) * total;
  int64_t j = 0;
  for (; j < count - 1 && rest >= weights[j]; j++) rest -= weights[j];
  return j;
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
    const dt_matrix drawn = dt_columns(signals, draw_weighted(random, nearest, signals->cols), 1);
    const dt_matrix centre = dt_columns(centres, k, 1);
    DT_TRY(dt_copy(context, &drawn, &centre));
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
  const dt_dictionary *centres;
  int32_t *labels;
} search;

/* |x - c|^2 = |x|^2 - |c| (2 u'x - |c|), where u is c's direction. */
static int64_t find_nearest(const void *settings, const dt_coding_task *task, double *cost) {
  const search *job = settings;
  const dt_matrix *centres = &job->centres->atoms;
  const dt_matrix correlations = {centres->type, centres->cols, 1, task->correlations};
  const double *norms = job->centres->norms;
  double best = -INFINITY;
  int32_t nearest = 0;
  for (int32_t k = 0; k < centres->cols; k++) {
    double closeness = norms[k] * (2 * dt_get(&correlations, k) - norms[k]);
    if (closeness > best) {
      best = closeness;
      nearest = k;
    }
  }
  job->labels[task->column] = nearest + 1;
  *cost = squared_distance(job->context, centres, nearest, task->signal, task->work);
  return 0;
}

dt_status dt_nearest_centres(dt_context *context, const dt_matrix *centres,
                             const dt_matrix *signals, const dt_matrix *labels,
                             const dt_matrix *distances) {
  dt_dictionary dictionary;
  dt_sparse no_codes;
  DT_TRY(dt_dictionary_new(context, centres, signals->type, &dictionary));
  const search job = {context, &dictionary, labels->data};
  const dt_coder coder = {find_nearest, &job, 0, signals->rows * (int64_t)sizeof(double)};
  return dt_code_signals(context, &dictionary, signals, &coder, &no_codes, distances);
}

dt_status dt_move_centres(dt_context *context, const dt_matrix *signals, const dt_matrix *labels,
                          const dt_matrix *distances, const dt_matrix *centres) {
  dt_matrix sums, sizes;
  DT_TRY(dt_matrix_zeros(context, DT_F64, centres->rows, centres->cols, &sums));
  DT_TRY(dt_matrix_zeros(context, DT_F64, 1, centres->cols, &sizes));
  double *members = sizes.data;
  for (int64_t j = 0; j < signals->cols; j++) {
    DT_TRY(dt_poll(context));
    int64_t k = ((const int32_t *)labels->data)[j] - 1;
    context->kernels->real[signals->type].accumulate(dt_column(&sums, k), 1, dt_column(signals, j),
                                                     signals->rows);
    members[k]++;
  }
  dt_ranked *farthest = NULL;
  for (int64_t k = 0, next = 0; k < centres->cols; k++) {
    double *sum = dt_column(&sums, k);
    if (members[k] > 0) {
      for (int64_t i = 0; i < sums.rows; i++) sum[i] /= members[k];
      continue;
    }
    if (!farthest) DT_TRY(dt_rank_descending(context, distances, &farthest));
    dt_load(signals, farthest[next++ % signals->cols].tag * sums.rows, sums.rows, sum);
  }
  return dt_copy(context, &sums, centres);
}
