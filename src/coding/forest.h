/* Forests of groups, from what users give. */
#ifndef DT_CODING_FOREST_H
#define DT_CODING_FOREST_H

#include "core/matrix.h"
#include "kernels/kernels.h"

typedef struct dt_structure {
  const dt_matrix *groups;  /* i32: each atom's group, from 1 */
  const dt_matrix *parents; /* or else each atom's parent, from 1, and 0 for a root */
  const dt_matrix *weights; /* for each group number or each atom of a tree; NULL for ones */
  double lambda;            /* times those */
  double l1; /* with `groups`, the weight of each atom alone; below 0 for no such groups */
} dt_structure;

typedef struct dt_grouping {
  dt_forest forest;
  int32_t *numbers; /* each group's place among the weights, or -1 for an atom alone */
} dt_grouping;

/* Checks a structure over `atoms` atoms, and builds its forest in working memory. */
dt_status dt_grouping_new(dt_context *context, const dt_structure *structure, int64_t atoms,
                          dt_grouping *grouping);

/* Refuses weights that are not a row or column of `count` finite numbers, at least 0. */
dt_status dt_check_weights(dt_context *context, const dt_matrix *weights, int64_t count,
                           const char *each);

/* Replaces each column of real `values` by the nearest under the forest's penalty. */
dt_status dt_shrink_groups(dt_context *context, const dt_forest *forest, const dt_matrix *values);

/* The forest's penalty on each column. */
dt_status dt_sum_group_norms(dt_context *context, const dt_forest *forest, const dt_matrix *values,
                             const dt_matrix *sums);

#endif
