/* A run of equal entries is the mean of its operands, plus t over its length for each neighbour
 * above it, and minus that for each below. */
#include "autodiff/active.h"

void dt_pull_fuse(double t, const dt_matrix *result, const dt_matrix *seed,
                  const dt_coder_gradients *into) {
  double of_t = 0;
  for (int64_t first = 0, end; first < dt_count(result); first = end) {
    const double value = dt_get(result, first);
    double mean = dt_get(seed, first);
    for (end = first + 1; t > 0 && end % result->rows != 0 && dt_get(result, end) == value; end++)
      mean += dt_get(seed, end);
    mean /= (double)(end - first);
    for (int64_t k = first; k < end; k++) dt_add_entry(into->signals, k, mean);
    if (first % result->rows != 0) of_t += dt_get(result, first - 1) > value ? mean : -mean;
    if (end % result->rows != 0) of_t += dt_get(result, end) >= value ? mean : -mean;
  }
  dt_add_entry(into->lambda, 0, of_t);
}
