/* Adjoints of functions that work along an axis. */
#include "autodiff/adjoints.h"

#include <math.h>

static void add_at(const dt_matrix *into, int64_t k, double value) {
  dt_put(into, k, dt_get(into, k) + value);
}

static double slope(dt_reduction reduction, double x, double result, double mean, double count) {
  switch (reduction) {
  case DT_SUM: return 1;
  case DT_MEAN: return 1 / count;
  case DT_NORM: return result > 0 ? x / result : 0;
  case DT_VARIANCE: return 2 * (x - mean) / count;
  case DT_DEVIATION: return result > 0 ? (x - mean) / count / result : 0;
  case DT_LOG_SUM_EXP: return exp(x - result);
  default: return (x == result) / count;
  }
}

dt_status dt_pull_reduction(dt_context *context, dt_reduction reduction, const dt_matrix *x,
                            const dt_lines *lines, const dt_matrix *result, const dt_matrix *seed,
                            const dt_matrix *into) {
  const bool extreme = reduction == DT_MIN || reduction == DT_MAX;
  const bool centres = reduction == DT_VARIANCE || reduction == DT_DEVIATION;
  for (int64_t index = 0; index * lines->length < dt_count(x); index++) {
    const dt_selection line = dt_line(lines, index);
    const double value = dt_get(result, index), factor = dt_get(seed, index);
    double mean = 0, count = extreme ? 0 : (double)line.count;
    for (int64_t k = 0; k < line.count && (extreme || centres); k++) {
      const double entry = dt_get(x, dt_selected(&line, k));
      mean += entry / (double)line.count;
      count += extreme && entry == value;
    }
    for (int64_t k = 0; k < line.count && factor != 0; k++) {
      const int64_t place = dt_selected(&line, k);
      add_at(into, place, factor * slope(reduction, dt_get(x, place), value, mean, count));
    }
    DT_TRY(dt_poll(context));
  }
  return DT_OK;
}

dt_status dt_pull_cumulative_sum(dt_context *context, const dt_lines *lines, const dt_matrix *seed,
                                 const dt_matrix *into) {
  for (int64_t index = 0; index * lines->length < dt_count(seed); index++) {
    const dt_selection line = dt_line(lines, index);
    double later = 0;
    for (int64_t k = line.count - 1; k >= 0; k--) {
      later += dt_get(seed, dt_selected(&line, k));
      add_at(into, dt_selected(&line, k), later);
    }
    DT_TRY(dt_poll(context));
  }
  return DT_OK;
}

/* (g - x (x'g) / |x|^2) / |x| */
dt_status dt_pull_normalise(dt_context *context, const dt_matrix *x, const dt_matrix *seed,
                            const dt_matrix *into) {
  for (int64_t first = 0; first < dt_count(x); first += x->rows) {
    double square = 0, along = 0;
    for (int64_t k = first; k < first + x->rows; k++) {
      square += dt_get(x, k) * dt_get(x, k);
      along += dt_get(x, k) * dt_get(seed, k);
    }
    for (int64_t k = first; k < first + x->rows && square > 0; k++) {
      add_at(into, k, (dt_get(seed, k) - dt_get(x, k) * along / square) / sqrt(square));
    }
    DT_TRY(dt_poll(context));
  }
  return DT_OK;
}

void dt_pull_sort(const dt_matrix *order, const dt_lines *lines, const dt_matrix *seed,
                  const dt_matrix *into) {
  for (int64_t index = 0; index * lines->length < dt_count(seed); index++) {
    const dt_selection line = dt_line(lines, index);
    for (int64_t k = 0; k < line.count; k++) {
      const int64_t place = dt_selected(&line, k), source = (int64_t)dt_get(order, place) - 1;
      add_at(into, dt_selected(&line, source), dt_get(seed, place));
    }
  }
}

void dt_pull_scatter_add(const int32_t *places, int64_t rows, const dt_matrix *seed,
                         const dt_matrix *into) {
  for (int64_t j = 0; j * rows < dt_count(into); j++) {
    for (int64_t i = 0; i < rows && places[j] > 0; i++)
      dt_put(into, i + j * rows,
             dt_get(into, i + j * rows) + dt_get(seed, i + (places[j] - 1) * rows));
  }
}
