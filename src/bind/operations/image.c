#include "bind/operations.h"
#include "io/gaps.h"
#include "vision/colour.h"
#include "vision/labels.h"

static int image(dt_call *call) {
  const int count = lua_gettop(call->lua);
  dt_array *parts = dt_scratch(call, count + 1, sizeof *parts);
  dt_shape shape = {0};
  dt_type type = DT_F32;
  for (int k = 0; k == 0 || k < count; k++) {
    parts[k] = dt_picture_argument(call, k + 1);
    const int64_t *sides = parts[k].shape.sides;
    if (k == 0) shape = (dt_shape){3, {sides[0], sides[1]}};
    if (sides[0] != shape.sides[0] || sides[1] != shape.sides[1]) {
      dt_raise(call, "channel 1 is " DT_SHAPE " but channel %d is " DT_SHAPE, shape.sides[0],
               shape.sides[1], k + 1, sides[0], sides[1]);
    }
    shape.sides[2] += sides[2];
    if (call->traced) type = dt_common_type(type, parts[k].type);
  }
  const dt_array result = dt_push_array(call, type, &shape);
  const dt_matrix columns = dt_entries(&result);
  for (int64_t k = 0, first = 0; k < count; k++) {
    const dt_matrix source = dt_entries(&parts[k]),
                    target = dt_columns(&columns, first, source.cols);
    dt_check(call, dt_copy(call->context, &source, &target));
    first += source.cols;
  }
  return dt_return_picture(call);
}

static int as_image(dt_call *call) {
  const dt_array array = dt_array_argument(call, 1, "the array");
  dt_push_array_copy(call, &array, array.type);
  dt_mark_image(call->lua);
  if (!dt_is_image(call->lua, -1)) dt_raise(call, "it cannot be an Image");
  return 1;
}

static void pull_image(dt_call *call, const dt_pull *pull) {
  for (int64_t k = 1, first = 0; k <= pull->arguments; k++) {
    const dt_array part = dt_outline_argument(call, (int)k, "each channel");
    const dt_matrix *into = dt_gradient_of(call, pull, (int)k),
                    seed = dt_columns(pull->seeds[0], first, dt_entries(&part).cols);
    if (into) dt_check(call, dt_pull_copy(call->context, &seed, 1, into));
    first += seed.cols;
  }
}

/* An Image as it is, in f32 or f64 and perhaps not finite; or what can stand for one. */
static dt_array image_array(dt_call *call) {
  if (dt_is_image(call->lua, 1)) return *dt_test_array(call->lua, 1);
  const dt_image picture = dt_image_argument(call, 1);
  return (dt_array){DT_F32, {3, {picture.rows, picture.cols, picture.channels}}, picture.pixels};
}

/* A view with a channel in each column. */
static dt_matrix channels_of(const dt_array *picture) {
  return (dt_matrix){picture->type, dt_volume(&picture->shape, 0, 2), picture->shape.sides[2],
                     picture->data};
}

static dt_matrix chosen_channel(dt_call *call, const dt_array *picture) {
  return dt_plane(picture, dt_index_argument(call, 2, picture->shape.sides[2], "channel"));
}

static int channel(dt_call *call) {
  const dt_array picture = image_array(call);
  const dt_matrix plane = chosen_channel(call, &picture);
  dt_push_copy(call, &plane, plane.type);
  return 1;
}

static dt_array image_gradient(dt_call *call, const dt_pull *pull) {
  const dt_shape shape = image_array(call).shape;
  return dt_shaped(dt_gradient_of(call, pull, 1), &shape);
}

static void pull_channel(dt_call *call, const dt_pull *pull) {
  const dt_array gradient = image_gradient(call, pull);
  const dt_matrix into = chosen_channel(call, &gradient);
  dt_check(call, dt_pull_copy(call->context, pull->seeds[0], 1, &into));
}

static int grey(dt_call *call) {
  const dt_array picture = image_array(call);
  const dt_matrix planes = channels_of(&picture),
                  result = dt_push_matrix(call, picture.type, picture.shape.sides[0],
                                          picture.shape.sides[1]);
  dt_check(call, dt_blend_grey(call->context, &planes, &result));
  return 1;
}

static void pull_grey(dt_call *call, const dt_pull *pull) {
  const dt_array gradient = image_gradient(call, pull);
  for (int64_t c = 0, channels = gradient.shape.sides[2]; c < channels; c++) {
    const dt_matrix into = dt_plane(&gradient, c);
    dt_check(call, dt_pull_copy(call->context, pull->seeds[0], dt_grey_weight(c, channels), &into));
  }
}

static int pixels(dt_call *call) {
  const dt_array picture = image_array(call);
  const dt_matrix planes = channels_of(&picture),
                  result = dt_push_matrix(call, planes.type, planes.cols, planes.rows);
  dt_check(call, dt_transpose(call->context, &planes, &result));
  return 1;
}

static int moments(dt_call *call) {
  const dt_image picture = dt_image_argument(call, 1);
  dt_matrix missing = {0};
  if (!lua_isnoneornil(call->lua, 2)) missing = dt_labels_argument(call, 2, "the missing pixels");
  if (missing.data && dt_count(&missing) != picture.rows * picture.cols)
    dt_raise(call, "the missing pixels must have the image's shape");
  double *results[4];
  for (int k = 0; k < 4; k++) results[k] = dt_push_matrix(call, DT_F64, 1, picture.channels).data;
  dt_check(call, dt_moments(call->context, &picture, missing.data, results));
  return 4;
}

