#include "bind/operations.h"
#include "io/csv.h"
#include "io/file.h"

#include <glib.h>
#include <string.h>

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
  if (dt_field_number(luaL_checkstring(call->lua, 1), 0, &value) == DT_NO_NUMBER) return 0;
  lua_pushnumber(call->lua, value);
  return 1;
}

static int is_missing_word(dt_call *call) {
  lua_pushboolean(call->lua, dt_is_missing_word(luaL_checkstring(call->lua, 1)));
  return 1;
}

static void set_cell(dt_call *call, const char *key, const dt_cell *cell) {
  lua_newtable(call->lua);
  dt_set_integer(call, "line", cell->field->line);
  dt_set_integer(call, "column", cell->column);
  lua_pushstring(call->lua, cell->field->text);
  lua_setfield(call->lua, -2, "text");
  lua_setfield(call->lua, -2, key);
}

static int read_table(dt_call *call) {
  static const char *const SPELLINGS[DT_SPELLINGS] = {
      "misfit",         "unmarked",       "decimal_point",  "decimal_comma",
      "grouping_comma", "grouping_point", "doubtful_point", "doubtful_comma"};
  lua_State *lua = call->lua;
  const char *roles = dt_string_argument(call, 4, "the roles");
  dt_field *fields;
  dt_table table;
  const int64_t count = split(call, &fields);
  dt_check(call,
           dt_read_table(call->context, fields, count, dt_integer_argument(call, 3, "the line", 1),
                         roles, luaL_optstring(lua, 5, "")[0], &table));
  lua_newtable(lua);
  for (int k = 0; k < DT_SPELLINGS; k++)
    if (table.first[k].field) set_cell(call, SPELLINGS[k], &table.first[k]);
  if (table.first[DT_NO_NUMBER].field) return 1;
  dt_push_copy(call, &table.numbers, DT_F64);
  lua_setfield(lua, -2, "numbers");
  const dt_matrix lines = dt_push_matrix(call, DT_I32, 1, table.numbers.cols);
  for (int64_t row = 0; row < lines.cols; row++) dt_put(&lines, row, (double)table.lines[row]);
  lua_setfield(lua, -2, "lines");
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

enum { VALID, COMPOSED, FOLDED };

static int unicode(dt_call *call) {
  size_t size;
  const char *text = luaL_checklstring(call->lua, 1, &size);
  const int form = call->operation->variant;
  char *result =
      form == VALID
          ? g_utf8_make_valid(text, (gssize)size)
          : g_utf8_normalize(text, -1, form == FOLDED ? G_NORMALIZE_NFKC : G_NORMALIZE_NFC);
  if (result && form == FOLDED) {
    char *unfolded = result;
    result = g_utf8_casefold(unfolded, -1);
    g_free(unfolded);
  }
  if (result) {
    dt_push_and_free(call, result, strlen(result));
  } else {
    lua_pushnil(call->lua);
  }
  return 1;
}

enum { TO_BASE64, FROM_BASE64, MARKUP };

static int recode(dt_call *call) {
  size_t size;
  const char *text = luaL_checklstring(call->lua, 1, &size);
  const int form = call->operation->variant;
  char *result = form == TO_BASE64     ? g_base64_encode((const guchar *)text, size)
                 : form == FROM_BASE64 ? (char *)g_base64_decode(text, &size)
                                       : g_markup_escape_text(text, (gssize)size);
  dt_push_and_free(call, result, form == FROM_BASE64 ? size : strlen(result));
  return 1;
}

static const dt_operation operations[] = {
    {"to_base64", DT_INTERNAL, recode, "(bytes: string): string", .variant = TO_BASE64},
    {"from_base64", DT_INTERNAL, recode, "(text: string): string", .variant = FROM_BASE64},
    {"escape_markup", DT_INTERNAL, recode, "(text: string): string", "Valid UTF-8, for HTML.",
     .variant = MARKUP},
    {"read_text", DT_INTERNAL, read_text, .signature = "(path: string): string"},
    {"write_text", DT_INTERNAL, write_text, .signature = "(path: string, text: string)"},
    {"split_csv", DT_INTERNAL, split_csv, "(text: string, separator: string): Row[]",
     .help = "The fields of each row, and its `line`."},
    {"field_number", DT_INTERNAL, field_number, .signature = "(text: string): number?"},
    {"is_missing_word", DT_INTERNAL, is_missing_word, .signature = "(text: string): boolean"},
    {"read_table", DT_INTERNAL, read_table,
     "(text: string, separator: string, line: integer, roles: string, decimal?: string): table",
     .help = "The `numbers`, their `lines`, a list for each column of text, and the first cell of "
             "each spelling; or the `misfit`."},
    {"valid_utf8", DT_INTERNAL, unicode, "(bytes: string): string",
     "With U+FFFD for each byte that is not UTF-8.", .variant = VALID},
    {"compose", DT_INTERNAL, unicode, "(text: string): string", "Valid UTF-8 in the form NFC.",
     .variant = COMPOSED},
    {"fold", DT_INTERNAL, unicode, "(text: string): string",
     "Valid UTF-8 in the form NFKC, without letter case.", .variant = FOLDED},
    {0}};

const dt_topic dt_text_topic = {"Files", operations};
