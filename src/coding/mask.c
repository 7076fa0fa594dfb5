#include "coding/mask.h"

#include "core/threads.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

INLINE void find_present(dt_type type, void *data, bool by_nan, int64_t count,
                         uint8_t *restrict present) {
  const dt_matrix given = {type, 0, 0, data};
  for (int64_t i = 0; i < count; i++) {
    const double value = dt_get(&given, i);
    present[i] = type == DT_F32 ? (by_nan ? (float)value == (float)value : (float)value != 0)
                                : (by_nan ? value == value : value != 0);
  }
}

DT_WIDE static void take_run(const dt_matrix *marks, bool by_nan, const dt_matrix *signals,
                             void *restrict copy, uint8_t *restrict present) {
  const int64_t count = dt_count(signals);
  if (marks->type == DT_F32) find_present(DT_F32, marks->data, by_nan, count, present);
  if (marks->type == DT_F64) find_present(DT_F64, marks->data, by_nan, count, present);
  if (marks->type == DT_I32) find_present(DT_I32, marks->data, by_nan, count, present);
  if (signals->type == DT_F32) {
    const float *values = signals->data;
    for (int64_t i = 0; i < count; i++) {
      const float value = values[i];
      ((float *)copy)[i] = present[i] ? value : 0;
    }
  } else {
    const double *values = signals->data;
    for (int64_t i = 0; i < count; i++) {
      const double value = values[i];
      ((double *)copy)[i] = present[i] ? value : 0;
    }
  }
}

dt_status dt_take_mask(dt_context *context, const dt_matrix *marks, dt_matrix *signals,
                       dt_presence *mask) {
  const int64_t length = signals->rows;
  if (marks && (marks->rows != length || (marks->cols != signals->cols && marks->cols != 1))) {
    const bool turned = marks->cols == length && (marks->rows == signals->cols || marks->rows == 1);
    return DT_FAIL(
        context, DT_INVALID, "the mask is " DT_SHAPE " but the signals are " DT_SHAPE "%s",
        DT_SHAPE_OF(marks), DT_SHAPE_OF(signals), turned ? "; :t() on the mask would fit" : "");
  }
  dt_matrix real, copy;
  uint8_t *present;
  if (marks) DT_TRY(dt_check_finite(context, marks, "the mask"));
  DT_TRY(dt_as_type(context, signals, dt_real_type(signals->type), &real));
  DT_TRY(dt_matrix_new(context, real.type, length, real.cols, &copy));
  DT_ALLOC(context, present, dt_count(&real));
  DT_PARALLEL_FOR_STATIC(context, dt_count(&real) / 65536)
  for (int64_t j = 0; j < real.cols; j++) {
    const dt_matrix signal = dt_columns(&real, j, 1),
                    own = marks ? dt_columns(marks, marks->cols == 1 ? 0 : j, 1) : signal;
    if (!dt_cancelled(context))
      take_run(&own, !marks, &signal, dt_column(&copy, j), present + j * length);
  }
  DT_TRY(dt_poll(context));
  /* All ranks must take one path. */
  *mask = context->cluster || memchr(present, 0, dt_count(&real)) ? present : NULL;
  if (*mask) *signals = copy;
  return DT_OK;
}
