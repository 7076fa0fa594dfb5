/* Linear operations on the sides of pictures. Later axes, such as channels, are left alone. */
#include "bind/operations.h"
#include "bind/window_values.h"
#include "vision/pool.h"
#include "vision/resize.h"
#include "vision/smooth.h"

enum { RESIZE, PAD, FOLD, POOL };

static const dt_option pad_options[] = {
    {"before", "any", "0", "pixels to add before both sides, or a list for 2 or 3 axes"},
    {"after", "any", NULL, "likewise; by default as many"},
    {"boundary", "zero|reflect|wrap", "zero", "what they hold; reflect does not repeat the edge"},
    {0}};

static const dt_option pool_options[] = {
    {"size", "any", "2", "of a window: a side, or a list for 2 or 3 axes"},
    {"by", "mean|max", "mean", "what is kept of it"},
    {0}};

/* For FOLD, these lead from the result to the argument. */
static void padding_maps(dt_call *call, const dt_shape *shape, dt_separable *maps) {
  int64_t before[3], after[3];
  dt_sides_option(call, "before", 0, 0, 2, before);
  dt_sides_option(call, dt_push_option(call, "after") ? "after" : "before", 0, 0, 2, after);
  dt_shape padded = {.rank = 3};
  for (int axis = 0; axis < 3; axis++)
    padded.sides[axis] = dt_side(shape, axis) + before[axis] + after[axis];
  dt_check(call, dt_check_sides(call->context, &padded));
  for (int axis = 0; axis < 3; axis++) {
    const int64_t more = before[axis] + after[axis],
                  from = dt_side(shape, axis) - (call->operation->variant == FOLD ? more : 0);
    dt_check(call, dt_padding_map(call->context, from, from + more, before[axis],
                                  dt_boundary_option(call), &maps->axes[axis]));
  }
}

static dt_separable read_maps(dt_call *call, const dt_shape *shape) {
  static const char *const names[] = {"the number of rows", "the number of columns",
                                      "the number of slices"};
  const int variant = call->operation->variant;
  dt_separable maps;
  int64_t sizes[3];
  if (variant != RESIZE) dt_read_options(call, 2);
  if (variant == PAD || variant == FOLD) padding_maps(call, shape, &maps);
  if (variant == POOL) dt_sides_option(call, "size", 1, 1, 2, sizes);
  for (int axis = 0; axis < 3 && variant == POOL; axis++)
    dt_check(call,
             dt_pooling_map(call->context, dt_side(shape, axis), sizes[axis], &maps.axes[axis]));
  for (int axis = 0; axis < 3 && variant == RESIZE; axis++) {
    sizes[axis] = axis == 2 && lua_isnoneornil(call->lua, 4)
                      ? dt_side(shape, 2)
                      : dt_integer_argument(call, axis + 2, names[axis], 1);
  }
  if (variant == RESIZE) dt_check(call, dt_check_picture_size(call->context, sizes[0], sizes[1]));
  if (variant == RESIZE)
    dt_check(call, dt_check_shape(call->context, sizes[0] * sizes[1], sizes[2]));
  for (int axis = 0; axis < 3 && variant == RESIZE; axis++)
    dt_check(call,
             dt_resizing_map(call->context, dt_side(shape, axis), sizes[axis], &maps.axes[axis]));
  return maps;
}

static dt_array planes_argument(dt_call *call) {
  if (!lua_isuserdata(call->lua, 1) && !lua_istable(call->lua, 1))
    dt_refuse(call, 1, "the image", "an Image or a Matrix");
  const dt_type type = dt_real_type(dt_outline_argument(call, 1, "the image").type);
  return dt_real_array_argument(call, 1, type, "the image");
}

static bool takes_greatest(dt_call *call) {
  return call->operation->variant == POOL && dt_option_is(call, "by", "max");
}

static int resample(dt_call *call) {
  const dt_array planes = planes_argument(call);
  const bool folds = call->operation->variant == FOLD;
  const dt_separable maps = read_maps(call, &planes.shape);
  dt_shape shape = planes.shape;
  for (int axis = 0; axis < 3; axis++)
    shape.sides[axis] = folds ? maps.axes[axis].from : maps.axes[axis].to;
  if (shape.sides[2] > 1) shape.rank = (int)dt_max(shape.rank, 3);
  const dt_array result = dt_push_array(call, planes.type, &shape);
  const dt_matrix source = dt_entries(&planes), target = dt_entries(&result);
  dt_check(call, takes_greatest(call)
                     ? dt_pool_greatest(call->context, &maps, &source, NULL, &target)
                     : dt_apply_maps(call->context, &maps, folds, &source, &target));
  if (dt_is_image(call->lua, 1)) dt_mark_image(call->lua);
  return 1;
}

