/* The processes of one job, each with a share of the signals. Every rank must make the same calls
 * in the same order. With no cluster in the context there is one rank, and nothing to exchange. */
#ifndef DT_CORE_CLUSTER_H
#define DT_CORE_CLUSTER_H

#include "core/matrix.h"

/* Both functions return false if the ranks disagree on the size, or one of them has left. */
typedef struct dt_cluster {
  int rank, size;
  bool (*sum)(double *values, int64_t count);
  bool (*broadcast)(void *bytes, int64_t size, int root);
} dt_cluster;

static inline int dt_rank(const dt_context *context) {
  return context->cluster ? context->cluster->rank : 0;
}
static inline int dt_ranks(const dt_context *context) {
  return context->cluster ? context->cluster->size : 1;
}

/* Replaces each value by its sum over the ranks. */
dt_status dt_cluster_sum(dt_context *context, double *values, int64_t count);

/* Gives every rank the bytes of `root`. */
dt_status dt_cluster_broadcast(dt_context *context, void *bytes, int64_t size, int root);

/* `values` has an entry for each rank, and receives what each gave as `own`. */
dt_status dt_cluster_gather(dt_context *context, double own, double *values);

#endif
