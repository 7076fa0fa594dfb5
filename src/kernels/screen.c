#include "kernels/vector.h"

#if VECTOR_BYTES == 16
void KERNEL(screen)(const dt_screen *screen, const dt_matrix *signals, void *work, int32_t *labels,
                    void *distances) {
  (void)screen, (void)signals, (void)work, (void)labels, (void)distances;
}
#else

typedef uint16_t shorts __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef uint32_t words __attribute__((vector_size(VECTOR_BYTES)));

enum { SHORTS = VECTOR_BYTES / 2, TILE_VECTORS = 2, TILE_SIGNALS = 4, GROUP = 4 };

/* A distance by itself costs about as much as this many among all. */
enum { LONE_COST = 5 };

/* Unsigned bytes times signed ones, summed in pairs. */
INLINE shorts multiply_pairs(words entries, shorts row) {
#if VECTOR_BYTES == 64
  return (shorts)_mm512_maddubs_epi16((__m512i)entries, (__m512i)row);
#else
  return (shorts)_mm256_maddubs_epi16((__m256i)entries, (__m256i)row);
#endif
}

INLINE vector widened(const int16_t *values) {
  typedef int32_t wholes __attribute__((vector_size(4 * LANES)));
  wholes own;
  for (int k = 0; k < LANES; k++) own[k] = values[k];
  return __builtin_convertvector(own, vector);
}

/* |x|^2, s and s |e|. The second is 0 if the squares leave the range of the numbers. */
typedef struct rounding {
  real energy, unit, error;
} rounding;

/* Writes each pair of p twice, so that it spreads over a vector as it is loaded. */
INLINE rounding round_signal(const real *x, int64_t length, uint8_t *restrict bytes,
                             uint32_t *restrict pairs) {
  vector squares = splat(0), sizes = splat(0);
  for (int64_t i = 0; i < length; i += LANES) {
    const vector entries = i + LANES <= length ? load(x + i) : load_some(x + i, length - i);
    squares += entries * entries;
    sizes = greater(sizes, greater(entries, -entries));
  }
  const real energy = sum_lanes(squares);
  if (!(energy > 1e-25 && energy < 1e25)) return (rounding){0};
  const real scale = (real)dt_screen_scale(length, sqrt(energy), greatest_lane(sizes), DT_MOST_P);
  real lost = 0;
#pragma omp simd reduction(+ : lost)
  for (int64_t i = 0; i < length; i++) {
    const real shifted = x[i] * scale + DT_SCREEN_SHIFT;
    const int32_t whole = (int32_t)(shifted + (real)0.5);
    lost += (shifted - (real)whole) * (shifted - (real)whole);
    bytes[i] = (uint8_t)whole;
  }
  typedef uint16_t pair __attribute__((may_alias));
#pragma omp simd
  for (int64_t i = 0; i < (length + 1) / 2; i++) pairs[i] = ((const pair *)bytes)[i] * 0x10001U;
  return (rounding){energy, 1 / scale, sqrt(lost) / scale};
}

/* p'q for the centres from `first`. A short tile repeats its last signal. */
INLINE void multiply_tile(const dt_screen *screen, int64_t first, const uint32_t *pairs,
                          int64_t stride, int64_t count, int16_t *products) {
  const int64_t steps = (screen->centres.rows + 1) / 2, place = first % DT_SCREEN_PANEL;
  const shorts *row = (const shorts *)(screen->panels + 2 * ((first - place) * steps + place));
  shorts sums[TILE_SIGNALS][TILE_VECTORS];
  const uint32_t *own[TILE_SIGNALS];
  UNROLL
  for (int s = 0; s < TILE_SIGNALS; s++) {
    own[s] = pairs + dt_min(s, count - 1) * stride;
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
      sums[s][v] = ((const shorts *)(screen->starts + first))[v];
  }
  for (int64_t i = 0; i < steps; i++, row += DT_SCREEN_PANEL / SHORTS) {
    shorts left = row[0], right = row[1];
    KEEP_IN_REGISTER(left);
    KEEP_IN_REGISTER(right);
    UNROLL
    for (int s = 0; s < TILE_SIGNALS; s++) {
      sums[s][0] += multiply_pairs(own[s][i] + (words){0}, left);
      sums[s][1] += multiply_pairs(own[s][i] + (words){0}, right);
    }
  }
  UNROLL
  for (int s = 0; s < TILE_SIGNALS; s++) {
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
      ((shorts *)(products + dt_min(s, count - 1) * screen->padded + first))[v] = sums[s][v];
  }
}

