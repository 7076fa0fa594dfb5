/* Histograms of gradients or of flow over small space-time cells (after Laptev and others 2008). */
#ifndef DT_VISION_SPACE_TIME_H
#define DT_VISION_SPACE_TIME_H

#include "core/image.h"
#include "vision/grid.h"

typedef struct dt_space_time_options {
  bool gradients; /* each channel is a frame, whose gradients count; or else each two are a flow */
  int64_t size;   /* the side of the 2 x 2 cells together, in pixels */
  double knee;
} dt_space_time_options;

/* A cell has eight directions, and then a bin for none. */
enum { DT_SPACE_TIME_BINS = 9, DT_SPACE_TIME_LENGTH = 4 * DT_SPACE_TIME_BINS };

/* A vector of length m gives m / (m + knee) to its direction and the rest to none. `descriptors`
 * (f32) receives the roots of each cell's shares, for one time after another, in columns of norm 1.
 */
dt_status dt_space_time_histograms(dt_context *context, const dt_image *times, const dt_grid *grid,
                                   const dt_space_time_options *options,
                                   const dt_matrix *descriptors);

#endif
