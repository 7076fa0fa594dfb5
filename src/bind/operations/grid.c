#include "bind/operations.h"
#include "vision/sift.h"
#include "vision/smooth.h"

static void push_grid(dt_call *call, const dt_grid *grid) {
  lua_newtable(call->lua);
  dt_set_integer(call, "rows", grid->rows);
  dt_set_integer(call, "cols", grid->cols);
  dt_set_integer(call, "top", grid->top + 1);
  dt_set_integer(call, "left", grid->left + 1);
  dt_set_integer(call, "step", grid->step);
  dt_set_integer(call, "image_rows", grid->image_rows);
  dt_set_integer(call, "image_cols", grid->image_cols);
}

static int64_t grid_field(dt_call *call, int index, const char *name) {
  const char *full_name = lua_pushfstring(call->lua, "grid.%s", name);
  lua_getfield(call->lua, index, name);
  const int64_t value = dt_integer_argument(call, lua_gettop(call->lua), full_name, 1);
  lua_pop(call->lua, 2);
  return value;
}

static dt_grid grid_argument(dt_call *call, int index) {
  if (!lua_istable(call->lua, index)) {
    dt_refuse(call, index, "the grid", "the table that dense_sift returns");
  }
  const dt_grid grid = {grid_field(call, index, "rows"),      grid_field(call, index, "cols"),
                        grid_field(call, index, "top") - 1,   grid_field(call, index, "left") - 1,
                        grid_field(call, index, "step"),      grid_field(call, index, "image_rows"),
                        grid_field(call, index, "image_cols")};
  dt_check(call, dt_check_grid(call->context, &grid));
  return grid;
}

static dt_matrix values_argument(dt_call *call, const dt_grid *grid) {
  const dt_matrix values = dt_matrix_argument(call, 1, "the values");
  dt_check(call, dt_check_grid_values(call->context, grid, &values));
  dt_check(call, dt_check_finite(call->context, &values, "the values"));
  return values;
}

static const dt_option sift_options[] = {
    {"step", "count", "4", "pixels between points"},
    {"size", "count", "32", "a patch's side in pixels: a multiple of 4"},
    {"root", "boolean", "false", "RootSIFT: the root of the descriptor scaled to sum 1"},
    {"margin", "natural", NULL,
     "keep this many pixels from each edge; otherwise the points cover the whole image"},
    {0}};

static int dense_sift(dt_call *call) {
  dt_read_options(call, 2);
  const dt_image picture = dt_image_argument(call, 1);
  const dt_sift_options options = {dt_integer_option(call, "size", 0),
                                   dt_flag_option(call, "root")};
  dt_grid grid;
  dt_matrix grey;
  dt_check(call, dt_grid_over(call->context, picture.rows, picture.cols,
                              dt_integer_option(call, "step", 0),
                              dt_integer_option(call, "margin", DT_CENTRED), &grid));
  dt_check(call, dt_grey(call->context, &picture, &grey));
  const dt_matrix result = dt_push_matrix(call, DT_F32, DT_SIFT_LENGTH, dt_grid_points(&grid));
  dt_check(call, dt_dense_sift(call->context, &grey, &grid, &options, &result));
  push_grid(call, &grid);
  return 2;
}

static const dt_option interpolate_options[] = {
    {"smooth", "nonnegative", "0", "first smooth with a Gaussian of this many pixels"}, {0}};

static dt_matrix smoothed(dt_call *call, const dt_matrix *values, const dt_grid *grid,
                          double sigma) {
  const dt_matrix result = dt_push_matrix(call, dt_real_type(values->type), DT_SHAPE_OF(values));
  dt_check(call, dt_smooth(call->context, values, grid->rows, grid->cols,
                           sigma / (double)grid->step, &result));
  return result;
}

static int interpolate(dt_call *call) {
  dt_read_options(call, 3);
  const dt_grid grid = grid_argument(call, 2);
  const dt_matrix given = values_argument(call, &grid);
  const dt_matrix values = smoothed(call, &given, &grid, dt_number_option(call, "smooth", 0));
  const dt_matrix result =
      dt_push_matrix(call, values.type, values.rows, grid.image_rows * grid.image_cols);
  dt_check(call, dt_interpolate(call->context, &grid, &values, &result));
  return 1;
}

static int smooth_grid(dt_call *call) {
  const dt_grid grid = grid_argument(call, 2);
  const dt_matrix values = values_argument(call, &grid);
  smoothed(call, &values, &grid, dt_number_argument(call, 3, "sigma"));
  return 1;
}

static int grid_labels(dt_call *call) {
  const dt_matrix mask = dt_labels_argument(call, 1, "the labels");
  const dt_grid grid = grid_argument(call, 2);
  const dt_matrix result = dt_push_matrix(call, DT_I32, 1, dt_grid_points(&grid));
  dt_check(call, dt_grid_labels(call->context, &grid, &mask, &result));
  return 1;
}

static const dt_operation operations[] = {
    {"dense_sift", DT_LIBRARY, dense_sift, "(image: Picture, options?: table): Matrix, Grid",
     "SIFT descriptors (128 x points, f32) of norm 1, or 0 where the image is flat, and their "
     "grid: a table of `rows`, `cols`, `step`, and the first point's pixel `top`, `left`. Points "
     "are numbered down the columns.",
     .options = sift_options},
    {"grid_labels", DT_LIBRARY, grid_labels, "(labels: Array, grid: Grid): Matrix",
     .help = "A row with the label of each point. Where its pixel has label 0, it takes the "
             "nearest label within half a step, so that thin strokes count."},
    {"interpolate", DT_LIBRARY, interpolate, "(values: Array, grid: Grid, options?: table): Matrix",
     "Bilinear interpolation from a column for each point to a column for each pixel.",
     .options = interpolate_options},
    {"smooth_grid", DT_INTERNAL, smooth_grid,
     .signature = "(values: Matrix, grid: Grid, sigma: number): Matrix"},
    {0}};

const dt_topic dt_grid_topic = {"Features on a grid", operations};
