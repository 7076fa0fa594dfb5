/* Latent completion (Khan, thesis, chapter 4): the codes h of a whole field that minimise
 *
 *   sum over nodes i of |x_i - D h_i|^2 / 2 + lambda |h_i|_1 - pull_i'h_i
 *     + sum over edges e = (i, j) of coupling_e |h_i - h_j|^2 / 2
 *
 * Given its neighbours, a node's problem is an elastic net, which the shooting kernel solves. */
#ifndef DT_MARGIN_COMPLETE_H
#define DT_MARGIN_COMPLETE_H

#include "coding/dictionary.h"
#include "core/graph.h"

typedef struct dt_completion {
  double lambda;
  dt_matrix pulls; /* atoms x nodes, finite */
  dt_graph graph;
  const double *couplings; /* at least 0 */
  double tolerance;        /* as the lasso's */
  int64_t max_sweeps;      /* over the field */
} dt_completion;

typedef struct dt_completion_report {
  double violation, objective;
  int64_t sweeps;
} dt_completion_report;

/* `codes` is dense, of the dictionary's type, and holds the start. `costs` receives each node's
 * |x - D h|^2 / 2 + lambda |h|_1. */
dt_status dt_complete_codes(dt_context *context, const dt_dictionary *dictionary,
                            const dt_matrix *signals, const dt_completion *problem,
                            const dt_matrix *codes, const dt_matrix *costs,
                            dt_completion_report *report);

#endif
