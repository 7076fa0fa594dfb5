/* Stretching sides of 1. Shapes line up from their first axis, so a matrix meets each plane of an
 * array. */
#ifndef DT_CORE_BROADCAST_H
#define DT_CORE_BROADCAST_H

#include "core/array.h"

/* The shape that both stretch to. */
dt_status dt_broadcast(dt_context *context, const dt_shape *a, const dt_shape *b, dt_shape *shape);

bool dt_stretches_to(const dt_shape *from, const dt_shape *to);

/* dt_load from `array` as if it were stretched to `shape`. */
void dt_load_stretched(const dt_array *array, const dt_shape *shape, int64_t first, int64_t count,
                       double *values);

/* The same of an f32 array, as it is. */
void dt_stretch_floats(const dt_array *array, const dt_shape *shape, int64_t first, int64_t count,
                       float *restrict values);

/* Its adjoint: adds each value to the entry of `sums` (f64) that it would be loaded from. */
void dt_add_folded(const dt_array *sums, const dt_shape *shape, int64_t first, int64_t count,
                   const double *values);

#endif
