#include "cores.h"

#include "io/cores.h"

#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* tests/files/cgroups has the system's files of each version: a parent's quota binds its child. */
void reads_a_containers_quota(void **state) {
  (void)state;
  assert_int_equal(dt_core_quota("tests/files/cgroups/2"), 3);
  assert_int_equal(dt_core_quota("tests/files/cgroups/1"), 1);
  assert_int_equal(dt_core_quota("tests/files/cgroups"), INT_MAX);
}
