#include "margin/complete.h"

#include "core/product.h"
#include "core/threads.h"

#include <math.h>
#include <string.h>

enum { MOST_SHOTS = 2000, MOST_ACTIVE = 512 };

/* Columns of the padded length: thresholds, ridges, correlations and a code's values. */
typedef struct worker {
  dt_matrix columns;
  double *linear;
  int32_t *indices;
  char *work;
  double violation;
} worker;

typedef struct job {
  const dt_context *context;
  const dt_dictionary *dictionary;
  const dt_completion *problem;
  dt_matrix linear; /* D'X + pulls */
  const dt_matrix *codes;
  int64_t max_active;
} job;

/* Gives each node the least colour that its earlier neighbours lack. Returns the number of colours.
 */
static int32_t colour_nodes(const dt_graph *graph, int32_t *colours, int64_t *taken_by) {
  int32_t count = 0;
  for (int64_t i = 0; i < graph->nodes; i++) {
    for (int64_t k = graph->starts[i]; k < graph->starts[i + 1]; k++) {
      if (graph->links[k].node < i) taken_by[colours[graph->links[k].node]] = i;
    }
    for (colours[i] = 0; colours[i] < count && taken_by[colours[i]] == i;) colours[i]++;
    if (colours[i] == count) taken_by[count++] = -1;
  }
  return count;
}

/* Poses the node's problem on unit atoms, starting from its code. */
static dt_code pose_node(const job *task, int64_t node, const worker *hand) {
  const dt_graph *graph = &task->problem->graph;
  const dt_unit_atoms *unit = &task->dictionary->unit;
  const double *norms = task->dictionary->norms;
  double ridge = 0;
  dt_load(&task->linear, node * unit->count, unit->count, hand->linear);
  for (int64_t k = graph->starts[node]; k < graph->starts[node + 1]; k++) {
    const double coupling = task->problem->couplings[graph->links[k].edge];
    task->context->kernels->real[task->codes->type].accumulate(
        hand->linear, coupling, dt_column(task->codes, graph->links[k].node), unit->count);
    ridge += coupling;
  }
  dt_code code = {0, hand->indices, dt_column(&hand->columns, 3)};
  for (int32_t k = 0; k < unit->count; k++) {
    if (norms[k] == 0) continue;
    const double value = dt_get(task->codes, k + node * unit->count);
    dt_put(&hand->columns, k + unit->padded, ridge / norms[k] / norms[k]);
    dt_put(&hand->columns, k + 2 * unit->padded, hand->linear[k] / norms[k]);
    if (value == 0) continue;
    dt_put(&hand->columns, code.count + 3 * unit->padded, value * norms[k]);
    code.indices[code.count++] = k;
  }
  return code;
}

/* A node that meets its conditions is left alone, so a sweep that changes nothing proves them all.
 */
static void update_node(const job *task, int64_t node, worker *hand) {
  const dt_unit_atoms *unit = &task->dictionary->unit;
  const dt_real_kernels *kernels = &task->context->kernels->real[task->codes->type];
  const void *correlations = dt_column(&hand->columns, 2);
  dt_code code = pose_node(task, node, hand);
  dt_shrinkage problem = {task->context,
                          unit,
                          dt_column(&hand->columns, 0),
                          dt_column(&hand->columns, 1),
                          .tolerance = task->problem->tolerance,
                          .max_active = task->max_active,
                          .work = hand->work};
  const double violation = kernels->shoot(&problem, correlations, &code);
  hand->violation = fmax(hand->violation, violation);
  if (violation <= problem.tolerance) return;
  problem.max_sweeps = MOST_SHOTS;
  problem.tolerance /= 4;
  if (kernels->feature_sign(&problem, correlations, &code) > problem.tolerance)
    kernels->shoot(&problem, correlations, &code);
  memset(dt_column(task->codes, node), 0, unit->count * dt_type_size(task->codes->type));
  for (int64_t a = 0; a < code.count; a++) {
    dt_put(task->codes, code.indices[a] + node * unit->count,
           dt_get(&hand->columns, a + 3 * unit->padded) / task->dictionary->norms[code.indices[a]]);
  }
}

