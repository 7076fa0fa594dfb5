#include "coding/cheapest.h"

#include "core/cholesky.h"
#include "core/threads.h"

#include <string.h>

typedef struct worker {
  const uint8_t *factored; /* the pattern of gaps that `factor` is for, or NULL */
  double *factor, *signal, *fill;
  int32_t *gaps;
} worker;

static void fill_signal(const dt_context *context, const dt_matrix *form, const uint8_t *present,
                        const dt_matrix *signal, worker *hand) {
  const int64_t length = form->rows;
  const bool known = hand->factored && memcmp(hand->factored, present, length) == 0;
  int64_t count = 0;
  for (int32_t i = 0; i < length; i++) {
    if (!present[i]) hand->gaps[count++] = i;
  }
  dt_load(signal, 0, length, hand->signal);
  for (int64_t a = 0; a < count; a++) {
    const double *column = dt_column(form, hand->gaps[a]);
    hand->fill[a] = -dt_dot(column, hand->signal, length);
    for (int64_t b = 0; !known && b <= a; b++) hand->factor[a * count + b] = column[hand->gaps[b]];
  }
  if (!known) dt_cholesky_factor(context, hand->factor, count, 1e-14);
  hand->factored = present;
  dt_cholesky_apply(hand->factor, count, hand->fill, 1);
  for (int64_t a = 0; a < count; a++) dt_put(signal, hand->gaps[a], hand->fill[a]);
}

dt_status dt_fill_cheapest(dt_context *context, const dt_matrix *form, dt_presence mask,
                           const dt_matrix *signals) {
  const int64_t length = signals->rows;
  if (form->rows != length || form->cols != length) {
    return DT_FAIL(context, DT_INVALID, "the form is " DT_SHAPE " but the signals are " DT_SHAPE,
                   DT_SHAPE_OF(form), DT_SHAPE_OF(signals));
  }
  const int workers = dt_workers(context, signals->cols);
  worker *hands;
  DT_ALLOC(context, hands, workers);
  for (worker *hand = hands; hand < hands + workers; hand++) {
    hand->factored = NULL;
    DT_ALLOC(context, hand->factor, length * length);
    DT_ALLOC(context, hand->signal, length);
    DT_ALLOC(context, hand->fill, length);
    DT_ALLOC(context, hand->gaps, length);
  }
  DT_PARALLEL_FOR_STATIC(context, signals->cols)
  for (int64_t j = 0; j < signals->cols; j++) {
    const dt_matrix signal = dt_columns(signals, j, 1);
    if (!dt_cancelled(context))
      fill_signal(context, form, mask + j * length, &signal, &hands[dt_worker()]);
  }
  return dt_poll(context);
}
