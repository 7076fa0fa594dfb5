/* The loops of dense SIFT. Compiled for f32 only. */
#include "kernels/vector.h"

enum { RUN = 256 };

/* Lowe's cap on one entry of a unit descriptor. */
static const float ENTRY_CAP = 0.2F;

/* The direction of (x, y) in eighths of a turn, in 0..8, within 0.002 of an eighth. */
INLINE float direction(float x, float y) {
  float run = fabsf(x), rise = fabsf(y);
  float ratio = (run < rise ? run : rise) / ((run < rise ? rise : run) + FLT_MIN);
  float angle = ratio + ratio * (1 - ratio) * (0.3116F + 0.0844F * ratio);
  angle = run < rise ? 2 - angle : angle;
  angle = x < 0 ? 4 - angle : angle;
  return y < 0 ? 8 - angle : angle;
}

/* Central differences, and one-sided ones at the border. */
void KERNEL(orient)(const dt_matrix *grey, int64_t j, float *histograms) {
  const int64_t rows = grey->rows;
  const float *column = dt_column(grey, j), *left = dt_column(grey, dt_max(j - 1, 0));
  const float *right = dt_column(grey, dt_min(j + 1, grey->cols - 1));
  const float across = j == 0 || j == grey->cols - 1 ? 1 : 0.5F;
  memset(histograms, 0, rows * DT_ORIENTATIONS * sizeof *histograms);
  for (int64_t first = 0; first < rows; first += RUN) {
    const int64_t end = dt_min(first + RUN, rows), count = end - first;
    float down[RUN] = {0}, lower[RUN], upper[RUN];
    int32_t bins[RUN];
    for (int64_t i = dt_max(first, 1); i < dt_min(end, rows - 1); i++) {
      down[i - first] = 0.5F * (column[i + 1] - column[i - 1]);
    }
    if (first == 0 && rows > 1) down[0] = column[1] - column[0];
    if (end == rows && rows > 1) down[count - 1] = column[rows - 1] - column[rows - 2];
#pragma omp simd
    for (int64_t k = 0; k < count; k++) {
      float x = across * (right[first + k] - left[first + k]), y = down[k];
      float magnitude = sqrtf(x * x + y * y), angle = direction(x, y);
      bins[k] = (int32_t)angle;
      upper[k] = magnitude * (angle - (float)bins[k]);
      lower[k] = magnitude - upper[k];
    }
    for (int64_t k = 0; k < count; k++) {
      float *histogram = histograms + (first + k) * DT_ORIENTATIONS;
      histogram[bins[k] & (DT_ORIENTATIONS - 1)] = lower[k];
      histogram[(bins[k] + 1) & (DT_ORIENTATIONS - 1)] = upper[k];
    }
  }
}

enum { PIECE_LANES = VECTOR_BYTES == 16 ? 4 : DT_ORIENTATIONS };

typedef float piece __attribute__((vector_size(4 * PIECE_LANES), may_alias, aligned(4)));
typedef __typeof__((piece){0} < (piece){0}) piece_mask;

/* Summing nested boxes, 1, 3, 5, ... items wide, gives the triangle with no multiplication. */
INLINE void pool_item(const float *items, int64_t length, int64_t width, int64_t bin,
                      int64_t centre, float *pooled, bool inside) {
  for (int64_t i = 0; i < width; i += PIECE_LANES) {
#define ITEM(k) (*(const piece *)(items + (inside ? (k) : dt_clamp(k, 0, length - 1)) * width + i))
    piece box = ITEM(centre), sum = box;
    for (int64_t d = 1; d < bin; d++) {
      box += ITEM(centre - d) + ITEM(centre + d);
      sum += box;
    }
    *(piece *)(pooled + i) = sum;
  }
}

void KERNEL(pool)(const float *items, int64_t length, int64_t width, int64_t bin,
                  const int64_t *centres, int64_t count, float *pooled) {
  for (int64_t k = 0; k < count; k++, pooled += width) {
    if (centres[k] < bin - 1 || centres[k] + bin > length) {
      pool_item(items, length, width, bin, centres[k], pooled, false);
    } else if (width == DT_ORIENTATIONS) {
      pool_item(items, length, DT_ORIENTATIONS, bin, centres[k], pooled, true);
    } else {
      pool_item(items, length, width, bin, centres[k], pooled, true);
    }
  }
}

INLINE float sum_pieces(const piece four[4]) {
  const piece all = (four[0] + four[1]) + (four[2] + four[3]);
  float sum = 0;
  for (int k = 0; k < PIECE_LANES; k += 4) sum += (all[k] + all[k + 1]) + (all[k + 2] + all[k + 3]);
  return sum;
}

/* The descriptor stays in registers until it is finished. */
void KERNEL(describe)(const float *const cells[DT_SIFT_CELLS], const float weights[DT_SIFT_CELLS],
                      bool root, float *descriptor) {
  enum { PER_CELL = DT_ORIENTATIONS / PIECE_LANES, PIECES = DT_SIFT_CELLS * PER_CELL, CHAINS = 4 };
  piece parts[PIECES], squares[CHAINS] = {0}, totals[CHAINS] = {0};
  UNROLL
  for (int p = 0; p < PIECES; p++) {
    parts[p] = ((const piece *)cells[p / PER_CELL])[p % PER_CELL] * weights[p / PER_CELL];
    squares[p % CHAINS] += parts[p] * parts[p];
  }
  const piece cap = ENTRY_CAP * sqrtf(sum_pieces(squares)) - (piece){0};
  UNROLL
  for (int p = 0; p < PIECES; p++) {
    const piece_mask small = parts[p] < cap;
    parts[p] = (piece)((small & (piece_mask)parts[p]) | (~small & (piece_mask)cap));
    if (root) {
      totals[p % CHAINS] += parts[p];
    } else {
      totals[p % CHAINS] += parts[p] * parts[p];
    }
  }
  const float total = sum_pieces(totals);
  const float scale = total > FLT_MIN ? 1 / (root ? total : sqrtf(total)) : 0;
  UNROLL
  for (int p = 0; p < PIECES; p++) ((piece *)descriptor)[p] = parts[p] * scale;
  if (!root) return;
  for (int i = 0; i < DT_SIFT_LENGTH; i++) descriptor[i] = sqrtf(descriptor[i]);
}
