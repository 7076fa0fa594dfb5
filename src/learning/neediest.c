#include "learning/neediest.h"

#include "core/cluster.h"

#include <math.h>

dt_status dt_take_neediest(dt_context *context, dt_neediest *queue, double *signal, double *need) {
  const int64_t length = queue->signals->rows;
  if (!queue->offers) {
    DT_TRY(dt_rank_descending(context, queue->need, &queue->order));
    DT_ALLOC(context, queue->offers, dt_ranks(context));
  }
  const bool any = queue->taken < queue->signals->cols;
  DT_TRY(dt_cluster_gather(context, any ? queue->order[queue->taken].value : -INFINITY,
                           queue->offers));
  int owner = 0;
  for (int rank = 1; rank < dt_ranks(context); rank++)
    owner = queue->offers[rank] > queue->offers[owner] ? rank : owner;
  *need = queue->offers[owner];
  if (any && owner == dt_rank(context))
    dt_load(queue->signals, queue->order[queue->taken++].tag * length, length, signal);
  DT_TRY(dt_cluster_broadcast(context, signal, length * (int64_t)sizeof *signal, owner));
  return dt_poll(context);
}
