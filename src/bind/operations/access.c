#include "bind/operations.h"

enum { BOTH_SIDES, ROWS, COLUMNS };

static int shape(dt_call *call) {
  const dt_shape own = dt_outline_argument(call, 1, "the matrix").shape;
  const dt_axis only = lua_istable(call->lua, 2) ? DT_WHOLE : dt_axis_argument(call, 2, own.rank);
  for (int axis = 0; axis < own.rank; axis++) {
    if (only == DT_WHOLE || only == axis + 1) lua_pushinteger(call->lua, own.sides[axis]);
  }
  return only == DT_WHOLE ? own.rank : 1;
}

static int length(dt_call *call) {
  const dt_shape own = dt_outline_argument(call, 1, "the matrix").shape;
  lua_pushinteger(call->lua, dt_size(&own));
  return 1;
}

static int dtype(dt_call *call) {
  lua_pushstring(call->lua, dt_type_names[dt_outline_argument(call, 1, "the matrix").type]);
  return 1;
}

/* How many of the `given` arguments after the first select. A matrix passes over a third, so that
 * M:get(image:shape()) is its last entry. */
static int count_selectors(dt_call *call, int given, int rank) {
  if (rank == 2) return given < 2 ? 1 : 2;
  while (given > 2 && lua_isnil(call->lua, given + 1)) given--;
  if (given > rank) dt_raise(call, "there are %d indices, but the array has %d axes", given, rank);
  return given < 1 ? 1 : given;
}

static int get(dt_call *call) {
  const dt_array array = dt_outline_argument(call, 1, "the matrix");
  const dt_matrix entries = dt_entries(&array);
  const int indices = count_selectors(call, lua_gettop(call->lua) - 1, array.shape.rank);
  int64_t k = indices == 1 ? dt_index_argument(call, 2, dt_count(&entries), "entry") : 0;
  for (int axis = 0; indices > 1 && axis < array.shape.rank; axis++) {
    const int64_t side = array.shape.sides[axis];
    if (axis >= indices && side == 1) continue;
    k += dt_volume(&array.shape, 0, axis) *
         dt_index_argument(call, axis + 2, side, dt_side_name(call, axis));
  }
  const dt_sparse *sparse = dt_test_sparse(call->lua, 1);
  if (sparse) {
    lua_pushnumber(call->lua, dt_sparse_get(sparse, k % entries.rows, k / entries.rows));
  } else {
    dt_push_entry(call->lua, &entries, k);
  }
  return 1;
}

/* With one selector, the array counts as a single long row. */
static dt_part read_entries(dt_call *call, const dt_array *array) {
  const int64_t count = dt_size(&array->shape);
  if (dt_is_mask(call->lua, 2) && dt_squeezed(&array->shape).rank > 1) {
    const dt_shape mask = dt_array_argument(call, 2, "the mask").shape;
    if (!dt_same_sides(&mask, &array->shape)) {
      dt_raise(call, "the mask is %s but the %s is %s", DT_SPELL(&mask),
               array->shape.rank == 2 ? "matrix" : "array", DT_SPELL(&array->shape));
    }
  }
  return (dt_part){{array->type, {2, {1, count}}, array->data},
                   {dt_span(0, 1), dt_selection_argument(call, 2, count, "entry")}};
}

/* An axis without a selector is taken whole. */
static dt_part read_part(dt_call *call, const dt_array *array, int selectors) {
  const int variant = call->operation->variant;
  if (variant == BOTH_SIDES && selectors == 1) return read_entries(call, array);
  const int first = variant == COLUMNS, end = variant == BOTH_SIDES ? selectors : first + 1;
  dt_part part = {.array = *array};
  for (int axis = 0; axis < array->shape.rank; axis++) {
    const int64_t side = array->shape.sides[axis];
    part.along[axis] =
        axis >= first && axis < end
            ? dt_selection_argument(call, 2 + axis - first, side, dt_side_name(call, axis))
            : dt_span(0, side);
  }
  return part;
}

