#include "margin/svm.h"

#include "margin/gram_svm.h"

#include <linear.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

typedef struct training {
  struct problem problem;
  struct parameter parameter;
  const dt_context *context;
  bool *converged;
  jmp_buf escape;
} training;

/* LIBLINEAR's callback takes no argument of ours. */
static _Thread_local training *running;

/* LIBLINEAR reports every few passes over the data, which is the one chance to stop it. Its
 * weights and a few numbers for each sample are then never freed. */
static void on_report(const char *text) {
  if (dt_cancelled(running->context)) longjmp(running->escape, 1);
  /* Newer versions switch to the primal solver at the limit of the dual one. */
  if (strstr(text, "reaching max number") && !strstr(text, "Switching"))
    *running->converged = false;
}

static struct model *train_unless_cancelled(training *task) {
  if (setjmp(task->escape)) return NULL;
  return train(&task->problem, &task->parameter);
}

/* LIBLINEAR shuffles with rand(), which draws on the state of random(). It gets a state of its own,
 * of the default size, so that the results repeat and the process's stream is left where it was. */
static struct model *train_seeded(training *task) {
  int32_t state[32];
  char *former = initstate(1, (char *)state, sizeof state);
  running = task;
  set_print_string_function(on_report);
  struct model *model = train_unless_cancelled(task);
  set_print_string_function(NULL);
  running = NULL;
  setstate(former);
  return model;
}

/* Two classes set against each other share one vector, which favours the first that was met. */
static void read_weights(const struct model *model, const dt_matrix *weights) {
  const bool shared = model->nr_class == 2 && model->param.solver_type != MCSVM_CS;
  for (int64_t k = 0; k < weights->cols; k++) {
    const double scale = k + 1 < weights->cols ? 1 : model->bias;
    for (int c = 0; c < model->nr_class; c++) {
      dt_put(weights, model->label[c] - 1 + k * weights->rows,
             scale * (shared ? (1 - 2 * c) * model->w[k] : model->w[c + k * model->nr_class]));
    }
  }
}

static dt_status pose(dt_context *context, const dt_sparse *signals, const int32_t *labels,
                      double bias, struct problem *problem) {
  const dt_matrix values = dt_sparse_values(signals);
  struct feature_node *next;
  *problem = (struct problem){(int)signals->cols, (int)signals->rows + 1, .bias = bias};
  DT_ALLOC(context, problem->y, signals->cols);
  problem->x = dt_alloc(context, signals->cols, sizeof(void *));
  if (!problem->x) return DT_NO_MEMORY;
  DT_ALLOC(context, next, values.rows + 2 * signals->cols);
  for (int64_t j = 0; j < signals->cols; j++) {
    problem->y[j] = labels[j];
    problem->x[j] = next;
    for (int64_t e = signals->starts[j]; e < signals->starts[j + 1]; e++)
      *next++ = (struct feature_node){signals->indices[e] + 1, dt_get(&values, e)};
    *next++ = (struct feature_node){problem->n, bias};
    *next++ = (struct feature_node){-1, 0};
  }
  return dt_poll(context);
}

/* LIBLINEAR complains on stderr of a weight for a class that it has not met. */
static dt_status weigh_classes(dt_context *context, const int32_t *labels, int64_t count,
                               const dt_matrix *given, int64_t classes,
                               struct parameter *parameter) {
  dt_matrix met;
  DT_TRY(dt_matrix_zeros(context, DT_I32, 1, classes, &met));
  DT_ALLOC(context, parameter->weight_label, classes);
  DT_ALLOC(context, parameter->weight, classes);
  for (int64_t j = 0; j < count; j++) dt_put(&met, labels[j] - 1, 1);
  for (int c = 0; c < classes; c++) {
    if (dt_get(&met, c) == 0) continue;
    parameter->weight_label[parameter->nr_weight] = c + 1;
    parameter->weight[parameter->nr_weight++] = given ? dt_get(given, c) : 1;
    if (!(parameter->weight[parameter->nr_weight - 1] > 0))
      return DT_FAIL(context, DT_INVALID, "the weight of class %d must be above 0", c + 1);
  }
  return parameter->nr_weight >= 2
             ? DT_OK
             : DT_FAIL(context, DT_INVALID, "the labels must hold at least two classes");
}

dt_status dt_train_svm(dt_context *context, const dt_sparse *signals, const int32_t *labels,
                       const dt_svm_options *options, const dt_matrix *weights, bool *converged) {
  if (dt_count(weights) > INT32_MAX)
    return DT_FAIL(context, DT_INVALID, "classes times features must be below 2^31");
  const bool tall = signals->cols > 4 * signals->rows;
  const int solvers[] = {tall ? L2R_L2LOSS_SVC : L2R_L2LOSS_SVC_DUAL, L2R_L1LOSS_SVC_DUAL,
                         MCSVM_CS};
  training task = {.parameter = {.solver_type = solvers[options->loss],
                                 .eps = options->tolerance,
                                 .C = options->cost},
                   .context = context,
                   .converged = converged};
  *converged = true;
#if LIBLINEAR_VERSION >= 240
  task.parameter.regularize_bias = 1; /* as the earlier versions always do */
#endif
  /* The primal solver's tolerance is relative, and needs to be finer. */
  if (task.parameter.solver_type == L2R_L2LOSS_SVC) task.parameter.eps /= 100;
  DT_TRY(dt_fill(context, weights, 0, 0));
  DT_TRY(weigh_classes(context, labels, signals->cols, options->class_weights, weights->rows,
                       &task.parameter));
  if (dt_suits_gram_svm(signals, options, task.parameter.nr_weight))
    return dt_train_gram_svm(context, signals, labels, options, weights, converged);
  DT_TRY(pose(context, signals, labels, options->bias, &task.problem));
  struct model *model = train_seeded(&task);
  if (!model) return DT_CANCELLED;
  read_weights(model, weights);
  free_and_destroy_model(&model);
  return DT_OK;
}
