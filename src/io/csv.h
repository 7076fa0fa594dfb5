/* Splitting delimited text into fields. */
#ifndef DT_IO_CSV_H
#define DT_IO_CSV_H

#include "core/context.h"

typedef struct dt_field {
  const char *text; /* without quotes or surrounding spaces */
  int64_t length;
  int64_t row; /* from 0; empty lines are not counted */
} dt_field;

/* Every field in order, in working memory. */
dt_status dt_split_csv(dt_context *context, const char *text, int64_t size, char separator,
                       dt_field **fields, int64_t *count);

#endif