/* Writes the most that each 2 x'c - |c|^2 can be, and returns the place of the greatest. */
INLINE int32_t bound_scores(const dt_screen *screen, const int16_t *products, rounding x,
                            real *bounds) {
  const vector *gains = screen->gains, *norms = screen->norms, *errors = screen->errors,
               *offsets = screen->offsets;
  const int64_t padded = screen->padded;
  vector best[GROUP];
  UNROLL
  for (int g = 0; g < GROUP; g++) best[g] = splat(-INFINITY);
  for (int64_t first = 0; first < padded / LANES; first += GROUP) {
    UNROLL
    for (int g = 0; g < GROUP; g++) {
      const int64_t v = first + g;
      const vector bound = x.unit * (gains[v] * widened(products + v * LANES) + errors[v]) +
                           (x.error * norms[v] + offsets[v]);
      best[g] = greater(best[g], ((vector *)bounds)[v] = bound);
    }
  }
  return first_equal(bounds, padded, greatest_lane(greatest_of_four(best)));
}

INLINE int64_t list_at_least(const real *bounds, int64_t padded, real least, int32_t *listed) {
  int64_t found = 0;
  for (int32_t first = 0; first < padded; first += DT_SCREEN_PANEL) {
    uint64_t bits = 0;
    UNROLL
    for (int k = 0; k < DT_SCREEN_PANEL; k += LANES) {
      const vector own = load(bounds + first + k);
      bits |= equal_lanes(own, greater(own, splat(least))) << k;
    }
    for (; bits; bits &= bits - 1) listed[found++] = first + __builtin_ctzll(bits);
  }
  return found;
}

/* The squared distances to `width` listed centres. A short list repeats its last. */
INLINE void measure(const dt_matrix *centres, const real *x, const int32_t *listed, int64_t count,
                    int width, real squares[GROUP]) {
  const int64_t length = centres->rows;
  const real *own[GROUP];
  vector sums[GROUP] = {0};
  UNROLL
  for (int g = 0; g < width; g++)
    own[g] = (const real *)centres->data + listed[dt_min(g, count - 1)] * length;
  int64_t i = 0;
  for (; i + LANES <= length; i += LANES) {
    UNROLL
    for (int g = 0; g < width; g++) {
      const vector gap = load(x + i) - load(own[g] + i);
      sums[g] += gap * gap;
    }
  }
  for (int g = 0; g < width && i < length; g++) {
    const vector gap = load_some(x + i, length - i) - load_some(own[g] + i, length - i);
    sums[g] += gap * gap;
  }
  sum_lanes_of_four(sums, squares);
}

void KERNEL(screen)(const dt_screen *screen, const dt_matrix *signals, void *work, int32_t *labels,
                    void *distances) {
  const int64_t length = signals->rows, count = signals->cols, padded = screen->padded,
                stride = dt_round_up(length, DT_ALIGNMENT) / 2;
  real *bounds = work;
  int32_t *listed = (int32_t *)(bounds + padded);
  int16_t *products = (int16_t *)(listed + padded);
  uint32_t *pairs = (uint32_t *)(products + count * padded);
  uint8_t *bytes = (uint8_t *)(pairs + count * stride);
  rounding *rounded = (rounding *)(bytes + 2 * stride);
  for (int64_t j = 0; j < count; j++)
    rounded[j] = round_signal(dt_column(signals, j), length, bytes, pairs + j * stride);
  for (int64_t first = 0; first < padded; first += (int64_t)TILE_VECTORS * SHORTS) {
    for (int64_t j = 0; j < count; j += TILE_SIGNALS)
      multiply_tile(screen, first, pairs + j * stride, stride, count - j, products + j * padded);
  }
  for (int64_t j = 0; j < count; j++) {
    if (rounded[j].unit == 0) continue;
    const real *x = dt_column(signals, j);
    real squares[GROUP];
    int32_t nearest = bound_scores(screen, products + j * padded, rounded[j], bounds);
    measure(&screen->centres, x, &nearest, 1, 1, squares);
    real least = squares[0];
    bounds[nearest] = -INFINITY;
    const int64_t doubtful = list_at_least(
        bounds, padded, rounded[j].energy * (real)(1 - DT_SCREEN_SLACK) - least, listed);
    if (doubtful * LONE_COST > screen->centres.cols) continue;
    for (int64_t k = 0; k < doubtful; k += GROUP) {
      measure(&screen->centres, x, listed + k, doubtful - k, GROUP, squares);
      UNROLL
      for (int g = 0; g < GROUP; g++) {
        nearest = squares[g] < least ? listed[dt_min(k + g, doubtful - 1)] : nearest;
        least = squares[g] < least ? squares[g] : least;
      }
    }
    labels[j] = nearest + 1;
    ((real *)distances)[j] = least;
  }
}
#endif
