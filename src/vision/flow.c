/* With g the gradient and f the flow so far, each pixel asks for g'f_new = g'f + first - second(p +
 * f). Least squares over a window gives a 2 x 2 system. A small ridge pulls towards the window's
 * mean flow, which carries the coarser level's answer across flat regions. */
#include "vision/flow.h"

#include "core/threads.h"
#include "kernels/kernels.h"
#include "vision/resize.h"

#include <math.h>

/* What is summed over a window. The pooling kernel takes items of eight floats. */
enum { DD, DA, AA, D_SIDE, A_SIDE, DOWN, ACROSS, WEIGHT, TERMS };
enum { LEAST_SIDE = 12, MAX_LEVELS = 16 };

static const float RIDGE = 2e-5F; /* a squared gradient */

typedef struct level {
  dt_image pair, flow; /* the pair is the two pictures as channels */
} level;

static float sample(const float *plane, int64_t rows, int64_t cols, float row, float col) {
  row = row > 0 ? (row < (float)(rows - 1) ? row : (float)(rows - 1)) : 0;
  col = col > 0 ? (col < (float)(cols - 1) ? col : (float)(cols - 1)) : 0;
  const int64_t i = dt_min((int64_t)row, rows - 1), j = dt_min((int64_t)col, cols - 1),
                below = i + 1 < rows;
  const float *left = plane + i + j * rows, *right = left + (j + 1 < cols ? rows : 0),
              down = row - (float)i;
  const float a = left[0] + down * (left[below] - left[0]),
              b = right[0] + down * (right[below] - right[0]);
  return a + (col - (float)j) * (b - a);
}

static void pose_column(const level *here, const float *warped, int64_t j, float *terms) {
  const int64_t rows = here->flow.rows, cols = here->flow.cols;
  const int64_t own = j * rows, left = dt_max(j - 1, 0) * rows,
                right = dt_min(j + 1, cols - 1) * rows;
  const float *first = here->pair.pixels;
  for (int64_t i = 0; i < rows; i++, terms += TERMS) {
    const int64_t above = own + dt_max(i - 1, 0), below = own + dt_min(i + 1, rows - 1);
    const float down = here->flow.pixels[own + i],
                across = here->flow.pixels[own + i + rows * cols];
    const float row = (float)i + down, col = (float)j + across;
    const float seen =
        row >= 0 && col >= 0 && row <= (float)(rows - 1) && col <= (float)(cols - 1) ? 0.25F : 0;
    const float d = seen * (first[below] - first[above] + warped[below] - warped[above]);
    const float a =
        seen * (first[right + i] - first[left + i] + warped[right + i] - warped[left + i]);
    const float side = d * down + a * across + first[own + i] - warped[own + i];
    terms[DD] = d * d;
    terms[DA] = d * a;
    terms[AA] = a * a;
    terms[D_SIDE] = d * side;
    terms[A_SIDE] = a * side;
    terms[DOWN] = down;
    terms[ACROSS] = across;
    terms[WEIGHT] = 1;
  }
}

static void solve_column(const float *sums, const dt_image *flow, int64_t j) {
  float *down = flow->pixels + j * flow->rows, *across = down + flow->rows * flow->cols;
  for (int64_t i = 0; i < flow->rows; i++, sums += TERMS) {
    const float ridge = RIDGE + 1e-4F * (sums[DD] + sums[AA]) / sums[WEIGHT];
    const float dd = sums[DD] + ridge * sums[WEIGHT], aa = sums[AA] + ridge * sums[WEIGHT];
    const float d = sums[D_SIDE] + ridge * sums[DOWN], a = sums[A_SIDE] + ridge * sums[ACROSS];
    const float inverse = 1 / (dd * aa - sums[DA] * sums[DA]);
    down[i] = (aa * d - sums[DA] * a) * inverse;
    across[i] = (dd * a - sums[DA] * d) * inverse;
  }
}

