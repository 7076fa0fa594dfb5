/* The lasso, and the elastic net. */
#ifndef DT_CODING_LASSO_H
#define DT_CODING_LASSO_H

#include "coding/dictionary.h"

typedef struct dt_lasso_options {
  double lambda, ridge;
  const dt_matrix *weights; /* of each atom's penalty, or NULL for ones */
  const dt_sparse *start;   /* or NULL for zeros */
  bool nonnegative;
  bool shoot;       /* coordinate descent alone; otherwise it only backs up feature-sign search */
  double tolerance; /* 0 picks one for the type */
  int64_t max_sweeps;
} dt_lasso_options;

typedef struct dt_lasso_report {
  double violation; /* of the optimality conditions, relative to a signal's greatest correlation */
  int64_t unconverged; /* signals whose violation is above the tolerance */
} dt_lasso_report;

/* For each signal minimises |x - D s|^2 / 2 + lambda sum of w_k |s_k| + ridge |s|^2 / 2, and puts
 * that minimum in `costs`. `codes` is made in working memory. */
dt_status dt_lasso(dt_context *context, const dt_dictionary *dictionary, const dt_matrix *signals,
                   const dt_lasso_options *options, dt_sparse *codes, const dt_matrix *costs,
                   dt_lasso_report *report);

#endif