static void slice_sparse(dt_call *call, const dt_sparse *sparse) {
  const dt_array outline = dt_outline_argument(call, 1, "the matrix");
  const dt_part chosen = read_part(call, &outline, 2);
  dt_sparse part, turned;
  dt_check(call, dt_sparse_columns(call->context, sparse, &chosen.along[1], &part));
  if (call->operation->variant != COLUMNS) {
    dt_check(call, dt_sparse_transpose(call->context, &part, &turned));
    dt_check(call, dt_sparse_columns(call->context, &turned, &chosen.along[0], &part));
    turned = part;
    dt_check(call, dt_sparse_transpose(call->context, &turned, &part));
  }
  dt_push_sparse(call, &part);
}

static int slice(dt_call *call) {
  const int given = lua_gettop(call->lua) - 1;
  const dt_sparse *sparse = dt_test_sparse(call->lua, 1);
  if (sparse && (given > 1 || call->operation->variant != BOTH_SIDES)) {
    slice_sparse(call, sparse);
    return 1;
  }
  const dt_array array = dt_array_argument(call, 1, "the matrix");
  const dt_part chosen = read_part(call, &array, count_selectors(call, given, array.shape.rank));
  const dt_shape sides = dt_part_shape(&chosen);
  const dt_array result = dt_push_array(call, array.type, &sides);
  dt_check(call, dt_gather_part(call->context, &chosen, &result));
  dt_keep_kind(call->lua, 1);
  return 1;
}

/* Values fit a selection if they stretch to it, or differ from it only in sides of 1. */
static dt_shape fit_values(dt_call *call, const dt_shape *given, const dt_shape *wanted) {
  const dt_shape own = dt_squeezed(given), other = dt_squeezed(wanted);
  if (dt_same_sides(&own, &other)) return *wanted;
  if (!dt_stretches_to(given, wanted)) {
    const bool turned = given->rank == 2 && wanted->rank == 2 &&
                        given->sides[0] == wanted->sides[1] && given->sides[1] == wanted->sides[0];
    dt_raise(call, "the values are %s but the selection is %s%s", DT_SPELL(given), DT_SPELL(wanted),
             turned ? "; :t() would fit" : "");
  }
  return *given;
}

static int set(dt_call *call) {
  lua_State *lua = call->lua;
  if (dt_test_sparse(lua, 1) || dt_test_dictionary(lua, 1)) {
    dt_raise(call, "a Sparse or a Dictionary cannot change: set a copy from dictum.matrix");
  }
  if (!dt_test_entries(lua, 1)) dt_refuse(call, 1, "the matrix", "a Matrix or an Array");
  const dt_array array = dt_array_argument(call, 1, "the matrix");
  const int selectors = count_selectors(call, lua_gettop(lua) - 2, array.shape.rank);
  const dt_part chosen = read_part(call, &array, selectors);
  const dt_array given = dt_array_argument(call, selectors + 2, "the values");
  dt_matrix entries = dt_entries(&given);
  if (array.type == DT_I32) dt_require_whole(call, &entries, "the values");
  const dt_shape wanted = dt_part_shape(&chosen), sides = fit_values(call, &given.shape, &wanted);
  /* A copy, because the values may be the array itself. */
  dt_check(call, dt_clone(call->context, &entries, array.type, &entries));
  const dt_array values = dt_shaped(&entries, &sides);
  dt_scatter(&values, &chosen);
  dt_count_change(lua, 1);
  lua_settop(lua, 1);
  return 1;
}

static void push_list(dt_call *call, const dt_matrix *matrix, dt_selection entries) {
  dt_check(call, dt_check_shape(call->context, 1, entries.count));
  lua_createtable(call->lua, (int)entries.count, 0);
  for (int64_t k = 0; k < entries.count; k++) {
    if (k % DT_CHUNK == 0) dt_check(call, dt_poll(call->context));
    dt_push_entry(call->lua, matrix, dt_selected(&entries, k));
    lua_rawseti(call->lua, -2, k + 1);
  }
}

/* Pushes the nested lists of the entries from `first` along the axes from `axis` on. */
static void push_nested(dt_call *call, const dt_array *array, int axis, int64_t first) {
  const dt_selection line = {array->shape.sides[axis], first, dt_volume(&array->shape, 0, axis),
                             NULL};
  if (axis + 1 == array->shape.rank) {
    const dt_matrix entries = dt_entries(array);
    push_list(call, &entries, line);
    return;
  }
  lua_createtable(call->lua, (int)line.count, 0);
  for (int64_t k = 0; k < line.count; k++) {
    dt_check(call, dt_poll(call->context));
    push_nested(call, array, axis + 1, dt_selected(&line, k));
    lua_rawseti(call->lua, -2, k + 1);
  }
}

