#include "vision/colour.h"

#include "core/threads.h"

#include <math.h>

dt_status dt_rescale(dt_context *context, const dt_image *image, const double *low,
                     const double *high, const dt_image *result) {
  for (int64_t c = 0; c < result->channels; c++) {
    const float *source = dt_channel(image, image->channels == 1 ? 0 : c).data;
    const float offset = (float)low[c], scale = (float)(1 / (high[c] - low[c]));
    float *target = dt_channel(result, c).data;
    for (int64_t k = 0; k < image->rows * image->cols; k++)
      target[k] = (source[k] - offset) * scale;
    DT_TRY(dt_poll(context));
  }
  return DT_OK;
}

enum { TABLE_STEPS = 1024 };

/* A function on 0..1, by linear interpolation. */
static inline float look_up(const float *table, float x) {
  const float place = (x > 0 ? (x < 1 ? x : 1) : 0) * TABLE_STEPS;
  const int below = (int)place;
  return table[below] + (place - (float)below) * (table[below + 1] - table[below]);
}

dt_status dt_lab(dt_context *context, const dt_image *image, const dt_image *result) {
  if (image->channels != 1 && image->channels != 3) {
    return DT_FAIL(context, DT_INVALID, "the image must have 1 or 3 channels, not %" PRId64,
                   image->channels);
  }
  float linear[TABLE_STEPS + 2], root[TABLE_STEPS + 2];
  for (int k = 0; k < TABLE_STEPS + 2; k++) {
    const double x = (double)k / TABLE_STEPS;
    linear[k] = (float)(x > 0.04045 ? pow((x + 0.055) / 1.055, 2.4) : x / 12.92);
    root[k] = (float)(x > 0.008856 ? cbrt(x) : 7.787 * x + 16.0 / 116);
  }
  const int64_t count = image->rows * image->cols, next = image->channels == 3 ? count : 0;
  DT_PARALLEL_FOR_STATIC(context, count / 16384)
  for (int64_t j = 0; j < image->cols; j++) {
    for (int64_t k = j * image->rows; k < (j + 1) * image->rows && !dt_cancelled(context); k++) {
      /* Written about green, so that grey has exactly no colour. */
      const float green = look_up(linear, image->pixels[k + next]);
      const float red = look_up(linear, image->pixels[k]) - green,
                  blue = look_up(linear, image->pixels[k + 2 * next]) - green;
      const float x = look_up(root, green + 0.43395F * red + 0.18984F * blue);
      const float y = look_up(root, green + 0.21267F * red + 0.07217F * blue);
      const float z = look_up(root, green + 0.01776F * red + 0.87277F * blue);
      result->pixels[k] = 1.16F * y - 0.16F;
      result->pixels[k + count] = 5 * (x - y);
      result->pixels[k + 2 * count] = 2 * (y - z);
    }
  }
  return dt_poll(context);
}

static inline float soften(float difference, float knee) {
  return difference / (fabsf(difference) + knee);
}

dt_status dt_soft_gradients(dt_context *context, const dt_matrix *plane, double knee,
                            const dt_image *result) {
  const int64_t rows = plane->rows, last = rows - 1;
  const float twice = (float)(2 * knee);
  for (int64_t j = 0; j < plane->cols; j++) {
    DT_TRY(dt_poll(context));
    const float *own = dt_column(plane, j), *left = dt_column(plane, dt_max(j - 1, 0)),
                *right = dt_column(plane, dt_min(j + 1, plane->cols - 1));
    float *down = result->pixels + j * rows, *across = down + dt_count(plane);
    down[0] = down[last] = 0;
    for (int64_t i = 1; i < last; i++) down[i] = soften(own[i + 1] - own[i - 1], twice);
    for (int64_t i = 0; i < rows; i++) across[i] = soften(right[i] - left[i], twice);
  }
  return DT_OK;
}
