#include "vision/labels.h"

#include <math.h>
#include <stdlib.h>

static int compare_ids(const void *a, const void *b) {
  int32_t first = *(const int32_t *)a, second = *(const int32_t *)b;
  return (first > second) - (first < second);
}

dt_status dt_relabel(dt_context *context, const dt_matrix *ids, const dt_matrix *from,
                     const dt_matrix *to, const dt_matrix *result) {
  const int32_t *source = ids->data, *keys = from->data, *values = to->data, *found = NULL;
  int32_t *target = result->data;
  for (int64_t k = 0; k < dt_count(ids); k++) {
    if (!found || *found != source[k]) {
      DT_TRY(dt_poll(context));
      found = bsearch(&source[k], keys, dt_count(from), sizeof *keys, compare_ids);
      if (!found) return DT_FAIL(context, DT_INVALID, "the value %d has no class", source[k]);
    }
    target[k] = values[found - keys];
  }
  return DT_OK;
}

/* Steps of the golden ratio round the colour wheel keep near labels far apart. Label 2, the
 * foreground of two classes, is red. */
static double hue_channel(double label, int64_t channel) {
  double turn = (label - 2) * 0.618034 - (double)channel / 3;
  return fmin(1, fmax(0, fabs(6 * (turn - floor(turn)) - 3) - 1));
}

static bool is_on_outline(const dt_matrix *labels, int64_t i, int64_t j) {
  const int64_t rows = labels->rows, k = i + j * rows;
  const double label = dt_get(labels, k);
  return (i > 0 && dt_get(labels, k - 1) != label) ||
         (i + 1 < rows && dt_get(labels, k + 1) != label) ||
         (j > 0 && dt_get(labels, k - rows) != label) ||
         (j + 1 < labels->cols && dt_get(labels, k + rows) != label);
}

dt_status dt_overlay(dt_context *context, const dt_image *image, const dt_matrix *labels,
                     int64_t plain, double opacity, const dt_image *result) {
  if (labels->rows != image->rows || labels->cols != image->cols) {
    return DT_FAIL(context, DT_INVALID, "the labels are " DT_SHAPE " but the image is " DT_SHAPE,
                   DT_SHAPE_OF(labels), DT_SHAPE_OF(image));
  }
  DT_TRY(dt_check_finite(context, labels, "the labels"));
  for (int64_t c = 0; c < 3; c++) {
    const float *source = dt_channel(image, image->channels == 3 ? c : 0).data;
    float *target = dt_channel(result, c).data;
    for (int64_t j = 0, k = 0; j < image->cols; j++) {
      DT_TRY(dt_poll(context));
      for (int64_t i = 0; i < image->rows; i++, k++) {
        double label = dt_get(labels, k), share = is_on_outline(labels, i, j) ? 1 : opacity;
        if (label == 0 || label == (double)plain) share = 0;
        target[k] = (float)(source[k] + share * (hue_channel(label, c) - source[k]));
      }
    }
  }
  return DT_OK;
}
