/* Orthogonal matching pursuit. */
#ifndef DT_CODING_OMP_H
#define DT_CODING_OMP_H

#include "coding/dictionary.h"
#include "coding/mask.h"

typedef struct dt_omp_options {
  int64_t sparsity; /* at least 1 */
  double max_squared_error;
  dt_selection_rule rule;
  dt_presence mask;
} dt_omp_options;

/* Codes each column of `signals` in the dictionary's type, adding atoms until it has
 * `options->sparsity`, or its error is small enough, or no atom can lower it.
 * errors[j] receives |x_j - D s_j|^2. `codes` is made in working memory. */
dt_status dt_omp(dt_context *context, const dt_dictionary *dictionary, const dt_matrix *signals,
                 const dt_omp_options *options, dt_sparse *codes, const dt_matrix *errors);

#endif
