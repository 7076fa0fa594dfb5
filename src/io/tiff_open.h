/* What reading and writing TIFF share. */
#ifndef DT_IO_TIFF_OPEN_H
#define DT_IO_TIFF_OPEN_H

#include "io/tiff_file.h"

#include <tiffio.h>

/* As TIFFOpen, but errors go to the context's message, and warnings nowhere. */
TIFF *dt_open_tiff(dt_context *context, const char *path, const char *mode);

#endif
