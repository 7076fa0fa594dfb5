#include "io/csv.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

typedef struct collector {
  dt_field *fields;
  int64_t count, line, breaks; /* line breaks inside the quotes of this row */
  char *free_text;
  bool skip_empty;
} collector;

static void on_field(void *text, size_t length, void *state) {
  collector *found = state;
  if (length == 0 && found->skip_empty) return;
  if (length > 0) memcpy(found->free_text, text, length);
  for (size_t k = 0; k < length; k++) found->breaks += found->free_text[k] == '\n';
  found->free_text[length] = '\0';
  found->fields[found->count++] = (dt_field){found->free_text, (int64_t)length, found->line};
  found->free_text += length + 1;
}

static void on_row_end(int terminator, void *state) {
  collector *found = state;
  (void)terminator;
  found->line += 1 + found->breaks;
  found->breaks = 0;
}

dt_status dt_split_csv(dt_context *context, const char *text, int64_t size, char separator,
                       dt_field **fields, int64_t *count) {
  int64_t most = 1;
  for (int64_t k = 0; k < size; k++)
    most += text[k] == separator || text[k] == '\n' || text[k] == '\r';
  collector found = {.line = 1, .skip_empty = separator == ' '};
  DT_ALLOC(context, found.fields, most);
  DT_ALLOC(context, found.free_text, size + most);
  struct csv_parser parser;
  csv_init(&parser, CSV_REPALL_NL);
  csv_set_delim(&parser, separator);
  const bool whole = csv_parse(&parser, text, size, on_field, on_row_end, &found) == (size_t)size &&
                     csv_fini(&parser, on_field, on_row_end, &found) == 0;
  csv_free(&parser);
  *fields = found.fields;
  *count = found.count;
  return whole ? DT_OK : DT_FAIL(context, DT_NO_MEMORY, "not enough memory");
}

bool dt_field_number(const char *text, double *value) {
  static const char MINUS[] = "\u2212";
  char digits[64], *end;
  const bool negative = strncmp(text, MINUS, sizeof MINUS - 1) == 0;
  text += negative ? sizeof MINUS - 1 : 0;
  const size_t length = strlen(text);
  if (length == 0 || length >= sizeof digits || strpbrk(text, "xX")) return false;
  char *comma = strchr(memcpy(digits, text, length + 1), ',');
  if (comma) *comma = '.';
  *value = (negative ? -1 : 1) * strtod(digits, &end);
  return *end == '\0';
}

/* How the numbers so far were written. */
typedef struct spelling {
  const dt_field *comma; /* the first with one */
  int64_t column;
  bool points, whole, decimal_commas; /* the last: a comma that cannot mark thousands */
} spelling;

static void note_spelling(const dt_field *field, int64_t column, spelling *seen) {
  const char *comma = strchr(field->text, ','), *digits = field->text + strspn(field->text, "+-");
  const bool point = strchr(field->text, '.');
  seen->points |= point;
  seen->whole |= !point && !comma;
  if (!comma) return;
  seen->decimal_commas |= strlen(comma) != 4 || comma - digits > 3 || *digits == '0';
  if (seen->comma) return;
  seen->comma = field;
  seen->column = column;
}

static void read_row(const dt_field *row, int64_t length, const char *roles, dt_table *table,
                     dt_field **texts, spelling *seen) {
  double *next = dt_column(&table->numbers, table->numbers.cols++);
  for (int64_t k = 0; roles[k] && !table->misfit; k++) {
    const dt_field field = k < length ? row[k] : (dt_field){"", 0, row->line};
    if (roles[k] == 't') *(*texts)++ = field;
    if (roles[k] == 'n' && k < length) note_spelling(&row[k], k + 1, seen);
    if (roles[k] != 'n' || dt_field_number(field.text, next++)) continue;
    table->misfit = k < length ? &row[k] : row;
    table->misfit_column = k < length ? k + 1 : 0;
  }
}

dt_status dt_read_table(dt_context *context, const dt_field *fields, int64_t count,
                        int64_t first_line, const char *roles, dt_table *table) {
  const int64_t width = (int64_t)strlen(roles);
  int64_t numbers = 0, texts = 0, rows = 0;
  for (int64_t k = 0; k < width; k++) numbers += roles[k] == 'n', texts += roles[k] == 't';
  for (int64_t k = 0; k < count; k++) rows += k == 0 || fields[k].line != fields[k - 1].line;
  /* A row with fewer fields than numbers ends the reading, so no more than these are stored. */
  rows = dt_min(rows, count / dt_max(numbers, 1) + 1);
  *table = (dt_table){0};
  DT_TRY(dt_matrix_new(context, DT_F64, numbers, rows, &table->numbers));
  DT_ALLOC(context, table->texts, rows * texts);
  table->numbers.cols = 0;
  dt_field *next_text = table->texts;
  spelling seen = {0};
  for (int64_t first = 0, end = 0; first < count && !table->misfit; first = end) {
    DT_TRY(dt_poll(context));
    int64_t filled = 0;
    for (; end < count && fields[end].line == fields[first].line; end++)
      filled = fields[end].length > 0 ? end - first + 1 : filled;
    if (filled == 0 || fields[first].line < first_line) continue;
    if (filled > width) table->misfit = &fields[first];
    read_row(&fields[first], end - first, roles, table, &next_text, &seen);
  }
  if (!table->misfit && seen.comma && (seen.points || (seen.whole && !seen.decimal_commas))) {
    table->misfit = seen.comma;
    table->misfit_column = seen.column;
  }
  return DT_OK;
}
