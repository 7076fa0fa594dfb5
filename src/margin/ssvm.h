/* Steps on the structured SVM's objective,
 *
 *   |w|^2 / 2 + C sum over examples k of max(0, loss_k + w'd_k),   d_k = violator_k - truth_k
 *
 * where both are joint features. All matrices here are f64, and results are in working memory. */
#ifndef DT_MARGIN_SSVM_H
#define DT_MARGIN_SSVM_H

#include "core/matrix.h"

typedef struct dt_violations {
  dt_matrix differences; /* a column d for each example */
  dt_matrix losses;
  double cost; /* C */
} dt_violations;

/* Checks the shapes against `w`, and that all is finite. `losses` has one entry, or one for each
 * example. */
dt_status dt_violations_new(dt_context *context, const dt_matrix *w, const dt_matrix *truth,
                            const dt_matrix *violator, const dt_matrix *losses, double cost,
                            dt_violations *result);

typedef struct dt_ssvm_report {
  double objective; /* before the step */
  int64_t violated;
  double gap;
} dt_ssvm_report;

/* w -= rate (w + C times the sum of the d with loss + w'd > 0), in place. */
dt_status dt_ssvm_subgradient(dt_context *context, const dt_violations *given, double rate,
                              const dt_matrix *w, dt_ssvm_report *report);

/* Block-coordinate Frank-Wolfe (Lacoste-Julien and others 2013), one example after another, in
 * place. Column k of `blocks` is example k's share of w, with its share of the dual's linear term
 * below. The gap is that of these examples before the step. */
dt_status dt_ssvm_frank_wolfe(dt_context *context, const dt_violations *given, const dt_matrix *w,
                              const dt_matrix *blocks, dt_ssvm_report *report);

#endif
