/* Arguments that stand for a matrix, an array, a dictionary or an image. */
#include "bind/values.h"

#include <math.h>
#include <string.h>

/* Copies the list on top of the stack into row i. */
static void read_row(dt_call *call, const char *name, const dt_matrix *matrix, int64_t i) {
  lua_State *lua = call->lua;
  if (!lua_istable(lua, -1)) dt_raise(call, "row %" PRId64 " of %s is not a table", i + 1, name);
  const int64_t length = (int64_t)lua_rawlen(lua, -1);
  if (length != matrix->cols) {
    dt_raise(call, "row %" PRId64 " of %s has %" PRId64 " entries, but row 1 has %" PRId64, i + 1,
             name, length, matrix->cols);
  }
  for (int64_t j = 0; j < length; j++) {
    if (lua_rawgeti(lua, -1, j + 1) != LUA_TNUMBER) {
      dt_raise(call, "row %" PRId64 ", column %" PRId64 " of %s is a %s, not a number", i + 1,
               j + 1, name, luaL_typename(lua, -1));
    }
    dt_put(matrix, i + j * matrix->rows, lua_tonumber(lua, -1));
    lua_pop(lua, 1);
  }
}

static dt_matrix from_table(dt_call *call, int index, const char *name) {
  lua_State *lua = call->lua;
  const int64_t length = (int64_t)lua_rawlen(lua, index);
  lua_pushnil(lua);
  if (lua_next(lua, index)) {
    if (length == 0) dt_raise(call, "%s must be a matrix, not a table of named values", name);
    lua_pop(lua, 2);
  }
  const bool nested = lua_rawgeti(lua, index, 1) == LUA_TTABLE;
  const int64_t cols = nested ? (int64_t)lua_rawlen(lua, -1) : length;
  lua_pop(lua, 1);
  dt_matrix matrix;
  dt_check(call, dt_matrix_new(call->context, DT_F64, nested ? length : 1, cols, &matrix));
  for (int64_t i = 0; i < matrix.rows; i++) {
    if (nested) {
      lua_rawgeti(lua, index, i + 1);
    } else {
      lua_pushvalue(lua, index);
    }
    read_row(call, name, &matrix, i);
    lua_pop(lua, 1);
  }
  return matrix;
}

dt_matrix dt_matrix_argument(dt_call *call, int index, const char *name) {
  lua_State *lua = call->lua;
  index = lua_absindex(lua, index);
  const dt_matrix *given = dt_test_matrix(lua, index);
  if (given) return *given;
  if (lua_istable(lua, index)) return from_table(call, index, name);
  dt_matrix matrix;
  if (lua_type(lua, index) == LUA_TNUMBER) {
    dt_check(call, dt_matrix_new(call->context, DT_F64, 1, 1, &matrix));
    dt_put(&matrix, 0, lua_tonumber(lua, index));
    return matrix;
  }
  const dt_dictionary *dictionary = dt_test_dictionary(lua, index);
  if (dictionary) return dictionary->atoms;
  const dt_sparse *sparse = dt_test_sparse(lua, index);
  if (!sparse) {
    const bool image = dt_is_image(lua, index);
    const dt_array *array = dt_test_array(lua, index);
    if (array && !image) {
      dt_raise(call, "%s must be a Matrix, not a %s Array; :reshape or :squeeze gives one", name,
               DT_SPELL(&array->shape));
    }
    dt_refuse(call, index, name, image ? "a Matrix, such as :grey() gives" : "a Matrix");
  }
  dt_check(call, dt_matrix_new(call->context, sparse->type, sparse->rows, sparse->cols, &matrix));
  dt_check(call, dt_sparse_to_dense(call->context, sparse, &matrix));
  return matrix;
}

dt_matrix dt_shape_argument(dt_call *call, int index, const char *name) {
  const dt_sparse *sparse = dt_test_sparse(call->lua, index);
  return sparse ? dt_sparse_shape(sparse) : dt_matrix_argument(call, index, name);
}

