/* Regions of a picture: an i32 matrix with each pixel's region, from 1. Results that the caller
 * does not make are in working memory. */
#ifndef DT_VISION_REGIONS_H
#define DT_VISION_REGIONS_H

#include "core/sparse.h"
#include "vision/grid.h"

/* A 4-connected set of pixels with one label. Its box is inclusive, and from 0. */
typedef struct dt_piece {
  int32_t label, size, first; /* `first` is its earliest pixel */
  int32_t top, left, bottom, right;
} dt_piece;

typedef struct dt_pieces {
  int32_t count;
  int32_t *of_pixel; /* from 0 */
  dt_piece *list;    /* in the order of their first pixels */
} dt_pieces;

dt_status dt_find_pieces(dt_context *context, const dt_matrix *labels, dt_pieces *pieces);

/* The box about the pieces of a mask of 0 and 1 that have at least `least_share` of the size of the
 * largest. Its size is 0 if there are none. */
dt_status dt_bounding_box(dt_context *context, const dt_matrix *mask, double least_share,
                          dt_piece *box);

/* weights(p, r) is the share of region r's pixels that are nearest to point p. */
dt_status dt_region_weights(dt_context *context, const dt_matrix *regions, const dt_grid *grid,
                            dt_sparse *weights);

/* lengths(a, b), for a < b, counts the pairs of neighbouring pixels in those two regions. */
dt_status dt_region_borders(dt_context *context, const dt_matrix *regions, dt_sparse *lengths);

#endif
