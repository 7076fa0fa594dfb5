#include "bind/grid_values.h"

#include "vision/smooth.h"

void dt_push_grid(dt_call *call, const dt_grid *grid) {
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

dt_grid dt_grid_argument(dt_call *call, int index, const dt_image *image) {
  if (!lua_istable(call->lua, index))
    dt_refuse(call, index, "the grid", "a table such as dictum.grid returns");
  const dt_grid grid = {grid_field(call, index, "rows"),      grid_field(call, index, "cols"),
                        grid_field(call, index, "top") - 1,   grid_field(call, index, "left") - 1,
                        grid_field(call, index, "step"),      grid_field(call, index, "image_rows"),
                        grid_field(call, index, "image_cols")};
  dt_check(call, dt_check_grid(call->context, &grid));
  if (image && (image->rows != grid.image_rows || image->cols != grid.image_cols)) {
    dt_raise(call, "the image is " DT_SHAPE " but the grid is for " DT_SHAPE, DT_SHAPE_OF(image),
             grid.image_rows, grid.image_cols);
  }
  return grid;
}

dt_matrix dt_grid_values_argument(dt_call *call, const dt_grid *grid) {
  const dt_matrix values = dt_matrix_argument(call, 1, "the values");
  dt_check(call, dt_check_grid_values(call->context, grid, &values));
  dt_check(call, dt_check_finite(call->context, &values, "the values"));
  return values;
}

dt_matrix dt_push_smoothed(dt_call *call, const dt_matrix *values, const dt_grid *grid,
                           double sigma) {
  const dt_matrix result = dt_push_matrix(call, dt_real_type(values->type), DT_SHAPE_OF(values));
  dt_check(call, dt_smooth(call->context, values, grid->rows, grid->cols,
                           sigma / (double)grid->step, &result));
  return result;
}
