#include "core/graph.h"

#include <string.h>

dt_status dt_check_edges(dt_context *context, const dt_matrix *edges, int64_t nodes) {
  if (edges->rows != 2 && edges->cols > 0) {
    return DT_FAIL(context, DT_INVALID, "the edges must be 2 x M, not " DT_SHAPE "%s",
                   DT_SHAPE_OF(edges), edges->cols == 2 ? "; :t() would fit" : "");
  }
  const int32_t *ends = edges->data;
  for (int64_t k = 0; k < dt_count(edges); k++) {
    if (ends[k] < 1 || ends[k] > nodes) {
      return DT_FAIL(context, DT_INVALID,
                     "edge %" PRId64 " ends at node %d, but the nodes are 1 to %" PRId64, k / 2 + 1,
                     ends[k], nodes);
    }
    if (k % 2 == 1 && ends[k] == ends[k - 1]) {
      return DT_FAIL(context, DT_INVALID, "edge %" PRId64 " joins node %d to itself", k / 2 + 1,
                     ends[k]);
    }
  }
  return DT_OK;
}

size_t dt_graph_size(int64_t nodes, int64_t edges) {
  return (nodes + 2) * sizeof(int64_t) + 2 * edges * (sizeof(dt_link) + sizeof(int32_t));
}

dt_status dt_graph_build(dt_context *context, const dt_matrix *edges, int64_t nodes, void *storage,
                         dt_graph *graph) {
  const int32_t *given = edges->data;
  *graph = (dt_graph){nodes, edges->cols, .starts = storage};
  graph->links = (dt_link *)(graph->starts + nodes + 2);
  graph->ends = (int32_t *)(graph->links + 2 * graph->edges);
  memset(graph->starts, 0, (nodes + 2) * sizeof *graph->starts);
  for (int64_t k = 0; k < 2 * graph->edges; k++) {
    graph->ends[k] = given[k] - 1;
    graph->starts[given[k] + 1]++;
  }
  for (int64_t i = 0; i <= nodes; i++) graph->starts[i + 1] += graph->starts[i];
  /* starts[i + 1] runs through the links of node i, and so ends where those of the next begin. */
  for (int64_t k = 0; k < 2 * graph->edges; k++) {
    graph->links[graph->starts[given[k]]++] = (dt_link){given[k ^ 1] - 1, k / 2, k % 2};
  }
  return dt_poll(context);
}

dt_status dt_graph_new(dt_context *context, const dt_matrix *edges, int64_t nodes,
                       dt_graph *graph) {
  char *storage;
  DT_TRY(dt_check_edges(context, edges, nodes));
  DT_ALLOC(context, storage, (int64_t)dt_graph_size(nodes, edges->cols));
  return dt_graph_build(context, edges, nodes, storage, graph);
}

dt_status dt_lattice_edges(dt_context *context, int64_t rows, int64_t cols,
                           const dt_matrix *offsets, dt_matrix *edges, dt_matrix *kinds) {
  DT_TRY(dt_check_shape(context, rows, cols));
  DT_TRY(dt_check_shape(context, 1, rows * cols));
  const int32_t *moves = offsets->data;
  int64_t count = 0;
  for (int64_t k = 0; k < offsets->cols; k++) {
    if (moves[2 * k] == 0 && moves[2 * k + 1] == 0)
      return DT_FAIL(context, DT_INVALID, "offset %" PRId64 " goes nowhere", k + 1);
    count += dt_max(0, rows - imaxabs(moves[2 * k])) * dt_max(0, cols - imaxabs(moves[2 * k + 1]));
  }
  DT_TRY(dt_matrix_new(context, DT_I32, 2, count, edges));
  DT_TRY(dt_matrix_new(context, DT_I32, 1, count, kinds));
  int32_t *end = edges->data, *kind = kinds->data;
  for (int64_t j = 0; j < cols; j++) {
    DT_TRY(dt_poll(context));
    for (int64_t i = 0; i < rows; i++) {
      for (int32_t k = 0; k < offsets->cols; k++) {
        const int64_t row = i + moves[2 * k], col = j + moves[2 * k + 1];
        if (row < 0 || row >= rows || col < 0 || col >= cols) continue;
        *end++ = (int32_t)(i + j * rows + 1);
        *end++ = (int32_t)(row + col * rows + 1);
        *kind++ = k + 1;
      }
    }
  }
  return DT_OK;
}
