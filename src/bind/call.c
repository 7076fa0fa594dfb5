#include "bind/call.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void dt_raise(dt_call *call, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(call->context->message, DT_MESSAGE_SIZE, format, arguments);
  va_end(arguments);
  dt_raise_status(call, DT_INVALID);
}

void dt_warn(dt_call *call, const char *format, ...) {
  char message[DT_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  dt_push_hook(call->lua, "note");
  lua_pushliteral(call->lua, "warning: %s: %s");
  lua_pushstring(call->lua, call->operation->name);
  lua_pushstring(call->lua, message);
  lua_call(call->lua, 3, 0);
}

void dt_push_hook(lua_State *lua, const char *name) {
  if (lua_getfield(lua, LUA_REGISTRYINDEX, DT_HOOKS) != LUA_TTABLE ||
      lua_getfield(lua, -1, name) != LUA_TFUNCTION) {
    luaL_error(lua, "the library has not set the hook %s", name);
  }
  lua_remove(lua, -2);
}

void dt_raise_status(dt_call *call, dt_status status) {
  lua_pushstring(call->lua, status == DT_CANCELLED ? DT_INTERRUPTED : call->context->message);
  lua_error(call->lua);
  __builtin_unreachable();
}

void dt_check_file(dt_call *call, const char *path, dt_status status) {
  if (status == DT_OK) return;
  dt_locate_message(call->context, path);
  call->located = true;
  dt_raise_status(call, status);
}

void dt_refuse(dt_call *call, int index, const char *name, const char *wanted) {
  lua_State *lua = call->lua;
  if (lua_isnoneornil(lua, index)) {
    bool self = index == 1 && !(call->operation->places & (DT_LIBRARY | DT_INTERNAL));
    dt_raise(call, "%s is missing: it must be %s%s", name, wanted,
             self && !call->operation->symbol ? " (call a method with a colon)" : "");
  }
  if (lua_isstring(lua, index)) {
    const char *quote = lua_type(lua, index) == LUA_TSTRING ? "\"" : "";
    dt_raise(call, "%s must be %s, not %s%.60s%s", name, wanted, quote, lua_tostring(lua, index),
             quote);
  }
  const char *type = luaL_typename(lua, index);
  if (luaL_getmetafield(lua, index, "__name") == LUA_TSTRING) type = lua_tostring(lua, -1);
  if (strcmp(type, "Traced") == 0) dt_raise(call, "it has no derivative with respect to %s", name);
  dt_raise(call, "%s must be %s, not %s %s", name, wanted, strchr("AI", type[0]) ? "an" : "a",
           type);
}

void *dt_scratch(dt_call *call, int64_t count, size_t size) {
  void *memory = dt_alloc(call->context, count, size);
  if (!memory) dt_raise_status(call, DT_NO_MEMORY);
  return memory;
}

double dt_number_argument(dt_call *call, int index, const char *name) {
  if (lua_type(call->lua, index) != LUA_TNUMBER || !isfinite(lua_tonumber(call->lua, index))) {
    dt_refuse(call, index, name, "a finite number");
  }
  return lua_tonumber(call->lua, index);
}

int64_t dt_integer_argument(dt_call *call, int index, const char *name, int64_t least) {
  int whole = 0;
  int64_t value = lua_tointegerx(call->lua, index, &whole);
  if (lua_type(call->lua, index) != LUA_TNUMBER || !whole) {
    dt_refuse(call, index, name, "a whole number");
  }
  if (value < least) {
    dt_raise(call, "%s must be at least %" PRId64 ", not %" PRId64, name, least, value);
  }
  return value;
}

const char *dt_string_argument(dt_call *call, int index, const char *name) {
  if (lua_type(call->lua, index) != LUA_TSTRING) dt_refuse(call, index, name, "a string");
  size_t length;
  const char *text = lua_tolstring(call->lua, index, &length);
  if (strlen(text) != length) dt_raise(call, "%s contains a zero byte", name);
  return text;
}

void dt_set_number(dt_call *call, const char *name, double value) {
  lua_pushnumber(call->lua, value);
  lua_setfield(call->lua, -2, name);
}

void dt_set_integer(dt_call *call, const char *name, int64_t value) {
  lua_pushinteger(call->lua, value);
  lua_setfield(call->lua, -2, name);
}

void dt_set_flag(dt_call *call, const char *name, bool value) {
  lua_pushboolean(call->lua, value);
  lua_setfield(call->lua, -2, name);
}

void dt_push_and_free(dt_call *call, char *bytes, size_t size) {
  char *copy = dt_alloc(call->context, (int64_t)size, 1);
  if (copy && size > 0) memcpy(copy, bytes, size);
  free(bytes);
  dt_check(call, copy ? DT_OK : DT_NO_MEMORY);
  lua_pushlstring(call->lua, copy, size);
}
