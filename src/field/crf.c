#include "field/crf.h"

#include <math.h>

static dt_status check_unary(dt_context *context, const dt_matrix *unary) {
  if (unary->rows == 0)
    return DT_FAIL(context, DT_INVALID, "`unary` has no rows, so there are no labels");
  for (int64_t i = 0; i < unary->cols; i++) {
    bool allowed = false;
    for (int64_t c = 0; c < unary->rows; c++) {
      const double energy = dt_get(unary, c + i * unary->rows);
      if (isnan(energy) || energy == -INFINITY) {
        return DT_FAIL(context, DT_INVALID,
                       "the unary energy of node %" PRId64 ", label %" PRId64 ", is %s", i + 1,
                       c + 1, isnan(energy) ? "NaN" : "minus infinity");
      }
      allowed |= isfinite(energy);
    }
    if (!allowed)
      return DT_FAIL(context, DT_INVALID, "every label of node %" PRId64 " is forbidden", i + 1);
  }
  return DT_OK;
}

/* 0 if the shape is neither one table nor one for each edge. */
static int64_t count_tables(const dt_crf_parts *parts) {
  const int64_t labels = parts->unary.rows, edges = parts->edges.cols;
  const dt_matrix *pairwise = &parts->pairwise;
  if (pairwise->rows == labels && pairwise->cols == labels) return 1;
  if (pairwise->rows == labels && pairwise->cols == labels * edges) return edges;
  return pairwise->rows == labels * labels && pairwise->cols == edges ? edges : 0;
}

static dt_crf outline(const dt_crf_parts *parts) {
  return (dt_crf){.graph = {.nodes = parts->unary.cols, .edges = parts->edges.cols},
                  .labels = parts->unary.rows,
                  .table_count = count_tables(parts),
                  .type = dt_real_type(parts->unary.type)};
}

dt_status dt_crf_size(dt_context *context, const dt_crf_parts *parts, size_t *size) {
  const dt_crf crf = outline(parts);
  const dt_matrix *weights = parts->weights, *pairwise = &parts->pairwise;
  if (crf.table_count == 0 && (crf.graph.edges > 0 || dt_count(pairwise) > 0)) {
    const bool turned = pairwise->rows == pairwise->cols && pairwise->rows == parts->unary.cols;
    return DT_FAIL(context, DT_INVALID,
                   "`unary` is " DT_SHAPE " (labels x nodes), so `pairwise` must be " DT_SHAPE
                   " or such a table for each edge, not " DT_SHAPE "%s",
                   DT_SHAPE_OF(&parts->unary), crf.labels, crf.labels, DT_SHAPE_OF(pairwise),
                   turned ? "; :t() on `unary` would fit" : "");
  }
  DT_TRY(dt_check_edges(context, &parts->edges, crf.graph.nodes));
  if (weights &&
      (dt_count(weights) != crf.graph.edges || dt_min(weights->rows, weights->cols) > 1)) {
    return DT_FAIL(context, DT_INVALID, "`weights` is " DT_SHAPE " but the edges are " DT_SHAPE,
                   DT_SHAPE_OF(weights), DT_SHAPE_OF(&parts->edges));
  }
  DT_TRY(check_unary(context, &parts->unary));
  DT_TRY(dt_check_finite(context, pairwise, "`pairwise`"));
  if (weights) DT_TRY(dt_check_finite(context, weights, "`weights`"));
  *size = dt_crf_numbers(&crf) * sizeof(double) + dt_graph_size(crf.graph.nodes, crf.graph.edges);
  return DT_OK;
}

dt_energies dt_split_energies(const dt_crf *crf, double *numbers) {
  double *tables = numbers + crf->labels * crf->graph.nodes;
  return (dt_energies){numbers, tables, tables + crf->labels * crf->labels * crf->table_count};
}

