/* Photos from and to files. */
#ifndef DT_IO_PHOTO_H
#define DT_IO_PHOTO_H

#include "io/raster.h"

/* The shape of a raster's image: upright, and without alpha. */
dt_image dt_photo_shape(const dt_raster *raster);

dt_status dt_raster_to_image(dt_context *context, const dt_raster *raster, const dt_image *image);

/* An 8-bit PNG or JPEG of one or three channels. Values outside 0..1 are clipped. */
dt_status dt_write_photo(dt_context *context, const char *path, const dt_image *image, bool jpeg);

#endif
