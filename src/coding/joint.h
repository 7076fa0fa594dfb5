/* Coding each set of signals with the same few atoms. */
#ifndef DT_CODING_JOINT_H
#define DT_CODING_JOINT_H

#include "coding/omp.h"
#include "coding/sets.h"
#include "coding/structured.h"

typedef struct dt_joint_options {
  dt_sets sets;
  const dt_omp_options *pursuit; /* its error is the mean over a set; or NULL for the lasso */
  double lambda;
  const dt_matrix *weights; /* one for each atom, or NULL for ones */
  dt_stopping stopping;
} dt_joint_options;

/* Simultaneous OMP, whose costs are |x - D s|^2. Or for each set minimises |X - D S|^2 / 2 + lambda
 * sum of w_k |row k of S|_2; a signal's cost has its share s_k^2 / |row|^2 of each row's penalty.
 * The dictionary is f64, and so is `codes`, which is made in working memory. */
dt_status dt_code_jointly(dt_context *context, const dt_dictionary *dictionary,
                          const dt_matrix *signals, const dt_joint_options *options,
                          dt_sparse *codes, const dt_matrix *costs, dt_gap_report *report);

#endif
