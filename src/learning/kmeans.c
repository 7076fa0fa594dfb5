#include "learning/kmeans.h"

#include "core/cluster.h"
#include "core/sort.h"
#include "core/threads.h"
#include "learning/nearest.h"
#include "learning/neediest.h"

#include <math.h>
#include <string.h>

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
      double distance = dt_squared_distance(context, centres, k, dt_column(signals, j),
                                            dt_column(&scratch, dt_worker()));
      if (distance < nearest[j]) nearest[j] = distance;
    }
  }
  return dt_poll(context);
}

static void add_member(const dt_context *context, const dt_matrix *sums, int32_t label, double sign,
                       const dt_matrix *signal) {
  double *sum = dt_column(sums, label - 1);
  context->kernels->real[signal->type].accumulate(sum, sign, signal->data, signal->rows);
  sum[signal->rows] += sign;
}

dt_status dt_move_members(dt_context *context, const dt_matrix *signals, const int32_t *labels,
                          const int32_t *former, const dt_matrix *sums) {
  for (int64_t j = 0; j < signals->cols; j++) {
    if (former && former[j] == labels[j]) continue;
    DT_TRY(dt_poll(context));
    const dt_matrix signal = dt_columns(signals, j, 1);
    add_member(context, sums, labels[j], 1, &signal);
    if (former) add_member(context, sums, former[j], -1, &signal);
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
