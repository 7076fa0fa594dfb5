#include "field/propagate.h"

#include "field/potts_odds.h"

#include <math.h>
#include <string.h>

typedef struct sweep {
  const dt_crf *crf;
  bool map;
  double damping, change;
  double *messages; /* for each edge, the one into its first end and the one into its second */
  double *total, *cavity, *fresh, *terms; /* an entry for each label */
} sweep;

static double *message(const sweep *state, dt_link link, bool inward) {
  return state->messages + (2 * (int64_t)link.edge + (link.second == inward)) * state->crf->labels;
}

static double lesser(double a, double b) { return a < b ? a : b; }

static double soften(double a, double b) { return lesser(a, b) - log1p(exp(-fabs(a - b))); }

/* The least of the terms, or its soft form. It overwrites them. */
static double combine_terms(const sweep *state) {
  const int64_t labels = state->crf->labels;
  const double least = state->terms[dt_least(state->terms, labels)];
  return state->map || isinf(least) ? least : dt_softmin(state->terms, labels, state->terms);
}

/* Each label needs only its own cavity energy and the combination of the others'. That of the best
 * label is found apart, since a subtraction would lose its digits. */
static void send_potts(const sweep *state, dt_link link) {
  const int64_t labels = state->crf->labels, best = dt_least(state->cavity, labels);
  const double same = dt_link_energy(state->crf, link, 0, 0),
               different = dt_link_energy(state->crf, link, 0, 1);
  memcpy(state->terms, state->cavity, labels * sizeof *state->terms);
  state->terms[best] = INFINITY;
  const double rivals = labels == 2 ? state->cavity[1 - best] : combine_terms(state);
  const double all = labels == 2 ? 0 : soften(state->cavity[best], rivals);
  for (int64_t c = 0; c < labels; c++) {
    double others = c == best ? rivals : state->cavity[best];
    if (c != best && labels > 2) others = all - log1p(-exp(all - state->cavity[c]));
    state->fresh[c] = soften(state->cavity[c] + same, others + different);
  }
}

static void send_general(const sweep *state, dt_link link) {
  for (int64_t other = 0; other < state->crf->labels; other++) {
    for (int64_t own = 0; own < state->crf->labels; own++) {
      state->terms[own] = state->cavity[own] + dt_link_energy(state->crf, link, own, other);
    }
    state->fresh[other] = combine_terms(state);
  }
}

static void gather(const sweep *state, int64_t node, double *total) {
  const dt_crf *crf = state->crf;
  for (int64_t c = 0; c < crf->labels; c++) total[c] = crf->energies.unary[node * crf->labels + c];
  for (int64_t k = crf->graph.starts[node]; k < crf->graph.starts[node + 1]; k++) {
    const double *inward = message(state, crf->graph.links[k], true);
    for (int64_t c = 0; c < crf->labels; c++) total[c] += inward[c];
  }
}

static void visit(sweep *state, int64_t node) {
  const dt_crf *crf = state->crf;
  gather(state, node, state->total);
  for (int64_t k = crf->graph.starts[node]; k < crf->graph.starts[node + 1]; k++) {
    const dt_link link = crf->graph.links[k];
    const double *inward = message(state, link, true);
    double *outward = message(state, link, false);
    for (int64_t c = 0; c < crf->labels; c++) state->cavity[c] = state->total[c] - inward[c];
    (crf->potts && !state->map ? send_potts : send_general)(state, link);
    const double least = state->fresh[dt_least(state->fresh, crf->labels)];
    for (int64_t c = 0; c < crf->labels; c++) {
      const double move = state->fresh[c] - least - outward[c];
      state->change = fabs(move) > state->change ? fabs(move) : state->change;
      outward[c] += (1 - state->damping) * move;
    }
  }
}

/* The same for the least energies of a Potts field. Each label's rival is the best, and that one's
 * the second best. */
static void visit_potts_map(sweep *state, int64_t node) {
  const dt_crf *crf = state->crf;
  const int64_t labels = crf->labels;
  double *restrict cavity = state->cavity, change = state->change;
  gather(state, node, state->total);
  for (int64_t k = crf->graph.starts[node]; k < crf->graph.starts[node + 1]; k++) {
    const dt_link link = crf->graph.links[k];
    const double *inward = message(state, link, true);
    const double apart =
        dt_edge_energy(crf, link.edge, 0, 1) - dt_edge_energy(crf, link.edge, 0, 0);
    double *outward = message(state, link, false), best = INFINITY, second = INFINITY;
    for (int64_t c = 0; c < labels; c++) {
      cavity[c] = state->total[c] - inward[c];
      second = lesser(second, cavity[c] > best ? cavity[c] : best);
      best = lesser(best, cavity[c]);
    }
    const double least = best + lesser(0, apart), across = best + apart,
                 from_second = lesser(best, second + apart);
    for (int64_t c = 0; c < labels; c++) {
      const double move =
          (apart < 0 && cavity[c] == best ? from_second : lesser(cavity[c], across)) - least -
          outward[c];
      change = fabs(move) > change ? fabs(move) : change;
      outward[c] += (1 - state->damping) * move;
    }
  }
  state->change = change;
}

