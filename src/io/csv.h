/* Delimited text. */
#ifndef DT_IO_CSV_H
#define DT_IO_CSV_H

#include "core/matrix.h"

typedef struct dt_field {
  const char *text; /* without quotes or surrounding spaces; ends with a zero byte */
  int64_t length;
  int64_t line; /* from 1 */
} dt_field;

/* Every field in order, in working memory. Lines end with \n. With a space as `separator`, a run of
 * them is one. */
dt_status dt_split_csv(dt_context *context, const char *text, int64_t size, char separator,
                       dt_field **fields, int64_t *count);

/* The number in a field, which may have a decimal comma. NaN and infinity count as numbers. */
bool dt_field_number(const char *text, double *value);

typedef struct dt_table {
  dt_matrix numbers; /* f64, with a column for each row of the text */
  dt_field *texts;   /* those of one row after another */
  const dt_field
      *misfit; /* or NULL: the first field that is no number, or starts a row of the wrong length */
  int64_t misfit_column; /* from 1; 0 for a wrong length */
} dt_table;

/* Reads the rows from `first_line` that are not empty. `roles` has a letter for each column: 'n'
 * for a number, 't' for text, and any other to pass it over. A number with a comma is a misfit too
 * if that may mark thousands. */
dt_status dt_read_table(dt_context *context, const dt_field *fields, int64_t count,
                        int64_t first_line, const char *roles, dt_table *table);

#endif
