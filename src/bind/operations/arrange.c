#include "bind/operations.h"
#include "core/permute.h"

enum { SIDE_BY_SIDE, STACKED };

static int transpose(dt_call *call) {
  const dt_sparse *sparse = dt_test_sparse(call->lua, 1);
  if (sparse) {
    dt_sparse turned;
    dt_check(call, dt_sparse_transpose(call->context, sparse, &turned));
    dt_push_sparse(call, &turned);
    return 1;
  }
  const dt_matrix matrix = dt_matrix_argument(call, 1, "the matrix");
  const dt_matrix result = dt_push_matrix(call, matrix.type, matrix.cols, matrix.rows);
  dt_check(call, dt_transpose(call->context, &matrix, &result));
  dt_mark_mask(call->lua, -1, dt_is_mask(call->lua, 1));
  return 1;
}

static int astype(dt_call *call) {
  const dt_type type = dt_type_argument(call, 2);
  const dt_sparse *sparse = dt_test_sparse(call->lua, 1);
  if (sparse && type != DT_I32) {
    dt_sparse converted;
    dt_check(call, dt_sparse_as_type(call->context, sparse, type, &converted));
    dt_push_sparse(call, &converted);
    return 1;
  }
  const dt_array array = dt_array_argument(call, 1, "the matrix");
  dt_push_array_copy(call, &array, type);
  if (dt_is_image(call->lua, 1)) dt_mark_image(call->lua);
  return 1;
}

static int copy(dt_call *call) {
  const dt_array array = dt_array_argument(call, 1, "the matrix");
  dt_push_array_copy(call, &array, array.type);
  dt_keep_kind(call->lua, 1);
  return 1;
}

static int push_reshaped(dt_call *call, const dt_array *array, const dt_shape *shape) {
  dt_push_array_copy(call, &(dt_array){array->type, *shape, array->data}, array->type);
  dt_mark_mask(call->lua, -1, dt_is_mask(call->lua, 1));
  return 1;
}

/* Replaces one side of -1 by what is left, and says whether the shape then has `count` entries. */
static bool complete_shape(dt_shape *shape, int64_t count) {
  int open = -1;
  double known = 1; /* the product may pass the range of an integer */
  for (int axis = 0; axis < shape->rank; axis++) {
    if (shape->sides[axis] < 0 && open >= 0) return false;
    if (shape->sides[axis] < 0) open = axis;
    known *= (double)imaxabs(shape->sides[axis]);
  }
  if (open < 0 || known == 0) return open < 0 && known == (double)count;
  shape->sides[open] = (int64_t)((double)count / known);
  return known * (double)shape->sides[open] == (double)count;
}

/* Whether the first two sizes are enough for a matrix. Any more are then passed over, so that
 * labels:reshape(image:shape()) is a Matrix. */
static bool two_sizes_fit(dt_call *call, const dt_array *array) {
  const double rows = lua_tonumber(call->lua, 2), cols = lua_tonumber(call->lua, 3);
  return array->shape.rank == 2 && rows * cols == (double)dt_size(&array->shape);
}

static int reshape(dt_call *call) {
  const dt_array array = dt_array_argument(call, 1, "the matrix");
  int first = 2, last = 3;
  while (lua_type(call->lua, last + 1) == LUA_TNUMBER && !two_sizes_fit(call, &array)) last++;
  const dt_shape given = dt_sizes_argument(call, &first, last, -1);
  dt_shape shape = given;
  if (!complete_shape(&shape, dt_size(&array.shape))) {
    dt_raise(call, "a %s %s cannot become %s", DT_SPELL(&array.shape),
             array.shape.rank == 2 ? "matrix" : "array", DT_SPELL(&given));
  }
  return push_reshaped(call, &array, &shape);
}

static int shaped_like(dt_call *call) {
  const dt_matrix entries = dt_entries_argument(call, 1, "the entries");
  const dt_shape shape = dt_outline_argument(call, 2, "the model").shape;
  if (dt_count(&entries) != dt_size(&shape))
    dt_raise(call, "%" PRId64 " entries cannot become %s", dt_count(&entries), DT_SPELL(&shape));
  dt_push_array_copy(call, &(dt_array){entries.type, shape, entries.data}, entries.type);
  if (dt_is_image(call->lua, 2)) dt_mark_image(call->lua);
  return 1;
}

static const dt_option squeezed[] = {{"axis", "integer", NULL, "the only one to drop"}, {0}};

static int squeeze(dt_call *call) {
  const dt_array array = dt_array_argument(call, 1, "the array");
  dt_shape shape = array.shape;
  const dt_axis only = dt_axis_argument(call, 2, shape.rank);
  if (only != DT_WHOLE && shape.sides[only - 1] != 1)
    dt_raise(call, "axis %d of a %s array does not have size 1", only, DT_SPELL(&shape));
  for (int axis = shape.rank - 1; axis >= 0 && shape.rank > 2; axis--) {
    if (shape.sides[axis] != 1 || (only != DT_WHOLE && only != axis + 1)) continue;
    shape.rank--;
    for (int later = axis; later < shape.rank; later++) shape.sides[later] = shape.sides[later + 1];
  }
  return push_reshaped(call, &array, &shape);
}

