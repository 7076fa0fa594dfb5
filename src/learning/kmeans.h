/* K-means: Lloyd's rounds from a k-means++ start. Signals are f32 or f64, and finite. */
#ifndef DT_LEARNING_KMEANS_H
#define DT_LEARNING_KMEANS_H

#include "coding/dictionary.h"
#include "core/random.h"

/* Fills `centres`, of the signals' type, with signals: each is drawn with a chance proportional
 * to its squared distance from the nearest so far (Arthur and Vassilvitskii 2007). */
dt_status dt_kmeans_seed(dt_context *context, dt_random *random, const dt_matrix *signals,
                         const dt_matrix *centres);

/* Adds each signal to its cluster's column of `sums` (f64), whose one extra row counts them, and
 * takes it from that of its `former` label, unless those are NULL. */
dt_status dt_move_members(dt_context *context, const dt_matrix *signals, const int32_t *labels,
                          const int32_t *former, const dt_matrix *sums);

/* Each centre becomes the mean of its members on all the ranks, or with none a far signal. */
dt_status dt_move_centres(dt_context *context, const dt_matrix *sums, const dt_matrix *signals,
                          const dt_matrix *distances, const dt_matrix *centres);

#endif
