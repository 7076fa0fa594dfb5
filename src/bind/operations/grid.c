#include "bind/grid_values.h"
#include "bind/operations.h"
#include "vision/cells.h"
#include "vision/smooth.h"

static const dt_option grid_options[] = {{"step", "count", "4", "pixels between points"}, {0}};

static int grid_over(dt_call *call) {
  dt_read_options(call, 2);
  const dt_image picture = dt_image_argument(call, 1);
  dt_grid grid;
  dt_check(call, dt_grid_over(call->context, picture.rows, picture.cols,
                              dt_integer_option(call, "step", 0), DT_CENTRED, &grid));
  dt_push_grid(call, &grid);
  return 1;
}

static const dt_option interpolate_options[] = {
    {"smooth", "nonnegative", "0", "first smooth with a Gaussian of this many pixels"},
    {"guide", "matrix", NULL, "an image whose edges the result follows"},
    {"contrast", "positive", "0.1",
     "the difference in `guide` at which a point counts a quarter as much"},
    {0}};

static int interpolate(dt_call *call) {
  dt_read_options(call, 3);
  const int guide = dt_push_option(call, "guide");
  if (guide && call->traced) dt_raise(call, "with a guide it has no derivative");
  const dt_image picture = guide ? dt_image_argument(call, guide) : (dt_image){0};
  const dt_grid grid = dt_grid_argument(call, 2, guide ? &picture : NULL);
  const dt_matrix given = dt_grid_values_argument(call, &grid);
  dt_matrix values = dt_push_smoothed(call, &given, &grid, dt_number_option(call, "smooth", 0));
  if (guide)
    dt_check(call,
             dt_as_type(call->context, &(dt_matrix){values.type, DT_SHAPE_OF(&values), values.data},
                        DT_F32, &values));
  const dt_matrix result =
      dt_push_matrix(call, values.type, values.rows, grid.image_rows * grid.image_cols);
  dt_check(call, guide ? dt_interpolate_guided(call->context, &grid, &values, &picture,
                                               dt_number_option(call, "contrast", 0), &result)
                       : dt_interpolate(call->context, &grid, &values, &result));
  return 1;
}

static void pull_interpolate(dt_call *call, const dt_pull *pull) {
  dt_read_options(call, 3);
  const dt_grid grid = dt_grid_argument(call, 2, NULL);
  const dt_inflow flow = dt_begin_inflow(call, pull, 1, pull->seeds[0]->type, false);
  const dt_matrix values = dt_push_matrix(call, flow.target.type, DT_SHAPE_OF(&flow.target));
  dt_check(call, dt_interpolate_transposed(call->context, &grid, pull->seeds[0], &values));
  dt_check(call, dt_smooth_transposed(call->context, &values, grid.rows, grid.cols,
                                      dt_number_option(call, "smooth", 0) / (double)grid.step,
                                      &flow.target));
  dt_end_inflow(call, &flow);
}

static const dt_rule interpolate_rule = {pull_interpolate, 1, .results = 1};

static int smooth_grid(dt_call *call) {
  const dt_grid grid = dt_grid_argument(call, 2, NULL);
  const dt_matrix values = dt_grid_values_argument(call, &grid);
  dt_push_smoothed(call, &values, &grid, dt_number_argument(call, 3, "sigma"));
  return 1;
}

static int grid_labels(dt_call *call) {
  const dt_matrix mask = dt_labels_argument(call, 1, "the labels");
  const dt_grid grid = dt_grid_argument(call, 2, NULL);
  const dt_matrix result = dt_push_matrix(call, DT_I32, 1, dt_grid_points(&grid));
  dt_check(call, dt_grid_labels(call->context, &grid, &mask, &result));
  return 1;
}

static const dt_operation operations[] = {
    {"grid", DT_LIBRARY, grid_over, "(image: Picture, options?: table): Grid",
     "Points that cover an image evenly: a table of `rows`, `cols`, `step`, the first point's "
     "pixel `top` and `left`, `image_rows` and `image_cols`. Points are numbered down the columns.",
     .options = grid_options},
    {"grid_labels", DT_LIBRARY, grid_labels, "(labels: MatrixLike, grid: Grid): Matrix",
     .help = "A row with the label of each point. Where its pixel has label 0, it takes the "
             "nearest label within half a step, so that thin strokes count."},
    {"interpolate", DT_LIBRARY, interpolate,
     "(values: MatrixLike, grid: Grid, options?: table): Matrix",
     "From a column for each point to a column for each pixel: bilinear, or with a `guide` joint "
     "bilateral, which has no derivative.",
     .options = interpolate_options, .rule = &interpolate_rule},
    {"smooth_grid", DT_INTERNAL, smooth_grid,
     .signature = "(values: Matrix, grid: Grid, sigma: number): Matrix"},
    {0}};

const dt_topic dt_grid_topic = {"Features on a grid", operations};
