/* Pictures in the terminal, through libchafa. Both are Lua functions. */
#ifndef DT_SHELL_PICTURE_H
#define DT_SHELL_PICTURE_H

#include <lua.h>

/* () -> whether the terminal takes real pixels: kitty's, iTerm2's or sixels. */
int dt_shell_has_pixels(lua_State *lua);

/* (image, columns, rows, colour) -> the text that draws it in at most so many cells. */
int dt_shell_draw(lua_State *lua);

#endif
