/* Sums, extremes and other summaries of an array, accumulated in float64. */
#ifndef DT_CORE_REDUCE_H
#define DT_CORE_REDUCE_H

#include "core/arrange.h"

/* The axis that a reduction collapses, from 1. Of a matrix, DT_DOWN gives one value a column, and
 * DT_ACROSS one a row. */
typedef int dt_axis;
enum { DT_WHOLE, DT_DOWN, DT_ACROSS };

/* An array as lines along one axis: entry t of line i + inner * o is at i + inner * (t + length *
 * o). DT_WHOLE makes one line of all entries. */
typedef struct dt_lines {
  int64_t inner, length, outer;
} dt_lines;

dt_lines dt_lines_along(const dt_shape *shape, dt_axis axis);

static inline int64_t dt_line_count(const dt_lines *lines) { return lines->inner * lines->outer; }

static inline dt_selection dt_line(const dt_lines *lines, int64_t index) {
  const int64_t first = index % lines->inner + index / lines->inner * lines->inner * lines->length;
  return (dt_selection){lines->length, first, lines->inner, NULL};
}

typedef enum dt_reduction {
  DT_SUM,
  DT_MEAN,
  DT_NORM,
  DT_VARIANCE, /* divides by the count */
  DT_DEVIATION,
  DT_LOG_SUM_EXP,
  DT_MIN,
  DT_MAX,
  DT_ARGMIN, /* from 1; the first of equals, and the first NaN if there is one */
  DT_ARGMAX,
  DT_NONZEROS,
  DT_ANY,
  DT_ALL
} dt_reduction;

dt_type dt_reduced_type(dt_reduction reduction, dt_type type);

/* `result` has an entry for each line. */
dt_status dt_reduce_array(dt_context *context, dt_reduction reduction, const dt_array *array,
                          dt_axis axis, const dt_matrix *result);
dt_status dt_reduce(dt_context *context, dt_reduction reduction, const dt_matrix *matrix,
                    dt_axis axis, const dt_matrix *result);

/* Running sums along each line. */
dt_status dt_cumulative_sum(dt_context *context, const dt_matrix *entries, const dt_lines *lines,
                            const dt_matrix *result);

/* Column g of `sums` is the sum of the columns j with places[j] = g + 1. */
dt_status dt_scatter_add(dt_context *context, const dt_matrix *values, const int32_t *places,
                         const dt_matrix *sums);

#endif
