#include "core/cluster.h"

static dt_status out_of_step(dt_context *context) {
  return DT_FAIL(context, DT_IO_ERROR,
                 "the ranks are out of step: another has left, or gave something of another size");
}

dt_status dt_cluster_sum(dt_context *context, double *values, int64_t count) {
  return !context->cluster || context->cluster->sum(values, count) ? DT_OK : out_of_step(context);
}

dt_status dt_cluster_broadcast(dt_context *context, void *bytes, int64_t size, int root) {
  return !context->cluster || context->cluster->broadcast(bytes, size, root) ? DT_OK
                                                                             : out_of_step(context);
}

dt_status dt_cluster_gather(dt_context *context, double own, double *values) {
  for (int rank = 0; rank < dt_ranks(context); rank++)
    values[rank] = rank == dt_rank(context) ? own : 0;
  return dt_cluster_sum(context, values, dt_ranks(context));
}
