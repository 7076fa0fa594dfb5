/* Ctrl-C. It raises a flag that native operations poll, and sets a Lua hook that raises an error
 * at every instruction until the flag is lowered, so that `pcall` cannot swallow it. */
#ifndef DT_SHELL_INTERRUPT_H
#define DT_SHELL_INTERRUPT_H

#include <lua.h>
#include <stdbool.h>

enum { DT_EXIT_INTERRUPTED = 130 };

void dt_catch_interrupts(lua_State *lua);

/* Call it before the state is closed. */
void dt_release_interrupts(void);

/* Lowers the flag, and returns whether it was up. */
bool dt_take_interrupt(void);

bool dt_is_interrupted(void);

bool dt_was_ever_interrupted(void);

/* watch(): lets Ctrl-C stop the running coroutine, or the one given. */
int dt_shell_watch(lua_State *lua);

/* protect(f, ...): as pcall, but a failure returns false, the error, the user's stack frames as a
 * list of strings, and whether Ctrl-C was the cause. */
int dt_shell_protect(lua_State *lua);

#endif
