/* A Lua state in which a test can make allocations fail, and press Ctrl-C. */
#ifndef DT_TESTS_FAULTS_H
#define DT_TESTS_FAULTS_H

#include <lua.h>

/* It has the globals `dictum` and `faults`. The functions of the second are like pcall, but take a
 * number first:
 *
 *   starve(n, f, ...)      refuses every allocation after n
 *   interrupt(n, f, ...)   presses Ctrl-C at the allocation after n
 *   hurry(ms, f, ...)      presses it after so many milliseconds, and refuses large allocations
 *
 * They return whether the call succeeded, its error, and whether the fault came. */
lua_State *open_faulty_library(void);

/* Grants only so many more, Lua's and the operations' alike; or with -1 all. */
void ration_allocations(long count);

#endif
