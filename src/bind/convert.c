/* Arguments that stand for a matrix, a dictionary or an image. */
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
    const bool image = dt_test_image(lua, index);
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

dt_matrix dt_labels_argument(dt_call *call, int index, const char *name) {
  dt_matrix given = dt_matrix_argument(call, index, name), labels;
  if (given.type == DT_I32) return given;
  dt_check(call, dt_check_finite(call->context, &given, name));
  for (int64_t k = 0; k < dt_count(&given); k++) {
    double value = dt_get(&given, k);
    if (value != floor(value)) dt_raise(call, "%s must be whole numbers, not %g", name, value);
  }
  dt_check(call, dt_clone(call->context, &given, DT_I32, &labels));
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
  const dt_image *given = dt_test_image(call->lua, index);
  if (given) return *given;
  if (!lua_isuserdata(call->lua, index) && !lua_istable(call->lua, index)) {
    dt_refuse(call, index, "the image", "an Image or a Matrix");
  }
  dt_matrix matrix = dt_matrix_argument(call, index, "the image"), plane;
  dt_check(call, dt_check_picture_size(call->context, matrix.rows, matrix.cols));
  dt_check(call, dt_as_type(call->context, &matrix, DT_F32, &plane));
  dt_check(call, dt_check_finite(call->context, &plane, "the image"));
  return (dt_image){plane.rows, plane.cols, 1, plane.data};
}

dt_type dt_type_argument(dt_call *call, int index) {
  for (dt_type type = DT_F32; type <= DT_I32 && lua_type(call->lua, index) == LUA_TSTRING; type++) {
    if (strcmp(lua_tostring(call->lua, index), dt_type_names[type]) == 0) return type;
  }
  dt_refuse(call, index, "the type", "\"f32\", \"f64\" or \"i32\"");
}

dt_axis dt_axis_argument(dt_call *call, int index) {
  if (lua_istable(call->lua, index)) {
    dt_read_options(call, index);
    index = dt_push_option(call, "axis");
  }
  if (index == 0 || lua_isnoneornil(call->lua, index)) return DT_WHOLE;
  const lua_Integer axis = lua_tointeger(call->lua, index);
  if (axis != 1 && axis != 2) {
    dt_refuse(call, index, "the axis", "1 (down each column) or 2 (along each row)");
  }
  return axis == 1 ? DT_DOWN : DT_ACROSS;
}
