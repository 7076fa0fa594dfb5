/* Dense SIFT (Lowe 2004) with a flat window, as VLFeat's fast form defines it. */
#ifndef DT_VISION_SIFT_H
#define DT_VISION_SIFT_H

#include "kernels/kernels.h"
#include "vision/grid.h"

typedef struct dt_sift_options {
  int64_t size; /* a patch's side in pixels: four cells */
  bool root;    /* RootSIFT (Arandjelovic and Zisserman 2012) */
} dt_sift_options;

enum { DT_MAX_PATCH = 1024 };

/* One unit descriptor, or a zero one where the picture is flat, for each point of `grid`. `grey`
 * is finite f32. Entry t + 8 (x + 4 y) is direction t in the cell x across and y down. */
dt_status dt_dense_sift(dt_context *context, const dt_matrix *grey, const dt_grid *grid,
                        const dt_sift_options *options, const dt_matrix *descriptors);

#endif
