#include "bind/operations.h"
#include "io/csv.h"
#include "io/npz.h"

#include <string.h>

static dt_buffer read_file(dt_call *call, const char *path) {
  dt_buffer content;
  dt_check_file(call, path, dt_read_file(call->context, path, &content));
  return content;
}

static void push_text(dt_call *call, const dt_array *array) {
  luaL_Buffer text;
  luaL_buffinit(call->lua, &text);
  for (int64_t k = 0; dt_array_character(array, k); k++) {
    const uint32_t character = dt_array_character(array, k);
    if (array->kind == 'S') {
      luaL_addchar(&text, (char)character);
    } else {
      lua_pushfstring(call->lua, "%U", (long)(character & INT32_MAX));
      luaL_addvalue(&text);
    }
  }
  luaL_pushresult(&text);
}

static void push_array(dt_call *call, const char *path, const dt_array *array) {
  if (dt_array_is_text(array)) {
    push_text(call, array);
    return;
  }
  const dt_matrix matrix = dt_push_matrix(call, dt_array_type(array), array->rows, array->cols);
  dt_check_file(call, path, dt_array_to_matrix(call->context, array, &matrix));
  dt_mark_mask(call->lua, -1, array->kind == 'b');
  if (array->dimensions > 0) return;
  dt_push_entry(call->lua, &matrix, 0);
  lua_remove(call->lua, -2);
}

static dt_array array_argument(dt_call *call, int index, const char *name) {
  lua_State *lua = call->lua;
  if (lua_type(lua, index) == LUA_TSTRING) {
    const char *text = dt_string_argument(call, index, name);
    return (dt_array){.kind = 'S',
                      .item_size = dt_max((int64_t)strlen(text), 1),
                      .rows = 1,
                      .cols = 1,
                      .data = text};
  }
  if (lua_isinteger(lua, index)) {
    int64_t *value = dt_scratch(call, 1, sizeof *value);
    *value = lua_tointeger(lua, index);
    return (dt_array){.kind = 'i', .item_size = sizeof *value, .rows = 1, .cols = 1, .data = value};
  }
  const dt_matrix matrix = dt_matrix_argument(call, index, name);
  return dt_array_of(&matrix, lua_type(lua, index) == LUA_TNUMBER ? 0 : 2);
}

static int read_npy(dt_call *call) {
  const char *path = dt_string_argument(call, 1, "the path");
  const dt_buffer content = read_file(call, path);
  dt_array array;
  dt_check_file(call, path, dt_parse_npy(call->context, &content, &array));
  push_array(call, path, &array);
  return 1;
}

static int write_npy(dt_call *call) {
  const char *path = dt_string_argument(call, 1, "the path");
  const dt_array array = array_argument(call, 2, "the value for a .npy file");
  dt_check_file(call, path, dt_write_npy(call->context, path, &array));
  return 0;
}

static int read_npz(dt_call *call) {
  const char *path = dt_string_argument(call, 1, "the path");
  dt_member *members;
  int64_t count;
  dt_check_file(call, path, dt_read_npz(call->context, path, &members, &count));
  if (dt_members_are_sparse(members, count)) {
    dt_sparse sparse;
    dt_check_file(call, path, dt_members_to_sparse(call->context, members, count, &sparse));
    dt_push_sparse(call, &sparse);
    return 1;
  }
  lua_newtable(call->lua);
  lua_newtable(call->lua);
  for (const dt_member *member = members; member < members + count; member++) {
    if (member->problem) {
      lua_pushstring(call->lua, member->problem);
    } else {
      push_array(call, path, &member->array);
    }
    lua_setfield(call->lua, member->problem ? -2 : -3, member->name);
  }
  return 2;
}

static int write_npz(dt_call *call) {
  lua_State *lua = call->lua;
  const char *path = dt_string_argument(call, 1, "the path");
  const dt_sparse *sparse = dt_test_sparse(lua, 2);
  if (sparse) {
    dt_check_file(call, path, dt_write_sparse_npz(call->context, path, sparse));
    return 0;
  }
  const int64_t count = luaL_len(lua, 3);
  dt_member *members = dt_scratch(call, count, sizeof *members);
  for (int64_t k = 0; k < count; k++) {
    lua_rawgeti(lua, 3, k + 1);
    const char *name = dt_string_argument(call, lua_gettop(lua), "each name");
    lua_rawget(lua, 2);
    members[k] = (dt_member){name, array_argument(call, lua_gettop(lua), name), NULL};
    lua_pop(lua, 1);
  }
  dt_check_file(call, path, dt_write_npz(call->context, path, members, count));
  return 0;
}

static int read_text(dt_call *call) {
  const dt_buffer content = read_file(call, dt_string_argument(call, 1, "the path"));
  lua_pushlstring(call->lua, (const char *)content.bytes, content.size);
  return 1;
}

static int check_writable(dt_call *call) {
  const char *path = dt_string_argument(call, 1, "the path");
  dt_check_file(call, path, dt_check_writable(call->context, path));
  return 0;
}

static int split_csv(dt_call *call) {
  lua_State *lua = call->lua;
  size_t size;
  const char *text = luaL_checklstring(lua, 1, &size);
  const char separator = dt_string_argument(call, 2, "the separator")[0];
  dt_field *fields;
  int64_t count;
  dt_check(call, dt_split_csv(call->context, text, (int64_t)size, separator, &fields, &count));
  lua_newtable(lua);
  for (int64_t k = 0; k < count;) {
    lua_newtable(lua);
    for (const int64_t first = k; k < count && fields[k].row == fields[first].row; k++) {
      lua_pushlstring(lua, fields[k].text, fields[k].length);
      lua_rawseti(lua, -2, k - first + 1);
    }
    lua_rawseti(lua, -2, luaL_len(lua, -2) + 1);
  }
  return 1;
}

static const dt_operation operations[] = {
    {"read_npy", DT_INTERNAL, read_npy, .signature = "(path: string): any"},
    {"write_npy", DT_INTERNAL, write_npy, .signature = "(path: string, value: any)"},
    {"read_npz", DT_INTERNAL, read_npz, "(path: string): any, table<string, string>?",
     .help = "A Sparse; or the arrays by name, and by name why others could not be read."},
    {"write_npz", DT_INTERNAL, write_npz,
     .signature = "(path: string, value: any, names?: string[])"},
    {"read_text", DT_INTERNAL, read_text, .signature = "(path: string): string"},
    {"check_writable", DT_INTERNAL, check_writable, .signature = "(path: string)"},
    {"split_csv", DT_INTERNAL, split_csv,
     .signature = "(text: string, separator: string): string[][]"},
    {0}};

const dt_topic dt_files_topic = {"Files", operations};
