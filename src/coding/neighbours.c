#include "coding/neighbours.h"

#include "core/elementwise.h"
#include "core/graph.h"
#include "core/product.h"
#include "core/reduce.h"
#include "core/threads.h"
#include "kernels/kernels.h"

#include <math.h>

/* The inner products of one round of queries take about this many entries. */
enum { ROUND_ENTRIES = 1 << 22 };

void dt_keep_greatest(const double *values, int64_t length, int64_t count, double *best,
                      int32_t *indices) {
  double least = -INFINITY;
  for (int64_t p = 0, kept = 0; p < length; p++) {
    if (values[p] <= least && kept == count) continue;
    int64_t place = kept < count ? kept++ : count - 1;
    for (; place > 0 && best[place - 1] < values[p]; place--) {
      best[place] = best[place - 1];
      indices[place] = indices[place - 1];
    }
    best[place] = values[p];
    indices[place] = (int32_t)p;
    least = best[kept - 1];
  }
}

/* The greatest p'q - |p|^2 / 2 are the least |p - q|^2. */
static void keep_nearest(const dt_matrix *products, const double *halves, int64_t count,
                         double *work, int32_t *indices) {
  dt_load(products, 0, products->rows, work);
  for (int64_t p = 0; p < products->rows; p++) work[p] -= halves[p];
  dt_keep_greatest(work, products->rows, count, work + products->rows, indices);
  for (int64_t k = 0; k < count; k++) indices[k]++;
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
  DT_TRY(dt_matrix_new(context, DT_F64, points->cols + nearest->rows, dt_workers(context, round),
                       &best));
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

dt_status dt_edge_distances(dt_context *context, const dt_matrix *values, const dt_matrix *edges,
                            const dt_matrix *distances) {
  const int64_t tasks = edges->cols * (values->rows + 16) / 65536;
  dt_matrix real, gaps, one;
  DT_TRY(dt_check_edges(context, edges, values->cols));
  DT_TRY(dt_as_type(context, values, distances->type, &real));
  DT_TRY(dt_matrix_new(context, real.type, dt_round_up(real.rows, DT_ALIGNMENT),
                       dt_workers(context, tasks), &gaps));
  DT_TRY(dt_matrix_new(context, real.type, 1, 1, &one));
  dt_put(&one, 0, 1);
  const int32_t *ends = edges->data;
  DT_PARALLEL_FOR_STATIC(context, tasks)
  for (int64_t e = 0; e < edges->cols; e++) {
    if (dt_cancelled(context)) continue;
    const int32_t other = ends[2 * e + 1] - 1;
    dt_put(distances, e,
           context->kernels->real[real.type].residual(real.data, real.rows, &other, one.data, 1,
                                                      dt_column(&real, ends[2 * e] - 1),
                                                      dt_column(&gaps, dt_worker())));
  }
  return dt_poll(context);
}
