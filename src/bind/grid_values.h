/* A grid is a plain Lua table. */
#ifndef DT_BIND_GRID_VALUES_H
#define DT_BIND_GRID_VALUES_H

#include "bind/values.h"
#include "vision/grid.h"

void dt_push_grid(dt_call *call, const dt_grid *grid);

/* Unless `image` is NULL, the grid must be one of its size. */
dt_grid dt_grid_argument(dt_call *call, int index, const dt_image *image);

/* The first argument, which must be finite and have a column for each point. */
dt_matrix dt_grid_values_argument(dt_call *call, const dt_grid *grid);

/* Pushes the values smoothed by a Gaussian of `sigma` pixels. */
dt_matrix dt_push_smoothed(dt_call *call, const dt_matrix *values, const dt_grid *grid,
                           double sigma);

#endif
