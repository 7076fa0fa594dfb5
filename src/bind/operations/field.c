#include "bind/operations.h"
#include "coding/neighbours.h"
#include "field/graph_cut.h"
#include "field/mean_field.h"
#include "field/propagate.h"

static const dt_crf *crf_argument(dt_call *call) {
  const dt_crf *crf = dt_test_crf(call->lua, 1);
  if (!crf) dt_refuse(call, 1, "the field", "a CRF from dictum.crf");
  return crf;
}

static const int32_t *labels_argument(dt_call *call, const dt_crf *crf, int least) {
  const dt_matrix labels = dt_labels_argument(call, 2, "the labels");
  dt_check(call, dt_check_labels(call->context, crf, &labels, least));
  return labels.data;
}

/* The gradient of a CRF is one f64 column: see dt_split_energies. */
static dt_energies gradient_of_crf(dt_call *call, const dt_pull *pull) {
  return dt_split_energies(crf_argument(call), dt_gradient_of(call, pull, 1)->data);
}

static int new_crf(dt_call *call) {
  dt_crf_parts parts = {.unary = dt_matrix_argument(call, 1, "`unary`"),
                        .pairwise = dt_matrix_argument(call, 2, "`pairwise`"),
                        .edges = dt_labels_argument(call, 4, "`edges`")};
  dt_matrix weights;
  if (lua_toboolean(call->lua, 3)) {
    weights = dt_matrix_argument(call, 3, "`weights`");
    parts.weights = &weights;
  }
  dt_push_crf(call, &parts);
  return 1;
}

static void pull_new_crf(dt_call *call, const dt_pull *pull) {
  const dt_energies seed =
      dt_split_energies(dt_test_crf(call->lua, pull->results), pull->seeds[0]->data);
  double *const parts[] = {seed.unary, seed.tables, seed.weights};
  for (int k = 0; k < 3; k++) {
    const dt_matrix *into = dt_gradient_of(call, pull, k + 1);
    if (into)
      dt_check(call, dt_pull_copy(call->context, &(dt_matrix){DT_F64, DT_SHAPE_OF(into), parts[k]},
                                  1, into));
  }
}

static int size(dt_call *call) {
  const dt_crf *crf = crf_argument(call);
  lua_pushinteger(call->lua, crf->labels);
  lua_pushinteger(call->lua, crf->graph.nodes);
  lua_pushinteger(call->lua, crf->graph.edges);
  return 3;
}

static int edges(dt_call *call) {
  const dt_graph *graph = &crf_argument(call)->graph;
  int32_t *ends = dt_push_matrix(call, DT_I32, 2, graph->edges).data;
  for (int64_t k = 0; k < 2 * graph->edges; k++) ends[k] = graph->ends[k] + 1;
  return 1;
}

static int energy(dt_call *call) {
  const dt_crf *crf = crf_argument(call);
  lua_pushnumber(call->lua, dt_energy(crf, labels_argument(call, crf, 1)));
  return 1;
}

static void pull_energy(dt_call *call, const dt_pull *pull) {
  const dt_crf *crf = crf_argument(call);
  const dt_energies into = gradient_of_crf(call, pull);
  dt_pull_energy(crf, labels_argument(call, crf, 1), dt_get(pull->seeds[0], 0), &into);
}

static const dt_option propagation_options[] = {
    {"mode", "marginal|map", "marginal",
     "sum-product, or max-product for the labels of least energy"},
    {"iterations", "count", "200", "the most sweeps over the nodes"},
    {"damping", "fraction", "0.3",
     "the share of an old message that is kept, if the graph has loops"},
    {"tolerance", "nonnegative", "1e-7", "stop once no message would change by more energy"},
    {0}};

static const dt_option mean_field_options[] = {
    {"iterations", "natural", "200", "the most updates of all the nodes"},
    {"damping", "fraction", "0.5", "the share of an old message that is kept"},
    {"tolerance", "nonnegative", "1e-7",
     "stop once no message would change by more energy; 0 unrolls every iteration"},
    {"log", "boolean", "false", "return the logarithms of the beliefs"},
    {0}};

static const dt_option cut_options[] = {
    {"iterations", "count", "100", "the most rounds of expansion"}, {0}};

static dt_inference_options inference_options(dt_call *call) {
  dt_read_options(call, 2);
  const dt_inference_options options = {dt_integer_option(call, "iterations", 0),
                                        dt_number_option(call, "damping", 0),
                                        dt_number_option(call, "tolerance", 0)};
  if (options.damping == 1) dt_raise(call, "damping must be below 1");
  return options;
}

enum { PROPAGATION, MEAN_FIELD, GRAPH_CUT };

static int infer(dt_call *call) {
  const dt_inference_options options = inference_options(call);
  const dt_crf *crf = crf_argument(call);
  const bool map = dt_option_is(call, "mode", "map"), logs = dt_flag_option(call, "log");
  dt_inference result = {.labels = dt_push_matrix(call, DT_I32, 1, crf->graph.nodes).data};
  const int method = call->operation->variant;
  dt_check(call, method == PROPAGATION ? dt_propagate(call->context, crf, &options, map, &result)
                 : method == MEAN_FIELD
                     ? dt_mean_field(call->context, crf, &options, logs, &result)
                     : dt_graph_cut(call->context, crf, options.iterations, &result));
  dt_push_copy(call, &result.beliefs, crf->type);
  lua_newtable(call->lua);
  dt_set_flag(call, "converged", result.change <= options.tolerance);
  dt_set_integer(call, "iterations", result.iterations);
  dt_set_number(call, "change", result.change);
  dt_set_number(call, "energy", dt_energy(crf, result.labels));
  return 3;
}

