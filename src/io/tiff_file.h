/* TIFF files, through libtiff. A picture's channels are the samples of each page in turn. Pages of
 * another size, and overviews, are left out. */
#ifndef DT_IO_TIFF_FILE_H
#define DT_IO_TIFF_FILE_H

#include "io/mask.h"

/* Whether the file starts as a TIFF or a BigTIFF does. */
bool dt_is_tiff(const char *path);

/* The upright shape, with no pixels. It counts a channel of alpha. */
dt_status dt_tiff_shape(dt_context *context, const char *path, dt_image *shape);

/* Fills an image of that shape. Whole numbers are divided by the greatest of their type, and floats
 * are kept. A last channel that only marks what is opaque is then taken off `image->channels`. NaN
 * and infinity become their channel's mean, and are counted in `gaps`. */
dt_status dt_read_tiff(dt_context *context, const char *path, dt_image *image, int64_t *gaps);

/* The samples of a mask, which must be whole numbers from 0 to 65535, in working memory. */
dt_status dt_read_tiff_raster(dt_context *context, const char *path, dt_raster *raster,
                              dt_matrix *palette);

/* Both writers copy the GeoTIFF tags of the file `like`, unless that is NULL or no TIFF. */

/* Float samples: RGB if `colour`, and otherwise a page for each channel. */
dt_status dt_write_tiff(dt_context *context, const char *path, const dt_image *image, bool colour,
                        const char *like);

dt_status dt_write_tiff_mask(dt_context *context, const char *path, const dt_mask *mask,
                             const char *like);

#endif