static int lab(dt_call *call) {
  const dt_image picture = dt_image_argument(call, 1),
                 result = dt_push_image(call, picture.rows, picture.cols, 3);
  dt_check(call, dt_lab(call->context, &picture, &result));
  return 1;
}

static int rescale(dt_call *call) {
  const dt_image picture = dt_image_argument(call, 1);
  const dt_matrix low = dt_matrix_argument(call, 2, "low"),
                  high = dt_matrix_argument(call, 3, "high");
  const int64_t channels = dt_count(&low);
  if (low.type != DT_F64 || high.type != DT_F64 || channels == 0 || dt_count(&high) != channels ||
      (picture.channels != 1 && picture.channels != channels)) {
    dt_raise(call, "each channel needs a low and a high value");
  }
  const dt_image result = dt_push_image(call, picture.rows, picture.cols, channels);
  dt_check(call, dt_rescale(call->context, &picture, low.data, high.data, &result));
  return 1;
}

static int soft_gradients(dt_call *call) {
  const dt_image picture = dt_image_argument(call, 1);
  const dt_matrix plane =
      dt_channel(&picture, dt_index_argument(call, 2, picture.channels, "channel"));
  const double knee = dt_number_argument(call, 3, "the knee");
  const dt_image result = dt_push_image(call, picture.rows, picture.cols, 2);
  dt_check(call, dt_soft_gradients(call->context, &plane, knee, &result));
  return 1;
}

static const dt_option overlay_options[] = {
    {"opacity", "fraction", "0.4", "how strongly regions are tinted"},
    {"plain", "natural", "0", "a label to leave untinted, such as the background's"},
    {0}};

static int overlay(dt_call *call) {
  dt_read_options(call, 3);
  const dt_image picture = dt_image_argument(call, 1);
  const dt_matrix labels = dt_labels_argument(call, 2, "the labels");
  const dt_image result = dt_push_image(call, picture.rows, picture.cols, 3);
  dt_check(call, dt_overlay(call->context, &picture, &labels, dt_integer_option(call, "plain", 0),
                            dt_number_option(call, "opacity", 0), &result));
  return 1;
}

static int relabel(dt_call *call) {
  const dt_matrix ids = dt_labels_argument(call, 1, "the ids");
  const dt_matrix from = dt_labels_argument(call, 2, "the old ids");
  const dt_matrix to = dt_labels_argument(call, 3, "the new ids");
  if (dt_count(&from) != dt_count(&to)) dt_raise(call, "each old id needs one new id");
  const dt_matrix result = dt_push_matrix(call, DT_I32, ids.rows, ids.cols);
  dt_check(call, dt_relabel(call->context, &ids, &from, &to, &result));
  return 1;
}

static const dt_rule image_rule = {pull_image, -1, .results = 1},
                     channel_rule = {pull_channel, 1, .results = 1},
                     grey_rule = {pull_grey, 1, .results = 1};

static const dt_operation operations[] = {
    {"image", DT_LIBRARY, image, "(...: Picture|Array): Image",
     .help = "An f32 image with the channels of the given matrices, images or arrays of rank 3. 0 "
             "is black and 1 is white. An Image is an Array, and has its methods too.",
     .rule = &image_rule},
    {"channel", DT_IMAGE, channel, "(self, index: integer): Matrix", .help = "One channel.",
     .rule = &channel_rule},
    {"grey", DT_IMAGE, grey, "(self): Matrix",
     .help = "The luma of three channels, or else their mean.", .rule = &grey_rule},
    {"pixels", DT_IMAGE, pixels, "(self): Matrix",
     .help = "A column for each pixel, numbered down the columns of the image.",
     .rule = &dt_transpose_rule},
    {"lab", DT_IMAGE, lab, "(self): Image",
     .help = "CIELAB of a grey or sRGB image, divided by 100."},
    {"as_image", DT_INTERNAL, as_image, "(array: Array): Image",
     .help = "As `image`, but it keeps f64 and NaN."},
    {"moments", DT_INTERNAL, moments,
     "(image: Picture, missing?: Matrix): Matrix, Matrix, Matrix, Matrix",
     .help = "The mean, variance, least and greatest value of each channel."},
    {"rescale", DT_INTERNAL, rescale,
     .signature = "(image: Picture, low: number[], high: number[]): Image"},
    {"soft_gradients", DT_INTERNAL, soft_gradients,
     .signature = "(image: Image, channel: integer, knee: number): Image"},
    {"overlay", DT_LIBRARY, overlay, "(image: Picture, labels: MatrixLike, options?: table): Image",
     "The image with each labelled region tinted and outlined.", .options = overlay_options},
    {"relabel", DT_INTERNAL, relabel, "(ids: Matrix, from: MatrixLike, to: MatrixLike): Matrix",
     .help = "Replaces from[k] by to[k]; `from` rises."},
    {0}};

const dt_topic dt_image_topic = {"Images", operations};
