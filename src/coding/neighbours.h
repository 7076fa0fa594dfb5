/* Exact nearest neighbours. */
#ifndef DT_CODING_NEIGHBOURS_H
#define DT_CODING_NEIGHBOURS_H

#include "core/matrix.h"

/* Column j of `nearest` (i32) receives the indices, from 1, of the columns of `points` that are
 * nearest to query j, the nearest first. It has at most as many rows as there are points. */
dt_status dt_neighbours(dt_context *context, const dt_matrix *points, const dt_matrix *queries,
                        const dt_matrix *nearest);

/* The `count` greatest of `length` values, falling, and their places from 0. */
void dt_keep_greatest(const double *values, int64_t length, int64_t count, double *best,
                      int32_t *indices);

/* For each edge (i, j) of the i32 `edges`, the squared distance between columns i and j. */
dt_status dt_edge_distances(dt_context *context, const dt_matrix *values, const dt_matrix *edges,
                            const dt_matrix *distances);

#endif
