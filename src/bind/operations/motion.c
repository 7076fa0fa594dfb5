#include "bind/grid_values.h"
#include "bind/operations.h"
#include "vision/flow.h"
#include "vision/sift.h"
#include "vision/space_time.h"

static const dt_option flow_options[] = {
    {"radius", "count", "6", "of the window in which the flow is taken to be even, in pixels"},
    {"iterations", "count", "4", "at each level of the pyramid"},
    {0}};

static int flow(dt_call *call) {
  dt_read_options(call, 3);
  const dt_image first = dt_image_argument(call, 1), second = dt_image_argument(call, 2);
  if (first.rows != second.rows || first.cols != second.cols)
    dt_raise(call, "the first image is " DT_SHAPE " but the second is " DT_SHAPE,
             DT_SHAPE_OF(&first), DT_SHAPE_OF(&second));
  const dt_flow_options options = {dt_integer_option(call, "radius", 0),
                                   dt_integer_option(call, "iterations", 0)};
  dt_matrix greys[2];
  dt_check(call, dt_grey(call->context, &first, &greys[0]));
  dt_check(call, dt_grey(call->context, &second, &greys[1]));
  const dt_image result = dt_push_image(call, first.rows, first.cols, 2);
  dt_check(call, dt_flow(call->context, &greys[0], &greys[1], &options, &result));
  return 1;
}

static const dt_option histogram_options[] = {
    {"of", "gradients|flow", "gradients", "each channel is a frame, or each two are a flow"},
    {"size", "count", "16", "the side of the 2 x 2 cells together, in pixels"},
    {"knee", "positive", NULL,
     "the length that counts half as a direction and half as none; by default 0.02 for gradients "
     "and 1 for flow"},
    {0}};

static int space_time_histograms(dt_call *call) {
  dt_read_options(call, 3);
  const dt_image times = dt_image_argument(call, 1);
  const dt_grid grid = dt_grid_argument(call, 2, &times);
  const bool gradients = dt_option_is(call, "of", "gradients");
  const dt_space_time_options options = {gradients, dt_integer_option(call, "size", 0),
                                         dt_number_option(call, "knee", gradients ? 0.02 : 1)};
  if (options.size > DT_MAX_PATCH) dt_raise(call, "the limit of size is %d", DT_MAX_PATCH);
  if (!gradients && times.channels % 2 != 0)
    dt_raise(call, "a flow has two channels, but the image has %" PRId64, times.channels);
  const dt_matrix result =
      dt_push_matrix(call, DT_F32, times.channels / (gradients ? 1 : 2) * DT_SPACE_TIME_LENGTH,
                     dt_grid_points(&grid));
  dt_check(call, dt_space_time_histograms(call->context, &times, &grid, &options, &result));
  return 1;
}

static const dt_operation operations[] = {
    {"flow", DT_LIBRARY, flow, "(first: Picture, second: Picture, options?: table): Image",
     "Dense optical flow by pyramidal Lucas-Kanade: two channels, with how far each pixel of the "
     "first image moves down and across.",
     .options = flow_options},
    {"space_time_histograms", DT_LIBRARY, space_time_histograms,
     "(times: Picture, grid: Grid, options?: table): Matrix",
     "For each time and each of 2 x 2 cells about a point, the roots of the shares of eight "
     "directions and of none. Columns have norm 1.",
     .options = histogram_options},
    {0}};

const dt_topic dt_motion_topic = {"Motion", operations};
