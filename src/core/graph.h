/* An undirected graph, with the edges at each node. The descriptor owns nothing. */
#ifndef DT_CORE_GRAPH_H
#define DT_CORE_GRAPH_H

#include "core/matrix.h"

/* An edge as one of its ends sees it. */
typedef struct dt_link {
  int32_t node; /* at the other end */
  uint32_t edge : 31;
  uint32_t second : 1; /* this end is the edge's second */
} dt_link;

typedef struct dt_graph {
  int64_t nodes, edges;
  int32_t *ends;   /* 2 x edges, from 0 */
  int64_t *starts; /* node i has the links from starts[i] up to starts[i + 1] */
  dt_link *links;
} dt_graph;

/* Refuses i32 `edges` that are not 2 x M, with two different nodes from 1 in each column. */
dt_status dt_check_edges(dt_context *context, const dt_matrix *edges, int64_t nodes);

size_t dt_graph_size(int64_t nodes, int64_t edges);

/* Builds the graph of checked edges in `storage` of that size. */
dt_status dt_graph_build(dt_context *context, const dt_matrix *edges, int64_t nodes, void *storage,
                         dt_graph *graph);

/* All three steps, in working memory. */
dt_status dt_graph_new(dt_context *context, const dt_matrix *edges, int64_t nodes, dt_graph *graph);

/* Joins each place of a rows x cols lattice to those at the i32 `offsets` (2 x K: down, across).
 * Places, and the edges that start at them, are numbered down the columns. `kinds` receives each
 * edge's offset, from 1. Both are made in working memory. */
dt_status dt_lattice_edges(dt_context *context, int64_t rows, int64_t cols,
                           const dt_matrix *offsets, dt_matrix *edges, dt_matrix *kinds);

#endif
