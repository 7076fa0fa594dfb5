/* The storage of arrays, for a host that reads and fills it in place. */
#include "bind/operations.h"

static int blank(dt_call *call) {
  int next = 1;
  const dt_shape shape = dt_sizes_argument(call, &next, next, 0);
  const bool is_mask = lua_toboolean(call->lua, 3);
  dt_push_array(call, dt_type_argument(call, 2), &shape);
  dt_mark_mask(call->lua, -1, is_mask);
  return 1;
}

static void *address_argument(dt_call *call, int index) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): NumPy gives an address as an integer
  return (void *)(uintptr_t)dt_integer_argument(call, index, "the address", 1);
}

static int borrow(dt_call *call) {
  int next = 1;
  const dt_shape shape = dt_sizes_argument(call, &next, next, 0);
  const dt_matrix lent = {dt_type_argument(call, 2), shape.sides[0], shape.sides[1],
                          address_argument(call, 3)};
  dt_check(call, dt_check_shape(call->context, lent.rows, lent.cols));
  dt_push_matrix(call, lent.type, 0, 0);
  *dt_test_matrix(call->lua, -1) = lent;
  return 1;
}

static int spread(dt_call *call) {
  const dt_sparse sparse = dt_sparse_argument(call, 1, "the codes");
  const dt_matrix into = {sparse.type, sparse.rows, sparse.cols, address_argument(call, 2)};
  dt_check(call, dt_sparse_to_dense(call->context, &sparse, &into));
  return 0;
}

static void push_address(lua_State *lua, const void *address) {
  lua_pushinteger(lua, (lua_Integer)(uintptr_t)address);
}

static int addresses(dt_call *call) {
  lua_State *lua = call->lua;
  const dt_sparse *sparse = dt_test_sparse(lua, 1);
  const dt_dictionary *dictionary = dt_test_dictionary(lua, 1);
  const dt_matrix *entries = dictionary ? &dictionary->atoms : dt_test_entries(lua, 1);
  if (!sparse && !entries) dt_refuse(call, 1, "the value", "an array");
  lua_pushboolean(lua, dt_is_mask(lua, 1));
  push_address(lua, sparse ? sparse->values : entries->data);
  push_address(lua, sparse ? sparse->indices : NULL);
  push_address(lua, sparse ? sparse->starts : NULL);
  return 4;
}

static int from_entries(dt_call *call) {
  int next = 1;
  const dt_shape sides = dt_sizes_argument(call, &next, next, 0);
  const dt_matrix rows = dt_labels_argument(call, 2, "the rows"),
                  cols = dt_labels_argument(call, 3, "the columns"),
                  values = dt_matrix_argument(call, 4, "the values");
  const dt_matrix shape = {dt_real_type(values.type), sides.sides[0], sides.sides[1], NULL};
  dt_check(call, dt_check_shape(call->context, shape.rows, shape.cols));
  const int32_t *down = rows.data, *across = cols.data;
  bool fits = dt_count(&rows) == dt_count(&values) && dt_count(&cols) == dt_count(&values);
  for (int64_t k = 0; fits && k < dt_count(&values); k++)
    fits = down[k] >= 0 && down[k] < shape.rows && across[k] >= 0 && across[k] < shape.cols;
  if (!fits) dt_raise(call, "the entries of a sparse matrix do not fit its shape");
  dt_sparse sparse;
  dt_check(call, dt_sparse_from_entries(call->context, &shape, down, across, &values, &sparse));
  dt_push_sparse(call, &sparse);
  return 1;
}

static const dt_operation operations[] = {
    {"blank", DT_INTERNAL, blank, "(sides: integer[], dtype: string, mask: boolean): Matrix",
     .help = "An array whose entries the caller fills."},
    {"borrow", DT_INTERNAL, borrow, "(sides: integer[], dtype: string, address: integer): Matrix",
     .help = "A Matrix over the host's memory, for one call that neither keeps nor changes it."},
    {"spread", DT_INTERNAL, spread, "(sparse: Sparse, address: integer)",
     .help = "Writes all its entries there."},
    {"addresses", DT_INTERNAL, addresses, "(array: any): boolean, integer, integer, integer",
     .help = "Whether it is a mask, and where its entries are; for a Sparse also their rows, and "
             "the columns' starts."},
    {"from_entries", DT_INTERNAL, from_entries,
     "(sides: integer[], rows: Matrix, cols: Matrix, values: Matrix): Sparse",
     .help = "The places count from 0."},
    {0}};

const dt_topic dt_buffers_topic = {"Buffers", operations};
