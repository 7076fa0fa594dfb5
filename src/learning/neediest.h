/* Signals in order of falling need, over all the ranks. */
#ifndef DT_LEARNING_NEEDIEST_H
#define DT_LEARNING_NEEDIEST_H

#include "core/sort.h"

/* Start it as {signals, need}, where `need` has an entry for each signal. */
typedef struct dt_neediest {
  const dt_matrix *signals, *need;
  dt_ranked *order;
  double *offers; /* of each rank */
  int64_t taken;
} dt_neediest;

/* Copies the next signal to `signal`, and gives its need; or minus infinity if none is left. */
dt_status dt_take_neediest(dt_context *context, dt_neediest *queue, double *signal, double *need);

#endif
