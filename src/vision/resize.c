#include "vision/resize.h"

#include "core/threads.h"

#include <math.h>
#include <string.h>

/* New sample k is the sum over t < taps of weights[k * taps + t] times old sample firsts[k] + t. */
typedef struct filter {
  int64_t taps, *firsts;
  float *weights;
} filter;

static dt_status plan(dt_context *context, int64_t from, int64_t to, filter *side) {
  const double ratio = (double)from / (double)to, reach = fmax(1, ratio);
  side->taps = dt_min(from, (int64_t)ceil(2 * reach));
  DT_ALLOC(context, side->firsts, to);
  DT_ALLOC(context, side->weights, to * side->taps);
  for (int64_t k = 0; k < to; k++) {
    const double centre = ((double)k + 0.5) * ratio - 0.5;
    float *weights = side->weights + k * side->taps, total = 0;
    side->firsts[k] = dt_clamp((int64_t)floor(centre - reach) + 1, 0, from - side->taps);
    for (int64_t t = 0; t < side->taps; t++)
      total += weights[t] = (float)fmax(0, reach - fabs((double)(side->firsts[k] + t) - centre));
    for (int64_t t = 0; t < side->taps; t++) weights[t] /= total;
  }
  return DT_OK;
}

dt_status dt_resize(dt_context *context, const dt_image *image, const dt_image *result) {
  const int64_t tasks = result->cols * result->channels * image->rows / 65536;
  filter down, across;
  dt_matrix lines;
  DT_TRY(plan(context, image->rows, result->rows, &down));
  DT_TRY(plan(context, image->cols, result->cols, &across));
  DT_TRY(dt_matrix_new(context, DT_F32, image->rows + 16, dt_workers(context, tasks), &lines));
  DT_PARALLEL_FOR_STATIC(context, tasks)
  for (int64_t column = 0; column < result->cols * result->channels; column++) {
    if (dt_cancelled(context)) continue;
    const int64_t j = column % result->cols;
    const dt_matrix plane = dt_channel(image, column / result->cols);
    float *line = memset(dt_column(&lines, dt_worker()), 0, image->rows * sizeof *line);
    for (int64_t t = 0; t < across.taps; t++) {
      const float *source = dt_column(&plane, across.firsts[j] + t),
                  weight = across.weights[j * across.taps + t];
      for (int64_t i = 0; i < image->rows; i++) line[i] += weight * source[i];
    }
    for (int64_t i = 0; i < result->rows; i++) {
      float sum = 0;
      for (int64_t t = 0; t < down.taps; t++)
        sum += down.weights[i * down.taps + t] * line[down.firsts[i] + t];
      result->pixels[i + column * result->rows] = sum;
    }
  }
  return dt_poll(context);
}
