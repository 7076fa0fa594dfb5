/* Line editing and history, through Readline. */
#ifndef DT_SHELL_LINE_H
#define DT_SHELL_LINE_H

#include <lua.h>

/* read_line(prompt, complete): the text typed, false after Ctrl-C, or nil at the end of the input.
 * Tab calls complete(line, word) for the list of what may replace the word. */
int dt_shell_read_line(lua_State *lua);

/* load_history(path): recalls what earlier prompts remembered. */
int dt_shell_load_history(lua_State *lua);

/* remember(entry, path): adds one item to the history, and at once to its file if there is one. */
int dt_shell_remember(lua_State *lua);

#endif
