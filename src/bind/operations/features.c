#include "bind/grid_values.h"
#include "bind/operations.h"
#include "vision/cells.h"
#include "vision/patches.h"
#include "vision/sift.h"

#include <math.h>

static const dt_option sift_options[] = {
    {"step", "count", "4", "pixels between points"},
    {"size", "count", "32", "a patch's side in pixels: a multiple of 4"},
    {"root", "boolean", "false", "RootSIFT: the root of the descriptor scaled to sum 1"},
    {"margin", "natural", NULL,
     "keep this many pixels from each edge; otherwise the points cover the whole image"},
    {"grid", "table", NULL, "the points, in place of `step` and `margin`"},
    {0}};

static int dense_sift(dt_call *call) {
  dt_read_options(call, 2);
  const dt_image picture = dt_image_argument(call, 1);
  const dt_sift_options options = {dt_integer_option(call, "size", 0),
                                   dt_flag_option(call, "root")};
  dt_grid grid;
  dt_matrix grey;
  if (dt_push_option(call, "grid")) {
    grid = dt_grid_argument(call, lua_gettop(call->lua), &picture);
  } else {
    dt_check(call, dt_grid_over(call->context, picture.rows, picture.cols,
                                dt_min(dt_integer_option(call, "step", 0), DT_MAX_SIDE),
                                dt_min(dt_integer_option(call, "margin", DT_CENTRED), DT_MAX_SIDE),
                                &grid));
  }
  dt_check(call, dt_grey(call->context, &picture, &grey));
  const dt_matrix result = dt_push_matrix(call, DT_F32, DT_SIFT_LENGTH, dt_grid_points(&grid));
  dt_check(call, dt_dense_sift(call->context, &grey, &grid, &options, &result));
  dt_push_grid(call, &grid);
  return 2;
}

static const dt_option patch_options[] = {
    {"size", "count", "8", "a patch's side in pixels"},
    {"step", "count", "1", "pixels between patches"},
    {"grid", "table", NULL, "the patches' centres; otherwise they lie wholly in the image"},
    {0}};

static dt_grid patch_grid(dt_call *call, const dt_array *picture, int64_t size) {
  const dt_image outline = {picture->shape.sides[0], picture->shape.sides[1], 1, NULL};
  if (size > DT_MAX_PATCH) dt_raise(call, "the limit of size is %d", DT_MAX_PATCH);
  if (dt_push_option(call, "grid")) return dt_grid_argument(call, lua_gettop(call->lua), &outline);
  dt_grid grid;
  dt_check(call,
           dt_patch_grid(call->context, &outline, size, dt_integer_option(call, "step", 0), &grid));
  return grid;
}

static int patches(dt_call *call) {
  dt_read_options(call, 2);
  const dt_array picture = dt_picture_argument(call, 1);
  const int64_t size = dt_integer_option(call, "size", 0);
  const dt_grid grid = patch_grid(call, &picture, size);
  const dt_matrix result = dt_push_matrix(call, picture.type, size * size * picture.shape.sides[2],
                                          dt_grid_points(&grid));
  dt_check(call, dt_extract_patches(call->context, &picture, &grid, size, &result));
  dt_push_grid(call, &grid);
  dt_set_integer(call, "size", size);
  return 2;
}

static void pull_patches(dt_call *call, const dt_pull *pull) {
  dt_read_options(call, 2);
  const dt_shape shape = dt_outline_argument(call, 1, "the image").shape;
  const dt_array into = dt_shaped(dt_gradient_of(call, pull, 1), &shape);
  const int64_t size = dt_integer_option(call, "size", 0);
  const dt_grid grid = patch_grid(call, &into, size);
  dt_check(call, dt_pull_patches(call->context, pull->seeds[0], &grid, size, &into));
}

static int64_t size_of_grid(dt_call *call, const dt_grid *grid) {
  lua_getfield(call->lua, 2, "size");
  return dt_integer_argument(call, lua_gettop(call->lua), "grid.size", grid->step);
}

static int assemble(dt_call *call) {
  const dt_grid grid = dt_grid_argument(call, 2, NULL);
  const dt_matrix values = dt_grid_values_argument(call, &grid);
  const int64_t size = size_of_grid(call, &grid);
  if (size > DT_MAX_PATCH || values.rows == 0 || values.rows % (size * size) != 0) {
    dt_raise(call, "the patches are " DT_SHAPE ", which does not suit a size of %" PRId64,
             DT_SHAPE_OF(&values), size);
  }
  const dt_shape shape = {3, {grid.image_rows, grid.image_cols, values.rows / (size * size)}};
  const dt_array result =
      dt_push_array(call, call->traced ? dt_real_type(values.type) : DT_F32, &shape);
  dt_check(call, dt_assemble_patches(call->context, &values, &grid, size, false, &result));
  return dt_return_picture(call);
}