/* The axes from 0, which come one by one up to `last`, or in a list. */
static void read_order(dt_call *call, int last, int rank, int order[DT_MAX_RANK]) {
  lua_State *lua = call->lua;
  const bool listed = lua_istable(lua, 2);
  bool fits = (listed ? (int64_t)lua_rawlen(lua, 2) : last - 1) == rank, seen[DT_MAX_RANK] = {0};
  for (int axis = 0; fits && axis < rank; axis++) {
    if (listed) lua_rawgeti(lua, 2, axis + 1);
    const int64_t given =
        dt_integer_argument(call, listed ? lua_gettop(lua) : axis + 2, "each axis", 1);
    if (listed) lua_pop(lua, 1);
    order[axis] = (int)dt_min(given, rank) - 1;
    fits = given <= rank && !seen[order[axis]];
    seen[order[axis]] = true;
  }
  if (!fits) dt_raise(call, "the order must name each axis from 1 to %d once", rank);
}

static int permute(dt_call *call) {
  const dt_array array = dt_array_argument(call, 1, "the array");
  int order[DT_MAX_RANK] = {0};
  read_order(call, lua_gettop(call->lua), array.shape.rank, order);
  const dt_shape shape = dt_permuted(&array.shape, order);
  dt_check(call,
           dt_permute(call->context, &array, order, dt_push_array(call, array.type, &shape).data));
  dt_mark_mask(call->lua, -1, dt_is_mask(call->lua, 1));
  return 1;
}

/* Gathers the parts, given one by one or as a list of matrices, in a list at index 1. */
static int64_t list_parts(dt_call *call) {
  lua_State *lua = call->lua;
  const int count = lua_gettop(lua);
  if (count == 1 && lua_istable(lua, 1)) return (int64_t)lua_rawlen(lua, 1);
  lua_createtable(lua, count, 0);
  lua_insert(lua, 1);
  for (int k = count; k >= 1; k--) lua_rawseti(lua, 1, k);
  return count;
}

static int concatenate(dt_call *call) {
  lua_State *lua = call->lua;
  const bool stacked = call->operation->variant == STACKED;
  const int64_t count = list_parts(call);
  if (count == 0) dt_raise(call, "there is nothing to join");
  dt_matrix *parts = dt_scratch(call, count, sizeof *parts);
  dt_type type = DT_I32;
  int64_t total = 0;
  bool masks = true;
  for (int64_t k = 0; k < count; k++) {
    lua_rawgeti(lua, 1, k + 1);
    const dt_matrix part = parts[k] = dt_matrix_argument(call, -1, "each part");
    masks = masks && dt_is_mask(lua, -1);
    lua_pop(lua, 1);
    const int64_t shared = stacked ? parts[0].cols : parts[0].rows;
    if ((stacked ? part.cols : part.rows) != shared) {
      dt_raise(call, "part 1 is " DT_SHAPE " but part %" PRId64 " is " DT_SHAPE "%s",
               DT_SHAPE_OF(parts), k + 1, DT_SHAPE_OF(&part),
               (stacked ? part.rows : part.cols) == shared ? "; :t() would fit" : "");
    }
    type = dt_common_type(type, part.type);
    total += stacked ? part.rows : part.cols;
  }
  const dt_matrix result =
      dt_push_matrix(call, type, stacked ? total : parts[0].rows, stacked ? parts[0].cols : total);
  dt_check(call, dt_concatenate(call->context, parts, count, stacked, &result));
  dt_mark_mask(lua, -1, masks);
  return 1;
}

static int diagonal(dt_call *call) {
  const dt_matrix matrix = dt_matrix_argument(call, 1, "the matrix");
  const int64_t least = dt_min(matrix.rows, matrix.cols), count = dt_count(&matrix);
  if (least != 1) {
    const dt_matrix result = dt_push_matrix(call, matrix.type, 1, least);
    for (int64_t k = 0; k < least; k++) dt_put(&result, k, dt_get(&matrix, k + k * matrix.rows));
    return 1;
  }
  const dt_matrix result = dt_push_matrix(call, matrix.type, count, count);
  dt_check(call, dt_fill(call->context, &result, 0, 0));
  for (int64_t k = 0; k < count; k++) dt_put(&result, k + k * count, dt_get(&matrix, k));
  return 1;
}