static void pull_mean_field(dt_call *call, const dt_pull *pull) {
  const dt_inference_options options = inference_options(call);
  const dt_energies into = gradient_of_crf(call, pull);
  dt_check(call, dt_pull_mean_field(call->context, crf_argument(call), &options,
                                    dt_flag_option(call, "log"), pull->seeds[1], &into));
}

static int pseudolikelihood(dt_call *call) {
  const dt_crf *crf = crf_argument(call);
  const int32_t *labels = labels_argument(call, crf, 0);
  const dt_matrix logs = dt_push_matrix(call, crf->type, 1, crf->graph.nodes);
  dt_check(call, dt_pseudolikelihood(call->context, crf, labels, &logs));
  return 1;
}

static void pull_pseudolikelihood(dt_call *call, const dt_pull *pull) {
  const dt_crf *crf = crf_argument(call);
  const dt_energies into = gradient_of_crf(call, pull);
  dt_check(call, dt_pull_pseudolikelihood(call->context, crf, labels_argument(call, crf, 0),
                                          pull->seeds[0], &into));
}

static int lattice_edges(dt_call *call) {
  const int64_t rows = dt_integer_argument(call, 1, "the number of rows", 0),
                cols = dt_integer_argument(call, 2, "the number of columns", 0);
  const dt_matrix offsets = dt_labels_argument(call, 3, "`offsets`");
  if (offsets.rows != 2) dt_raise(call, "each offset must be a pair, {down, across}");
  dt_matrix ends, kinds;
  dt_check(call, dt_lattice_edges(call->context, rows, cols, &offsets, &ends, &kinds));
  dt_push_copy(call, &ends, DT_I32);
  dt_push_copy(call, &kinds, DT_I32);
  return 2;
}

static int edge_distances(dt_call *call) {
  const dt_matrix values = dt_matrix_argument(call, 1, "the values"),
                  ends = dt_labels_argument(call, 2, "the edges");
  const dt_matrix distances = dt_push_matrix(call, dt_real_type(values.type), 1, ends.cols);
  dt_check(call, dt_edge_distances(call->context, &values, &ends, &distances));
  if (dt_check_finite(call->context, &distances, "the distances") != DT_OK)
    dt_check(call, dt_check_finite(call->context, &values, "the values"));
  return 1;
}

static const dt_rule new_crf_rule = {pull_new_crf, 7, .results = 1},
                     energy_rule = {pull_energy, 1, .results = 1},
                     mean_field_rule = {pull_mean_field, 1, .results = 2},
                     pseudolikelihood_rule = {pull_pseudolikelihood, 1, .results = 1};

#define INFERENCE "(crf: CRF, options?: table): Matrix, Matrix, table"

static const dt_operation operations[] = {
    {"new_crf", DT_INTERNAL, new_crf, "(unary: any, pairwise: any, weights: any, edges: any): CRF",
     .rule = &new_crf_rule},
    {"lattice_edges", DT_INTERNAL, lattice_edges,
     .signature = "(rows: integer, cols: integer, offsets: MatrixLike): Matrix, Matrix"},
    {"size", DT_CRF, size, "(self): integer, integer, integer",
     "The numbers of labels, nodes and edges.", .rule = &dt_plain_rule},
    {"edges", DT_CRF, edges, "(self): Matrix", "The two nodes of each edge, in a column.",
     .rule = &dt_plain_rule},
    {"energy", DT_CRF, energy, "(self, labels: MatrixLike): number",
     "The energy of a label for each node. Probability is proportional to exp(-energy).",
     .rule = &energy_rule},
    {"bp_infer", DT_LIBRARY, infer, INFERENCE,
     "Belief propagation, which is exact on a graph without loops. Returns a row of labels, the "
     "beliefs (labels x nodes, each column summing to 1), and a table with `converged`, "
     "`iterations`, the last `change` and the labels' `energy`.",
     propagation_options, .variant = PROPAGATION},
    {"mean_field", DT_LIBRARY, infer, INFERENCE,
     "Mean-field inference, with the results of `bp_infer`. The gradient of the beliefs flows back "
     "through the iterations.",
     mean_field_options, .variant = MEAN_FIELD, .rule = &mean_field_rule},
    {"graph_cut", DT_LIBRARY, infer, INFERENCE,
     "Labels of least energy: exact for two labels, and by alpha-expansion for more. It has the "
     "results of `bp_infer`, with beliefs of 0 and 1. It refuses an edge unless E(a,a) + E(b,c) <= "
     "E(b,a) + E(a,c) for all labels.",
     cut_options, .variant = GRAPH_CUT, .rule = &dt_plain_rule},
    {"pseudolikelihood", DT_LIBRARY, pseudolikelihood, "(crf: CRF, labels: MatrixLike): Matrix",
     "A row with the log of the probability of each node's label, given those of its neighbours. A "
     "node with label 0 gets 0, and its edges do not count.",
     .rule = &pseudolikelihood_rule},
    {"edge_distances", DT_LIBRARY, edge_distances,
     "(values: MatrixLike, edges: MatrixLike): Matrix",
     .help = "For each edge, the squared distance between the columns of its two nodes."},
    {0}};

const dt_topic dt_field_topic = {"Random fields", operations};
