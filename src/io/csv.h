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

/* What a field shows of the way that its file writes numbers. */
typedef enum dt_spelling {
  DT_NO_NUMBER,
  DT_UNMARKED,       /* 12 */
  DT_DECIMAL_POINT,  /* 1.5 */
  DT_DECIMAL_COMMA,  /* 1,5 */
  DT_GROUPING_COMMA, /* 1,200.5 */
  DT_GROUPING_POINT, /* 1.200,5 */
  DT_DOUBTFUL_POINT, /* 1.200 */
  DT_DOUBTFUL_COMMA, /* 1,200 */
  DT_SPELLINGS
} dt_spelling;

/* The number in a field. NaN and infinity count as numbers. A doubtful mark is the decimal one,
 * unless `decimal` is the other. */
dt_spelling dt_field_number(const char *text, char decimal, double *value);

/* Whether a field is one of the words that programs write for a missing value. */
bool dt_is_missing_word(const char *text);

typedef struct dt_cell {
  const dt_field *field; /* or NULL */
  int64_t column;        /* from 1; 0 for the start of a row of the wrong length */
} dt_cell;

typedef struct dt_table {
  dt_matrix numbers; /* f64, with a column for each row of the text */
  dt_field *texts;   /* those of one row after another */
  int64_t *lines;
  dt_cell first[DT_SPELLINGS]; /* of each spelling. One that is no number ends the reading. */
} dt_table;

/* Reads the rows from `first_line` that are not empty. `roles` has a letter for each column: 'n'
 * for a number, 'g' for one or a gap (NaN), 'm' for one, an empty field or a word for a missing
 * value, 't' for text, 'e' for nothing at all, and any other to pass it over. */
dt_status dt_read_table(dt_context *context, const dt_field *fields, int64_t count,
                        int64_t first_line, const char *roles, char decimal, dt_table *table);

#endif
