#include "vision/cells.h"

#include "core/threads.h"

#include <math.h>
#include <string.h>

/* The cell of a point, as half-open ranges of pixels. */
typedef struct cell {
  int64_t top, bottom, left, right;
} cell;

static int64_t border(int64_t point, int64_t count, int64_t first, int64_t step, int64_t length) {
  return point == 0 ? 0 : point == count ? length : first + point * step - step / 2;
}

static cell cell_of(const dt_grid *grid, int64_t point) {
  const int64_t i = point % grid->rows, j = point / grid->rows;
  return (cell){border(i, grid->rows, grid->top, grid->step, grid->image_rows),
                border(i + 1, grid->rows, grid->top, grid->step, grid->image_rows),
                border(j, grid->cols, grid->left, grid->step, grid->image_cols),
                border(j + 1, grid->cols, grid->left, grid->step, grid->image_cols)};
}

static float share_of_pixel(cell box) {
  return 1 / (float)((box.bottom - box.top) * (box.right - box.left));
}

static int64_t pixel_tasks(const dt_image *image) { return image->rows * image->cols / 16384; }

dt_status dt_cell_means(dt_context *context, const dt_image *image, const dt_grid *grid,
                        const dt_matrix *means) {
  DT_PARALLEL_FOR_STATIC(context, pixel_tasks(image))
  for (int64_t point = 0; point < dt_grid_points(grid); point++) {
    const cell box = cell_of(grid, point);
    for (int64_t c = 0; c < image->channels && !dt_cancelled(context); c++) {
      const float *plane = dt_channel(image, c).data;
      double sum = 0;
      for (int64_t j = box.left; j < box.right; j++) {
        for (int64_t i = box.top; i < box.bottom; i++) sum += plane[i + j * image->rows];
      }
      dt_put(means, c + point * image->channels, sum * share_of_pixel(box));
    }
  }
  return dt_poll(context);
}

typedef struct binning {
  const float *plane;
  float low, scale, last;
  int stride;
} binning;

/* Inlined for each number of channels, so that its loops unroll. */
static inline __attribute__((always_inline)) void
count_cell(const binning *axes, int channels, int64_t rows, cell box, float *histogram) {
  const float share = share_of_pixel(box);
  const int corners = 1 << channels;
  for (int64_t j = box.left; j < box.right; j++) {
    for (int64_t k = box.top + j * rows; k < box.bottom + j * rows; k++) {
      float weights[1 << DT_MAX_JOINT_CHANNELS] = {share};
      int offsets[1 << DT_MAX_JOINT_CHANNELS] = {0}, corner = 0;
#pragma GCC unroll 3
      for (int c = 0; c < channels; c++) {
        float place = (axes[c].plane[k] - axes[c].low) * axes[c].scale;
        place = place > 0 ? place : 0;
        place = place < axes[c].last ? place : axes[c].last;
        const int below = (int)place, known = 1 << c;
        corner += below * axes[c].stride;
#pragma GCC unroll 4
        for (int w = 0; w < known; w++) {
          weights[w + known] = weights[w] * (place - (float)below);
          weights[w] -= weights[w + known];
          offsets[w + known] = offsets[w] + axes[c].stride;
        }
      }
#pragma GCC unroll 8
      for (int w = 0; w < corners; w++) histogram[corner + offsets[w]] += weights[w];
    }
  }
}

