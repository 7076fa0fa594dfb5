#include "field/potts_odds.h"

#include "core/threads.h"

#include <math.h>

#define INLINE static inline __attribute__((always_inline))

/* The edges of a node may span this much energy together. One that repels loses exp(its strength)
 * of the digits. */
static const double MOST_ENERGY = 250, MOST_REPULSION = 8;

static double attraction(const dt_crf *crf, int64_t edge) {
  return dt_edge_energy(crf, edge, 0, 1) - dt_edge_energy(crf, edge, 0, 0);
}

bool dt_suits_odds(const dt_crf *crf) {
  bool suits = crf->potts && crf->labels > 1;
  for (int64_t node = 0; suits && node < crf->graph.nodes; node++) {
    double total = 0;
    for (int64_t k = crf->graph.starts[node]; k < crf->graph.starts[node + 1]; k++) {
      const double pull = attraction(crf, crf->graph.links[k].edge);
      total += pull < -MOST_REPULSION ? INFINITY : fabs(pull);
    }
    suits = total <= MOST_ENERGY;
  }
  return suits;
}

dt_status dt_begin_odds(dt_context *context, const dt_crf *crf, double damping, double *messages,
                        dt_potts_odds *odds) {
  const int64_t labels = crf->labels;
  *odds = (dt_potts_odds){crf, .messages = messages};
  DT_ALLOC(context, odds->unary, labels * crf->graph.nodes);
  DT_ALLOC(context, odds->agreement, crf->graph.edges);
  DT_ALLOC(context, odds->work, 2 * labels);
  DT_PARALLEL_FOR_STATIC(context, crf->graph.nodes * labels / 4096)
  for (int64_t node = 0; node < crf->graph.nodes; node++)
    dt_softmin(crf->energies.unary + node * labels, labels, odds->unary + node * labels);
  double strongest = 0;
  for (int64_t edge = 0; edge < crf->graph.edges; edge++) {
    strongest = fmax(strongest, fabs(attraction(crf, edge)));
    const bool repeats = edge > 0 && crf->energies.weights[edge] == crf->energies.weights[edge - 1];
    odds->agreement[edge] = repeats ? odds->agreement[edge - 1] : exp(attraction(crf, edge));
  }
  if (damping > 0) {
    DT_ALLOC(context, odds->damping, 1);
    dt_fix_power(odds->damping, damping, (int)(strongest / M_LN2) + 2);
  }
  for (int64_t k = 0; k < 2 * labels * crf->graph.edges; k++) messages[k] = 1;
  return dt_poll(context);
}

/* `moved` has the least and the greatest ratio of an old message to its new one. */
INLINE void visit(const dt_potts_odds *odds, int64_t node, int64_t labels, double *restrict total,
                  double *restrict fresh, double *restrict moved) {
  const dt_graph *graph = &odds->crf->graph;
  const dt_link *first = graph->links + graph->starts[node],
                *end = graph->links + graph->starts[node + 1];
  for (int64_t c = 0; c < labels; c++) total[c] = odds->unary[node * labels + c];
  for (const dt_link *link = first; link < end; link++) {
    const double *inward = odds->messages + (2 * (int64_t)link->edge + link->second) * labels;
    for (int64_t c = 0; c < labels; c++) total[c] *= inward[c];
  }
  for (const dt_link *link = first; link < end; link++) {
    const double *inward = odds->messages + (2 * (int64_t)link->edge + link->second) * labels;
    double *outward = odds->messages + (2 * (int64_t)link->edge + !link->second) * labels, sum = 0,
           most = 0;
    for (int64_t c = 0; c < labels; c++) sum += fresh[c] = total[c] / inward[c];
    for (int64_t c = 0; c < labels; c++) {
      fresh[c] = sum + (odds->agreement[link->edge] - 1) * fresh[c];
      most = fresh[c] > most ? fresh[c] : most;
    }
    const double scale = 1 / most;
    for (int64_t c = 0; c < labels; c++) {
      const double next = fresh[c] * scale, ratio = outward[c] / next;
      moved[0] = ratio < moved[0] ? ratio : moved[0];
      moved[1] = ratio > moved[1] ? ratio : moved[1];
      outward[c] = odds->damping ? next * dt_raise_to(odds->damping, ratio) : next;
    }
  }
}

dt_status dt_sweep_odds(dt_context *context, const dt_potts_odds *odds, const int32_t *order,
                        bool forwards, double *change) {
  const int64_t nodes = odds->crf->graph.nodes, labels = odds->crf->labels;
  double moved[] = {1, 1}, total[3], fresh[3];
  for (int64_t k = 0; k < nodes; k++) {
    const int32_t node = order[forwards ? k : nodes - 1 - k];
    DT_TRY(dt_poll(context));
    if (labels == 2) { /* a few labels stay in registers */
      visit(odds, node, 2, total, fresh, moved);
    } else if (labels == 3) {
      visit(odds, node, 3, total, fresh, moved);
    } else {
      visit(odds, node, labels, odds->work, odds->work + labels, moved);
    }
  }
  *change = log(fmax(1 / moved[0], moved[1]));
  return DT_OK;
}

dt_status dt_end_odds(dt_context *context, const dt_potts_odds *odds) {
  const int64_t count = 2 * odds->crf->labels * odds->crf->graph.edges;
  DT_PARALLEL_FOR_STATIC(context, count / 16384)
  for (int64_t k = 0; k < count; k++) odds->messages[k] = -log(odds->messages[k]);
  return dt_poll(context);
}
