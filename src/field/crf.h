/* A pairwise random field. The probability of labels x is proportional to exp(-energy), where
 *
 *   energy = sum over nodes i of unary(x_i, i) + sum over edges e = (i, j) of w_e T_e(x_i, x_j)
 */
#ifndef DT_FIELD_CRF_H
#define DT_FIELD_CRF_H

#include "core/graph.h"

/* The numbers of a field, or a gradient with respect to them. */
typedef struct dt_energies {
  double *unary;   /* labels x nodes; plus infinity forbids a label */
  double *tables;  /* labels x labels, once or for each edge */
  double *weights; /* for each edge */
} dt_energies;

/* The descriptor owns nothing. */
typedef struct dt_crf {
  dt_graph graph;
  int64_t labels, table_count;
  dt_energies energies;
  bool potts;   /* the one table has one value on its diagonal and another off it */
  dt_type type; /* of the beliefs */
} dt_crf;

typedef struct dt_crf_parts {
  dt_matrix unary, edges, pairwise; /* the edges are i32, from 1 */
  const dt_matrix *weights;         /* NULL for ones */
} dt_crf_parts;

/* Refuses parts that do not make a field; else gives the bytes that it needs. */
dt_status dt_crf_size(dt_context *context, const dt_crf_parts *parts, size_t *size);

/* Copies the parts into aligned `storage` of that size. */
dt_status dt_crf_build(dt_context *context, const dt_crf_parts *parts, void *storage, dt_crf *crf);

static inline int64_t dt_crf_numbers(const dt_crf *crf) {
  return crf->labels * (crf->graph.nodes + crf->labels * crf->table_count) + crf->graph.edges;
}

/* The three arrays within one of dt_crf_numbers entries. */
dt_energies dt_split_energies(const dt_crf *crf, double *numbers);

static inline int64_t dt_table_offset(const dt_crf *crf, int64_t edge) {
  return crf->table_count == 1 ? 0 : edge * crf->labels * crf->labels;
}

/* w_e T_e(first, second), with labels from 0. */
static inline double dt_edge_energy(const dt_crf *crf, int64_t edge, int64_t first,
                                    int64_t second) {
  return crf->energies.weights[edge] *
         crf->energies.tables[dt_table_offset(crf, edge) + first + second * crf->labels];
}

/* The same for a link, given the labels at its own node and at the other. */
static inline double dt_link_energy(const dt_crf *crf, dt_link link, int64_t own, int64_t other) {
  return link.second ? dt_edge_energy(crf, link.edge, other, own)
                     : dt_edge_energy(crf, link.edge, own, other);
}

/* Refuses i32 labels that are not one for each node, from `least` to the number of labels. */
dt_status dt_check_labels(dt_context *context, const dt_crf *crf, const dt_matrix *labels,
                          int least);

/* Labels are from 1, here and in every result of inference. */
double dt_energy(const dt_crf *crf, const int32_t *labels);

/* Adds `seed` times the gradient of that energy. */
void dt_pull_energy(const dt_crf *crf, const int32_t *labels, double seed, const dt_energies *into);

/* beliefs = exp(-energies) / Z, in place if wanted. Returns -log Z. */
double dt_softmin(const double *energies, int64_t count, double *beliefs);

/* The first of the least entries, from 0. */
int32_t dt_least(const double *energies, int64_t count);

typedef struct dt_inference_options {
  int64_t iterations;
  double damping;   /* the share of the old messages that is kept */
  double tolerance; /* stop once no message moves further than this */
} dt_inference_options;

typedef struct dt_inference {
  int32_t *labels;   /* the caller's, one for each node */
  dt_matrix beliefs; /* f64, in working memory; labels x nodes */
  int64_t iterations;
  double change; /* in the last of them */
} dt_inference;

#endif
