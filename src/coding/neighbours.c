#include "coding/neighbours.h"

#include "core/elementwise.h"
#include "core/product.h"
#include "core/reduce.h"
#include "core/threads.h"

/* The inner products of one round of queries take about this many entries. */
enum { ROUND_ENTRIES = 1 << 22 };

/* Keeps the greatest p'q - |p|^2 / 2, which are the least |p - q|^2, in order by insertion. */
static void keep_nearest(const dt_matrix *products, const double *halves, int64_t count,
                         double *best, int32_t *indices) {
  int64_t kept = 0;
  for (int64_t p = 0; p < products->rows; p++) {
    const double closeness = dt_get(products, p) - halves[p];
    if (kept == count && closeness <= best[count - 1]) continue;
    int64_t place = kept < count ? kept++ : count - 1;
    for (; place > 0 && best[place - 1] < closeness; place--) {
      best[place] = best[place - 1];
      indices[place] = indices[place - 1];
    }
    best[place] = closeness;
    indices[place] = (int32_t)p + 1;
  }
}

dt_status dt_neighbours(dt_context *context, const dt_matrix *points, const dt_matrix *queries,
                        const dt_matrix *nearest) {
  const dt_type type = dt_real_type(dt_common_type(points->type, queries->type));
  const int64_t round = dt_clamp(ROUND_ENTRIES / points->cols, 1, dt_max(queries->cols, 1));
  dt_matrix mean, centred, halves, block, products, best;
  DT_TRY(dt_matrix_new(context, type, points->rows, 1, &mean));
  DT_TRY(dt_matrix_new(context, type, DT_SHAPE_OF(points), &centred));
  DT_TRY(dt_matrix_new(context, DT_F64, 1, points->cols, &halves));
  DT_TRY(dt_matrix_new(context, type, points->rows, round, &block));
  DT_TRY(dt_matrix_new(context, type, points->cols, round, &products));
  DT_TRY(dt_matrix_new(context, DT_F64, nearest->rows, dt_workers(context, round), &best));
  /* Inner products lose their digits far from the origin. */
  DT_TRY(dt_reduce(context, DT_MEAN, points, DT_ACROSS, &mean));
  DT_TRY(dt_combine(context, DT_SUBTRACT, points, &mean, &centred));
  DT_TRY(dt_reduce(context, DT_NORM, &centred, DT_DOWN, &halves));
  for (int64_t p = 0; p < points->cols; p++)
    dt_put(&halves, p, dt_get(&halves, p) * dt_get(&halves, p) / 2);
  for (int64_t first = 0; first < queries->cols; first += round) {
    block.cols = products.cols = dt_min(round, queries->cols - first);
    const dt_matrix part = dt_columns(queries, first, block.cols);
    DT_TRY(dt_combine(context, DT_SUBTRACT, &part, &mean, &block));
    DT_TRY(dt_product(context, &centred, &block, DT_TURN_FIRST, &products));
    DT_PARALLEL_FOR_STATIC(context, block.cols)
    for (int64_t j = 0; j < block.cols; j++) {
      const dt_matrix column = dt_columns(&products, j, 1);
      keep_nearest(&column, halves.data, nearest->rows, dt_column(&best, dt_worker()),
                   dt_column(nearest, first + j));
    }
  }
  return dt_poll(context);
}
