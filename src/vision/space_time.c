#include "vision/space_time.h"

#include "core/threads.h"
#include "kernels/kernels.h"

#include <math.h>
#include <string.h>

static void orient_flow(const dt_image *flows, int64_t time, int64_t j, float *histograms) {
  const float *down = flows->pixels + (2 * time * flows->cols + j) * flows->rows,
              *across = down + flows->rows * flows->cols;
  memset(histograms, 0, flows->rows * DT_ORIENTATIONS * sizeof *histograms);
  for (int64_t i = 0; i < flows->rows; i++, histograms += DT_ORIENTATIONS) {
    const float length = hypotf(down[i], across[i]),
                angle = DT_ORIENTATIONS * (1 + atan2f(down[i], across[i]) / (float)(2 * M_PI));
    if (!isfinite(length)) continue;
    const int bin = (int)angle;
    histograms[bin % DT_ORIENTATIONS] = length * (1 + (float)bin - angle);
    histograms[(bin + 1) % DT_ORIENTATIONS] = length * (angle - (float)bin);
  }
}

static void saturate(float *histograms, int64_t count, float knee) {
  for (int64_t i = 0; i < count; i++, histograms += DT_ORIENTATIONS) {
    float length = knee;
    for (int t = 0; t < DT_ORIENTATIONS; t++) length += histograms[t];
    for (int t = 0; t < DT_ORIENTATIONS; t++) histograms[t] /= length;
  }
}

static void finish_cell(const float *sums, float total, float scale, float *cell) {
  float rest = 1;
  for (int t = 0; t < DT_ORIENTATIONS; t++) {
    cell[t] = scale * sqrtf(sums[t] / total);
    rest -= sums[t] / total;
  }
  cell[DT_ORIENTATIONS] = rest > 0 ? scale * sqrtf(rest) : 0;
}

dt_status dt_space_time_histograms(dt_context *context, const dt_image *times, const dt_grid *grid,
                                   const dt_space_time_options *options,
                                   const dt_matrix *descriptors) {
  const int64_t count = descriptors->rows / DT_SPACE_TIME_LENGTH,
                bin = dt_max(1, options->size / 2);
  const int64_t width = 2 * grid->rows * DT_ORIENTATIONS, tasks = times->rows * times->cols / 16384;
  const float total = (float)pow((double)bin, 4), scale = 0.5F / sqrtf((float)count);
  int64_t *centres;
  dt_matrix lines, columns;
  DT_ALLOC(context, centres, 2 * grid->rows);
  DT_TRY(dt_matrix_new(context, DT_F32, dt_max(width, DT_ORIENTATIONS * times->rows),
                       dt_workers(context, tasks), &lines));
  DT_TRY(dt_matrix_new(context, DT_F32, width, times->cols, &columns));
  for (int64_t k = 0; k < 2 * grid->rows; k++)
    centres[k] = grid->top + k / 2 * grid->step + k % 2 * bin - bin / 2;
  for (int64_t time = 0; time < count; time++) {
    const dt_matrix frame = dt_channel(times, time);
    DT_PARALLEL_FOR_STATIC(context, tasks)
    for (int64_t j = 0; j < times->cols; j++) {
      if (dt_cancelled(context)) continue;
      float *line = dt_column(&lines, dt_worker());
      if (options->gradients) {
        context->kernels->orient(&frame, j, line);
      } else {
        orient_flow(times, time, j, line);
      }
      saturate(line, times->rows, (float)options->knee);
      context->kernels->pool(line, times->rows, DT_ORIENTATIONS, bin, centres, 2 * grid->rows,
                             dt_column(&columns, j));
    }
    DT_PARALLEL_FOR_STATIC(context, tasks)
    for (int64_t j = 0; j < 2 * grid->cols; j++) {
      if (dt_cancelled(context)) continue;
      const int64_t centre = grid->left + j / 2 * grid->step + j % 2 * bin - bin / 2;
      float *line = dt_column(&lines, dt_worker());
      context->kernels->pool(columns.data, times->cols, width, bin, &centre, 1, line);
      for (int64_t i = 0; i < 2 * grid->rows; i++) {
        float *descriptor = dt_column(descriptors, i / 2 + j / 2 * grid->rows);
        finish_cell(line + i * DT_ORIENTATIONS, total, scale,
                    descriptor + (4 * time + 2 * (j % 2) + i % 2) * DT_SPACE_TIME_BINS);
      }
    }
    DT_TRY(dt_poll(context));
  }
  return DT_OK;
}
