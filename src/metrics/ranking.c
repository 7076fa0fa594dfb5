#include "metrics/ranking.h"

#include "core/sort.h"
#include "metrics/confusion.h"

#include <math.h>
#include <string.h>

static dt_status check_scores(dt_context *context, const dt_matrix *truth,
                              const dt_matrix *scores) {
  DT_TRY(dt_check_paired(context, truth, scores, "the scores"));
  return dt_check_finite(context, scores, "the scores");
}

dt_status dt_tally_scores(dt_context *context, const dt_matrix *truth, const dt_matrix *scores,
                          int64_t positive, dt_matrix *tally, dt_matrix *thresholds) {
  dt_ranked *ranked;
  DT_TRY(check_scores(context, truth, scores));
  DT_TRY(dt_rank_descending(context, scores, &ranked));
  DT_TRY(dt_matrix_zeros(context, DT_F64, 2, dt_count(scores), tally));
  DT_TRY(dt_matrix_new(context, DT_F64, 1, dt_count(scores), thresholds));
  double *counts = tally->data, *levels = thresholds->data;
  int64_t distinct = 0;
  for (int64_t k = 0; k < dt_count(scores); k++) {
    int32_t label = ((const int32_t *)truth->data)[ranked[k].tag];
    if (label == 0) continue;
    if (distinct == 0 || levels[distinct - 1] != ranked[k].value) {
      levels[distinct++] = ranked[k].value;
    }
    counts[2 * (distinct - 1) + (label == positive)]++;
  }
  tally->cols = thresholds->cols = distinct;
  return DT_OK;
}

/* The bits of a float rise with its size, so only the positive ones need turning round. */
static int64_t bin_of(float score) {
  uint32_t bits;
  memcpy(&bits, &score, sizeof bits);
  return (score < 0 ? bits : ~bits & INT32_MAX) / (UINT32_MAX / DT_SCORE_BINS + 1);
}

dt_status dt_bin_scores(dt_context *context, const dt_matrix *truth, const dt_matrix *scores,
                        int64_t positive, const dt_matrix *tally) {
  DT_TRY(check_scores(context, truth, scores));
  const int32_t *labels = truth->data;
  double *counts = tally->data;
  for (int64_t k = 0; k < dt_count(scores); k++) {
    if (labels[k] != 0) counts[2 * bin_of((float)dt_get(scores, k)) + (labels[k] == positive)]++;
  }
  return dt_poll(context);
}

static double count_positives(const dt_matrix *tally) {
  double positives = 0;
  for (int64_t t = 0; t < tally->cols; t++) positives += dt_get(tally, 2 * t + 1);
  return positives;
}

void dt_precision_recall(const dt_matrix *tally, const dt_matrix *precision,
                         const dt_matrix *recall) {
  const double positives = count_positives(tally), *counts = tally->data;
  double taken = 0, right = 0;
  for (int64_t t = 0; t < tally->cols; t++) {
    taken += counts[2 * t] + counts[2 * t + 1];
    right += counts[2 * t + 1];
    dt_put(precision, t, right / taken);
    dt_put(recall, t, right / positives);
  }
}

double dt_equal_error_rate(const dt_matrix *tally) {
  const double positives = count_positives(tally), *counts = tally->data;
  double wanted = positives, right = 0;
  for (int64_t t = 0; t < tally->cols && wanted > 0; t++) {
    double tied = counts[2 * t] + counts[2 * t + 1], taken = fmin(tied, wanted);
    if (tied > 0) right += counts[2 * t + 1] * taken / tied;
    wanted -= taken;
  }
  return positives > 0 ? right / positives : NAN;
}
