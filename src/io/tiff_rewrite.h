/* dt_rewrite, for a TIFF. Each plane gets a page. Samples of an odd width get the next of 8, 16 and
 * 32 bits, and a palette, inks or YCbCr that were read as RGB stay so. */
#ifndef DT_IO_TIFF_REWRITE_H
#define DT_IO_TIFF_REWRITE_H

#include "io/raster.h"

dt_status dt_rewrite_tiff(dt_context *context, const char *path, const dt_image *image,
                          const char *like, bool every_band, const dt_image *kept);

#endif
