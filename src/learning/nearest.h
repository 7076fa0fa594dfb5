/* The nearest centre to each signal. Signals are f32 or f64. */
#ifndef DT_LEARNING_NEAREST_H
#define DT_LEARNING_NEAREST_H

#include "core/matrix.h"

/* `scratch` is as long as the signal. */
double dt_squared_distance(const dt_context *context, const dt_matrix *centres, int32_t k,
                           const void *signal, void *scratch);

/* Gives labels from 1 (i32), and squared distances. */
dt_status dt_nearest_centres(dt_context *context, const dt_matrix *centres,
                             const dt_matrix *signals, const dt_matrix *labels,
                             const dt_matrix *distances);

#endif