static int totable(dt_call *call) {
  const dt_array array = dt_array_argument(call, 1, "the matrix");
  push_nested(call, &array, 0, 0);
  return 1;
}

static int tolist(dt_call *call) {
  const dt_matrix matrix = dt_entries_argument(call, 1, "the matrix");
  push_list(call, &matrix, dt_span(0, dt_count(&matrix)));
  return 1;
}

static int find(dt_call *call) {
  const dt_matrix matrix = dt_entries_argument(call, 1, "the matrix");
  dt_selection found;
  dt_check(call, dt_select_mask(call->context, &matrix, &found));
  const dt_type type = dt_count(&matrix) > INT32_MAX ? DT_F64 : DT_I32;
  const dt_matrix result = dt_push_matrix(call, type, 1, found.count);
  for (int64_t k = 0; k < found.count; k++) dt_put(&result, k, (double)dt_selected(&found, k) + 1);
  return 1;
}

/* The place of the entry that each label picks from its column, or -1 for label 0. */
static int64_t *picked_places(dt_call *call, const dt_matrix *matrix) {
  const dt_matrix labels = dt_labels_argument(call, 2, "the labels");
  if (dt_count(&labels) != matrix->cols) {
    dt_raise(call, "the matrix is " DT_SHAPE " but the labels are " DT_SHAPE, DT_SHAPE_OF(matrix),
             DT_SHAPE_OF(&labels));
  }
  int64_t *places = dt_scratch(call, matrix->cols, sizeof *places);
  for (int64_t j = 0; j < matrix->cols; j++) {
    const int32_t label = ((const int32_t *)labels.data)[j];
    if (label < 0 || label > matrix->rows) {
      dt_raise(call, "label %" PRId64 " is %d, but the matrix is " DT_SHAPE, j + 1, label,
               DT_SHAPE_OF(matrix));
    }
    places[j] = label ? label - 1 + j * matrix->rows : -1;
  }
  return places;
}

static int pick(dt_call *call) {
  const dt_matrix matrix = dt_matrix_argument(call, 1, "the matrix");
  const int64_t *places = picked_places(call, &matrix);
  const dt_matrix result = dt_push_matrix(call, matrix.type, 1, matrix.cols);
  for (int64_t j = 0; j < matrix.cols; j++)
    dt_put(&result, j, places[j] < 0 ? 0 : dt_get(&matrix, places[j]));
  return 1;
}

static void pull_pick(dt_call *call, const dt_pull *pull) {
  const dt_matrix *into = dt_gradient_of(call, pull, 1);
  const int64_t *places = picked_places(call, into);
  for (int64_t j = 0; j < into->cols; j++) {
    if (places[j] >= 0)
      dt_put(into, places[j], dt_get(into, places[j]) + dt_get(pull->seeds[0], j));
  }
}

/* It serves `get` too, whose indices are selectors. */
static void pull_slice(dt_call *call, const dt_pull *pull) {
  const dt_shape own = dt_outline_argument(call, 1, "the matrix").shape;
  const dt_array gradient = dt_shaped(dt_gradient_of(call, pull, 1), &own);
  const dt_part into =
      read_part(call, &gradient, count_selectors(call, pull->arguments - 1, own.rank));
  dt_check(call, dt_pull_gather(call->context, pull->seeds[0], &into));
}

static const dt_rule slice_rule = {pull_slice, 1, .results = 1},
                     pick_rule = {pull_pick, 1, .results = 1};

