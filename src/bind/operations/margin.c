#include "bind/operations.h"
#include "margin/complete.h"
#include "margin/ssvm.h"
#include "margin/svm.h"

enum { MAX_CLASSES = 16384 };

static const dt_option svm_options[] = {
    {"C", "positive", "1", "the weight of the losses beside |w|^2 / 2"},
    {"loss", "squared_hinge|hinge|multiclass", "squared_hinge",
     "each class against the rest, or Crammer and Singer's joint hinge"},
    {"bias", "nonnegative", "1", "the value of a constant feature, or 0 for none"},
    {"weights", "matrix", NULL, "a factor of C for each class"},
    {"tolerance", "positive", "0.1", "of the dual's projected gradient"},
    {0}};

static int svm(dt_call *call) {
  dt_read_options(call, 3);
  const dt_sparse signals = dt_sparse_argument(call, 1, "the signals");
  const dt_matrix labels = dt_labels_argument(call, 2, "the labels");
  dt_check(call, dt_sparse_check_finite(call->context, &signals, "the signals"));
  if (dt_count(&labels) != signals.cols) {
    dt_raise(call, "the signals are " DT_SHAPE " but the labels are " DT_SHAPE "%s",
             DT_SHAPE_OF(&signals), DT_SHAPE_OF(&labels),
             dt_count(&labels) == signals.rows ? "; :t() on the signals would fit" : "");
  }
  int64_t classes = 0;
  for (int64_t j = 0; j < signals.cols; j++) {
    const int64_t label = (int64_t)dt_get(&labels, j);
    if (label < 1 || label > MAX_CLASSES)
      dt_raise(call, "label %" PRId64 " is %" PRId64 ", but must be from 1 to %d", j + 1, label,
               MAX_CLASSES);
    classes = dt_max(classes, label);
  }
  dt_svm_options options = {dt_option_is(call, "loss", "hinge")        ? DT_PLAIN_HINGE
                            : dt_option_is(call, "loss", "multiclass") ? DT_MULTICLASS_HINGE
                                                                       : DT_SQUARED_HINGE,
                            dt_number_option(call, "C", 0), dt_number_option(call, "bias", 0),
                            dt_number_option(call, "tolerance", 0), NULL};
  dt_matrix factors, weights;
  if (dt_push_option(call, "weights")) {
    factors = dt_matrix_argument(call, -1, "the weights");
    dt_check(call, dt_check_finite(call->context, &factors, "the weights"));
    if (dt_count(&factors) != classes)
      dt_raise(call, "the weights are " DT_SHAPE " but there are %" PRId64 " classes",
               DT_SHAPE_OF(&factors), classes);
    options.class_weights = &factors;
  }
  dt_check(call, dt_matrix_new(call->context, DT_F64, classes, signals.rows + 1, &weights));
  bool converged;
  dt_check(call,
           dt_train_svm(call->context, &signals, labels.data, &options, &weights, &converged));
  if (!converged)
    dt_warn(call, "it stopped at its limit of iterations; scale the signals down, or lower C");
  const dt_matrix planes = dt_columns(&weights, 0, signals.rows),
                  bias = dt_columns(&weights, signals.rows, 1);
  dt_push_copy(call, &planes, signals.type);
  dt_push_copy(call, &bias, signals.type);
  return 2;
}

#define LOSS_OPTION                                                                                \
  { "loss", "any", "1", "of each violator: one number, or a row" }
#define COST_OPTION                                                                                \
  { "C", "positive", "1", "the weight of the slacks beside |w|^2 / 2" }

static const dt_option subgradient_options[] = {
    LOSS_OPTION, COST_OPTION, {"rate", "nonnegative", "0.1", "the step size"}, {0}};

static const dt_option frank_wolfe_options[] = {
    LOSS_OPTION,
    COST_OPTION,
    {"blocks", "matrix", NULL,
     "these examples' `info.blocks` from their last step; none at their first"},
    {0}};

typedef struct ssvm_arguments {
  dt_matrix w; /* a copy in f64 */
  dt_type type;
  dt_violations violations;
} ssvm_arguments;

static ssvm_arguments read_ssvm_arguments(dt_call *call) {
  dt_read_options(call, 4);
  const dt_matrix w = dt_matrix_argument(call, 1, "w"),
                  truth = dt_matrix_argument(call, 2, "the truth");
  const dt_matrix violator = dt_matrix_argument(call, 3, "the violator"),
                  losses = dt_matrix_argument(call, dt_push_option(call, "loss"), "the loss");
  ssvm_arguments given = {
      .type = dt_real_type(dt_common_type(w.type, dt_common_type(truth.type, violator.type)))};
  dt_check(call, dt_violations_new(call->context, &w, &truth, &violator, &losses,
                                   dt_number_option(call, "C", 0), &given.violations));
  dt_check(call, dt_clone(call->context, &w, DT_F64, &given.w));
  return given;
}

static void push_step(dt_call *call, const ssvm_arguments *given, const dt_ssvm_report *report) {
  dt_push_copy(call, &given->w, given->type);
  lua_newtable(call->lua);
  dt_set_number(call, "objective", report->objective);
  dt_set_integer(call, "violated", report->violated);
}

static int ssvm_step(dt_call *call) {
  const ssvm_arguments given = read_ssvm_arguments(call);
  dt_ssvm_report report;
  dt_check(call, dt_ssvm_subgradient(call->context, &given.violations,
                                     dt_number_option(call, "rate", 0), &given.w, &report));
  push_step(call, &given, &report);
  return 2;
}

