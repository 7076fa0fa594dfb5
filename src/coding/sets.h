/* Signals in sets, each of which is coded with one choice of atoms. */
#ifndef DT_CODING_SETS_H
#define DT_CODING_SETS_H

#include "core/matrix.h"

typedef struct dt_sets {
  int64_t count, largest;
  int64_t *starts; /* set k has the members from starts[k] up to starts[k + 1] */
  int32_t *members, *of_signal;
} dt_sets;

/* `numbers` (i32) has each signal's set, or is the size of sets of consecutive signals, or is NULL
 * for one set. The result is in working memory. */
dt_status dt_sets_new(dt_context *context, const dt_matrix *numbers, int64_t signals,
                      dt_sets *sets);

#endif