static void pull_permutation(dt_call *call, const dt_pull *pull) {
  const dt_shape shape = dt_array_argument(call, pull->results, "the result").shape;
  const dt_array seed = dt_shaped(pull->seeds[0], &shape);
  int order[DT_MAX_RANK] = {0}, inverse[DT_MAX_RANK] = {0};
  read_order(call, pull->arguments, shape.rank, order);
  for (int axis = 0; axis < shape.rank; axis++) inverse[order[axis]] = axis;
  dt_matrix back = *pull->seeds[0];
  back.data = dt_scratch(call, dt_count(&back), dt_type_size(back.type));
  dt_check(call, dt_permute(call->context, &seed, inverse, back.data));
  dt_check(call, dt_pull_copy(call->context, &back, 1, dt_gradient_of(call, pull, 1)));
}

static void pull_concatenation(dt_call *call, const dt_pull *pull) {
  const bool stacked = call->operation->variant == STACKED;
  for (int k = 1, first = 0; k <= pull->arguments; k++) {
    const dt_matrix shape = dt_shape_argument(call, k, "each part"),
                    *into = dt_gradient_of(call, pull, k);
    const dt_selection rows = dt_span(stacked ? first : 0, shape.rows),
                       cols = dt_span(stacked ? 0 : first, shape.cols);
    first += (int)(stacked ? shape.rows : shape.cols);
    if (!into) continue;
    dt_matrix part;
    dt_check(call,
             dt_matrix_new(call->context, pull->seeds[0]->type, shape.rows, shape.cols, &part));
    dt_check(call, dt_gather(call->context, pull->seeds[0], &rows, &cols, &part));
    dt_check(call, dt_pull_copy(call->context, &part, 1, into));
  }
}

static void pull_diagonal(dt_call *call, const dt_pull *pull) {
  const dt_matrix *seed = pull->seeds[0], *into = dt_gradient_of(call, pull, 1);
  const bool spread = dt_min(into->rows, into->cols) == 1;
  for (int64_t k = 0; k < seed->cols; k++) {
    const int64_t place = spread ? k : k + k * into->rows;
    dt_put(into, place, dt_get(into, place) + dt_get(seed, spread ? k + k * seed->rows : k));
  }
}

static const dt_rule permutation_rule = {pull_permutation, 1, .results = 1},
                     concatenation_rule = {pull_concatenation, -1, .results = 1},
                     diagonal_rule = {pull_diagonal, 1, .results = 1};

#define PARTS "(...: Operand|Operand[]): Matrix"

static const dt_operation operations[] = {
    {"t", DT_MATRIX, transpose, "(self): Matrix", .help = "The transpose.",
     .rule = &dt_transpose_rule},
    {"astype", DT_ANY_RANK, astype, "(self, dtype: string): Matrix",
     .help = "A copy as \"f32\", \"f64\" or \"i32\"; the last cuts off fractions.",
     .rule = &dt_copy_rule},
    {"copy", DT_ANY_RANK, copy, "(self): Matrix", .help = "A dense copy.", .rule = &dt_copy_rule},
    {"dense", DT_SPARSE, copy, "(self): Matrix", .help = "The same entries as a Matrix.",
     .rule = &dt_copy_rule},
    {"atoms", DT_DICTIONARY, copy, "(self): Matrix", .help = "A copy of the atoms, as columns.",
     .rule = &dt_copy_rule},
    {"reshape", DT_ANY_RANK, reshape,
     "(self, rows: integer, cols: integer): Matrix\n"
     "(self, rows: integer, cols: integer, ...: integer): Array\n(self, sizes: integer[]): Array",
     .help = "The same entries, column after column, in another shape. One side may be -1. A "
             "Matrix that fits the first two sizes stays a Matrix, unless they come in a list.",
     .rule = &dt_copy_rule},
    {"permute", DT_ARRAY, permute, "(self, ...: integer): Array\n(self, order: integer[]): Array",
     .help = "The axes in the given order: `A:permute(2, 3, 1)` makes the first axis the last.",
     .rule = &permutation_rule},
    {"squeeze", DT_ARRAY, squeeze, "(self, axis?: Axis): Array",
     "Drops one axis of size 1; or all of them from the last, until a Matrix is left.",
     .options = squeezed, .rule = &dt_copy_rule},
    {"shaped_like", DT_INTERNAL, shaped_like, "(entries: Operand, like: any): any",
     .help = "The entries in the shape of `like`, and as an Image if that is one."},
    {"hcat", DT_LIBRARY, concatenate, PARTS,
     "Joins matrices side by side. They may come in one table.", .variant = SIDE_BY_SIDE,
     .rule = &concatenation_rule},
    {"vcat", DT_LIBRARY, concatenate, PARTS,
     "Joins matrices one below another. They may come in one table.", .variant = STACKED,
     .rule = &concatenation_rule},
    {"diag", DT_FUNCTION_AND_METHOD, diagonal, "(self: MatrixLike): Matrix",
     .help = "The diagonal of a matrix, as a row; or the diagonal matrix of a row or column.",
     .rule = &diagonal_rule},
    {0}};

const dt_topic dt_arrange_topic = {"Rearranging", operations};
