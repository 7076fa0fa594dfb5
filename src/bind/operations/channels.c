/* What is done to each channel of an array. */
#include "bind/operations.h"
#include "bind/window_values.h"
#include "vision/chances.h"
#include "vision/standardise.h"

#define AXIS_OPTION                                                                                \
  { "axis", "count", NULL, "that of the channels; by default 3, or 1 for a Matrix" }

static dt_array values_argument(dt_call *call, const char *name) {
  const dt_type type = dt_real_type(dt_outline_argument(call, 1, "the array").type);
  return dt_real_array_argument(call, 1, type, name);
}

static int channel_axis(dt_call *call, const dt_shape *shape) {
  const int64_t axis = dt_integer_option(call, "axis", shape->rank == 2 ? 1 : 3);
  if (axis > shape->rank) dt_raise(call, "a %s array has no axis %" PRId64, DT_SPELL(shape), axis);
  return (int)axis - 1;
}

static const dt_option threshold_options[] = {
    AXIS_OPTION,
    {"nonnegative", "boolean", "false",
     "also make the negative entries 0; a threshold may then be below 0"},
    {0}};

static dt_thresholds read_thresholds(dt_call *call, const dt_array *values) {
  dt_read_options(call, 3);
  const dt_shape *shape = &values->shape,
                 given = dt_outline_argument(call, 2, "the threshold").shape;
  const int axis = channel_axis(call, shape);
  const bool each_entry = dt_same_sides(&given, shape),
             is_list = dt_squeezed(&given).rank == 1 && dt_size(&given) == shape->sides[axis];
  if (!each_entry && !is_list && dt_size(&given) != 1) {
    dt_raise(call,
             "the thresholds are %s; for a %s array give one, %" PRId64
             " for axis %d, or one for each entry",
             DT_SPELL(&given), DT_SPELL(shape), shape->sides[axis], axis + 1);
  }
  return (dt_thresholds){dt_thresholds_argument(call, 2, values->type),
                         each_entry ? 1 : dt_volume(shape, 0, axis),
                         dt_flag_option(call, "nonnegative")};
}

static int soft_threshold(dt_call *call) {
  const dt_array values = values_argument(call, NULL);
  const dt_thresholds thresholds = read_thresholds(call, &values);
  const dt_array result = dt_push_array(call, values.type, &values.shape);
  const dt_matrix source = dt_entries(&values), target = dt_entries(&result);
  dt_check(call, dt_shrink(call->context, &thresholds, &source, &target));
  if (dt_is_image(call->lua, 1)) dt_mark_image(call->lua);
  return 1;
}

static void pull_soft_threshold(dt_call *call, const dt_pull *pull) {
  const dt_array result = dt_array_argument(call, pull->results, "the result");
  const dt_matrix entries = dt_entries(&result);
  const dt_thresholds thresholds = read_thresholds(call, &result);
  const dt_matrix *into = dt_gradient_of(call, pull, 2);
  const dt_inflow flow = dt_begin_inflow(call, pull, 1, result.type, true);
  dt_check(call, dt_pull_shrink(call->context, &thresholds, &entries, pull->seeds[0], flow.base,
                                flow.target.data ? &flow.target : pull->seeds[0], into));
  dt_end_inflow(call, &flow);
}

static const dt_option standardise_options[] = {
    AXIS_OPTION, {"epsilon", "positive", "1e-5", "is added to each variance"}, {0}};

static dt_channels read_channels(dt_call *call, const dt_shape *shape) {
  dt_read_options(call, 2);
  const int axis = channel_axis(call, shape);
  return (dt_channels){.run = dt_volume(shape, 0, axis), .count = shape->sides[axis]};
}

static int standardise(dt_call *call) {
  const dt_array values = values_argument(call, "the array");
  dt_channels channels = read_channels(call, &values.shape);
  const dt_array result = dt_push_array(call, values.type, &values.shape);
  const dt_matrix source = dt_entries(&values), target = dt_entries(&result);
  if (dt_is_image(call->lua, 1)) dt_mark_image(call->lua);
  channels.deviations = dt_push_matrix(call, DT_F64, channels.count, 1).data;
  channels.means = dt_push_matrix(call, DT_F64, channels.count, 1).data;
  dt_check(call, dt_standardise(call->context, &source, &channels,
                                dt_number_option(call, "epsilon", 0), &target));
  return 3;
}

static void pull_standardise(dt_call *call, const dt_pull *pull) {
  const dt_array result = dt_array_argument(call, pull->results, "the result");
  const dt_matrix entries = dt_entries(&result);
  dt_channels channels = read_channels(call, &result.shape);
  channels.deviations = dt_test_matrix(call->lua, pull->results + 1)->data;
  dt_check(call, dt_pull_standardise(call->context, &entries, &channels, pull->seeds[0],
                                     dt_gradient_of(call, pull, 1)));
}

static int window_chances(dt_call *call) {
  const dt_image scores = dt_image_argument(call, 1);
  const int64_t top = dt_integer_argument(call, 2, "the first row", 1) - 1,
                left = dt_integer_argument(call, 3, "the first column", 1) - 1,
                rows = dt_integer_argument(call, 4, "the number of rows", 1),
                cols = dt_integer_argument(call, 5, "the number of columns", 1);
  if (rows > scores.rows - top || cols > scores.cols - left)
    dt_raise(call, "the scores must have a row and a column for each of the image's");
  const dt_matrix chances = dt_push_matrix(call, DT_F32, scores.channels, rows * cols);
  dt_check(call, dt_window_chances(call->context, &scores, top, left, rows, &chances));
  return 1;
}

static int reweigh_chances(dt_call *call) {
  const dt_array given = dt_real_array_argument(call, 1, DT_F32, NULL),
                 each = dt_real_array_argument(call, 2, DT_F32, "the weights");
  const dt_matrix chances = dt_entries(&given), weights = dt_entries(&each);
  const double power = dt_number_argument(call, 3, "the power");
  if (dt_count(&weights) != chances.rows) dt_raise(call, "each class must have one weight");
  const dt_matrix result = dt_push_matrix(call, DT_F32, chances.rows, chances.cols);
  dt_check(call, dt_reweigh_chances(call->context, &chances, weights.data, (float)power, &result));
  return 1;
}

static const dt_rule threshold_rule = {pull_soft_threshold, 3, .results = 1},
                     standardise_rule = {pull_standardise, 1, .results = 1};

static const dt_operation operations[] = {
    {"soft_threshold", DT_LIBRARY, soft_threshold,
     "(X: Operand, thresholds: Operand, options?: table): Matrix",
     "Moves each entry towards 0 by its threshold, and stops there. There is one threshold, or one "
     "for each channel, or one for each entry.",
     .options = threshold_options, .rule = &threshold_rule},
    {"standardise", DT_LIBRARY, standardise,
     "(X: Operand, options?: table): Matrix, Matrix, Matrix",
     "Gives each channel the mean 0 and the variance 1, over all other axes. Also returns columns "
     "of the deviations by which it divided, and of the means; those are never traced.",
     .options = standardise_options, .rule = &standardise_rule},
    {"window_chances", DT_INTERNAL, window_chances,
     "(scores: Array, top: integer, left: integer, rows: integer, cols: integer): Matrix",
     .help = "See vision/chances.h."},
    {"reweigh_chances", DT_INTERNAL, reweigh_chances,
     "(chances: Matrix, weights: Matrix, power: number): Matrix", .help = "See vision/chances.h."},
    {0}};

const dt_topic dt_channels_topic = {"Convolution", operations};
