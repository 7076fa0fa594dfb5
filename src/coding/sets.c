#include "coding/sets.h"

#include "core/sort.h"

dt_status dt_sets_new(dt_context *context, const dt_matrix *numbers, int64_t signals,
                      dt_sets *sets) {
  const bool listed = numbers && dt_count(numbers) != 1;
  if (listed && (dt_count(numbers) != signals || dt_min(numbers->rows, numbers->cols) > 1)) {
    return DT_FAIL(context, DT_INVALID,
                   "the sets are " DT_SHAPE " but need a number for each of %" PRId64 " signals",
                   DT_SHAPE_OF(numbers), signals);
  }
  for (int64_t j = 0; numbers && j < dt_count(numbers); j++) {
    if (dt_get(numbers, j) < 1)
      return DT_FAIL(context, DT_INVALID, "the sets count from 1, but entry %" PRId64 " is %g",
                     j + 1, dt_get(numbers, j));
  }
  const int64_t size = numbers && !listed ? (int64_t)dt_get(numbers, 0) : DT_MAX_SIDE;
  dt_ranked *order;
  DT_ALLOC(context, order, signals);
  for (int64_t j = 0, set = 0; j < signals; set += ++j % size == 0)
    order[j] = (dt_ranked){listed ? dt_get(numbers, j) : (double)set, j};
  DT_TRY(dt_sort_ranked(context, order, signals));
  *sets = (dt_sets){0};
  DT_ALLOC(context, sets->starts, signals + 1);
  DT_ALLOC(context, sets->members, signals);
  DT_ALLOC(context, sets->of_signal, signals);
  sets->starts[0] = 0;
  for (int64_t j = 0; j < signals; j++) {
    sets->members[j] = (int32_t)order[j].tag;
    sets->of_signal[order[j].tag] = (int32_t)sets->count;
    if (j + 1 < signals && order[j + 1].value == order[j].value) continue;
    sets->largest = dt_max(sets->largest, j + 1 - sets->starts[sets->count]);
    sets->starts[++sets->count] = j + 1;
  }
  return DT_OK;
}
