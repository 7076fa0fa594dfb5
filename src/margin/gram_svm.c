#include "margin/gram_svm.h"

#include "core/product.h"
#include "core/random.h"
#include "core/threads.h"
#include "kernels/kernels.h"

#include <math.h>
#include <string.h>

enum { MOST_PASSES = 1000, SIGNALS_A_CLASS = 1000, LEAST_LENGTH = 64 };

bool dt_suits_gram_svm(const dt_sparse *signals, const dt_svm_options *options,
                       int64_t classes_met) {
  return options->loss != DT_MULTICLASS_HINGE && classes_met > 2 && signals->rows >= LEAST_LENGTH &&
         signals->cols <= SIGNALS_A_CLASS * classes_met &&
         signals->cols * dt_max(signals->cols, signals->rows) <= 4 * dt_sparse_count(signals);
}

typedef struct duals {
  const dt_context *context;
  const dt_svm_options *options;
  const int32_t *labels;
  dt_matrix gram;
  dt_matrix signed_alphas; /* y alpha, with a column for each class */
} duals;

/* The gradient of signal i's alpha is y (w'x + b) - 1, plus alpha / 2C for the squared hinge.
 * `scores` holds each w'x. It stops, as LIBLINEAR does, once the projected gradients of a pass lie
 * within the tolerance of each other and of 0. */
static bool descend(const duals *task, int32_t label, double *scores, int32_t *order) {
  const int64_t count = task->gram.cols;
  const dt_svm_options *options = task->options;
  const bool squared = options->loss == DT_SQUARED_HINGE;
  const double square_of_bias = options->bias * options->bias,
               own_cost = options->cost *
                          (options->class_weights ? dt_get(options->class_weights, label - 1) : 1);
  double *signed_alphas = dt_column(&task->signed_alphas, label - 1), offset = 0;
  dt_random random = dt_random_seeded(label);
  memset(scores, 0, count * sizeof *scores);
  for (int32_t i = 0; i < count; i++) order[i] = i;
  for (int pass = 0; pass < MOST_PASSES; pass++) {
    double least = 0, most = 0;
    for (int64_t k = 0; k < count && !dt_cancelled(task->context); k++) {
      const int64_t drawn = k + (int64_t)(dt_uniform(&random) * (double)(count - k));
      const int32_t i = order[drawn];
      order[drawn] = order[k];
      order[k] = i;
      const double sign = task->labels[i] == label ? 1 : -1,
                   cost = sign > 0 ? own_cost : options->cost;
      const double alpha = sign * signed_alphas[i], ridge = squared ? 0.5 / cost : 0,
                   bound = squared ? INFINITY : cost;
      const double slope = sign * (scores[i] + offset) - 1 + ridge * alpha;
      if ((alpha == 0 && slope >= 0) || (alpha == bound && slope <= 0)) continue;
      least = fmin(least, slope);
      most = fmax(most, slope);
      const double curvature = dt_get(&task->gram, i + i * count) + square_of_bias + ridge;
      const double next = sign * fmin(fmax(alpha - slope / curvature, 0), bound),
                   change = next - signed_alphas[i];
      task->context->kernels->real[task->gram.type].accumulate(scores, change,
                                                               dt_column(&task->gram, i), count);
      offset += change * square_of_bias;
      signed_alphas[i] = next;
    }
    if (most - least <= options->tolerance) return true;
  }
  return false;
}

dt_status dt_train_gram_svm(dt_context *context, const dt_sparse *signals, const int32_t *labels,
                            const dt_svm_options *options, const dt_matrix *weights,
                            bool *converged) {
  const int64_t count = signals->cols, classes = weights->rows;
  duals task = {context, options, .labels = labels};
  dt_matrix dense, scores, orders, unsettled, planes;
  DT_TRY(dt_matrix_new(context, signals->type, signals->rows, count, &dense));
  DT_TRY(dt_sparse_to_dense(context, signals, &dense));
  DT_TRY(dt_matrix_new(context, signals->type, count, count, &task.gram));
  DT_TRY(dt_product(context, &dense, &dense, DT_TURN_FIRST, &task.gram));
  DT_TRY(dt_check_finite(context, &task.gram, "the products of the signals"));
  DT_TRY(dt_matrix_zeros(context, DT_F64, count, classes, &task.signed_alphas));
  DT_TRY(dt_matrix_new(context, DT_F64, count, dt_workers(context, classes), &scores));
  DT_TRY(dt_matrix_new(context, DT_I32, count, scores.cols, &orders));
  DT_TRY(dt_matrix_zeros(context, DT_I32, 1, classes, &unsettled));
  int32_t *is_open = unsettled.data;
  for (int64_t i = 0; i < count; i++) is_open[labels[i] - 1] = 1;
  DT_PARALLEL_FOR(context, classes)
  for (int32_t c = 0; c < classes; c++)
    is_open[c] = is_open[c] && !descend(&task, c + 1, dt_column(&scores, dt_worker()),
                                        dt_column(&orders, dt_worker()));
  DT_TRY(dt_poll(context));
  DT_TRY(dt_matrix_new(context, dense.type, dense.rows, classes, &planes));
  DT_TRY(dt_product(context, &dense, &task.signed_alphas, DT_AS_IS, &planes));
  *converged = true;
  for (int64_t c = 0; c < classes; c++) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) sum += dt_get(&task.signed_alphas, i + c * count);
    for (int64_t k = 0; k < dense.rows; k++)
      dt_put(weights, c + k * classes, dt_get(&planes, k + c * dense.rows));
    dt_put(weights, c + dense.rows * classes, sum * options->bias * options->bias);
    *converged = *converged && !is_open[c];
  }
  return DT_OK;
}
