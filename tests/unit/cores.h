#ifndef TESTS_CORES_H
#define TESTS_CORES_H

void reads_a_containers_quota(void **state);

#endif
