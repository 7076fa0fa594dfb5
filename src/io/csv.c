#include "io/csv.h"

#include <csv.h>
#include <math.h>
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

/* The length of the one of `marks` that starts the text, or 0. */
static size_t starts_with(const char *text, const char *const *marks) {
  for (; *marks; marks++)
    if (**marks == *text && strncmp(text, *marks, strlen(*marks)) == 0) return strlen(*marks);
  return 0;
}

/* The number, if `decimal` is its decimal mark. Thousands may be marked by the other of point and
 * comma, by an apostrophe or by a space. */
static bool read_number(const char *text, char decimal, double *value) {
  static const char DIGITS[] = "0123456789";
  static const char *const SPACES[] = {" ", "\u00A0", "\u2009", "\u202F", NULL}, *const MINUS[] = {
                                                                                     "-", "\u2212",
                                                                                     NULL};
  const char other = decimal == '.' ? ',' : '.';
  char plain[64], *next = plain, *end;
  if (strlen(text) >= sizeof plain) return false;
  while (starts_with(text, SPACES)) text += starts_with(text, SPACES);
  if (starts_with(text, MINUS)) *next++ = '-', text += starts_with(text, MINUS);
  const size_t lead = strspn(text, DIGITS);
  const char *mark = text + lead;
  const size_t width = *mark == other || *mark == '\'' ? 1 : starts_with(mark, SPACES);
  const bool may_group = width > 0 && lead >= 1 && lead <= 3 && *text != '0';
  next = (char *)memcpy(next, text, lead) + lead;
  for (text = mark; may_group && strncmp(text, mark, width) == 0; text += width + 3) {
    if (strspn(text + width, DIGITS) != 3) break;
    next = (char *)memcpy(next, text + width, 3) + 3;
  }
  if (strchr(text, other) || strpbrk(text, "xX") || strcmp(text, ",") == 0) return false;
  memcpy(next, text, strlen(text) + 1);
  if (*next == ',') *next = '.';
  *value = strtod(plain, &end);
  if (end == plain) return false;
  while (starts_with(end, SPACES)) end += starts_with(end, SPACES);
  return *end == '\0';
}

dt_spelling dt_field_number(const char *text, char decimal, double *value) {
  const bool point = strchr(text, '.'), comma = strchr(text, ',');
  double with_comma;
  const bool by_point = read_number(text, '.', value),
             by_comma = (point || comma) && read_number(text, ',', &with_comma);
  if (by_comma && (!by_point || (decimal ? decimal == ',' : comma))) *value = with_comma;
  if (by_point && by_comma) return point ? DT_DOUBTFUL_POINT : DT_DOUBTFUL_COMMA;
  if (by_comma) return point ? DT_GROUPING_POINT : DT_DECIMAL_COMMA;
  if (by_point) return comma ? DT_GROUPING_COMMA : point ? DT_DECIMAL_POINT : DT_UNMARKED;
  return DT_NO_NUMBER;
}

bool dt_is_missing_word(const char *text) {
  static const char *const WORDS[] = {"NA",   "N/A",  "n/a", "#N/A", "null",
                                      "NULL", "None", "?",   NULL};
  for (const char *const *word = WORDS; *word; word++) {
    if (strcmp(text, *word) == 0) return true;
  }
  /* A spreadsheet's error, such as #DIV/0! */
  const size_t letters = *text == '#' ? strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0") : 0;
  return letters >= 2 &&
         (strcmp(text + 1 + letters, "!") == 0 || strcmp(text + 1 + letters, "?") == 0);
}

static void read_row(const dt_field *row, int64_t length, const char *roles, char decimal,
                     dt_table *table, dt_field **texts) {
  table->lines[table->numbers.cols] = row->line;
  double *next = dt_column(&table->numbers, table->numbers.cols++);
  for (int64_t k = 0; roles[k] && !table->first[DT_NO_NUMBER].field; k++) {
    const dt_field field = k < length ? row[k] : (dt_field){"", 0, row->line};
    if (roles[k] == 't') {
      *(*texts)++ = field;
    } else if ((roles[k] == 'g' && field.length == 0) ||
               (roles[k] == 'm' && k < length &&
                (field.length == 0 || dt_is_missing_word(field.text)))) {
      *next++ = NAN;
    } else if (strchr("ngm", roles[k]) || (roles[k] == 'e' && field.length > 0)) {
      dt_cell *first =
          &table->first[roles[k] == 'e' ? DT_NO_NUMBER
                                        : dt_field_number(field.text, decimal, next++)];
      if (!first->field) *first = k < length ? (dt_cell){&row[k], k + 1} : (dt_cell){row, 0};
    }
  }
}

dt_status dt_read_table(dt_context *context, const dt_field *fields, int64_t count,
                        int64_t first_line, const char *roles, char decimal, dt_table *table) {
  const int64_t width = (int64_t)strlen(roles);
  int64_t needed = 0, numbers = 0, texts = 0, rows = 0;
  for (int64_t k = 0; k < width; k++) {
    needed += roles[k] == 'n' || roles[k] == 'm', texts += roles[k] == 't';
    numbers += strchr("ngm", roles[k]) != NULL;
  }
  for (int64_t k = 0; k < count; k++) rows += k == 0 || fields[k].line != fields[k - 1].line;
  /* A row with fewer fields than numbers ends the reading, so no more than these are stored. */
  rows = dt_min(rows, count / dt_max(needed, 1) + 1);
  *table = (dt_table){0};
  DT_TRY(dt_matrix_new(context, DT_F64, numbers, rows, &table->numbers));
  DT_ALLOC(context, table->texts, rows * texts);
  DT_ALLOC(context, table->lines, rows);
  table->numbers.cols = 0;
  dt_field *next_text = table->texts;
  dt_cell *misfit = &table->first[DT_NO_NUMBER];
  for (int64_t first = 0, end = 0; first < count && !misfit->field; first = end) {
    DT_TRY(dt_poll(context));
    int64_t filled = 0;
    for (; end < count && fields[end].line == fields[first].line; end++)
      filled = fields[end].length > 0 ? end - first + 1 : filled;
    if (filled == 0 || fields[first].line < first_line) continue;
    if (filled > width) *misfit = (dt_cell){&fields[first], 0};
    read_row(&fields[first], end - first, roles, decimal, table, &next_text);
  }
  return DT_OK;
}
