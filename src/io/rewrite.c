#include "io/rewrite.h"

#include "io/codecs.h"
#include "io/decode.h"
#include "io/photo.h"
#include "io/tiff_file.h"
#include "io/tiff_rewrite.h"

#include <math.h>

static int64_t sample_of(const dt_raster *raster, int64_t k) {
  return raster->deep ? ((const uint16_t *)raster->bytes)[k] : raster->bytes[k];
}

static bool has_opacity(const dt_raster *raster) {
  bool found = raster->legend.alpha;
  for (int k = 0; k < raster->legend.colours; k++)
    found |= raster->legend.palette[k][3] < UINT8_MAX;
  return found;
}

/* The upright samples of the image, with the opacities of `old`. */
static dt_status fill_raster(dt_context *context, const dt_image *image, const dt_raster *old,
                             int white, dt_raster *raster) {
  const bool alpha = has_opacity(old);
  const dt_upright view = dt_turn_upright(old->rows, old->cols, old->orientation);
  const bool turned = old->orientation >= 5 && old->orientation <= 8;
  DT_TRY(dt_raster_new(context, image->rows, image->cols, image->channels + alpha, white, raster));
  raster->legend.alpha = alpha;
  raster->calibration = old->calibration;
  for (int axis = 0; axis < 2; axis++)
    raster->calibration.density[axis] = old->calibration.density[axis != turned];
  for (int64_t j = 0; j < old->cols; j++) {
    DT_TRY(dt_poll(context));
    for (int64_t i = 0; i < old->rows; i++) {
      const int64_t pixel = view.first + i * view.down + j * view.across,
                    first = (pixel % view.rows * view.cols + pixel / view.rows) * raster->channels;
      for (int64_t c = 0; c < image->channels; c++) {
        const float value = image->pixels[pixel + c * view.rows * view.cols];
        dt_set_sample(raster, first + c, lrintf(fminf(fmaxf(value, 0), 1) * (float)white));
      }
      if (!alpha) continue;
      const int64_t last = sample_of(old, (i * old->cols + j + 1) * old->channels - 1);
      dt_set_sample(raster, first + image->channels,
                    old->legend.alpha ? last : old->legend.palette[last][3]);
    }
  }
  return DT_OK;
}

dt_status dt_rewrite(dt_context *context, const char *path, const dt_image *image, const char *like,
                     bool every_band, const dt_image *kept) {
  if (dt_is_tiff(like)) return dt_rewrite_tiff(context, path, image, like, every_band, kept);
  dt_buffer content;
  dt_raster old, raster;
  DT_TRY(dt_read_file(context, like, &content));
  DT_TRY(dt_decode_raster(context, &content, &old));
  const dt_image shape = dt_photo_shape(&old);
  if (shape.rows != image->rows || shape.cols != image->cols || shape.channels != image->channels)
    return DT_FAIL(context, DT_INVALID, "%s has changed since it was read", like);
  const int kind = content.bytes[0];
  const int white = kind == 'P' && old.legend.white > 1 ? (int)old.legend.white
                    : old.deep                          ? UINT16_MAX
                                                        : UINT8_MAX;
  DT_TRY(fill_raster(context, image, &old, white, &raster));
  dt_draft draft;
  DT_TRY(dt_draft_open(context, path, &draft));
  return dt_draft_close(context, &draft,
                        (kind == 'P'    ? dt_encode_pnm
                         : kind == 'B'  ? dt_encode_bmp
                         : kind == 0xff ? dt_encode_jpeg
                                        : dt_encode_png)(context, &raster, draft.stream));
}
