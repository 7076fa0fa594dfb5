#include "coding/mask.h"

#include "core/threads.h"

#include <math.h>

/* Returns how many of these entries are missing, or -1 if a mark is NaN. */
DT_WIDE static int64_t take_run(const double *marks, int64_t count, double *values,
                                uint8_t *present) {
  int64_t missing = 0, unclear = 0;
  for (int64_t i = 0; i < count; i++) {
    const bool here = marks ? marks[i] != 0 : values[i] == values[i];
    unclear += marks && marks[i] != marks[i];
    missing += !here;
    present[i] = here;
    values[i] = here ? values[i] : 0;
  }
  return unclear ? -1 : missing;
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
  dt_matrix copy;
  uint8_t *present;
  DT_TRY(dt_matrix_new(context, dt_real_type(signals->type), length, signals->cols, &copy));
  DT_ALLOC(context, present, dt_count(signals));
  atomic_bool any_missing = false, unclear = false;
  DT_PARALLEL_FOR_STATIC(context, dt_count(signals) / 65536)
  for (int64_t j = 0; j < signals->cols; j++) {
    double given[DT_CHUNK], values[DT_CHUNK];
    for (int64_t i = 0; i < length && !dt_cancelled(context); i += DT_CHUNK) {
      const int64_t count = dt_min(DT_CHUNK, length - i), first = j * length + i;
      if (marks) dt_load(marks, marks->cols == 1 ? i : first, count, given);
      dt_load(signals, first, count, values);
      const int64_t missing = take_run(marks ? given : NULL, count, values, present + first);
      dt_store(&copy, first, count, values);
      if (missing < 0) unclear = true;
      if (missing > 0 && !any_missing) any_missing = true;
    }
  }
  if (unclear) return dt_check_finite(context, marks, "the mask");
  *mask = any_missing || context->cluster ? present : NULL; /* all ranks must take one path */
  if (*mask) *signals = copy;
  return dt_poll(context);
}
