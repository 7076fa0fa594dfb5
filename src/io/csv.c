#include "io/csv.h"

#include <csv.h>
#include <string.h>

typedef struct collector {
  dt_field *fields;
  int64_t count, row;
  char *free_text;
} collector;

static void on_field(void *text, size_t length, void *state) {
  collector *found = state;
  if (length > 0) memcpy(found->free_text, text, length);
  found->fields[found->count++] = (dt_field){found->free_text, (int64_t)length, found->row};
  found->free_text += length;
}

static void on_row_end(int terminator, void *state) {
  (void)terminator;
  ((collector *)state)->row++;
}

dt_status dt_split_csv(dt_context *context, const char *text, int64_t size, char separator,
                       dt_field **fields, int64_t *count) {
  int64_t most = 1;
  for (int64_t k = 0; k < size; k++)
    most += text[k] == separator || text[k] == '\n' || text[k] == '\r';
  collector found = {0};
  DT_ALLOC(context, found.fields, most);
  DT_ALLOC(context, found.free_text, size);
  struct csv_parser parser;
  csv_init(&parser, 0);
  csv_set_delim(&parser, separator);
  bool whole = csv_parse(&parser, text, size, on_field, on_row_end, &found) == (size_t)size &&
               csv_fini(&parser, on_field, on_row_end, &found) == 0;
  csv_free(&parser);
  *fields = found.fields;
  *count = found.count;
  return whole ? DT_OK : DT_FAIL(context, DT_NO_MEMORY, "not enough memory");
}
