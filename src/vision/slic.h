/* SLIC superpixels (Achanta and others 2012): K-means on value and position, where each centre sees
 * only the pixels near it. */
#ifndef DT_VISION_SLIC_H
#define DT_VISION_SLIC_H

#include "core/image.h"

typedef struct dt_slic_options {
  int64_t size;       /* pixels between the starting centres */
  double compactness; /* the difference in value that counts as much as that distance */
  int64_t iterations;
} dt_slic_options;

/* Fills `regions` (i32) with connected regions, numbered from 1 to `count`. A piece smaller than a
 * quarter of size^2 joins a neighbour. */
dt_status dt_slic(dt_context *context, const dt_image *image, const dt_slic_options *options,
                  const dt_matrix *regions, int64_t *count);

#endif
