#include "field/coupling.h"

#include "core/product.h"
#include "core/threads.h"

#include <string.h>

static inline void add_scaled(double *restrict sum, double scale, const double *restrict x,
                              int64_t count) {
  if (count == 2) {
    sum[0] += scale * x[0];
    sum[1] += scale * x[1];
    return;
  }
  for (int64_t c = 0; c < count; c++) sum[c] += scale * x[c];
}

static inline double dot(const double *a, const double *b, int64_t count) {
  if (count == 2) return a[0] * b[0] + a[1] * b[1];
  double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(4)
  for (int64_t c = 0; c < count; c++) sum += a[c] * b[c];
  return sum;
}

/* sum += scale T q, or scale T' q. */
static inline __attribute__((always_inline)) void apply_table(const dt_crf *crf, int64_t edge,
                                                              bool turned, double scale,
                                                              const double *q, double *sum) {
  const int64_t labels = crf->labels;
  const double *table = crf->energies.tables + dt_table_offset(crf, edge);
  if (crf->potts) {
    double total = 0;
    for (int64_t c = 0; c < labels; c++) total += q[c];
    for (int64_t c = 0; c < labels; c++)
      sum[c] += scale * (table[0] * q[c] + table[1] * (total - q[c]));
    return;
  }
  for (int64_t c = 0; c < labels; c++) {
    if (turned) {
      sum[c] += scale * dot(table + c * labels, q, labels);
    } else {
      add_scaled(sum, scale * q[c], table + c * labels, labels);
    }
  }
}

/* With one table, a node's neighbours on each side are summed before the table is applied. */
DT_WIDE static void couple_node(const dt_crf *crf, int64_t node, const double *beliefs,
                                double *sides, double *expected) {
  const int64_t labels = crf->labels;
  memset(sides, 0, 2 * labels * sizeof *sides);
  memset(expected, 0, labels * sizeof *expected);
  for (int64_t k = crf->graph.starts[node]; k < crf->graph.starts[node + 1]; k++) {
    const dt_link link = crf->graph.links[k];
    const double weight = crf->energies.weights[link.edge], *q = beliefs + link.node * labels;
    if (crf->table_count == 1) {
      add_scaled(sides + link.second * labels, weight, q, labels);
    } else {
      apply_table(crf, link.edge, link.second, weight, q, expected);
    }
  }
  if (crf->table_count != 1) return;
  apply_table(crf, 0, false, 1, sides, expected);
  apply_table(crf, 0, true, 1, sides + labels, expected);
}

/* The commonest case keeps its sums in registers. */
static void couple_binary_potts(const dt_crf *crf, int64_t node, const double *beliefs,
                                double *expected) {
  const double *table = crf->energies.tables;
  double first = 0, second = 0;
  for (int64_t k = crf->graph.starts[node]; k < crf->graph.starts[node + 1]; k++) {
    const dt_link link = crf->graph.links[k];
    first += crf->energies.weights[link.edge] * beliefs[2 * (int64_t)link.node];
    second += crf->energies.weights[link.edge] * beliefs[2 * (int64_t)link.node + 1];
  }
  expected[0] = table[0] * first + table[1] * second;
  expected[1] = table[1] * first + table[0] * second;
}

dt_status dt_couple(dt_context *context, const dt_crf *crf, const double *beliefs,
                    double *expected) {
  const dt_block *mark = context->blocks;
  const int64_t tasks = dt_field_tasks(crf);
  dt_matrix sides; /* the threads' columns lie a cache line apart */
  DT_TRY(dt_matrix_new(context, DT_F64, 2 * crf->labels + 16, dt_workers(context, tasks), &sides));
  DT_PARALLEL_FOR_STATIC(context, tasks)
  for (int64_t i = 0; i < crf->graph.nodes; i++) {
    if (dt_cancelled(context)) continue;
    if (crf->potts && crf->labels == 2) {
      couple_binary_potts(crf, i, beliefs, expected + 2 * i);
    } else {
      couple_node(crf, i, beliefs, dt_column(&sides, dt_worker()), expected + i * crf->labels);
    }
  }
  dt_release(context, mark);
  return dt_poll(context);
}

/* Both add the gradient of the sum over edges (i, j) of w left_i' T right_j. */

static void pull_own_tables(const dt_crf *crf, const double *left, const double *right,
                            const dt_energies *into) {
  const int64_t labels = crf->labels;
  for (int64_t e = 0; e < crf->graph.edges; e++) {
    const double *first = left + crf->graph.ends[2 * e] * labels,
                 *second = right + crf->graph.ends[2 * e + 1] * labels;
    for (int64_t c = 0; c < labels; c++) {
      const int64_t column = dt_table_offset(crf, e) + c * labels;
      into->weights[e] += second[c] * dot(first, crf->energies.tables + column, labels);
      add_scaled(into->tables + column, crf->energies.weights[e] * second[c], first, labels);
    }
  }
}

DT_WIDE static void pull_node(const dt_crf *crf, int64_t i, const double *left, const double *right,
                              double *own, double *sum, double *weights) {
  const int64_t labels = crf->labels;
  apply_table(crf, 0, true, 1, left + i * labels, own);
  for (int64_t k = crf->graph.starts[i]; k < crf->graph.starts[i + 1]; k++) {
    const dt_link link = crf->graph.links[k];
    if (link.second) continue;
    weights[link.edge] += dot(own, right + link.node * labels, labels);
    add_scaled(sum, crf->energies.weights[link.edge], right + link.node * labels, labels);
  }
}

static dt_status pull_shared_table(dt_context *context, const dt_crf *crf, const double *left,
                                   const double *right, const dt_energies *into) {
  const int64_t labels = crf->labels, nodes = crf->graph.nodes;
  dt_matrix turned, sums, table;
  DT_TRY(dt_matrix_zeros(context, DT_F64, labels, nodes, &turned));
  DT_TRY(dt_matrix_zeros(context, DT_F64, labels, nodes, &sums));
  DT_TRY(dt_matrix_new(context, DT_F64, labels, labels, &table));
  DT_PARALLEL_FOR_STATIC(context, dt_field_tasks(crf))
  for (int64_t i = 0; i < nodes; i++)
    pull_node(crf, i, left, right, dt_column(&turned, i), dt_column(&sums, i), into->weights);
  DT_TRY(dt_product(context, &(dt_matrix){DT_F64, labels, nodes, (double *)left}, &sums,
                    DT_TURN_SECOND, &table));
  add_scaled(into->tables, 1, table.data, labels * labels);
  return DT_OK;
}

dt_status dt_pull_coupling(dt_context *context, const dt_crf *crf, const double *beliefs,
                           const double *seed, const dt_energies *into) {
  const dt_block *mark = context->blocks;
  if (crf->table_count == 1) {
    DT_TRY(pull_shared_table(context, crf, seed, beliefs, into));
    DT_TRY(pull_shared_table(context, crf, beliefs, seed, into));
  } else {
    pull_own_tables(crf, seed, beliefs, into);
    pull_own_tables(crf, beliefs, seed, into);
  }
  dt_release(context, mark);
  return dt_poll(context);
}
