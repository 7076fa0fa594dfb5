#include "bind/operations.h"
#include "io/csv.h"
#include "io/file.h"

static int read_text(dt_call *call) {
  const char *path = dt_string_argument(call, 1, "the path");
  dt_buffer content;
  dt_check_file(call, path, dt_read_file(call->context, path, &content));
  lua_pushlstring(call->lua, (const char *)content.bytes, content.size);
  return 1;
}

static int write_text(dt_call *call) {
  const char *path = dt_string_argument(call, 1, "the path");
  size_t size;
  const char *text = luaL_checklstring(call->lua, 2, &size);
  dt_draft draft;
  dt_check_file(call, path, dt_draft_open(call->context, path, &draft));
  dt_check_file(call, path,
                dt_draft_close(call->context, &draft,
                               dt_draft_write(call->context, &draft, text, (int64_t)size)));
  return 0;
}

static int64_t split(dt_call *call, dt_field **fields) {
  size_t size;
  const char *text = luaL_checklstring(call->lua, 1, &size);
  int64_t count;
  dt_check(call, dt_split_csv(call->context, text, (int64_t)size,
                              dt_string_argument(call, 2, "the separator")[0], fields, &count));
  return count;
}

static int split_csv(dt_call *call) {
  lua_State *lua = call->lua;
  dt_field *fields;
  const int64_t count = split(call, &fields);
  lua_newtable(lua);
  for (int64_t k = 0; k < count;) {
    lua_newtable(lua);
    dt_set_integer(call, "line", fields[k].line);
    for (const int64_t first = k; k < count && fields[k].line == fields[first].line; k++) {
      lua_pushlstring(lua, fields[k].text, fields[k].length);
      lua_rawseti(lua, -2, k - first + 1);
    }
    lua_rawseti(lua, -2, luaL_len(lua, -2) + 1);
  }
  return 1;
}

static int field_number(dt_call *call) {
  double value;
  if (!dt_field_number(luaL_checkstring(call->lua, 1), &value)) return 0;
  lua_pushnumber(call->lua, value);
  return 1;
}

static int read_table(dt_call *call) {
  lua_State *lua = call->lua;
  const char *roles = dt_string_argument(call, 4, "the roles");
  dt_field *fields;
  dt_table table;
  const int64_t count = split(call, &fields);
  dt_check(call, dt_read_table(call->context, fields, count,
                               dt_integer_argument(call, 3, "the line", 1), roles, &table));
  lua_newtable(lua);
  if (table.misfit) {
    dt_set_integer(call, "line", table.misfit->line);
    dt_set_integer(call, "column", table.misfit_column);
    lua_pushstring(lua, table.misfit->text);
    lua_setfield(lua, -2, "text");
    return 1;
  }
  dt_push_copy(call, &table.numbers, DT_F64);
  lua_setfield(lua, -2, "numbers");
  int64_t texts = 0;
  for (const char *role = roles; *role; role++) texts += *role == 't';
  for (int64_t k = 0, taken = 0; roles[k]; k++) {
    if (roles[k] != 't') continue;
    lua_newtable(lua);
    for (int64_t row = 0; row < table.numbers.cols; row++) {
      lua_pushstring(lua, table.texts[taken + row * texts].text);
      lua_rawseti(lua, -2, row + 1);
    }
    lua_rawseti(lua, -2, k + 1);
    taken++;
  }
  return 1;
}

static const dt_operation operations[] = {
    {"read_text", DT_INTERNAL, read_text, .signature = "(path: string): string"},
    {"write_text", DT_INTERNAL, write_text, .signature = "(path: string, text: string)"},
    {"split_csv", DT_INTERNAL, split_csv, "(text: string, separator: string): Row[]",
     .help = "The fields of each row, and its `line`."},
    {"field_number", DT_INTERNAL, field_number, .signature = "(text: string): number?"},
    {"read_table", DT_INTERNAL, read_table,
     "(text: string, separator: string, line: integer, roles: string): table",
     .help = "The `numbers`, and a list for each column of text; or the `line`, `column` and "
             "`text` of a field that does not fit."},
    {0}};

const dt_topic dt_text_topic = {"Files", operations};