static dt_status refine(dt_context *context, const level *here, const dt_flow_options *options) {
  const dt_block *mark = context->blocks;
  const int64_t rows = here->flow.rows, cols = here->flow.cols, tasks = rows * cols / 8192;
  const int64_t bin = dt_min(options->radius, dt_max(rows, cols)) + 1;
  const float *second = dt_channel(&here->pair, 1).data, *flow = here->flow.pixels;
  float *warped;
  int64_t *places;
  dt_matrix lines, columns;
  DT_ALLOC(context, warped, rows * cols);
  DT_ALLOC(context, places, rows);
  DT_TRY(dt_matrix_new(context, DT_F32, TERMS * rows, dt_workers(context, tasks), &lines));
  DT_TRY(dt_matrix_new(context, DT_F32, TERMS * rows, cols, &columns));
  for (int64_t i = 0; i < rows; i++) places[i] = i;
  for (int64_t iteration = 0; iteration < options->iterations; iteration++) {
    DT_PARALLEL_FOR_STATIC(context, tasks)
    for (int64_t j = 0; j < cols; j++) {
      for (int64_t i = 0, k = j * rows; i < rows; i++, k++)
        warped[k] =
            sample(second, rows, cols, (float)i + flow[k], (float)j + flow[k + rows * cols]);
    }
    DT_PARALLEL_FOR_STATIC(context, tasks)
    for (int64_t j = 0; j < cols; j++) {
      if (dt_cancelled(context)) continue;
      float *terms = dt_column(&lines, dt_worker());
      pose_column(here, warped, j, terms);
      context->kernels->pool(terms, rows, TERMS, bin, places, rows, dt_column(&columns, j));
    }
    DT_PARALLEL_FOR_STATIC(context, tasks)
    for (int64_t j = 0; j < cols; j++) {
      if (dt_cancelled(context)) continue;
      float *sums = dt_column(&lines, dt_worker());
      context->kernels->pool(columns.data, cols, TERMS * rows, bin, &(int64_t){j}, 1, sums);
      solve_column(sums, &here->flow, j);
    }
    DT_TRY(dt_poll(context));
  }
  dt_release(context, mark);
  return DT_OK;
}

static dt_status enlarge(dt_context *context, const dt_image *coarse, const dt_image *fine) {
  const int64_t count = fine->rows * fine->cols;
  const float zooms[] = {(float)fine->rows / (float)coarse->rows,
                         (float)fine->cols / (float)coarse->cols};
  DT_TRY(dt_resize(context, coarse, fine));
  for (int c = 0; c < 2; c++) {
    for (int64_t k = c * count; k < (c + 1) * count; k++) fine->pixels[k] *= zooms[c];
  }
  return DT_OK;
}

dt_status dt_flow(dt_context *context, const dt_matrix *first, const dt_matrix *second,
                  const dt_flow_options *options, const dt_image *flow) {
  level levels[MAX_LEVELS] = {{.flow = *flow}};
  DT_TRY(dt_image_new(context, flow->rows, flow->cols, 2, &levels[0].pair));
  const dt_matrix planes[] = {dt_channel(&levels[0].pair, 0), dt_channel(&levels[0].pair, 1)};
  DT_TRY(dt_copy(context, first, &planes[0]));
  DT_TRY(dt_copy(context, second, &planes[1]));
  int top = 0;
  for (; top + 1 < MAX_LEVELS &&
         dt_min(levels[top].flow.rows, levels[top].flow.cols) / 2 >= LEAST_SIDE;
       top++) {
    const int64_t rows = (levels[top].flow.rows + 1) / 2, cols = (levels[top].flow.cols + 1) / 2;
    DT_TRY(dt_image_new(context, rows, cols, 2, &levels[top + 1].pair));
    DT_TRY(dt_image_new(context, rows, cols, 2, &levels[top + 1].flow));
    DT_TRY(dt_resize(context, &levels[top].pair, &levels[top + 1].pair));
  }
  const dt_matrix start = dt_planes(&levels[top].flow), result = dt_planes(flow);
  DT_TRY(dt_fill(context, &start, 0, 0));
  for (int k = top; k >= 0; k--) {
    if (k < top) DT_TRY(enlarge(context, &levels[k + 1].flow, &levels[k].flow));
    DT_TRY(refine(context, &levels[k], options));
  }
  return dt_check_finite(context, &result, "the flow");
}
