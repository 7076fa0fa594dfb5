#include "core/reduce.h"

#include <math.h>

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

/* Folds a chunk that starts at row i of column j. Inlined once for each kind of fold. */
INLINE void take_chunk(fold kind, const double *values, int64_t count, int64_t rows, int64_t i,
                       int64_t j, bool across, lane *lanes) {
  for (int64_t k = 0; k < count; i = 0, j++) {
    int64_t run = dt_min(rows - i, count - k);
    if (across) {
      for (int64_t r = 0; r < run; r++) lanes[i + r] = take(kind, lanes[i + r], values[k + r], j);
    } else {
      lane state = lanes[j];
      for (int64_t r = 0; r < run; r++) state = take(kind, state, values[k + r], i + r);
      lanes[j] = state;
    }
    k += run;
  }
}

static dt_status run_fold(dt_context *context, fold kind, const dt_matrix *matrix, bool across,
                          lane *lanes) {
  double start = kind == KEEP_LEAST ? INFINITY : (kind == KEEP_GREATEST ? -INFINITY : 0);
  for (int64_t l = 0; l < (across ? matrix->rows : matrix->cols); l++) lanes[l].value = start;
  double values[DT_CHUNK];
  for (int64_t first = 0, rows = matrix->rows; first < dt_count(matrix); first += DT_CHUNK) {
    DT_TRY(dt_poll(context));
    int64_t count = dt_min(DT_CHUNK, dt_count(matrix) - first);
    dt_load(matrix, first, count, values);
#define TAKE(kind) take_chunk(kind, values, count, rows, first % rows, first / rows, across, lanes)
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

dt_matrix dt_reduced(dt_reduction reduction, const dt_matrix *matrix, dt_axis axis) {
  dt_type type = reduction >= DT_MIN ? matrix->type : dt_real_type(matrix->type);
  return (dt_matrix){.type = reduction >= DT_ARGMIN ? DT_I32 : type,
                     .rows = axis == DT_ACROSS ? matrix->rows : 1,
                     .cols = axis == DT_DOWN ? matrix->cols : 1};
}

dt_status dt_reduce(dt_context *context, dt_reduction reduction, const dt_matrix *matrix,
                    dt_axis axis, const dt_matrix *result) {
  dt_matrix source = *matrix;
  if (axis == DT_WHOLE) source = (dt_matrix){matrix->type, dt_count(matrix), 1, matrix->data};
  bool across = axis == DT_ACROSS;
  int64_t count = across ? source.rows : source.cols;
  double length = (double)(across ? source.cols : source.rows);
  if (length == 0 && count > 0 && reduction >= DT_MIN && reduction <= DT_ARGMAX) {
    return DT_FAIL(context, DT_INVALID, "the matrix is empty (" DT_SHAPE ")", DT_SHAPE_OF(matrix));
  }
  lane *lanes;
  DT_ALLOC(context, lanes, count);
  for (int64_t l = 0; l < count; l++) lanes[l] = (lane){0, 0, 0};
  DT_TRY(run_fold(context, first_fold(reduction), &source, across, lanes));

  /* A second pass about the mean or the maximum avoids cancellation and overflow. */
  if (reduction == DT_VARIANCE || reduction == DT_DEVIATION) {
    for (int64_t l = 0; l < count; l++) lanes[l].centre = lanes[l].value / length;
    DT_TRY(run_fold(context, ADD_SQUARES, &source, across, lanes));
  } else if (reduction == DT_LOG_SUM_EXP) {
    for (int64_t l = 0; l < count; l++)
      lanes[l].centre = isinf(lanes[l].value) ? 0 : lanes[l].value;
    DT_TRY(run_fold(context, ADD_EXPONENTIALS, &source, across, lanes));
  }
  for (int64_t l = 0; l < count; l++) dt_put(result, l, finish(reduction, lanes[l], length));
  return DT_OK;
}

dt_status dt_cumulative_sum(dt_context *context, const dt_matrix *matrix, dt_axis axis,
                            const dt_matrix *result) {
  dt_matrix totals;
  DT_TRY(dt_matrix_zeros(context, DT_F64, axis == DT_ACROSS ? matrix->rows : 1, 1, &totals));
  for (int64_t j = 0, k = 0; j < matrix->cols; j++) {
    DT_TRY(dt_poll(context));
    if (axis == DT_DOWN) dt_put(&totals, 0, 0);
    for (int64_t i = 0; i < matrix->rows; i++, k++) {
      double *total = dt_entry(&totals, axis == DT_ACROSS ? i : 0);
      *total += dt_get(matrix, k);
      dt_put(result, k, *total);
    }
  }
  return DT_OK;
}
