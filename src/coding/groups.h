/* Summaries of codes by groups of atoms or of signals. Groups are i32, from 1. */
#ifndef DT_CODING_GROUPS_H
#define DT_CODING_GROUPS_H

#include "coding/mask.h"
#include "core/sparse.h"

/* Refuses groups that are not `count` numbers from 1 to `most`. */
dt_status dt_check_groups(dt_context *context, const dt_matrix *groups, int64_t count,
                          int64_t most);

/* errors(g, j) = |x_j - D s|^2, where s keeps of code j only the atoms of group g. Atoms, signals
 * and codes have one type. With a mask, the signals are 0 in its gaps. */
dt_status dt_group_errors(dt_context *context, const dt_matrix *atoms, const dt_matrix *signals,
                          const dt_sparse *codes, dt_presence mask, const int32_t *groups,
                          const dt_matrix *errors);

/* pooled(k, g) = the greatest |codes(k, j)| over the signals j of group g. */
dt_status dt_max_pool(dt_context *context, const dt_sparse *codes, const int32_t *groups,
                      const dt_matrix *pooled);

/* Its adjoint: adds each seed, with its sign, to the dense `into` at the first code that gave the
 * greatest size. It spoils `pooled`. */
void dt_pull_max_pool(const dt_sparse *codes, const int32_t *groups, const dt_matrix *pooled,
                      const dt_matrix *seed, const dt_matrix *into);

#endif