static bool is_potts(const dt_crf *crf) {
  if (crf->table_count != 1 || crf->labels < 2) return false;
  const double *table = crf->energies.tables;
  for (int64_t k = 0; k < crf->labels * crf->labels; k++) {
    if (table[k] != table[k % (crf->labels + 1) == 0 ? 0 : 1]) return false;
  }
  return true;
}

static dt_status copy_numbers(dt_context *context, const dt_matrix *source, double *target) {
  return dt_copy(context, source, &(dt_matrix){DT_F64, DT_SHAPE_OF(source), target});
}

dt_status dt_crf_build(dt_context *context, const dt_crf_parts *parts, void *storage, dt_crf *crf) {
  *crf = outline(parts);
  crf->energies = dt_split_energies(crf, storage);
  DT_TRY(copy_numbers(context, &parts->unary, crf->energies.unary));
  DT_TRY(copy_numbers(context, &parts->pairwise, crf->energies.tables));
  DT_TRY(parts->weights
             ? copy_numbers(context, parts->weights, crf->energies.weights)
             : dt_fill(context, &(dt_matrix){DT_F64, 1, crf->graph.edges, crf->energies.weights}, 1,
                       0));
  crf->potts = is_potts(crf);
  return dt_graph_build(context, &parts->edges, parts->unary.cols,
                        (double *)storage + dt_crf_numbers(crf), &crf->graph);
}

dt_status dt_check_labels(dt_context *context, const dt_crf *crf, const dt_matrix *labels,
                          int least) {
  if (dt_count(labels) != crf->graph.nodes) {
    return DT_FAIL(context, DT_INVALID, "the labels are " DT_SHAPE " but `unary` is " DT_SHAPE,
                   DT_SHAPE_OF(labels), crf->labels, crf->graph.nodes);
  }
  const int32_t *given = labels->data;
  for (int64_t i = 0; i < crf->graph.nodes; i++) {
    if (given[i] >= least && given[i] <= crf->labels) continue;
    return DT_FAIL(context, DT_INVALID,
                   "the label of node %" PRId64 " is %d, but must be from %d to %" PRId64, i + 1,
                   given[i], least, crf->labels);
  }
  return DT_OK;
}

double dt_energy(const dt_crf *crf, const int32_t *labels) {
  const int32_t *ends = crf->graph.ends;
  double sum = 0;
  for (int64_t i = 0; i < crf->graph.nodes; i++)
    sum += crf->energies.unary[labels[i] - 1 + i * crf->labels];
  for (int64_t e = 0; e < crf->graph.edges; e++)
    sum += dt_edge_energy(crf, e, labels[ends[2 * e]] - 1, labels[ends[2 * e + 1]] - 1);
  return sum;
}

void dt_pull_energy(const dt_crf *crf, const int32_t *labels, double seed,
                    const dt_energies *into) {
  const int32_t *ends = crf->graph.ends;
  for (int64_t i = 0; i < crf->graph.nodes; i++)
    into->unary[labels[i] - 1 + i * crf->labels] += seed;
  for (int64_t e = 0; e < crf->graph.edges; e++) {
    const int64_t entry = dt_table_offset(crf, e) + labels[ends[2 * e]] - 1 +
                          (labels[ends[2 * e + 1]] - 1) * crf->labels;
    into->tables[entry] += seed * crf->energies.weights[e];
    into->weights[e] += seed * crf->energies.tables[entry];
  }
}

int32_t dt_least(const double *energies, int64_t count) {
  int32_t best = 0;
  for (int32_t c = 1; c < count; c++) best = energies[c] < energies[best] ? c : best;
  return best;
}

double dt_softmin(const double *energies, int64_t count, double *beliefs) {
  const int32_t best = dt_least(energies, count);
  const double least = energies[best];
  double sum = 0;
  for (int64_t c = 0; c < count; c++) sum += beliefs[c] = c == best ? 1 : exp(least - energies[c]);
  for (int64_t c = 0; c < count; c++) beliefs[c] /= sum;
  return least - log(sum);
}
