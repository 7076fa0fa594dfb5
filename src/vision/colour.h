/* Maps of pixels' values. The caller makes each result. */
#ifndef DT_VISION_COLOUR_H
#define DT_VISION_COLOUR_H

#include "core/image.h"

/* Channel c of the result is (channel c - low[c]) / (high[c] - low[c]). A single channel serves for
 * all. */
dt_status dt_rescale(dt_context *context, const dt_image *image, const double *low,
                     const double *high, const dt_image *result);

/* CIELAB (D65) of one or three sRGB channels clipped to 0..1, divided by 100. */
dt_status dt_lab(dt_context *context, const dt_image *image, const dt_image *result);

/* Two channels: the central differences g down and across `plane`, as g / (|g| + knee). */
dt_status dt_soft_gradients(dt_context *context, const dt_matrix *plane, double knee,
                            const dt_image *result);

#endif
