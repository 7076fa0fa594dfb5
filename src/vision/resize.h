/* Resampling. */
#ifndef DT_VISION_RESIZE_H
#define DT_VISION_RESIZE_H

#include "core/image.h"

/* Fills `result` by a triangle filter, which widens when shrinking so that nothing aliases. */
dt_status dt_resize(dt_context *context, const dt_image *image, const dt_image *result);

#endif
