/* The library as a Lua state sees it. */
#ifndef DT_TESTS_HOST_H
#define DT_TESTS_HOST_H

/* A cmocka test. */
void raises_each_failed_allocation(void **state);

#endif
