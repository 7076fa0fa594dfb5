/* The search of K-means. */
#include "kernels/vector.h"

int32_t KERNEL(greatest)(void *values, const void *gains, const void *offsets, int64_t padded) {
  vector *scores = values, best = splat(-INFINITY);
  for (int64_t v = 0; v < padded / LANES; v++) {
    scores[v] = scores[v] * ((const vector *)gains)[v] + ((const vector *)offsets)[v];
    best = greater(best, scores[v]);
  }
  return first_equal(values, padded, greatest_lane(best));
}
