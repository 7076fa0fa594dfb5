#include "core/reduce.h"

#include <math.h>

dt_lines dt_lines_along(const dt_shape *shape, dt_axis axis) {
  if (axis == DT_WHOLE) return (dt_lines){1, dt_size(shape), 1};
  return (dt_lines){dt_volume(shape, 0, axis - 1), dt_side(shape, axis - 1),
                    dt_volume(shape, axis, DT_MAX_RANK)};
}

/* The running state of one value of the result. */
typedef struct lane {
  double value, centre;
  int64_t position;
} lane;

typedef enum fold { ADD, ADD_SQUARES, ADD_EXPONENTIALS, COUNT, KEEP_LEAST, KEEP_GREATEST } fold;

#define INLINE static inline __attribute__((always_inline))

INLINE lane take(fold kind, lane state, double x, int64_t position) {
  switch (kind) {
  case ADD: state.value += x; break;
  case ADD_SQUARES: state.value += (x - state.centre) * (x - state.centre); break;
  case ADD_EXPONENTIALS: state.value += exp(x - state.centre); break;
  case COUNT: state.value += x != 0; break;
  case KEEP_LEAST:
  case KEEP_GREATEST: {
    bool kept = kind == KEEP_LEAST ? x >= state.value : x <= state.value;
    if (!kept && !isnan(state.value)) state = (lane){x, 0, position};
  }
  }
  return state;
}

/* Folds a chunk that starts at entry `first`, in storage order. Inlined once for each kind of fold.
 */
INLINE void take_chunk(fold kind, const double *values, int64_t first, int64_t count,
                       dt_lines lines, lane *lanes) {
  int64_t i = first % lines.inner, t = first / lines.inner % lines.length;
  lanes += first / lines.inner / lines.length * lines.inner;
  for (int64_t k = 0, run; k < count; k += run, i = 0) {
    if (lines.inner > 1) {
      run = dt_min(lines.inner - i, count - k);
      for (int64_t r = 0; r < run; r++) lanes[i + r] = take(kind, lanes[i + r], values[k + r], t);
      t++;
    } else {
      run = dt_min(lines.length - t, count - k);
      lane state = *lanes;
      for (int64_t r = 0; r < run; r++) state = take(kind, state, values[k + r], t + r);
      *lanes = state;
      t += run;
    }
    if (t == lines.length) t = 0, lanes += lines.inner;
  }
}

static dt_status run_fold(dt_context *context, fold kind, const dt_matrix *entries, dt_lines lines,
                          lane *lanes) {
  double start = kind == KEEP_LEAST ? INFINITY : (kind == KEEP_GREATEST ? -INFINITY : 0);
  for (int64_t l = 0; l < dt_line_count(&lines); l++) lanes[l].value = start;
  double values[DT_CHUNK];
  for (int64_t first = 0; first < dt_count(entries); first += DT_CHUNK) {
    DT_TRY(dt_poll(context));
    int64_t count = dt_min(DT_CHUNK, dt_count(entries) - first);
    dt_load(entries, first, count, values);
#define TAKE(kind) take_chunk(kind, values, first, count, lines, lanes)
    switch (kind) {
    case ADD: TAKE(ADD); break;
    case ADD_SQUARES: TAKE(ADD_SQUARES); break;
    case ADD_EXPONENTIALS: TAKE(ADD_EXPONENTIALS); break;
    case COUNT: TAKE(COUNT); break;
    case KEEP_LEAST: TAKE(KEEP_LEAST); break;
    case KEEP_GREATEST: TAKE(KEEP_GREATEST); break;
    }
  }
  return DT_OK;
}

static fold first_fold(dt_reduction reduction) {
  switch (reduction) {
  case DT_NORM: return ADD_SQUARES;
  case DT_MIN:
  case DT_ARGMIN: return KEEP_LEAST;
  case DT_LOG_SUM_EXP:
  case DT_MAX:
  case DT_ARGMAX: return KEEP_GREATEST;
  case DT_NONZEROS:
  case DT_ANY:
  case DT_ALL: return COUNT;
  default: return ADD;
  }
}

