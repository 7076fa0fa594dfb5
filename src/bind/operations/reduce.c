#include "bind/operations.h"
#include "core/sort.h"

#define AXIS_OPTION                                                                                \
  { "axis", "integer", NULL, "1 works down each column, 2 along each row, and so on" }

static const dt_option along[] = {AXIS_OPTION, {0}};
static const dt_option ordered[] = {
    AXIS_OPTION, {"descending", "boolean", "false", "the greatest comes first"}, {0}};

static void run_reduction(dt_call *call, dt_axis axis, const dt_matrix *result) {
  const dt_reduction reduction = call->operation->variant;
  const dt_sparse *sparse = dt_test_sparse(call->lua, 1);
  if (sparse && dt_sparse_reduces(reduction)) {
    dt_check(call, dt_sparse_reduce(call->context, reduction, sparse, axis, result));
  } else {
    const dt_array array = dt_array_argument(call, 1, "the matrix");
    dt_check(call, dt_reduce_array(call->context, reduction, &array, axis, result));
  }
}

static int reduce(dt_call *call) {
  const dt_reduction reduction = call->operation->variant;
  const dt_array source = dt_outline_argument(call, 1, "the matrix");
  const dt_axis axis = dt_axis_argument(call, 2, source.shape.rank);
  const dt_type type = dt_reduced_type(reduction, source.type);
  const bool test = reduction == DT_ANY || reduction == DT_ALL;
  if (axis != DT_WHOLE) {
    dt_shape shape = source.shape;
    shape.sides[axis - 1] = 1;
    const dt_array result = dt_push_array(call, type, &shape);
    const dt_matrix entries = dt_entries(&result);
    run_reduction(call, axis, &entries);
    dt_mark_mask(call->lua, -1, test);
    return 1;
  }
  double value;
  run_reduction(call, axis, &(dt_matrix){DT_F64, 1, 1, &value});
  lua_Integer whole;
  const bool counts = type == DT_I32 || (reduction == DT_SUM && source.type == DT_I32);
  if (test) {
    lua_pushboolean(call->lua, value != 0);
  } else if (counts && lua_numbertointeger(value, &whole)) {
    lua_pushinteger(call->lua, whole);
  } else {
    lua_pushnumber(call->lua, value);
  }
  return 1;
}

/* The first argument, as lines along the axis that the second names. */
typedef struct lined {
  dt_shape shape;
  dt_matrix entries;
  dt_lines lines;
} lined;

static lined read_lines(dt_call *call) {
  const dt_array array = dt_array_argument(call, 1, "the matrix");
  const dt_axis axis = dt_axis_argument(call, 2, array.shape.rank);
  return (lined){array.shape, dt_entries(&array), dt_lines_along(&array.shape, axis)};
}

static dt_matrix push_alike(dt_call *call, const lined *x, dt_type type) {
  const dt_array result = dt_push_array(call, type, &x->shape);
  return dt_entries(&result);
}

static int cumsum(dt_call *call) {
  const lined x = read_lines(call);
  const dt_matrix result = push_alike(call, &x, dt_real_type(x.entries.type));
  dt_check(call, dt_cumulative_sum(call->context, &x.entries, &x.lines, &result));
  return 1;
}

/* The variant is how many results to keep: the order, and before it the values. */
static int sort(dt_call *call) {
  const lined x = read_lines(call);
  const bool descending = call->options && dt_flag_option(call, "descending");
  const dt_matrix sorted = push_alike(call, &x, x.entries.type);
  const dt_matrix order = push_alike(call, &x, DT_I32);
  dt_check(call, dt_sort(call->context, &x.entries, &x.lines, descending, &sorted, &order));
  return call->operation->variant;
}

static int unique(dt_call *call) {
  const dt_matrix matrix = dt_entries_argument(call, 1, "the matrix");
  dt_matrix values, counts;
  dt_check(call, dt_unique(call->context, &matrix, &values, &counts));
  dt_push_copy(call, &values, matrix.type);
  dt_push_copy(call, &counts, dt_count(&matrix) > INT32_MAX ? DT_F64 : DT_I32);
  return 2;
}

/* Columns, or the entries of a single column, and the place of each. */
typedef struct scattered {
  dt_matrix values, places;
  bool upright;
} scattered;

static scattered read_scattered(dt_call *call) {
  scattered x = {dt_matrix_argument(call, 1, "the values"),
                 dt_labels_argument(call, 2, "the places"), false};
  const int64_t count = dt_count(&x.places);
  x.upright = x.values.cols == 1 && count > 1 && x.values.rows == count;
  if (x.upright) x.values = (dt_matrix){x.values.type, 1, count, x.values.data};
  if (x.values.cols != count) {
    dt_raise(call, "the values are " DT_SHAPE ", but there are %" PRId64 " places%s",
             DT_SHAPE_OF(&x.values), count, x.values.rows == count ? "; :t() would fit" : "");
  }
  return x;
}

