#include "bind/coder_values.h"
#include "bind/operations.h"
#include "coding/fused.h"

#define STOPPING_OPTIONS                                                                           \
  {"tolerance", "positive", NULL, "of `gap`; by default 1e-5 for f32 and 1e-12 for f64"}, {        \
    "iterations", "count", "1000", "the most rounds for one problem"                               \
  }

#define GROUPS_OPTION                                                                              \
  {                                                                                                \
    "groups", "grouping", NULL,                                                                    \
        "each atom's group, from 1; or the size of groups of consecutive atoms"                    \
  }
#define PARENTS_OPTION                                                                             \
  {                                                                                                \
    "parents", "grouping", NULL,                                                                   \
        "each atom's parent, and 0 for a root; or how many children each has, level by level"      \
  }
#define SETS_OPTION                                                                                \
  {                                                                                                \
    "sets", "grouping", NULL,                                                                      \
        "each signal's set, from 1, or the size of sets of consecutive signals; by default all "   \
        "are one"                                                                                  \
  }

static const dt_option group_options[] = {
    {"lambda", "penalty", "0.1", "the weight of the sum of the groups' norms"},
    GROUPS_OPTION,
    {"weights", "matrix", NULL, "a factor of lambda for each group"},
    {"l1", "penalty", NULL, "the weight of |s|_1, which makes it the sparse-group lasso"},
    DT_NONNEGATIVE_OPTION,
    DT_MASK_OPTION,
    STOPPING_OPTIONS,
    {0}};

static const dt_option tree_options[] = {
    {"lambda", "penalty", "0.1", "the weight of the sum of the groups' norms"},
    PARENTS_OPTION,
    {"weights", "matrix", NULL, "a factor of lambda for each atom's group"},
    DT_NONNEGATIVE_OPTION,
    DT_MASK_OPTION,
    STOPPING_OPTIONS,
    {0}};

enum { OF_GROUPS, OF_PARENTS };

static const dt_matrix *read_grouping(dt_call *call, int kind, int64_t atoms) {
  const char *name = kind == OF_GROUPS ? "groups" : "parents";
  const int index = dt_push_option(call, name);
  if (!index || lua_type(call->lua, index) != LUA_TNUMBER) return dt_labels_option(call, name);
  const int64_t size = dt_integer_argument(call, index, name, 1);
  dt_matrix *numbers = dt_scratch(call, 1, sizeof *numbers);
  dt_check(call, dt_matrix_new(call->context, DT_I32, 1, atoms, numbers));
  for (int64_t k = 0; k < atoms; k++)
    ((int32_t *)numbers->data)[k] = (int32_t)(kind == OF_GROUPS ? k / size + 1
                                              : k > 0           ? (k - 1) / size + 1
                                                                : 0);
  return numbers;
}

static dt_structure read_structure(dt_call *call, double lambda, int64_t atoms) {
  const dt_structure structure = {
      read_grouping(call, OF_GROUPS, atoms), read_grouping(call, OF_PARENTS, atoms),
      dt_matrix_option(call, "weights"), lambda, dt_number_option(call, "l1", -1)};
  if (structure.groups || structure.parents) return structure;
  dt_raise(call, call->operation->options == tree_options
                     ? "give `parents`: each atom's parent, and 0 for a root"
                     : "give `groups`: each atom's group, from 1");
}

static dt_stopping read_stopping(dt_call *call, dt_type type) {
  return (dt_stopping){dt_number_option(call, "tolerance", type == DT_F32 ? 1e-5 : 1e-12),
                       dt_integer_option(call, "iterations", 0)};
}

static int end_with_gap(dt_call *call, const dt_coding *job, const dt_gap_report *report) {
  if (report->unconverged > 0) {
    dt_warn(call, "%" PRId64 " of %" PRId64 " problems did not converge; the worst gap is %.2g",
            report->unconverged, report->problems, report->gap);
  }
  dt_end_coding(call, job);
  dt_set_number(call, "gap", report->gap);
  dt_set_flag(call, "converged", report->unconverged == 0);
  return 3;
}

