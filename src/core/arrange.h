/* Moving entries without changing them. Source and result have one type unless stated. */
#ifndef DT_CORE_ARRANGE_H
#define DT_CORE_ARRANGE_H

#include "core/matrix.h"

/* Positions along one side, from 0: a list, or else first, first + step, ... */
typedef struct dt_selection {
  int64_t count, first, step;
  const int64_t *list;
} dt_selection;

static inline dt_selection dt_span(int64_t first, int64_t count) {
  return (dt_selection){count, first, 1, NULL};
}

static inline int64_t dt_selected(const dt_selection *selection, int64_t k) {
  return selection->list ? selection->list[k] : selection->first + k * selection->step;
}

/* The positions that `indices` names, from 1, along a side called `side` of the given length. */
dt_status dt_select_indices(dt_context *context, const dt_matrix *indices, int64_t length,
                            const char *side, dt_selection *selection);

/* The positions, in storage order, where `mask` is not zero. */
dt_status dt_select_mask(dt_context *context, const dt_matrix *mask, dt_selection *selection);

/* result(i, j) = matrix(rows[i], cols[j]). */
dt_status dt_gather(dt_context *context, const dt_matrix *matrix, const dt_selection *rows,
                    const dt_selection *cols, const dt_matrix *result);

/* matrix(rows[i], cols[j]) = values(i, j), where a side of 1 in `values` stretches. It cannot be
 * cancelled, so that a matrix is never left half set. */
void dt_scatter(const dt_matrix *values, const dt_selection *rows, const dt_selection *cols,
                const dt_matrix *matrix);

/* Joins parts side by side, or `stacked` one below another. They take the result's type, in place.
 */
dt_status dt_concatenate(dt_context *context, dt_matrix *parts, int64_t count, bool stacked,
                         const dt_matrix *result);

dt_status dt_transpose(dt_context *context, const dt_matrix *matrix, const dt_matrix *result);

#endif
