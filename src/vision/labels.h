/* Pictures of labels. */
#ifndef DT_VISION_LABELS_H
#define DT_VISION_LABELS_H

#include "core/image.h"

/* Replaces each entry of `ids` that is from[k] by to[k]. All are i32, and `from` rises. Any other
 * entry is an error. */
dt_status dt_relabel(dt_context *context, const dt_matrix *ids, const dt_matrix *from,
                     const dt_matrix *to, const dt_matrix *result);

/* `image` in three channels, with each region of `labels` tinted and outlined in its label's hue.
 * Label 0 and the label `plain` are left as they are. */
dt_status dt_overlay(dt_context *context, const dt_image *image, const dt_matrix *labels,
                     int64_t plain, double opacity, const dt_image *result);

#endif
