/* A picture saved in the form of the file that it came from: its format, depth, pages, resolution
 * and colour profile, and with that file's alpha and missing values. */
#ifndef DT_IO_REWRITE_H
#define DT_IO_REWRITE_H

#include "io/raster.h"

/* `image` has the shape that reading `like` gave. A palette becomes RGB, and a GIF a PNG. Where
 * `kept`, which has one channel or as many, is 0, a missing value is replaced too; it may be NULL.
 */
dt_status dt_rewrite(dt_context *context, const char *path, const dt_image *image, const char *like,
                     bool every_band, const dt_image *kept);

#endif