static int structured_lasso(dt_call *call) {
  dt_coding job = dt_begin_coding(call, DT_F32);
  const dt_structure structure =
      read_structure(call, dt_number_option(call, "lambda", 0), job.dictionary.atoms.cols);
  dt_grouping grouping;
  dt_check(call, dt_grouping_new(call->context, &structure, job.dictionary.atoms.cols, &grouping));
  const dt_structured_options options = {&grouping.forest, dt_flag_option(call, "nonnegative"),
                                         job.mask, read_stopping(call, job.costs.type)};
  dt_gap_report report;
  dt_check(call, dt_structured_lasso(call->context, &job.dictionary, &job.signals, &options,
                                     &job.codes, &job.costs, &report));
  return end_with_gap(call, &job, &report);
}

static void pull_structured(dt_call *call, const dt_pull *pull) {
  dt_coder_pull job = dt_begin_coder_pull(call, pull, 1);
  const dt_structure structure =
      read_structure(call, dt_number_option(call, "lambda", 0), job.fit.atoms.cols);
  job.into.second = dt_gradient_of_option(call, pull, "l1");
  dt_check(call, dt_pull_structured(call->context, &job.fit, &job.seeds, &structure, &job.into));
}

static const char *const variables[] = {"lambda", "weights", "l1", NULL};
static const dt_rule structured_rule = {pull_structured, 3, 2, variables};

static const dt_option joint_lasso_options[] = {
    {"lambda", "penalty", "0.1", "the weight of the sum of the rows' norms"},
    SETS_OPTION,
    {"weights", "matrix", NULL, "a factor of lambda for each atom"},
    STOPPING_OPTIONS,
    {0}};

static const dt_option joint_omp_options[] = {
    {"sparsity", "count", NULL,
     "the most atoms for a set; with neither limit, a tenth of a signal's length"},
    {"max_squared_error", "nonnegative", NULL,
     "stop once a set's mean |x - Ds|^2 is no more than this"},
    DT_SELECTION_OPTION,
    SETS_OPTION,
    {0}};

static dt_joint_options read_joint(dt_call *call, int64_t signals, dt_type type) {
  dt_joint_options options = {.lambda = dt_number_option(call, "lambda", 0),
                              .weights = dt_matrix_option(call, "weights"),
                              .stopping = read_stopping(call, type)};
  dt_check(call,
           dt_sets_new(call->context, dt_labels_option(call, "sets"), signals, &options.sets));
  return options;
}

static int joint_coder(dt_call *call) {
  dt_coding job = dt_begin_coding(call, DT_F64);
  dt_joint_options options = read_joint(call, job.signals.cols, job.costs.type);
  const dt_omp_options pursuit = dt_pursuit_options(call, job.signals.rows);
  if (call->operation->options == joint_omp_options) options.pursuit = &pursuit;
  dt_gap_report report;
  dt_check(call, dt_code_jointly(call->context, &job.dictionary, &job.signals, &options, &job.codes,
                                 &job.costs, &report));
  return options.pursuit ? dt_end_coding(call, &job) : end_with_gap(call, &job, &report);
}

static void pull_joint_lasso(dt_call *call, const dt_pull *pull) {
  const dt_coder_pull job = dt_begin_coder_pull(call, pull, 1);
  const dt_joint_options options = read_joint(call, job.fit.signals.cols, job.fit.signals.type);
  dt_check(call, dt_pull_joint_lasso(call->context, &job.fit, &job.seeds, &options, &job.into));
}

static const dt_rule joint_rule = {pull_joint_lasso, 3, 2, variables};

static const dt_option shrink_options[] = {
    GROUPS_OPTION, PARENTS_OPTION, {"weights", "matrix", NULL, ""}, {0}};

/* The second argument, which the library has checked: a number, or a Matrix of one. */
static double amount_of(dt_call *call) {
  const dt_matrix amount = dt_matrix_argument(call, 2, "t");
  if (dt_count(&amount) != 1 || !(dt_get(&amount, 0) >= 0))
    dt_refuse(call, 2, "t", "a number, at least 0");
  return dt_get(&amount, 0);
}

static dt_matrix push_operand(dt_call *call) {
  const dt_matrix given = dt_matrix_argument(call, 1, "X");
  dt_check(call, dt_check_finite(call->context, &given, "X"));
  return dt_push_copy(call, &given, dt_real_type(given.type));
}

