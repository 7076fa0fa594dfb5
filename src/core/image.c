#include "core/image.h"

#include "core/reduce.h"

dt_status dt_check_picture_size(dt_context *context, int64_t rows, int64_t cols) {
  if (rows < 1 || cols < 1) return DT_FAIL(context, DT_INVALID, "the picture is empty");
  if (rows > DT_MAX_PIXELS / cols) {
    return DT_FAIL(context, DT_INVALID,
                   "a picture of " DT_SHAPE " is too large: the limit is 2^28 pixels", rows, cols);
  }
  return DT_OK;
}

dt_status dt_image_new(dt_context *context, int64_t rows, int64_t cols, int64_t channels,
                       dt_image *image) {
  DT_TRY(dt_check_picture_size(context, rows, cols));
  *image = (dt_image){rows, cols, channels, NULL};
  DT_ALLOC(context, image->pixels, rows * cols * channels);
  return DT_OK;
}

dt_status dt_grey(dt_context *context, const dt_image *image, dt_matrix *grey) {
  *grey = dt_channel(image, 0);
  if (image->channels == 1) return DT_OK;
  DT_TRY(dt_matrix_new(context, DT_F32, image->rows, image->cols, grey));
  dt_matrix planes = dt_planes(image);
  if (image->channels != 3) return dt_reduce(context, DT_MEAN, &planes, DT_ACROSS, grey);
  const float *red = image->pixels, *green = red + planes.rows, *blue = green + planes.rows;
  float *luma = grey->data;
  /* Written about green, so that three equal channels give exactly their value. */
  for (int64_t k = 0; k < planes.rows; k++) {
    luma[k] = green[k] + 0.299F * (red[k] - green[k]) + 0.114F * (blue[k] - green[k]);
  }
  return DT_OK;
}