static dt_status sweep_energies(dt_context *context, sweep *state, const int32_t *order,
                                bool forwards) {
  const int64_t nodes = state->crf->graph.nodes;
  const bool is_plain = state->map && state->crf->potts && state->crf->labels > 1;
  state->change = 0;
  for (int64_t k = 0; k < nodes; k++) {
    DT_TRY(dt_poll(context));
    (is_plain ? visit_potts_map : visit)(state, order[forwards ? k : nodes - 1 - k]);
  }
  return DT_OK;
}

/* Orders the nodes breadth first, and says whether there are no loops. `seen` starts as zeros. */
static bool order_forest(const dt_graph *graph, int32_t *seen, int32_t *order) {
  int64_t count = 0, trees = 0;
  for (int32_t root = 0; root < graph->nodes; root++) {
    if (seen[root]) continue;
    trees++;
    seen[order[count] = root] = 1;
    for (int64_t next = count++; next < count; next++) {
      for (int64_t k = graph->starts[order[next]]; k < graph->starts[order[next] + 1]; k++) {
        if (!seen[graph->links[k].node]) seen[order[count++] = graph->links[k].node] = 1;
      }
    }
  }
  return graph->edges == graph->nodes - trees;
}

/* Max-marginals may tie, so each node takes its best label given the neighbours decided before it.
 */
static int32_t decide(const sweep *state, int64_t node, const int32_t *labels) {
  const dt_crf *crf = state->crf;
  memcpy(state->total, crf->energies.unary + node * crf->labels,
         crf->labels * sizeof *state->total);
  for (int64_t k = crf->graph.starts[node]; k < crf->graph.starts[node + 1]; k++) {
    const dt_link link = crf->graph.links[k];
    for (int64_t c = 0; c < crf->labels; c++) {
      state->total[c] += labels[link.node] ? dt_link_energy(crf, link, c, labels[link.node] - 1)
                                           : message(state, link, true)[c];
    }
  }
  return dt_least(state->total, crf->labels) + 1;
}

dt_status dt_propagate(dt_context *context, const dt_crf *crf, const dt_inference_options *options,
                       bool map, dt_inference *result) {
  const int64_t labels = crf->labels, nodes = crf->graph.nodes;
  dt_matrix messages, buffers, seen;
  int32_t *order;
  DT_TRY(dt_matrix_zeros(context, DT_F64, 2 * labels, crf->graph.edges, &messages));
  DT_TRY(dt_matrix_new(context, DT_F64, labels, 4, &buffers));
  DT_TRY(dt_matrix_new(context, DT_F64, labels, nodes, &result->beliefs));
  DT_TRY(dt_matrix_zeros(context, DT_I32, 1, nodes, &seen));
  DT_ALLOC(context, order, nodes);
  const bool forest = crf->graph.edges < nodes && order_forest(&crf->graph, seen.data, order);
  for (int32_t i = 0; !forest && i < nodes; i++) order[i] = i;
  sweep state = {crf,
                 map,
                 forest ? 0 : options->damping,
                 INFINITY,
                 messages.data,
                 dt_column(&buffers, 0),
                 dt_column(&buffers, 1),
                 dt_column(&buffers, 2),
                 dt_column(&buffers, 3)};
  const bool by_odds = !map && dt_suits_odds(crf);
  dt_potts_odds odds;
  if (by_odds) DT_TRY(dt_begin_odds(context, crf, state.damping, state.messages, &odds));
  for (result->iterations = 0;
       result->iterations < options->iterations && state.change > options->tolerance;
       result->iterations++) {
    const bool forwards = result->iterations % 2;
    DT_TRY(by_odds ? dt_sweep_odds(context, &odds, order, forwards, &state.change)
                   : sweep_energies(context, &state, order, forwards));
  }
  if (by_odds) DT_TRY(dt_end_odds(context, &odds));
  result->change = state.change;
  memset(result->labels, 0, nodes * sizeof *result->labels);
  for (int64_t k = 0; k < nodes; k++) {
    double *beliefs = dt_column(&result->beliefs, order[k]);
    gather(&state, order[k], beliefs);
    result->labels[order[k]] =
        map ? decide(&state, order[k], result->labels) : dt_least(beliefs, labels) + 1;
    dt_softmin(beliefs, labels, beliefs);
  }
  return dt_poll(context);
}