dt_array dt_array_argument(dt_call *call, int index, const char *name) {
  const dt_matrix *given = dt_test_matrix(call->lua, index);
  if (given) return dt_as_array(given);
  const dt_array *array = dt_test_array(call->lua, index);
  if (array) return *array;
  const dt_matrix matrix = dt_matrix_argument(call, index, name);
  return dt_as_array(&matrix);
}

dt_array dt_outline_argument(dt_call *call, int index, const char *name) {
  const dt_sparse *sparse = dt_test_sparse(call->lua, index);
  if (!sparse) return dt_array_argument(call, index, name);
  const dt_matrix shape = dt_sparse_shape(sparse);
  return dt_as_array(&shape);
}

dt_matrix dt_entries_argument(dt_call *call, int index, const char *name) {
  const dt_matrix *given = dt_test_entries(call->lua, index);
  return given ? *given : dt_matrix_argument(call, index, name);
}

void dt_require_whole(dt_call *call, const dt_matrix *entries, const char *name) {
  if (entries->type == DT_I32) return;
  dt_check(call, dt_check_finite(call->context, entries, name));
  for (int64_t k = 0; k < dt_count(entries); k++) {
    double value = dt_get(entries, k);
    if (value != floor(value)) dt_raise(call, "%s must be whole numbers, not %g", name, value);
  }
}

dt_matrix dt_labels_argument(dt_call *call, int index, const char *name) {
  dt_matrix given = dt_matrix_argument(call, index, name), labels;
  dt_require_whole(call, &given, name);
  dt_check(call, dt_as_type(call->context, &given, DT_I32, &labels));
  return labels;
}

dt_sparse dt_sparse_argument(dt_call *call, int index, const char *name) {
  const dt_sparse *given = dt_test_sparse(call->lua, index);
  if (given) return *given;
  dt_matrix dense = dt_matrix_argument(call, index, name);
  dt_sparse sparse;
  dt_check(call, dt_sparse_from_dense(call->context, &dense, &sparse));
  return sparse;
}

dt_dictionary dt_dictionary_argument(dt_call *call, int index, dt_type type) {
  const dt_matrix atoms = dt_matrix_argument(call, index, "the dictionary");
  type = dt_real_type(dt_common_type(atoms.type, type));
  const dt_dictionary *given = dt_test_dictionary(call->lua, index);
  if (given && atoms.type == type) return *given;
  dt_dictionary dictionary;
  dt_check(call, dt_dictionary_new(call->context, &atoms, type, &dictionary));
  return dictionary;
}

dt_image dt_image_argument(dt_call *call, int index) {
  if (!lua_isuserdata(call->lua, index) && !lua_istable(call->lua, index)) {
    dt_refuse(call, index, "the image", "an Image or a Matrix");
  }
  const dt_array given = dt_array_argument(call, index, "the image");
  const dt_shape *shape = &given.shape;
  if (shape->rank > 3 || dt_side(shape, 2) == 0) {
    dt_raise(call, "the image must be rows x columns x channels, not %s", DT_SPELL(shape));
  }
  dt_check(call, dt_check_picture_size(call->context, shape->sides[0], shape->sides[1]));
  dt_matrix entries = dt_entries(&given);
  dt_check(call, dt_as_type(call->context, &entries, DT_F32, &entries));
  const dt_array narrow = dt_shaped(&entries, shape);
  if (shape->rank == 3 && given.type == DT_F32) {
    dt_require_finite(call, index, "the image");
  } else {
    dt_check(call, dt_check_finite_array(call->context, &narrow, "the image"));
  }
  return (dt_image){shape->sides[0], shape->sides[1], dt_side(shape, 2), narrow.data};
}

