/* One small run of each long operation. */
#ifndef TESTS_UNIT_JOBS_H
#define TESTS_UNIT_JOBS_H

#include "learning/fit.h"

typedef struct test_job {
  const char *name;
  dt_status (*run)(dt_context *context, const dt_fit *fit);
} test_job;

/* The list ends with no name. */
extern const test_job test_jobs[];

/* Makes coded signals, then runs the job on them under `cancel`. */
dt_status run_job(const test_job *job, dt_context *context, const atomic_int *cancel);

#endif
