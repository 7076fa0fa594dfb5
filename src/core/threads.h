/* Parallel loops. Tasks are cut by the data and never by the thread count, so that results do
 * not depend on it. A task skips its work once dt_cancelled; dt_poll follows the loop. */
#ifndef DT_CORE_THREADS_H
#define DT_CORE_THREADS_H

#include "core/context.h"

#include <omp.h>

/* How many threads a loop of `tasks` tasks runs on. */
static inline int dt_workers(const dt_context *context, int64_t tasks) {
  return (int)dt_clamp(tasks, 1, context->threads);
}

/* The calling thread's number inside a parallel loop, below dt_workers. */
static inline int dt_worker(void) { return omp_get_thread_num(); }

/* For a plain loop that is too small a part to be a kernel. AVX2 without FMA rounds as SSE2 does.
 */
#if defined DT_WITH_X86 && !defined __clang__
#define DT_WIDE __attribute__((target_clones("avx2", "default")))
#else
#define DT_WIDE
#endif

#define DT_PRAGMA(text) _Pragma(#text)

#define DT_PARALLEL_FOR(context, tasks)                                                            \
  DT_PRAGMA(omp parallel for schedule(dynamic) num_threads(dt_workers(context, tasks)))

/* For short, even tasks, and for loops that revisit data which a thread has in its cache. */
#define DT_PARALLEL_FOR_STATIC(context, tasks)                                                     \
  DT_PRAGMA(omp parallel for schedule(static) num_threads(dt_workers(context, tasks)))

#endif
