#include "field/min_cut.h"

#include <maxflow.h>
#include <new>

/* Without this the library would end the process. */
static void out_of_memory(const char * /* message */) { throw std::bad_alloc(); }

bool dt_min_cut(const dt_cut *cut) try {
  maxflow::Graph_DDD graph(cut->nodes, cut->edges, out_of_memory);
  graph.add_node(cut->nodes);
  for (int32_t i = 0; i < cut->nodes; i++) {
    const double gain = cut->gains[i];
    graph.add_tweights(i, gain > 0 ? gain : 0, gain < 0 ? -gain : 0);
  }
  for (int64_t e = 0; e < cut->edges; e++) {
    if (cut->capacities[e] > 0)
      graph.add_edge(cut->ends[2 * e], cut->ends[2 * e + 1], cut->capacities[e], 0);
  }
  graph.maxflow();
  for (int32_t i = 0; i < cut->nodes; i++)
    cut->chosen[i] = graph.what_segment(i) == maxflow::Graph_DDD::SINK;
  return true;
} catch (const std::bad_alloc &) {
  return false;
}
