/* The lasso in its three forms, the elastic net, and the path. */
#ifndef DT_CODING_LASSO_H
#define DT_CODING_LASSO_H

#include "coding/dictionary.h"
#include "coding/mask.h"

typedef enum dt_lasso_form { DT_PENALISED, DT_BY_ERROR, DT_BY_L1 } dt_lasso_form;

typedef struct dt_lasso_options {
  double lambda, ridge;
  dt_lasso_form form;
  double bound;             /* of the other two forms, which take no lambda or ridge */
  const dt_matrix *weights; /* one for each atom, or atoms x signals; NULL for ones */
  const dt_sparse *start;   /* or NULL for zeros */
  dt_presence mask;
  bool nonnegative;
  bool shoot;       /* coordinate descent alone; otherwise it only backs up feature-sign search */
  double tolerance; /* 0 picks one for the type */
  int64_t max_sweeps;
} dt_lasso_options;

/* The place among `weights` of that for an atom and a signal. */
static inline int64_t dt_weight_place(const dt_matrix *weights, int64_t atoms, int64_t atom,
                                      int64_t signal) {
  return dt_count(weights) == atoms ? atom : atom + signal * atoms;
}

typedef struct dt_lasso_report {
  double violation; /* of the optimality conditions, relative to a signal's greatest correlation */
  int64_t unconverged;    /* signals whose violation is above the tolerance */
  int64_t short_of_bound; /* signals whose path ends before it */
  dt_matrix lambdas;      /* with a bound, the lambda that gives each code; in working memory */
} dt_lasso_report;

/* With P = sum of w_k |s_k| and E = |x - D s|^2, minimises for each signal
 *
 *   DT_PENALISED:  E / 2 + lambda P + ridge |s|^2 / 2
 *   DT_BY_ERROR:   P, with E <= bound
 *   DT_BY_L1:      E / 2, with P <= bound
 *
 * and puts that minimum in `costs`. `codes` is made in working memory. */
dt_status dt_lasso(dt_context *context, const dt_dictionary *dictionary, const dt_matrix *signals,
                   const dt_lasso_options *options, dt_sparse *codes, const dt_matrix *costs,
                   dt_lasso_report *report);

/* The codes of one signal at each kink of its path, from the empty one down to `options->lambda`,
 * and a row of their lambdas. It ends sooner if the atoms in use are too many or too alike. Both
 * are in working memory. */
dt_status dt_lasso_path(dt_context *context, const dt_dictionary *dictionary,
                        const dt_matrix *signal, const dt_lasso_options *options, dt_sparse *codes,
                        dt_matrix *lambdas);

#endif
