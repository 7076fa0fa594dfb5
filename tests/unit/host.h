/* The library as a Lua state sees it. */
#ifndef DT_TESTS_HOST_H
#define DT_TESTS_HOST_H

/* cmocka tests. */
void raises_each_failed_allocation(void **state);
void survives_faults_in_every_operation(void **state);
void keeps_apart_from_the_hosts_rand(void **state);
void stops_hashing_when_cancelled(void **state);

#endif