static int frank_wolfe_step(dt_call *call) {
  const ssvm_arguments given = read_ssvm_arguments(call);
  dt_matrix blocks;
  dt_ssvm_report report;
  dt_check(call, dt_matrix_zeros(call->context, DT_F64, dt_count(&given.w) + 1,
                                 given.violations.losses.cols, &blocks));
  if (dt_push_option(call, "blocks")) {
    const dt_matrix before = dt_matrix_argument(call, -1, "blocks");
    if (before.rows != blocks.rows || before.cols != blocks.cols)
      dt_raise(call, "blocks must be " DT_SHAPE ", not " DT_SHAPE, DT_SHAPE_OF(&blocks),
               DT_SHAPE_OF(&before));
    dt_check(call, dt_check_finite(call->context, &before, "blocks"));
    dt_check(call, dt_copy(call->context, &before, &blocks));
  }
  dt_check(call, dt_ssvm_frank_wolfe(call->context, &given.violations, &given.w, &blocks, &report));
  push_step(call, &given, &report);
  dt_set_number(call, "gap", report.gap);
  dt_push_copy(call, &blocks, DT_F64);
  lua_setfield(call->lua, -2, "blocks");
  return 2;
}

static const dt_option completion_options[] = {{"lambda", "nonnegative", "0.1", ""},
                                               {"tolerance", "positive", NULL, ""},
                                               {"iterations", "count", "1000", ""},
                                               {0}};

static dt_matrix shaped_argument(dt_call *call, int index, const char *name, int64_t rows,
                                 int64_t cols) {
  const dt_matrix matrix = dt_matrix_argument(call, index, name);
  if (matrix.rows != rows || matrix.cols != cols)
    dt_raise(call, "%s must be " DT_SHAPE ", not " DT_SHAPE, name, rows, cols,
             DT_SHAPE_OF(&matrix));
  dt_check(call, dt_check_finite(call->context, &matrix, name));
  return matrix;
}

static int run_completion(dt_call *call) {
  dt_read_options(call, 7);
  const dt_matrix signals = dt_matrix_argument(call, 2, "the signals"),
                  edges = dt_labels_argument(call, 5, "the edges");
  const dt_dictionary dictionary = dt_dictionary_argument(call, 1, signals.type);
  const dt_type type = dictionary.atoms.type;
  dt_check(call, dt_check_signals(call->context, &dictionary.atoms, &signals));
  const dt_matrix start = shaped_argument(call, 3, "init", dictionary.atoms.cols, signals.cols),
                  given = shaped_argument(call, 6, "the couplings", 1, edges.cols);
  dt_completion problem = {dt_number_option(call, "lambda", 0),
                           shaped_argument(call, 4, "the pulls", DT_SHAPE_OF(&start)),
                           .tolerance =
                               dt_number_option(call, "tolerance", type == DT_F32 ? 1e-4 : 1e-10),
                           .max_sweeps = dt_integer_option(call, "iterations", 0)};
  dt_matrix couplings, codes;
  dt_sparse sparse;
  dt_completion_report report;
  dt_check(call, dt_as_type(call->context, &given, DT_F64, &couplings));
  problem.couplings = couplings.data;
  dt_check(call, dt_graph_new(call->context, &edges, signals.cols, &problem.graph));
  dt_check(call, dt_clone(call->context, &start, type, &codes));
  const dt_matrix costs = dt_push_matrix(call, type, 1, signals.cols);
  dt_check(call, dt_complete_codes(call->context, &dictionary, &signals, &problem, &codes, &costs,
                                   &report));
  dt_check(call, dt_sparse_from_dense(call->context, &codes, &sparse));
  dt_push_sparse(call, &sparse);
  lua_insert(call->lua, -2);
  lua_newtable(call->lua);
  dt_set_number(call, "objective", report.objective);
  dt_set_number(call, "violation", report.violation);
  dt_set_integer(call, "iterations", report.sweeps);
  dt_set_flag(call, "converged", report.violation <= problem.tolerance);
  return 3;
}

#define SSVM                                                                                       \
  "(w: MatrixLike, truth: MatrixLike, violator: MatrixLike, options?: table): Matrix, table"

static const dt_operation operations[] = {
    {"ssvm_step", DT_LIBRARY, ssvm_step, SSVM,
     "A subgradient step of a structured SVM, from joint features with a column for each example. "
     "With d = violator - truth, it returns w - rate (w + C times the sum of the d with loss + w'd "
     "> 0), and a table with the `objective` at the old w and the number of examples `violated`.",
     .options = subgradient_options},
    {"frank_wolfe_step", DT_LIBRARY, frank_wolfe_step, SSVM,
     "The same by block-coordinate Frank-Wolfe, which needs no rate. Start from a w of zeros, and "
     "keep each example's column of `info.blocks` for its next step. `info.gap` is these examples' "
     "part of the duality gap at the old w.",
     .options = frank_wolfe_options},
    {"run_completion", DT_INTERNAL, run_completion,
     "(D: MatrixLike, X: MatrixLike, start: MatrixLike, pulls: MatrixLike, edges: MatrixLike, "
     "couplings: MatrixLike, options: "
     "table): Sparse, Matrix, table",
     .options = completion_options},
    {"svm", DT_LIBRARY, svm, "(X: MatrixLike, labels: MatrixLike, options?: table): Matrix, Matrix",
     "A linear support vector machine. Returns W, with a row for each class, and a "
     "column b: the scores are W * X + b.",
     .options = svm_options},
    {0}};

const dt_topic dt_margin_topic = {"Large margins", operations};