static int scatter_add(dt_call *call) {
  const scattered x = read_scattered(call);
  double greatest = 0;
  if (dt_count(&x.places) > 0)
    dt_check(call, dt_reduce(call->context, DT_MAX, &x.places, DT_WHOLE,
                             &(dt_matrix){DT_F64, 1, 1, &greatest}));
  const int64_t count = lua_isnoneornil(call->lua, 3)
                            ? dt_max(0, (int64_t)greatest)
                            : dt_integer_argument(call, 3, "the count", 0);
  const dt_matrix result = dt_push_matrix(call, dt_real_type(x.values.type),
                                          x.upright ? count : x.values.rows, x.upright ? 1 : count);
  dt_check(call, dt_scatter_add(call->context, &x.values, x.places.data,
                                &(dt_matrix){result.type, x.values.rows, count, result.data}));
  return 1;
}

static void pull_scatter_add(dt_call *call, const dt_pull *pull) {
  const scattered x = read_scattered(call);
  dt_pull_scatter_add(x.places.data, x.values.rows, pull->seeds[0], dt_gradient_of(call, pull, 1));
}

static void pull_reduction(dt_call *call, const dt_pull *pull) {
  const lined x = read_lines(call);
  const dt_matrix result = dt_entries_argument(call, pull->results, "the result");
  dt_check(call, dt_pull_reduction(call->context, call->operation->variant, &x.entries, &x.lines,
                                   &result, pull->seeds[0], dt_gradient_of(call, pull, 1)));
}

static void pull_cumsum(dt_call *call, const dt_pull *pull) {
  const lined x = read_lines(call);
  dt_check(call, dt_pull_cumulative_sum(call->context, &x.lines, pull->seeds[0],
                                        dt_gradient_of(call, pull, 1)));
}

static void pull_sort(dt_call *call, const dt_pull *pull) {
  const lined x = read_lines(call);
  dt_pull_sort(dt_test_entries(call->lua, pull->results + 1), &x.lines, pull->seeds[0],
               dt_gradient_of(call, pull, 1));
}

static const dt_rule reduction_rule = {pull_reduction, 1, .results = 1},
                     cumsum_rule = {pull_cumsum, 1, .results = 1},
                     sort_rule = {pull_sort, 1, .results = 1},
                     scatter_rule = {pull_scatter_add, 1, .results = 1};

#define REDUCTION(name, reduction, whole, text)                                                    \
  {                                                                                                \
    name, DT_FUNCTION_OF_ANY_RANK, reduce,                                                         \
        "(self: MatrixLike): " whole "\n(self: MatrixLike, axis: Axis): Matrix", text, along,      \
        .variant = (reduction), .rule = (reduction) <= DT_MAX ? &reduction_rule : &dt_plain_rule   \
  }

static const dt_operation operations[] = {
    REDUCTION("sum", DT_SUM, "number", "The sum."),
    REDUCTION("mean", DT_MEAN, "number", "The mean."),
    REDUCTION("norm", DT_NORM, "number", "The root of the sum of squares."),
    REDUCTION("var", DT_VARIANCE, "number", "The mean squared distance from the mean."),
    REDUCTION("std", DT_DEVIATION, "number", "The root of `var`."),
    REDUCTION("logsumexp", DT_LOG_SUM_EXP, "number", "log(sum(exp(x))), without overflow."),
    REDUCTION("min", DT_MIN, "number", "The least entry."),
    REDUCTION("max", DT_MAX, "number", "The greatest entry."),
    REDUCTION("argmin", DT_ARGMIN, "integer", "The index of the first least entry."),
    REDUCTION("argmax", DT_ARGMAX, "integer", "The index of the first greatest entry."),
    REDUCTION("nnz", DT_NONZEROS, "integer", "How many entries are not zero."),
    REDUCTION("any", DT_ANY, "boolean", "Whether some entry is not zero."),
    REDUCTION("all", DT_ALL, "boolean", "Whether no entry is zero."),
    {"cumsum", DT_FUNCTION_OF_ANY_RANK, cumsum, "(self: MatrixLike, axis?: Axis): Matrix",
     "Running sums.", .options = along, .rule = &cumsum_rule},
    {"scatter_add", DT_FUNCTION_AND_METHOD, scatter_add,
     "(self: MatrixLike, places: MatrixLike, count?: integer): Matrix",
     .help = "Adds column j into column places[j] of `count` columns of zeros, as for the sum of "
             "each class; or "
             "so the entries of a single column. The place 0 leaves one out.",
     .rule = &scatter_rule},
    {"sort", DT_FUNCTION_OF_ANY_RANK, sort, "(self: MatrixLike, axis?: Axis): Matrix, Matrix",
     "The sorted entries, and the index that each came from. Ties keep their order.", ordered,
     .variant = 2, .rule = &sort_rule},
    {"argsort", DT_FUNCTION_OF_ANY_RANK, sort, "(self: MatrixLike, axis?: Axis): Matrix",
     "The second result of `sort`.", ordered, .variant = 1, .rule = &dt_plain_rule},
    {"unique", DT_FUNCTION_OF_ANY_RANK, unique, "(self: MatrixLike): Matrix, Matrix",
     .help = "A row of the distinct entries, rising, and a row of how often each occurs."},
    {0}};

const dt_topic dt_reduce_topic = {"Reductions and sorting", operations};