dt_array dt_picture_argument(dt_call *call, int index) {
  const dt_matrix *entries = dt_test_entries(call->lua, index);
  const bool wide =
      entries && entries->type == DT_F64 && (call->traced || dt_test_array(call->lua, index));
  const dt_image image = dt_image_argument(call, index);
  return (dt_array){wide ? DT_F64 : DT_F32,
                    {3, {image.rows, image.cols, image.channels}},
                    wide ? entries->data : image.pixels};
}

dt_array dt_real_array_argument(dt_call *call, int index, dt_type type, const char *name) {
  const dt_array given = dt_array_argument(call, index, name ? name : "each array");
  if (dt_size(&given.shape) == 0)
    dt_raise(call, "%s has no entries: it is %s", name ? name : "an array", DT_SPELL(&given.shape));
  if (name && dt_test_array(call->lua, index)) {
    dt_require_finite(call, index, name);
  } else if (name) {
    dt_check(call, dt_check_finite_array(call->context, &given, name));
  }
  dt_matrix entries = dt_entries(&given);
  dt_check(call, dt_as_type(call->context, &entries, type, &entries));
  return dt_shaped(&entries, &given.shape);
}

int dt_return_picture(dt_call *call) {
  dt_mark_image(call->lua);
  return 1;
}

dt_type dt_type_argument(dt_call *call, int index) {
  for (dt_type type = DT_F32; type <= DT_I32 && lua_type(call->lua, index) == LUA_TSTRING; type++) {
    if (strcmp(lua_tostring(call->lua, index), dt_type_names[type]) == 0) return type;
  }
  dt_refuse(call, index, "the type", "\"f32\", \"f64\" or \"i32\"");
}

dt_axis dt_axis_argument(dt_call *call, int index, int rank) {
  if (lua_istable(call->lua, index)) {
    dt_read_options(call, index);
    index = dt_push_option(call, "axis");
  }
  if (index == 0 || lua_isnoneornil(call->lua, index)) return DT_WHOLE;
  const lua_Integer axis = lua_tointeger(call->lua, index);
  if (axis < 1 || axis > rank) {
    char wanted[32];
    snprintf(wanted, sizeof wanted, "from 1 to %d", rank);
    dt_refuse(call, index, "the axis",
              rank == 2 ? "1 (down each column) or 2 (along each row)" : wanted);
  }
  return (dt_axis)axis;
}

dt_shape dt_sizes_argument(dt_call *call, int *index, int last, int64_t least) {
  static const char *const names[] = {"the number of rows", "the number of columns", "each size"};
  lua_State *lua = call->lua;
  const bool listed = lua_istable(lua, *index);
  const int64_t count = listed ? (int64_t)lua_rawlen(lua, *index) : dt_max(2, last - *index + 1);
  if (count < 2 || count > DT_MAX_RANK)
    dt_raise(call, "a shape has 2 to %d sizes, not %" PRId64, DT_MAX_RANK, count);
  dt_shape shape = {.rank = (int)count};
  for (int axis = 0; axis < shape.rank; axis++) {
    if (listed) lua_rawgeti(lua, *index, axis + 1);
    shape.sides[axis] = dt_integer_argument(call, listed ? lua_gettop(lua) : *index + axis,
                                            names[dt_min(axis, 2)], least);
    if (listed) lua_pop(lua, 1);
  }
  *index += listed ? 1 : shape.rank;
  return shape;
}

dt_matrix dt_finite_argument(dt_call *call, int index, const char *name) {
  const dt_matrix matrix = dt_matrix_argument(call, index, name);
  dt_check(call, dt_check_finite(call->context, &matrix, name));
  return matrix;
}

dt_matrix dt_square_argument(dt_call *call, int index) {
  const dt_matrix matrix = dt_finite_argument(call, index, "the matrix");
  if (matrix.rows != matrix.cols) {
    dt_raise(call, "the matrix must be square, not " DT_SHAPE, DT_SHAPE_OF(&matrix));
  }
  return matrix;
}