static double finish(dt_reduction reduction, lane state, double length) {
  switch (reduction) {
  case DT_MEAN:
  case DT_VARIANCE: return state.value / length;
  case DT_NORM: return sqrt(state.value);
  case DT_DEVIATION: return sqrt(state.value / length);
  case DT_LOG_SUM_EXP: return state.centre + log(state.value);
  case DT_ARGMIN:
  case DT_ARGMAX: return (double)state.position + 1;
  case DT_ANY: return state.value > 0;
  case DT_ALL: return state.value == length;
  default: return state.value;
  }
}

dt_type dt_reduced_type(dt_reduction reduction, dt_type type) {
  if (reduction >= DT_ARGMIN) return DT_I32;
  return reduction >= DT_MIN ? type : dt_real_type(type);
}

dt_status dt_reduce_array(dt_context *context, dt_reduction reduction, const dt_array *array,
                          dt_axis axis, const dt_matrix *result) {
  const dt_matrix source = dt_entries(array);
  const dt_lines lines = dt_lines_along(&array->shape, axis);
  const int64_t count = dt_line_count(&lines);
  const double length = (double)lines.length;
  if (length == 0 && count > 0 && reduction >= DT_MIN && reduction <= DT_ARGMAX) {
    return DT_FAIL(context, DT_INVALID, "the %s is empty (%s)",
                   array->shape.rank == 2 ? "matrix" : "array", DT_SPELL(&array->shape));
  }
  lane *lanes;
  DT_ALLOC(context, lanes, count);
  for (int64_t l = 0; l < count; l++) lanes[l] = (lane){0, 0, 0};
  DT_TRY(run_fold(context, first_fold(reduction), &source, lines, lanes));

  /* A second pass about the mean or the maximum avoids cancellation and overflow. */
  if (reduction == DT_VARIANCE || reduction == DT_DEVIATION) {
    for (int64_t l = 0; l < count; l++) lanes[l].centre = lanes[l].value / length;
    DT_TRY(run_fold(context, ADD_SQUARES, &source, lines, lanes));
  } else if (reduction == DT_LOG_SUM_EXP) {
    for (int64_t l = 0; l < count; l++)
      lanes[l].centre = isinf(lanes[l].value) ? 0 : lanes[l].value;
    DT_TRY(run_fold(context, ADD_EXPONENTIALS, &source, lines, lanes));
  }
  for (int64_t l = 0; l < count; l++) dt_put(result, l, finish(reduction, lanes[l], length));
  return DT_OK;
}

dt_status dt_reduce(dt_context *context, dt_reduction reduction, const dt_matrix *matrix,
                    dt_axis axis, const dt_matrix *result) {
  const dt_array array = dt_as_array(matrix);
  return dt_reduce_array(context, reduction, &array, axis, result);
}

dt_status dt_cumulative_sum(dt_context *context, const dt_matrix *entries, const dt_lines *lines,
                            const dt_matrix *result) {
  if (dt_count(entries) == 0) return DT_OK;
  double *totals;
  DT_ALLOC(context, totals, lines->inner);
  for (int64_t k = 0; k < dt_count(entries);) {
    for (int64_t i = 0; i < lines->inner; i++) totals[i] = 0;
    for (int64_t t = 0; t < lines->length; t++) {
      DT_TRY(dt_poll(context));
      for (int64_t i = 0; i < lines->inner; i++, k++) {
        totals[i] += dt_get(entries, k);
        dt_put(result, k, totals[i]);
      }
    }
  }
  return DT_OK;
}

dt_status dt_scatter_add(dt_context *context, const dt_matrix *values, const int32_t *places,
                         const dt_matrix *sums) {
  dt_matrix exact;
  DT_TRY(dt_matrix_zeros(context, DT_F64, DT_SHAPE_OF(sums), &exact));
  for (int64_t j = 0; j < values->cols; j++) {
    if (places[j] < 0 || places[j] > sums->cols) {
      return DT_FAIL(context, DT_INVALID,
                     "place %" PRId64 " is %" PRId32 ", but must be from 0 to %" PRId64, j + 1,
                     places[j], sums->cols);
    }
    if (places[j] == 0) continue;
    double *sum = dt_column(&exact, places[j] - 1);
    for (int64_t i = 0; i < values->rows; i++) sum[i] += dt_get(values, i + j * values->rows);
    DT_TRY(dt_poll(context));
  }
  return dt_copy(context, &exact, sums);
}
