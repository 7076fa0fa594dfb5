/* What Lua cannot provoke: every allocation failing in turn, and a cancel flag that is already set.
 */
#include "cores.h"
#include "host.h"
#include "jobs.h"
#include "kernels/kernels.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static long allowance;

static void *rationed(size_t size) { return allowance-- > 0 ? malloc(size) : NULL; }

static dt_context new_context(void *(*allocate)(size_t)) {
  dt_context context = {.threads = 2, .allocate = allocate};
  assert_int_equal(dt_choose_kernels(&context, NULL), DT_OK);
  return context;
}

static void survives_each_failed_allocation(void **state) {
  const test_job *job = *state;
  long granted = 0;
  for (dt_status status = DT_NO_MEMORY; status != DT_OK; granted++) {
    dt_context context = new_context(rationed);
    allowance = granted;
    status = run_job(job, &context, NULL);
    dt_release(&context, NULL);
    if (status == DT_OK) continue;
    assert_int_equal(status, DT_NO_MEMORY);
    assert_non_null(strstr(context.message, "memory"));
  }
  assert_true(granted > 1);
}

static void stops_when_cancelled(void **state) {
  dt_context context = new_context(malloc);
  const atomic_int cancel = 1;
  assert_int_equal(run_job(*state, &context, &cancel), DT_CANCELLED);
  dt_release(&context, NULL);
}

int main(void) {
  enum { MAX_TESTS = 64 };
  struct CMUnitTest tests[MAX_TESTS];
  size_t count = 0;
  tests[count++] = (struct CMUnitTest)cmocka_unit_test(raises_each_failed_allocation);
  tests[count++] = (struct CMUnitTest)cmocka_unit_test(survives_faults_in_every_operation);
  tests[count++] = (struct CMUnitTest)cmocka_unit_test(keeps_apart_from_the_hosts_rand);
  tests[count++] = (struct CMUnitTest)cmocka_unit_test(stops_hashing_when_cancelled);
  tests[count++] = (struct CMUnitTest)cmocka_unit_test(reads_a_containers_quota);
  for (const test_job *job = test_jobs; job->name && count < MAX_TESTS; job++) {
    tests[count++] =
        (struct CMUnitTest){job->name, survives_each_failed_allocation, NULL, NULL, (void *)job};
    tests[count++] = (struct CMUnitTest){job->name, stops_when_cancelled, NULL, NULL, (void *)job};
  }
  return _cmocka_run_group_tests("core", tests, count, NULL, NULL);
}
