/* Non-negative least squares for many rows at once. Each has a lane, so a coordinate's step is a
 * few vector products on a tile that stays in the cache. */
#include "kernels/vector.h"

enum { WIDTH = 4, TILE = WIDTH * LANES };

INLINE void sweep(const real *gram, int64_t rank, const vector *targets, vector *tile) {
  for (int64_t k = 0; k < rank; k++, gram += rank) {
    if (!(gram[k] > 0)) continue;
    vector pulls[WIDTH];
    UNROLL
    for (int w = 0; w < WIDTH; w++) pulls[w] = targets[k * WIDTH + w];
    for (int64_t j = 0; j < rank; j++) {
      UNROLL
      for (int w = 0; w < WIDTH; w++) pulls[w] -= gram[j] * tile[j * WIDTH + w];
    }
    UNROLL
    for (int w = 0; w < WIDTH; w++)
      tile[k * WIDTH + w] = greater(tile[k * WIDTH + w] + pulls[w] * (1 / gram[k]), splat(0));
  }
}

void KERNEL(descend)(const dt_descent *problem) {
  const int64_t rank = problem->rank;
  vector *tile = problem->work, *targets = tile + rank * WIDTH;
  for (int64_t first = 0; first < problem->count; first += TILE) {
    int64_t some[WIDTH];
    for (int w = 0; w < WIDTH; w++)
      some[w] = dt_clamp(problem->count - first - (int64_t)w * LANES, 0, LANES);
    for (int64_t v = 0; v < rank * WIDTH; v++) {
      const int64_t place = v / WIDTH * problem->stride + first + v % WIDTH * LANES;
      tile[v] = load_some((const real *)problem->factor + place, some[v % WIDTH]);
      targets[v] = load_some((const real *)problem->targets + place, some[v % WIDTH]) -
                   (real)problem->lambda;
    }
    for (int64_t s = 0; s < problem->sweeps; s++) sweep(problem->gram, rank, targets, tile);
    for (int64_t v = 0; v < rank * WIDTH; v++) {
      const int64_t place = v / WIDTH * problem->stride + first + v % WIDTH * LANES;
      store_some((real *)problem->factor + place, tile[v], some[v % WIDTH]);
    }
  }
}
