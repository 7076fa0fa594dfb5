/* The userdata types. Each holds its storage inline, where Lua's collector counts it. */
#ifndef DT_BIND_VALUES_H
#define DT_BIND_VALUES_H

#include "bind/call.h"
#include "coding/dictionary.h"
#include "core/image.h"
#include "core/reduce.h"
#include "field/crf.h"

/* The value at `index` if it has that type, or else NULL. */
dt_matrix *dt_test_matrix(lua_State *lua, int index);
dt_sparse *dt_test_sparse(lua_State *lua, int index);
dt_dictionary *dt_test_dictionary(lua_State *lua, int index);
dt_crf *dt_test_crf(lua_State *lua, int index);

/* An Array has rank 3 or more. An Image is one of rows, columns and channels, in f32 or f64. */
const dt_array *dt_test_array(lua_State *lua, int index);
bool dt_is_image(lua_State *lua, int index);

/* The entries of a Matrix, an Array or an Image; or else NULL. */
dt_matrix *dt_test_entries(lua_State *lua, int index);

/* Makes the Array on top of the stack an Image, if it can be one. */
void dt_mark_image(lua_State *lua);

/* Refuses NaN and infinity in an Array or Image, which is then not searched again until it changes.
 */
void dt_require_finite(dt_call *call, int index, const char *name);

/* A mask is a Matrix or Array that came from a test. It selects by position rather than by value.
 */
bool dt_is_mask(lua_State *lua, int index);
void dt_mark_mask(lua_State *lua, int index, bool mask);

/* Makes the value on top a mask or an Image, if that at `index` is one. */
void dt_keep_kind(lua_State *lua, int index);

/* How often a Matrix, Array or Image has been changed in place; 0 for other values. */
int64_t dt_changes(lua_State *lua, int index);
void dt_count_change(lua_State *lua, int index);

/* Push a value whose entries the caller fills. An array of rank 2 is a Matrix, and an image is f32
 * and must be filled with finite numbers. */
dt_matrix dt_push_matrix(dt_call *call, dt_type type, int64_t rows, int64_t cols);
dt_array dt_push_array(dt_call *call, dt_type type, const dt_shape *shape);
dt_image dt_push_image(dt_call *call, int64_t rows, int64_t cols, int64_t channels);

/* Push a copy. */
dt_matrix dt_push_copy(dt_call *call, const dt_matrix *matrix, dt_type type);
dt_array dt_push_array_copy(dt_call *call, const dt_array *array, dt_type type);
dt_sparse dt_push_sparse(dt_call *call, const dt_sparse *sparse);
void dt_push_dictionary(dt_call *call, const dt_matrix *atoms);
void dt_push_crf(dt_call *call, const dt_crf_parts *parts);

/* Pushes entry k: an integer for i32. */
void dt_push_entry(lua_State *lua, const dt_matrix *matrix, int64_t k);

/* The rest is in convert.c. Each accepts any value that can stand for the wanted one, and
 * converts it in working memory if it must. */

/* A Matrix, Dictionary, Sparse, table of rows or of numbers, or one number. */
dt_matrix dt_matrix_argument(dt_call *call, int index, const char *name);

/* The same, but it must be finite; and square too. */
dt_matrix dt_finite_argument(dt_call *call, int index, const char *name);
dt_matrix dt_square_argument(dt_call *call, int index);

/* As the first, but only the shape and type are of use: a Sparse is not made dense. */
dt_matrix dt_shape_argument(dt_call *call, int index, const char *name);

/* The first and the last, but an Array or an Image will do too. */
dt_array dt_array_argument(dt_call *call, int index, const char *name);
dt_array dt_outline_argument(dt_call *call, int index, const char *name);

/* For work that heeds no shape: dt_entries of such an array. */
dt_matrix dt_entries_argument(dt_call *call, int index, const char *name);

/* Refuses entries that are not whole numbers. */
void dt_require_whole(dt_call *call, const dt_matrix *entries, const char *name);

/* A matrix as i32; fractions are refused. */
dt_matrix dt_labels_argument(dt_call *call, int index, const char *name);

dt_sparse dt_sparse_argument(dt_call *call, int index, const char *name);

/* A Dictionary that computes in the common type of its atoms and `type`. */
dt_dictionary dt_dictionary_argument(dt_call *call, int index, dt_type type);

/* An Image, an Array of rank 3, or a matrix as one channel: finite, and as f32. */
dt_image dt_image_argument(dt_call *call, int index);

/* The same of rank 3, but f64 stays so in an Array, and in whatever is traced. */
dt_array dt_picture_argument(dt_call *call, int index);

/* An array of any rank with entries, as `type`; if it has a `name`, it must be finite. */
dt_array dt_real_array_argument(dt_call *call, int index, dt_type type, const char *name);

/* Marks the array on top as an Image if it has rank 3, and returns 1. */
int dt_return_picture(dt_call *call);

dt_type dt_type_argument(dt_call *call, int index);

/* Nothing, an axis from 1 to `rank`, or a table of options with `axis`. */
dt_axis dt_axis_argument(dt_call *call, int index, int rank);

/* Whole numbers of at least `least`, one for each axis: a list at `*index`, or else the arguments
 * from there to `last`, and at least two. `*index` moves past them. */
dt_shape dt_sizes_argument(dt_call *call, int *index, int last, int64_t least);

/* The rest is in selection.c. */

/* Positions along a side: an index, a table or matrix of indices, a mask, or a range such as
 * ":", "2:5" or "1:2:end". */
dt_selection dt_selection_argument(dt_call *call, int index, int64_t length, const char *side);

/* What errors call a position along an axis, from 0, of the value at index 1. */
const char *dt_side_name(dt_call *call, int axis);

/* A single index, from 0. */
int64_t dt_index_argument(dt_call *call, int index, int64_t length, const char *side);

#endif