static int shrink_groups(dt_call *call) {
  dt_read_options(call, 3);
  const dt_structure structure =
      read_structure(call, amount_of(call), dt_shape_argument(call, 1, "X").rows);
  const dt_matrix result = push_operand(call);
  dt_grouping grouping;
  dt_check(call, dt_grouping_new(call->context, &structure, result.rows, &grouping));
  dt_check(call, dt_shrink_groups(call->context, &grouping.forest, &result));
  return 1;
}

static int sum_group_norms(dt_call *call) {
  dt_read_options(call, 2);
  const dt_matrix values = dt_matrix_argument(call, 1, "the codes");
  const dt_structure structure = read_structure(call, 1, values.rows);
  dt_grouping grouping;
  dt_check(call, dt_grouping_new(call->context, &structure, values.rows, &grouping));
  const dt_matrix sums = dt_push_matrix(call, dt_real_type(values.type), 1, values.cols);
  dt_check(call, dt_sum_group_norms(call->context, &grouping.forest, &values, &sums));
  return 1;
}

static int fuse(dt_call *call) {
  const double amount = amount_of(call);
  const dt_matrix result = push_operand(call);
  dt_check(call, dt_fuse(call->context, amount, &result));
  return 1;
}

static void pull_proximal(dt_call *call, const dt_pull *pull) {
  const dt_matrix *result = dt_test_matrix(call->lua, pull->results);
  const dt_coder_gradients into = {.signals = dt_gradient_of(call, pull, 1),
                                   .lambda = dt_gradient_of(call, pull, 2),
                                   .weights = dt_gradient_of_option(call, pull, "weights")};
  if (call->operation->body == fuse) {
    dt_pull_fuse(amount_of(call), result, pull->seeds[0], &into);
    return;
  }
  dt_read_options(call, 3);
  const dt_structure structure = read_structure(call, amount_of(call), result->rows);
  dt_check(call, dt_pull_shrink_groups(call->context, &structure, result, pull->seeds[0], &into));
}

static const dt_rule proximal_rule = {pull_proximal, 3, 1, variables};

#define WITH_GAP                                                                                   \
  "Returns the codes, a row of costs, and a table with `mean_atoms`, `converged`, and the worst "  \
  "duality `gap`, relative to the cost of the code 0."

static const dt_operation operations[] = {
    {"group_lasso", DT_LIBRARY, structured_lasso, DT_CODER,
     "Minimises |x - Ds|^2 / 2 + lambda times the sum of |s_g|_2 over groups of atoms, so that a "
     "group is in use whole or not at all. " WITH_GAP,
     group_options, .rule = &structured_rule},
    {"tree_lasso", DT_LIBRARY, structured_lasso, DT_CODER,
     "As `group_lasso`, with a group for each atom and its descendants. So an atom is in use only "
     "if its ancestors are.",
     tree_options, .rule = &structured_rule},
    {"joint_lasso", DT_LIBRARY, joint_coder, DT_CODER,
     "Minimises |X - DS|^2 / 2 + lambda times the sum of the norms of S's rows, so that the "
     "signals of a set share their atoms. "
     "It has the results of `group_lasso`; a set's costs sum to its minimum.",
     joint_lasso_options, .rule = &joint_rule},
    {"joint_omp", DT_LIBRARY, joint_coder, DT_CODER,
     "Simultaneous OMP: the signals of a set share their atoms, each chosen by its sum of squared "
     "correlations. It has the results of `omp`.",
     joint_omp_options, .rule = &dt_pursuit_rule},
    {"shrink_groups", DT_INTERNAL, shrink_groups, "(X: MatrixLike, t: any, options: table): Matrix",
     .options = shrink_options, .rule = &proximal_rule},
    {"sum_group_norms", DT_INTERNAL, sum_group_norms, "(S: Matrix, options: table): Matrix",
     .options = shrink_options},
    {"fuse", DT_INTERNAL, fuse, "(X: MatrixLike, t: any): Matrix", .rule = &proximal_rule},
    {0}};

const dt_topic dt_structure_topic = {"Structured coding", operations};