dt_status dt_cell_histograms(dt_context *context, const dt_image *image, const dt_grid *grid,
                             const dt_bins *bins, const dt_matrix *histograms) {
  binning axes[DT_MAX_JOINT_CHANNELS] = {0};
  for (int c = 0, stride = 1; c < image->channels; stride *= (int)bins[c++].count) {
    const double last = (double)bins[c].count - 1;
    axes[c] =
        (binning){dt_channel(image, c).data, (float)bins[c].low,
                  (float)(last / (bins[c].high - bins[c].low)), nextafterf((float)last, 0), stride};
  }
  DT_PARALLEL_FOR_STATIC(context, pixel_tasks(image))
  for (int64_t point = 0; point < dt_grid_points(grid); point++) {
    if (dt_cancelled(context)) continue;
    float *histogram = memset(dt_column(histograms, point), 0, histograms->rows * sizeof(float));
    if (image->channels == 1) count_cell(axes, 1, image->rows, cell_of(grid, point), histogram);
    if (image->channels == 2) count_cell(axes, 2, image->rows, cell_of(grid, point), histogram);
    if (image->channels == 3) count_cell(axes, 3, image->rows, cell_of(grid, point), histogram);
  }
  return dt_poll(context);
}

enum { SPAN = 4 };

/* The nearest points along one side, with Gaussian weights. */
typedef struct nearby {
  int64_t points[SPAN];
  float weights[SPAN];
} nearby;

static nearby points_near(int64_t pixel, int64_t first, int64_t step, int64_t count) {
  const double place = (double)dt_clamp(pixel - first, 0, (count - 1) * step) / (double)step,
               spread = 0.8;
  nearby found;
  for (int k = 0; k < SPAN; k++) {
    const int64_t point = (int64_t)place - 1 + k;
    found.points[k] = dt_clamp(point, 0, count - 1);
    found.weights[k] = (float)exp(-0.5 * pow(((double)point - place) / spread, 2));
  }
  return found;
}

typedef struct upsampling {
  const dt_image *guide;
  const float *means, *values;
  int64_t depth, grid_rows;
  float sharpness;
} upsampling;

static void blend_pixel(const upsampling *job, int64_t pixel, const nearby *down,
                        const nearby *across, float *restrict result) {
  const int64_t channels = job->guide->channels, plane = job->guide->rows * job->guide->cols;
  float total = 0;
  memset(result, 0, job->depth * sizeof *result);
  for (int k = 0; k < SPAN * SPAN; k++) {
    const int64_t point = down->points[k % SPAN] + across->points[k / SPAN] * job->grid_rows;
    float distance = 0;
    for (int64_t c = 0; c < channels; c++) {
      const float gap = job->guide->pixels[pixel + c * plane] - job->means[c + point * channels];
      distance += gap * gap;
    }
    const float unlike = 1 + (distance * job->sharpness < 1e9F ? distance * job->sharpness : 1e9F);
    const float weight = down->weights[k % SPAN] * across->weights[k / SPAN] / (unlike * unlike);
    for (int64_t c = 0; c < job->depth; c++)
      result[c] += weight * job->values[c + point * job->depth];
    total += weight;
  }
  for (int64_t c = 0; c < job->depth; c++) result[c] /= total;
}

dt_status dt_interpolate_guided(dt_context *context, const dt_grid *grid, const dt_matrix *values,
                                const dt_image *guide, double contrast, const dt_matrix *result) {
  dt_matrix means;
  nearby *down;
  DT_TRY(dt_matrix_new(context, DT_F32, guide->channels, dt_grid_points(grid), &means));
  DT_TRY(dt_cell_means(context, guide, grid, &means));
  DT_ALLOC(context, down, guide->rows);
  for (int64_t i = 0; i < guide->rows; i++)
    down[i] = points_near(i, grid->top, grid->step, grid->rows);
  const upsampling job = {guide,        means.data, values->data,
                          values->rows, grid->rows, (float)(1 / (contrast * contrast))};
  DT_PARALLEL_FOR_STATIC(context, pixel_tasks(guide))
  for (int64_t j = 0; j < guide->cols; j++) {
    const nearby across = points_near(j, grid->left, grid->step, grid->cols);
    for (int64_t i = 0; i < guide->rows && !dt_cancelled(context); i++) {
      blend_pixel(&job, i + j * guide->rows, &down[i], &across,
                  dt_column(result, i + j * guide->rows));
    }
  }
  return dt_poll(context);
}
