/* Cancelling for library calls that cannot poll a flag, such as LAPACK's. */
#ifndef DT_CORE_ISOLATE_H
#define DT_CORE_ISOLATE_H

#include "core/matrix.h"

enum { DT_JOB_MATRICES = 4 };

typedef struct dt_job {
  int (*run)(const struct dt_job *job); /* uses one thread, and changes only `matrices` */
  dt_matrix matrices[DT_JOB_MATRICES];
  double flops; /* a rough count of the work */
} dt_job;

/* Runs `job` and stores what it returned in `outcome`. A long job runs in a child process, which
 * sends the matrices back, or is killed when the cancel flag is set. */
dt_status dt_run_isolated(dt_context *context, const dt_job *job, int *outcome);

#endif
