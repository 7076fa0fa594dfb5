/* A cell is the sum of the orientation planes under a triangle. Neighbouring descriptors share
 * cells, so each is pooled once: down every column of pixels, then across. */
#include "vision/sift.h"

#include "core/threads.h"

#include <math.h>

enum { SIDE_CELLS = 4, STRIP = 16 };

/* The cell centres along one side. */
typedef struct axis {
  int64_t count;
  int64_t *centres; /* distinct and rising */
  int64_t *slots;   /* cell c of point p has centres[slots[SIDE_CELLS * p + c]] */
} axis;

static dt_status plan_axis(dt_context *context, int64_t first, int64_t points, int64_t step,
                           int64_t bin, axis *side) {
  DT_ALLOC(context, side->centres, SIDE_CELLS * points);
  DT_ALLOC(context, side->slots, SIDE_CELLS * points);
  int64_t next[SIDE_CELLS] = {0}; /* a merge of the four rising lists */
  for (side->count = 0; next[SIDE_CELLS - 1] < points; side->count++) {
    int64_t offset = INT64_MAX;
    for (int c = 0; c < SIDE_CELLS; c++) {
      if (next[c] < points) offset = dt_min(offset, next[c] * step + c * bin);
    }
    for (int c = 0; c < SIDE_CELLS; c++) {
      if (next[c] == points || next[c] * step + c * bin != offset) continue;
      side->slots[SIDE_CELLS * next[c]++ + c] = side->count;
    }
    side->centres[side->count] = first - (SIDE_CELLS - 1) * bin / 2 + offset;
  }
  return DT_OK;
}

/* The flat window gives each cell the mean, over its triangle, of a Gaussian two cells wide. */
static void weigh_cells(int64_t bin, float weights[DT_SIFT_CELLS]) {
  double means[SIDE_CELLS] = {0};
  for (int c = 0; c < SIDE_CELLS; c++) {
    for (int64_t d = 1 - bin; d < bin; d++) {
      double z = ((double)d / (double)bin + c - 0.5 * (SIDE_CELLS - 1)) / 2;
      means[c] += exp(-0.5 * z * z) / (double)((2 * bin - 1) * bin);
    }
  }
  for (int c = 0; c < DT_SIFT_CELLS; c++) {
    weights[c] = (float)(means[c % SIDE_CELLS] * means[c / SIDE_CELLS]);
  }
}

static dt_status pool_cells(dt_context *context, const dt_matrix *grey, int64_t bin,
                            const axis *down, const axis *across, dt_matrix *cells) {
  const int64_t width = DT_ORIENTATIONS * down->count, strips = dt_ceil_div(grey->cols, STRIP);
  const dt_kernels *kernels = context->kernels;
  dt_matrix histograms, columns;
  DT_TRY(dt_matrix_new(context, DT_F32, width, across->count, cells));
  DT_TRY(dt_matrix_new(context, DT_F32, width, grey->cols, &columns));
  DT_TRY(dt_matrix_new(context, DT_F32, DT_ORIENTATIONS * grey->rows, dt_workers(context, strips),
                       &histograms));
  DT_PARALLEL_FOR_STATIC(context, strips)
  for (int64_t j = 0; j < grey->cols; j++) {
    if (dt_cancelled(context)) continue;
    float *line = dt_column(&histograms, dt_worker());
    kernels->orient(grey, j, line);
    kernels->pool(line, grey->rows, DT_ORIENTATIONS, bin, down->centres, down->count,
                  dt_column(&columns, j));
  }
  DT_PARALLEL_FOR_STATIC(context, strips)
  for (int64_t j = 0; j < across->count; j++) {
    if (dt_cancelled(context)) continue;
    kernels->pool(columns.data, grey->cols, width, bin, across->centres + j, 1,
                  dt_column(cells, j));
  }
  return dt_poll(context);
}

dt_status dt_dense_sift(dt_context *context, const dt_matrix *grey, const dt_grid *grid,
                        const dt_sift_options *options, const dt_matrix *descriptors) {
  if (options->size % SIDE_CELLS != 0 || options->size < 1 || options->size > DT_MAX_PATCH) {
    return DT_FAIL(context, DT_INVALID, "size must be a multiple of 4 up to %d, not %" PRId64,
                   DT_MAX_PATCH, options->size);
  }
  const int64_t bin = options->size / SIDE_CELLS;
  axis down, across;
  dt_matrix pooled;
  float weights[DT_SIFT_CELLS];
  DT_TRY(plan_axis(context, grid->top, grid->rows, grid->step, bin, &down));
  DT_TRY(plan_axis(context, grid->left, grid->cols, grid->step, bin, &across));
  DT_TRY(pool_cells(context, grey, bin, &down, &across, &pooled));
  weigh_cells(bin, weights);
  DT_PARALLEL_FOR_STATIC(context, dt_ceil_div(dt_grid_points(grid), DT_CHUNK))
  for (int64_t j = 0; j < grid->cols; j++) {
    const float *lines[SIDE_CELLS], *cells[DT_SIFT_CELLS];
    for (int x = 0; x < SIDE_CELLS; x++) {
      lines[x] = dt_column(&pooled, across.slots[SIDE_CELLS * j + x]);
    }
    for (int64_t i = 0; i < grid->rows && !dt_cancelled(context); i++) {
      for (int c = 0; c < DT_SIFT_CELLS; c++) {
        cells[c] =
            lines[c % SIDE_CELLS] + DT_ORIENTATIONS * down.slots[SIDE_CELLS * i + c / SIDE_CELLS];
      }
      context->kernels->describe(cells, weights, options->root,
                                 dt_column(descriptors, i + j * grid->rows));
    }
  }
  return dt_poll(context);
}
