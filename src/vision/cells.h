/* Summaries of the pixels about each point of a grid, and the way back from points to pixels. A
 * point's cell is the pixels nearest to it. The caller makes each result, in f32. */
#ifndef DT_VISION_CELLS_H
#define DT_VISION_CELLS_H

#include "vision/grid.h"

/* The mean of each channel over each cell: channels x points. */
dt_status dt_cell_means(dt_context *context, const dt_image *image, const dt_grid *grid,
                        const dt_matrix *means);

enum { DT_MAX_JOINT_CHANNELS = 3 };

/* The centres of a channel's bins, at least two, lie evenly from `low` to `high`. */
typedef struct dt_bins {
  int64_t count;
  double low, high;
} dt_bins;

/* The joint histogram of the channels over each cell, summing to 1, with the first channel's bin
 * changing fastest. A pixel is shared linearly between the nearest bins. */
dt_status dt_cell_histograms(dt_context *context, const dt_image *image, const dt_grid *grid,
                             const dt_bins *bins, const dt_matrix *histograms);

/* Joint bilateral upsampling (Kopf and others 2007): a pixel averages the `values` of the 4 x 4
 * nearest points, each weighted by its nearness and by 1 / (1 + d^2 / contrast^2)^2, where d is the
 * distance in `guide` from the pixel to the mean of the point's cell. `values` is f32. */
dt_status dt_interpolate_guided(dt_context *context, const dt_grid *grid, const dt_matrix *values,
                                const dt_image *guide, double contrast, const dt_matrix *result);

#endif
