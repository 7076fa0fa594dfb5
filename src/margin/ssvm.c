#include "margin/ssvm.h"

#include "core/cholesky.h"
#include "core/elementwise.h"

#include <math.h>

dt_status dt_violations_new(dt_context *context, const dt_matrix *w, const dt_matrix *truth,
                            const dt_matrix *violator, const dt_matrix *losses, double cost,
                            dt_violations *result) {
  if (truth->rows != violator->rows || truth->cols != violator->cols) {
    return DT_FAIL(context, DT_INVALID, "the truth is " DT_SHAPE " but the violator is " DT_SHAPE,
                   DT_SHAPE_OF(truth), DT_SHAPE_OF(violator));
  }
  if (dt_count(w) != truth->rows) {
    return DT_FAIL(context, DT_INVALID, "w is " DT_SHAPE " but the features are " DT_SHAPE "%s",
                   DT_SHAPE_OF(w), DT_SHAPE_OF(truth),
                   dt_count(w) == truth->cols ? "; :t() on them would fit" : "");
  }
  if (dt_count(losses) != 1 && dt_count(losses) != truth->cols) {
    return DT_FAIL(context, DT_INVALID, "the loss is " DT_SHAPE " but the features are " DT_SHAPE,
                   DT_SHAPE_OF(losses), DT_SHAPE_OF(truth));
  }
  DT_TRY(dt_check_finite(context, w, "w"));
  DT_TRY(dt_check_finite(context, truth, "the truth"));
  DT_TRY(dt_check_finite(context, violator, "the violator"));
  DT_TRY(dt_check_finite(context, losses, "the loss"));
  result->cost = cost;
  DT_TRY(dt_matrix_new(context, DT_F64, 1, truth->cols, &result->losses));
  for (int64_t k = 0; k < truth->cols; k++)
    dt_put(&result->losses, k, dt_get(losses, k % dt_count(losses)));
  DT_TRY(dt_matrix_new(context, DT_F64, DT_SHAPE_OF(truth), &result->differences));
  return dt_combine(context, DT_SUBTRACT, violator, truth, &result->differences);
}

static double slack_of(const dt_violations *given, int64_t k, const double *w) {
  return fmax(0, dt_get(&given->losses, k) +
                     dt_dot(w, dt_column(&given->differences, k), given->differences.rows));
}

static dt_ssvm_report measure(const dt_violations *given, const double *w) {
  dt_ssvm_report report = {.objective = dt_dot(w, w, given->differences.rows) / 2};
  for (int64_t k = 0; k < given->losses.cols; k++) {
    const double slack = slack_of(given, k, w);
    report.objective += given->cost * slack;
    report.violated += slack > 0;
  }
  return report;
}

dt_status dt_ssvm_subgradient(dt_context *context, const dt_violations *given, double rate,
                              const dt_matrix *w, dt_ssvm_report *report) {
  dt_matrix before;
  double *next = w->data;
  DT_TRY(dt_clone(context, w, DT_F64, &before));
  *report = measure(given, before.data);
  for (int64_t i = 0; i < dt_count(w); i++) next[i] -= rate * next[i];
  for (int64_t k = 0; k < given->losses.cols; k++) {
    const double *d = dt_column(&given->differences, k),
                 share = slack_of(given, k, before.data) > 0 ? rate * given->cost : 0;
    for (int64_t i = 0; share != 0 && i < dt_count(w); i++) next[i] -= share * d[i];
  }
  return dt_poll(context);
}

/* The corner is (-C d, C loss), or 0 where the truth itself violates the most. Returns how fast the
 * dual rises from the block towards it, and leaves the way there in `move`. */
static double find_move(const dt_violations *given, int64_t k, const double *w, const double *block,
                        double *move) {
  const int64_t length = given->differences.rows;
  const double *d = dt_column(&given->differences, k),
               share = slack_of(given, k, w) > 0 ? given->cost : 0;
  for (int64_t i = 0; i < length; i++) move[i] = -share * d[i] - block[i];
  move[length] = share * dt_get(&given->losses, k) - block[length];
  return move[length] - dt_dot(move, w, length);
}

dt_status dt_ssvm_frank_wolfe(dt_context *context, const dt_violations *given, const dt_matrix *w,
                              const dt_matrix *blocks, dt_ssvm_report *report) {
  const int64_t length = dt_count(w);
  double *move, *weights = w->data;
  DT_ALLOC(context, move, length + 1);
  *report = measure(given, weights);
  for (int64_t k = 0; k < blocks->cols; k++)
    report->gap += find_move(given, k, weights, dt_column(blocks, k), move);
  for (int64_t k = 0; k < blocks->cols; k++) {
    double *block = dt_column(blocks, k);
    const double rise = find_move(given, k, weights, block, move),
                 curvature = dt_dot(move, move, length);
    const double step = rise <= 0 ? 0 : rise >= curvature ? 1 : rise / curvature;
    for (int64_t i = 0; i <= length; i++) block[i] += step * move[i];
    for (int64_t i = 0; i < length; i++) weights[i] += step * move[i];
  }
  return dt_poll(context);
}