static void pull_resample(dt_call *call, const dt_pull *pull) {
  const dt_array planes = dt_array_argument(call, 1, "the image");
  const dt_separable maps = read_maps(call, &planes.shape);
  if (takes_greatest(call)) {
    const dt_matrix values = dt_entries(&planes);
    dt_check(call, dt_pool_greatest(call->context, &maps, &values, pull->seeds[0],
                                    dt_gradient_of(call, pull, 1)));
    return;
  }
  const dt_inflow flow = dt_begin_inflow(call, pull, 1, pull->seeds[0]->type, false);
  dt_check(call, dt_apply_maps(call->context, &maps, true, pull->seeds[0], &flow.target));
  dt_end_inflow(call, &flow);
}

static void smooth_planes(dt_call *call, bool transposed, const dt_array *from,
                          const dt_array *to) {
  const double sigma = dt_number_argument(call, 2, "sigma");
  if (sigma < 0) dt_refuse(call, 2, "sigma", "0 or more");
  for (int64_t k = 0; k < dt_volume(&from->shape, 2, DT_MAX_RANK); k++) {
    const dt_matrix source = dt_plane(from, k), target = dt_plane(to, k);
    dt_check(call, (transposed ? dt_smooth_transposed : dt_smooth)(
                       call->context, &source, source.rows, source.cols, sigma, &target));
  }
}

static int smooth(dt_call *call) {
  const dt_array given = dt_array_argument(call, 1, "the image"),
                 planes = given.shape.rank > 2 ? planes_argument(call) : given;
  if (given.shape.rank == 2)
    dt_check(call, dt_check_finite_array(call->context, &given, "the image"));
  dt_number_argument(call, 2, "sigma");
  const dt_array result = dt_push_array(call, dt_real_type(planes.type), &planes.shape);
  smooth_planes(call, false, &planes, &result);
  return dt_return_picture(call);
}

static void pull_smooth(dt_call *call, const dt_pull *pull) {
  const dt_shape shape = dt_outline_argument(call, 1, "the image").shape;
  const dt_inflow flow = dt_begin_inflow(call, pull, 1, pull->seeds[0]->type, false);
  const dt_array seed = dt_shaped(pull->seeds[0], &shape), into = dt_shaped(&flow.target, &shape);
  smooth_planes(call, true, &seed, &into);
  dt_end_inflow(call, &flow);
}

static const dt_rule resample_rule = {pull_resample, 1, .results = 1},
                     smooth_rule = {pull_smooth, 1, .results = 1};

static const dt_operation operations[] = {
    {"resize", DT_IMAGE, resample, "(self, rows: integer, cols: integer): Image",
     "Resampled by a triangle filter, without aliasing.", .variant = RESIZE,
     .rule = &resample_rule},
    {"resize", DT_LIBRARY, resample,
     "(X: Operand, rows: integer, cols: integer, slices?: integer): Image",
     "The same for an array of any rank, such as a batch of maps or a volume.", .variant = RESIZE,
     .rule = &resample_rule},
    {"pad", DT_LIBRARY, resample, "(X: Operand, options?: table): Image",
     "Extends the sides of a picture, or of an array of them.", pad_options, PAD,
     .rule = &resample_rule},
    {"fold_margins", DT_INTERNAL, resample, "(X: Operand, options: table): Image",
     "The adjoint of `pad`.", pad_options, .variant = FOLD},
    {"pool", DT_LIBRARY, resample, "(X: Operand, options?: table): Image",
     "The mean or the greatest of each window. They do not overlap, and the last may be short.",
     pool_options, POOL, .rule = &resample_rule},
    {"smooth", DT_LIBRARY, smooth,
     "(image: Matrix, sigma: number): Matrix\n(image: Image, sigma: number): Image",
     .help = "Gaussian smoothing of each plane by `sigma` pixels. The border does not darken.",
     .rule = &smooth_rule},
    {0}};

const dt_topic dt_resample_topic = {"Images", operations};