static const dt_operation operations[] = {
    {"shape", DT_MATRIX, shape, "(self): integer, integer\n(self, axis: integer): integer",
     .help = "The numbers of rows and columns, or one of them.", .rule = &dt_plain_rule},
    {"__len", DT_ANY_RANK, length, "len: integer", "The number of entries.", .symbol = "#A",
     .rule = &dt_plain_rule},
    {"dtype", DT_ANY_RANK, dtype, "(self): string", .help = "\"f32\", \"f64\" or \"i32\".",
     .rule = &dt_plain_rule},
    {"get", DT_MATRIX, get, "(self, row: integer, col?: integer): any",
     .help = "One entry. A single index counts down the columns.", .rule = &slice_rule},
    {"set", DT_MATRIX, set,
     "(self, rows: Selector, cols: Selector, values: Operand): Matrix\n"
     "(self, entries: Selector, values: Operand): Matrix",
     .help = "Changes the selected entries in place, and returns the matrix."},
    {"slice", DT_MATRIX, slice, "(self, rows: Selector, cols?: Selector): Matrix",
     .help = "A copy of the selected rows and columns. One selector picks entries, as a row. A "
             "selector is "
             "an index; a list or Matrix of them; a mask from a comparison, such as "
             "A:row(1):gt(0); or a range in a string: "
             "\":\" for all, \"2:5\", \"3:end\", \"end-1\", or with a step \"1:2:end\" and "
             "\"end:-1:1\".",
     .rule = &slice_rule},
    {"__call", DT_ANY_RANK, slice, "call: Matrix", "The same as `slice`.",
     .symbol = "A(rows, cols)", .rule = &slice_rule},
    {"row", DT_MATRIX, slice, "(self, index: integer): Matrix", "One row.", .variant = ROWS,
     .rule = &slice_rule},
    {"rows", DT_MATRIX, slice, "(self, rows: Selector): Matrix", "Some rows.", .variant = ROWS,
     .rule = &slice_rule},
    {"column", DT_MATRIX, slice, "(self, index: integer): Matrix", "One column.",
     .variant = COLUMNS, .rule = &slice_rule},
    {"columns", DT_MATRIX, slice, "(self, cols: Selector): Matrix", "Some columns.",
     .variant = COLUMNS, .rule = &slice_rule},
    {"pick", DT_FUNCTION_AND_METHOD, pick, "(self: MatrixLike, labels: MatrixLike): Matrix",
     .help = "A row with entry labels[j] of each column j, or 0 where the label is 0.",
     .rule = &pick_rule},
    {"find", DT_FUNCTION_OF_ANY_RANK, find, "(self: MatrixLike): Matrix",
     .help = "A row of the indices, counted down the columns, of the entries that are not zero.",
     .rule = &dt_plain_rule},
    {"totable", DT_ANY_RANK, totable, "(self): number[][]",
     .help = "A table of rows; of an Array, tables nested from its first axis."},
    {"tolist", DT_ANY_RANK, tolist, "(self): any[]",
     .help = "A flat table of the entries, column after column."},
    {"shape", DT_ARRAY, shape,
     "(self): integer, integer, integer, ...\n(self, axis: integer): integer",
     .help = "The size along each axis, or along one.", .rule = &dt_plain_rule},
    {"get", DT_ARRAY, get, "(self, ...: integer): any",
     .help = "One entry, by an index for each axis, or by one that counts in column-major order.",
     .rule = &slice_rule},
    {"set", DT_ARRAY, set, "(self, ...: Selector|Operand): Array",
     .help = "Takes selectors as `slice` does, then the values, whose sides of 1 stretch. Changes "
             "the array in place, and returns it."},
    {"slice", DT_ARRAY, slice, "(self, ...: Selector): Array",
     .help = "A copy of a part, of the same rank, by a selector for each axis. Later axes without "
             "one are taken whole, but one selector alone picks entries, as a row.",
     .rule = &slice_rule},
    {"shape", DT_IMAGE, shape, "(self): integer, integer, integer\n(self, axis: integer): integer",
     .help = "The numbers of rows, columns and channels.", .rule = &dt_plain_rule},
    {"get", DT_IMAGE, get, "(self, row: integer, col: integer, channel?: integer): number",
     .help = "One value.", .rule = &slice_rule},
    {"slice", DT_IMAGE, slice, "(self, rows: Selector, cols: Selector, channels?: Selector): Image",
     .help = "The selected rows, columns and channels: a crop, or with \"end:-1:1\" a flip.",
     .rule = &slice_rule},
    {0}};

const dt_topic dt_access_topic = {"Reading and changing entries", operations};
