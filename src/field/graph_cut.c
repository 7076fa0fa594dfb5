#include "field/graph_cut.h"

#include "field/min_cut.h"

#include <math.h>
#include <string.h>

/* libmaxflow counts two arcs for each edge in an int. */
enum { MAX_EDGES = INT32_MAX / 2 };

static dt_status check_edge(dt_context *context, const dt_crf *crf, int64_t e) {
  for (int64_t a = 0; a < (crf->potts ? 1 : crf->labels); a++) {
    DT_TRY(dt_poll(context));
    for (int64_t k = 0; k < crf->labels * crf->labels; k++) {
      const int64_t b = k % crf->labels, c = k / crf->labels;
      const double kept = dt_edge_energy(crf, e, a, a) + dt_edge_energy(crf, e, b, c);
      const double mixed = dt_edge_energy(crf, e, b, a) + dt_edge_energy(crf, e, a, c);
      if (kept <= mixed + 1e-6 * (fabs(kept) + fabs(mixed))) continue;
      return DT_FAIL(context, DT_INVALID,
                     "a cut cannot represent edge %" PRId64 ", which is not submodular: E(%" PRId64
                     ",%" PRId64 ") + E(%" PRId64 ",%" PRId64 ") is above E(%" PRId64 ",%" PRId64
                     ") + E(%" PRId64 ",%" PRId64 "); use bp_infer with mode = \"map\"",
                     e + 1, a + 1, a + 1, b + 1, c + 1, b + 1, a + 1, a + 1, c + 1);
    }
  }
  return DT_OK;
}

/* A shared table is checked once for each sign of weight. */
static dt_status check_edges(dt_context *context, const dt_crf *crf) {
  if (crf->graph.edges > MAX_EDGES)
    return DT_FAIL(context, DT_INVALID, "the limit is %d edges", MAX_EDGES);
  bool checked[2] = {false, false};
  for (int64_t e = 0; e < crf->graph.edges; e++) {
    const double weight = crf->energies.weights[e];
    if (weight == 0 || checked[weight > 0]) continue;
    DT_TRY(check_edge(context, crf, e));
    checked[weight > 0] = crf->table_count == 1;
  }
  return DT_OK;
}

/* The best labels in which each node keeps its own or takes `alpha`. An edge's four energies are
 * split as in Kolmogorov and Zabih (2004). */
static dt_status expand(dt_context *context, const dt_crf *crf, const dt_cut *cut, int32_t alpha,
                        int32_t *labels) {
  for (int64_t i = 0; i < cut->nodes; i++) {
    const double *unary = crf->energies.unary + i * crf->labels;
    cut->gains[i] = unary[alpha] - unary[labels[i] - 1];
  }
  for (int64_t e = 0; e < cut->edges; e++) {
    const int32_t i = cut->ends[2 * e], j = cut->ends[2 * e + 1];
    const double neither = dt_edge_energy(crf, e, labels[i] - 1, labels[j] - 1),
                 both = dt_edge_energy(crf, e, alpha, alpha);
    const double first = dt_edge_energy(crf, e, alpha, labels[j] - 1),
                 second = dt_edge_energy(crf, e, labels[i] - 1, alpha);
    cut->gains[i] += first - neither;
    cut->gains[j] += both - first;
    cut->capacities[e] = first + second - neither - both;
  }
  if (cut->nodes > 0 && !dt_min_cut(cut))
    return DT_FAIL(context, DT_NO_MEMORY, "not enough memory");
  for (int64_t i = 0; i < cut->nodes; i++) labels[i] = cut->chosen[i] ? alpha + 1 : labels[i];
  return dt_poll(context);
}

static dt_status expand_each(dt_context *context, const dt_crf *crf, const dt_cut *cut,
                             int64_t iterations, dt_inference *result) {
  const size_t bytes = cut->nodes * sizeof(int32_t);
  int32_t *trial;
  DT_ALLOC(context, trial, cut->nodes);
  double energy = dt_energy(crf, result->labels);
  for (result->change = INFINITY; result->iterations < iterations && result->change > 0;
       result->iterations++) {
    const double before = energy;
    for (int32_t alpha = 0; alpha < crf->labels; alpha++) {
      DT_TRY(expand(context, crf, cut, alpha, memcpy(trial, result->labels, bytes)));
      const double reached = dt_energy(crf, trial);
      if (reached >= energy) continue;
      energy = reached;
      memcpy(result->labels, trial, bytes);
    }
    result->change = before - energy;
  }
  return DT_OK;
}

dt_status dt_graph_cut(dt_context *context, const dt_crf *crf, int64_t iterations,
                       dt_inference *result) {
  DT_TRY(check_edges(context, crf));
  dt_cut cut = {(int32_t)crf->graph.nodes, (int32_t)crf->graph.edges, .ends = crf->graph.ends};
  DT_ALLOC(context, cut.gains, cut.nodes);
  DT_ALLOC(context, cut.capacities, cut.edges);
  DT_ALLOC(context, cut.chosen, cut.nodes);
  for (int64_t i = 0; i < cut.nodes; i++) {
    result->labels[i] =
        crf->labels == 2 ? 1 : dt_least(crf->energies.unary + i * crf->labels, crf->labels) + 1;
  }
  result->iterations = crf->labels == 2;
  result->change = 0;
  DT_TRY(crf->labels == 2 ? expand(context, crf, &cut, 1, result->labels)
                          : expand_each(context, crf, &cut, iterations, result));
  DT_TRY(dt_matrix_zeros(context, DT_F64, crf->labels, cut.nodes, &result->beliefs));
  for (int64_t i = 0; i < cut.nodes; i++)
    dt_put(&result->beliefs, result->labels[i] - 1 + i * crf->labels, 1);
  return DT_OK;
}
