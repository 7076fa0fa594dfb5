/* How well scores rank one label above the others. `truth` is i32, and its zeros are left out.
 * A tally is a 2 x T f64 matrix: the negatives and positives at each score, from the greatest. */
#ifndef DT_METRICS_RANKING_H
#define DT_METRICS_RANKING_H

#include "core/matrix.h"

/* The exact tally and its distinct scores (1 x T), in working memory. */
dt_status dt_tally_scores(dt_context *context, const dt_matrix *truth, const dt_matrix *scores,
                          int64_t positive, dt_matrix *tally, dt_matrix *thresholds);

/* Scores that agree in their leading 20 bits as f32, which is to 1 part in 2048, share a bin. */
enum { DT_SCORE_BINS = 1 << 20 };

/* Adds to a tally of DT_SCORE_BINS columns, which pools any number of images in fixed memory. */
dt_status dt_bin_scores(dt_context *context, const dt_matrix *truth, const dt_matrix *scores,
                        int64_t positive, const dt_matrix *tally);

/* For each column of a tally, precision and recall when it and all before it count as positive. */
void dt_precision_recall(const dt_matrix *tally, const dt_matrix *precision,
                         const dt_matrix *recall);

/* The precision where it equals recall: among as many of the greatest scores as there are
 * positives, with ties shared evenly. NaN if there are no positives. */
double dt_equal_error_rate(const dt_matrix *tally);

#endif
