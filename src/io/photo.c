#include "io/photo.h"

#include <math.h>
#include <stb/stb_image_write.h>

dt_image dt_photo_shape(const dt_raster *raster) {
  const dt_upright view = dt_turn_upright(raster);
  return (dt_image){view.rows, view.cols, raster->channels < 3 ? 1 : 3, NULL};
}

dt_status dt_raster_to_image(dt_context *context, const dt_raster *raster, const dt_image *image) {
  const dt_upright view = dt_turn_upright(raster);
  const float white = (float)raster->white;
  for (int64_t j = 0; j < view.cols; j++) {
    DT_TRY(dt_poll(context));
    for (int64_t c = 0; c < image->channels; c++) {
      const uint16_t *source = raster->samples + view.first + j * view.across + c;
      float *target = image->pixels + (c * view.cols + j) * view.rows;
      for (int64_t i = 0; i < view.rows; i++) target[i] = (float)source[i * view.down] / white;
    }
  }
  return DT_OK;
}

/* Closing the draft finds a failed write. */
static void append(void *stream, void *bytes, int size) { fwrite(bytes, 1, size, stream); }

dt_status dt_write_photo(dt_context *context, const char *path, const dt_image *image, bool jpeg) {
  enum { JPEG_QUALITY = 95, JPEG_MAX_SIDE = 65535 };
  const int rows = (int)image->rows, cols = (int)image->cols, channels = (int)image->channels;
  if (channels != 1 && channels != 3)
    return DT_FAIL(context, DT_INVALID, "only a TIFF holds %d channels", channels);
  if (jpeg && dt_max(rows, cols) > JPEG_MAX_SIDE) {
    return DT_FAIL(context, DT_INVALID, "a JPEG's side is at most %d pixels", JPEG_MAX_SIDE);
  }
  uint8_t *samples;
  DT_ALLOC(context, samples, image->rows * cols * channels);
  const float *next = image->pixels;
  for (int64_t c = 0; c < channels; c++) {
    for (int64_t j = 0; j < cols; j++) {
      DT_TRY(dt_poll(context));
      for (int64_t i = 0; i < rows; i++) {
        float level = fminf(fmaxf(*next++, 0), 1) * UINT8_MAX;
        samples[(i * cols + j) * channels + c] = (uint8_t)lrintf(level);
      }
    }
  }
  dt_draft draft;
  DT_TRY(dt_draft_open(context, path, &draft));
  bool encoded =
      jpeg ? stbi_write_jpg_to_func(append, draft.stream, cols, rows, channels, samples,
                                    JPEG_QUALITY)
           : stbi_write_png_to_func(append, draft.stream, cols, rows, channels, samples, 0);
  return dt_draft_close(context, &draft,
                        encoded ? DT_OK : DT_FAIL(context, DT_NO_MEMORY, "not enough memory"));
}