static void pull_assemble(dt_call *call, const dt_pull *pull) {
  const dt_grid grid = dt_grid_argument(call, 2, NULL);
  const dt_array seed = dt_shaped(pull->seeds[0], &dt_test_array(call->lua, pull->results)->shape);
  dt_check(call, dt_assemble_patches(call->context, dt_gradient_of(call, pull, 1), &grid,
                                     size_of_grid(call, &grid), true, &seed));
}

static const dt_rule patches_rule = {pull_patches, 1, .results = 1},
                     assemble_rule = {pull_assemble, 1, .results = 1};

static int grid_means(dt_call *call) {
  const dt_image picture = dt_image_argument(call, 1);
  const dt_grid grid = dt_grid_argument(call, 2, &picture);
  const dt_matrix result = dt_push_matrix(call, DT_F32, picture.channels, dt_grid_points(&grid));
  dt_check(call, dt_cell_means(call->context, &picture, &grid, &result));
  return 1;
}

static const dt_option histogram_options[] = {
    {"bins", "any", "8", "for each channel: one number, or a list"},
    {"low", "any", "0", "the centre of the first bin, likewise"},
    {"high", "any", "1", "the centre of the last bin, likewise"},
    {"smooth", "nonnegative", "0", "then pool with a Gaussian of this many pixels"},
    {0}};

static double channel_option(dt_call *call, const char *name, int64_t channel, int64_t channels) {
  const dt_matrix values = dt_matrix_argument(call, dt_push_option(call, name), name);
  lua_pop(call->lua, 1);
  if (dt_count(&values) != 1 && dt_count(&values) != channels)
    dt_raise(call, "%s must be one number, or one for each channel", name);
  dt_check(call, dt_check_finite(call->context, &values, name));
  return dt_get(&values, channel % dt_count(&values));
}

static int grid_histograms(dt_call *call) {
  dt_read_options(call, 3);
  const dt_image picture = dt_image_argument(call, 1);
  const dt_grid grid = dt_grid_argument(call, 2, &picture);
  if (picture.channels > DT_MAX_JOINT_CHANNELS)
    dt_raise(call, "the image may have up to %d channels", DT_MAX_JOINT_CHANNELS);
  dt_bins bins[DT_MAX_JOINT_CHANNELS];
  int64_t length = 1;
  for (int64_t c = 0; c < picture.channels; c++) {
    const double count = channel_option(call, "bins", c, picture.channels);
    if (count < 2 || count > 256 || count != floor(count))
      dt_raise(call, "bins must be whole numbers from 2 to 256");
    bins[c] = (dt_bins){(int64_t)count, channel_option(call, "low", c, picture.channels),
                        channel_option(call, "high", c, picture.channels)};
    if (bins[c].low >= bins[c].high) dt_raise(call, "low must be below high");
    length *= bins[c].count;
  }
  const dt_matrix cells = dt_push_matrix(call, DT_F32, length, dt_grid_points(&grid));
  dt_check(call, dt_cell_histograms(call->context, &picture, &grid, bins, &cells));
  dt_push_smoothed(call, &cells, &grid, dt_number_option(call, "smooth", 0));
  return 1;
}

static const dt_operation operations[] = {
    {"dense_sift", DT_LIBRARY, dense_sift, "(image: Picture, options?: table): Matrix, Grid",
     "SIFT descriptors (128 x points, f32) of norm 1, or 0 where the image is flat, and their "
     "grid.",
     .options = sift_options},
    {"patches", DT_LIBRARY, patches, "(image: Picture, options?: table): Matrix, Grid",
     "Square patches as f32 columns, one channel after another, and their grid, which has their "
     "`size` too. An Array in f64 keeps that type, as does a Matrix that is traced.",
     .options = patch_options, .rule = &patches_rule},
    {"assemble", DT_LIBRARY, assemble, "(patches: MatrixLike, grid: Grid): Image",
     .help = "The inverse of `patches`: each pixel is the mean of the patches that cover it.",
     .rule = &assemble_rule},
    {"grid_means", DT_LIBRARY, grid_means, "(image: Picture, grid: Grid): Matrix",
     .help = "The mean of each channel over the pixels nearest to each point."},
    {"grid_histograms", DT_LIBRARY, grid_histograms,
     "(image: Picture, grid: Grid, options?: table): Matrix",
     "The joint histogram of up to three channels over the pixels nearest to each point. A pixel "
     "is shared between the nearest bins, and each column sums to 1.",
     .options = histogram_options},
    {0}};

const dt_topic dt_features_topic = {"Features on a grid", operations};
