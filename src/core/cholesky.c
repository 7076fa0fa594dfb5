#include "core/cholesky.h"

#include "core/threads.h"

DT_WIDE void dt_cholesky_factor(const dt_context *context, double *a, int64_t count,
                                double least_share) {
  for (int64_t i = 0; i < count && !dt_cancelled(context); i++) {
    double *row = a + i * count;
    for (int64_t k = 0; k < i; k++)
      row[k] = (row[k] - dt_dot(row, a + k * count, k)) * a[k * count + k];
    const double pivot = row[i] - dt_dot(row, row, i);
    row[i] = pivot > least_share * row[i] && pivot > 0 ? 1 / sqrt(pivot) : 0;
  }
}

DT_WIDE void dt_cholesky_apply(const double *factor, int64_t count, double *z, int64_t width) {
  for (int64_t i = 0; i < count; i++) {
    const double *row = factor + i * count;
    if (width == 1) z[i] -= dt_dot(row, z, i);
    for (int64_t k = 0; width > 1 && k < i; k++)
      dt_add_scaled(z + i * width, -row[k], z + k * width, width);
    for (int64_t t = 0; t < width; t++) z[i * width + t] *= row[i];
  }
  for (int64_t i = count - 1; i >= 0; i--) {
    const double *row = factor + i * count;
    for (int64_t t = 0; t < width; t++) z[i * width + t] *= row[i];
    if (width == 1) dt_add_scaled(z, -z[i], row, i);
    for (int64_t k = 0; width > 1 && k < i; k++)
      dt_add_scaled(z + k * width, -row[k], z + i * width, width);
  }
}
