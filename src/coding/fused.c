/* By dynamic programming (Johnson, 2013). The least cost of the entries up to i, given x_i, has a
 * slope that is piecewise linear. Going on to the next entry clips that slope to [-t, t] and adds
 * x - y. Each clipping leaves two knots, and x_i is x_i+1 held between them. */
#include "coding/fused.h"

#include "core/threads.h"

#include <math.h>

/* What the slope's line gains at a knot, from left to right. */
typedef struct knot {
  double place, rise, offset;
} knot;

static void fuse_column(const dt_matrix *column, double t, knot *knots, double *lows) {
  const int64_t count = column->rows;
  double *highs = lows + count;
  knot *first = knots + count, *end = first;
  for (int64_t i = 0; i < count; i++) {
    const double y = dt_get(column, i), edge = i > 0 ? t : 0, goal = i + 1 < count ? -t : 0;
    knot left = {0, 1, -y - edge}, right = {0, 1, edge - y};
    for (; first < end && left.rise * first->place + left.offset < goal; first++) {
      left.rise += first->rise;
      left.offset += first->offset;
    }
    for (; first < end && right.rise * end[-1].place + right.offset > t; end--) {
      right.rise -= end[-1].rise;
      right.offset -= end[-1].offset;
    }
    lows[i] = (goal - left.offset) / left.rise;
    highs[i] = (t - right.offset) / right.rise;
    *--first = (knot){lows[i], left.rise, left.offset + t};
    *end++ = (knot){highs[i], -right.rise, t - right.offset};
  }
  double x = lows[count - 1];
  dt_put(column, count - 1, x);
  for (int64_t i = count - 2; i >= 0; i--) dt_put(column, i, x = fmin(fmax(x, lows[i]), highs[i]));
}

dt_status dt_fuse(dt_context *context, double t, const dt_matrix *values) {
  const int64_t length = values->rows, tasks = dt_min(values->cols, dt_count(values) / 16384);
  if (t == 0 || length < 2) return DT_OK;
  knot *knots;
  double *bounds;
  DT_ALLOC(context, knots, 2 * length * dt_workers(context, tasks));
  DT_ALLOC(context, bounds, 2 * length * dt_workers(context, tasks));
  DT_PARALLEL_FOR_STATIC(context, tasks)
  for (int64_t j = 0; j < values->cols; j++) {
    if (dt_cancelled(context)) continue;
    const dt_matrix column = dt_columns(values, j, 1);
    /* Past this all the entries are fused, and a greater t would only drown them in rounding. */
    double enough = 0;
    for (int64_t i = 0; i < length; i++) enough += 2 * fabs(dt_get(&column, i));
    fuse_column(&column, fmin(t, enough), knots + 2 * length * dt_worker(),
                bounds + 2 * length * dt_worker());
  }
  return dt_poll(context);
}
