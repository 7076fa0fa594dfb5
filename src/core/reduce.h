/* Sums, extremes and other summaries of a matrix, accumulated in float64. */
#ifndef DT_CORE_REDUCE_H
#define DT_CORE_REDUCE_H

#include "core/matrix.h"

/* The side that a reduction collapses: DT_DOWN gives one value a column, DT_ACROSS one a row. */
typedef enum dt_axis { DT_WHOLE, DT_DOWN, DT_ACROSS } dt_axis;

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

/* The shape and type of a reduction's result, with no data. */
dt_matrix dt_reduced(dt_reduction reduction, const dt_matrix *matrix, dt_axis axis);

dt_status dt_reduce(dt_context *context, dt_reduction reduction, const dt_matrix *matrix,
                    dt_axis axis, const dt_matrix *result);

/* Running sums down each column, across each row, or in storage order. */
dt_status dt_cumulative_sum(dt_context *context, const dt_matrix *matrix, dt_axis axis,
                            const dt_matrix *result);

#endif
