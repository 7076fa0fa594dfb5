/* The group, sparse-group and tree lasso. */
#ifndef DT_CODING_STRUCTURED_H
#define DT_CODING_STRUCTURED_H

#include "coding/dictionary.h"
#include "coding/mask.h"

/* When a solver stops, and how far it came. */
typedef struct dt_stopping {
  double tolerance; /* of the duality gap over |x|^2 / 2 */
  int64_t max_rounds;
} dt_stopping;

typedef struct dt_gap_report {
  double gap; /* the worst */
  int64_t unconverged, problems;
} dt_gap_report;

dt_gap_report dt_report_gaps(const double *gaps, int64_t count, double tolerance);

typedef struct dt_structured_options {
  const dt_forest *forest;
  bool nonnegative;
  dt_presence mask;
  dt_stopping stopping;
} dt_structured_options;

/* For each signal minimises |x - D s|^2 / 2 + the sum over groups of w_g |s_g|_2, and puts that
 * minimum in `costs`. `codes` is made in working memory. It is f64 if some signal needed that. */
dt_status dt_structured_lasso(dt_context *context, const dt_dictionary *dictionary,
                              const dt_matrix *signals, const dt_structured_options *options,
                              dt_sparse *codes, const dt_matrix *costs, dt_gap_report *report);

#endif