static dt_status equip(dt_context *context, const job *task, worker *hand) {
  const dt_unit_atoms *unit = &task->dictionary->unit;
  DT_TRY(dt_matrix_zeros(context, task->codes->type, unit->padded, 4, &hand->columns));
  DT_ALLOC(context, hand->linear, unit->count);
  DT_ALLOC(context, hand->indices, unit->count);
  DT_ALLOC(context, hand->work, dt_shrinkage_bytes(unit, task->max_active));
  for (int64_t k = 0; k < unit->padded; k++) {
    const double norm = k < unit->count ? task->dictionary->norms[k] : 0;
    dt_put(&hand->columns, k, norm > 0 ? task->problem->lambda / norm : INFINITY);
  }
  return DT_OK;
}

static dt_status measure(dt_context *context, const job *task, const dt_matrix *signals,
                         const dt_matrix *costs, double *objective) {
  const dt_matrix *codes = task->codes;
  const dt_graph *graph = &task->problem->graph;
  dt_matrix fitted;
  DT_TRY(dt_matrix_new(context, codes->type, DT_SHAPE_OF(signals), &fitted));
  DT_TRY(dt_product(context, &task->dictionary->atoms, codes, DT_AS_IS, &fitted));
  *objective = 0;
  for (int64_t i = 0; i < codes->cols; i++) {
    double cost = 0;
    for (int64_t k = i * fitted.rows; k < (i + 1) * fitted.rows; k++)
      cost += pow(dt_get(signals, k) - dt_get(&fitted, k), 2) / 2;
    for (int64_t k = i * codes->rows; k < (i + 1) * codes->rows; k++) {
      cost += task->problem->lambda * fabs(dt_get(codes, k));
      *objective -= dt_get(&task->problem->pulls, k) * dt_get(codes, k);
    }
    dt_put(costs, i, cost);
    *objective += cost;
  }
  for (int64_t e = 0; e < graph->edges; e++) {
    const int64_t first = graph->ends[2 * e] * codes->rows,
                  second = graph->ends[2 * e + 1] * codes->rows;
    for (int64_t k = 0; k < codes->rows; k++)
      *objective += task->problem->couplings[e] *
                    pow(dt_get(codes, first + k) - dt_get(codes, second + k), 2) / 2;
  }
  return DT_OK;
}

dt_status dt_complete_codes(dt_context *context, const dt_dictionary *dictionary,
                            const dt_matrix *signals, const dt_completion *problem,
                            const dt_matrix *codes, const dt_matrix *costs,
                            dt_completion_report *report) {
  const int64_t nodes = signals->cols, tasks = nodes / 64;
  job task = {context, dictionary, problem, .codes = codes,
              .max_active = dt_min(dt_min(codes->rows, signals->rows), MOST_ACTIVE)};
  DT_TRY(dt_matrix_new(context, codes->type, DT_SHAPE_OF(codes), &task.linear));
  DT_TRY(dt_product(context, &dictionary->atoms, signals, DT_TURN_FIRST, &task.linear));
  for (int64_t k = 0; k < dt_count(codes); k++) {
    dt_put(&task.linear, k, dt_get(&task.linear, k) + dt_get(&problem->pulls, k));
    if (dictionary->norms[k % codes->rows] == 0) dt_put(codes, k, 0);
  }
  int32_t *colours;
  int64_t *taken_by;
  worker *hands;
  DT_ALLOC(context, colours, nodes);
  DT_ALLOC(context, taken_by, nodes + 1);
  DT_ALLOC(context, hands, dt_workers(context, tasks));
  for (int w = 0; w < dt_workers(context, tasks); w++) DT_TRY(equip(context, &task, &hands[w]));
  const int32_t count = colour_nodes(&problem->graph, colours, taken_by);
  for (*report = (dt_completion_report){.violation = INFINITY};
       report->sweeps < problem->max_sweeps && report->violation > problem->tolerance;
       report->sweeps++) {
    for (int w = 0; w < dt_workers(context, tasks); w++) hands[w].violation = 0;
    for (int32_t colour = 0; colour < count; colour++) {
      DT_PARALLEL_FOR_STATIC(context, tasks)
      for (int64_t i = 0; i < nodes; i++) {
        if (colours[i] == colour && !dt_cancelled(context))
          update_node(&task, i, &hands[dt_worker()]);
      }
    }
    DT_TRY(dt_poll(context));
    report->violation = 0;
    for (int w = 0; w < dt_workers(context, tasks); w++)
      report->violation = fmax(report->violation, hands[w].violation);
  }
  return measure(context, &task, signals, costs, &report->objective);
}
