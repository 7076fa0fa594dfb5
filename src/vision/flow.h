/* Dense optical flow: iterative Lucas-Kanade over a pyramid (Le Besnerais and Champagnat 2005). */
#ifndef DT_VISION_FLOW_H
#define DT_VISION_FLOW_H

#include "core/image.h"

typedef struct dt_flow_options {
  int64_t radius;     /* of the triangular window, in pixels of each level */
  int64_t iterations; /* at each level */
} dt_flow_options;

/* `flow` receives two channels, down and across, with first(p) near second(p + flow(p)). Both
 * pictures are finite f32, and of its size. */
dt_status dt_flow(dt_context *context, const dt_matrix *first, const dt_matrix *second,
                  const dt_flow_options *options, const dt_image *flow);

#endif
