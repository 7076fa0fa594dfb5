/* The adjoints of a forest's penalty. A group of weight w and norm n adds (w / n) (I - s s' / n^2)
 * to the Hessian of active.h. */
#include "autodiff/active.h"
#include "core/cholesky.h"

#include <string.h>

/* One code, laid out by the places of the forest. */
typedef struct spread {
  double *values, *squares; /* the latter by group */
  int32_t *ranks;           /* of each place among the code's entries */
} spread;

typedef struct job {
  const dt_sparse *codes;
  dt_grouping grouping;
  int32_t *places; /* of each atom */
  spread *hands;
} job;

/* The sum of a b over each group. */
static void sum_products(const dt_forest *forest, const double *a, const double *b, double *sums) {
  memset(sums, 0, (forest->count + 1) * sizeof *sums);
  for (int64_t g = 0; g < forest->count; g++) {
    for (int64_t k = forest->ends[g - 1]; k < forest->ends[g]; k++) sums[g] += a[k] * b[k];
    sums[forest->parents[g]] += sums[g];
  }
}

static void lay_out(const job *task, int64_t j, const spread *own) {
  const dt_sparse *codes = task->codes;
  const dt_matrix values = dt_sparse_values(codes);
  memset(own->values, 0, codes->rows * sizeof *own->values);
  for (int64_t e = codes->starts[j]; e < codes->starts[j + 1]; e++) {
    own->values[task->places[codes->indices[e]]] = dt_get(&values, e);
    own->ranks[task->places[codes->indices[e]]] = (int32_t)(e - codes->starts[j]);
  }
  sum_products(&task->grouping.forest, own->values, own->values, own->squares);
}

static void add_curvature(const void *shared, int worker, int64_t j, double *hessian) {
  const job *task = shared;
  const dt_forest *forest = &task->grouping.forest;
  const spread *own = &task->hands[worker];
  const int64_t count = task->codes->starts[j + 1] - task->codes->starts[j];
  lay_out(task, j, own);
  for (int64_t g = 0; g < forest->count; g++) {
    if (own->squares[g] == 0) continue;
    const double stiffness = forest->weights[g] / sqrt(own->squares[g]), *s = own->values;
    for (int64_t k = forest->firsts[g]; k < forest->ends[g]; k++) {
      for (int64_t i = forest->firsts[g]; s[k] != 0 && i < forest->ends[g]; i++) {
        if (s[i] == 0) continue;
        hessian[own->ranks[k] * count + own->ranks[i]] +=
            stiffness * ((i == k) - s[i] * s[k] / own->squares[g]);
      }
    }
  }
}

/* Passes the gradient of each group's weight on to what that is made of. */
static void share_out(const dt_structure *structure, const dt_grouping *grouping,
                      const double *slopes, const dt_coder_gradients *into) {
  for (int64_t g = 0; g < grouping->forest.count; g++) {
    const int32_t number = grouping->numbers[g];
    if (number < 0) {
      dt_add_entry(into->second, 0, slopes[g]);
      continue;
    }
    dt_add_entry(into->lambda, 0,
                 slopes[g] * (structure->weights ? dt_get(structure->weights, number) : 1));
    dt_add_entry(into->weights, number, slopes[g] * structure->lambda);
  }
}

static dt_status measure_slopes(dt_context *context, const job *task, const dt_active_seeds *active,
                                double *slopes) {
  const dt_forest *forest = &task->grouping.forest;
  const spread *own = task->hands;
  double *b, *along;
  DT_ALLOC(context, b, task->codes->rows);
  DT_ALLOC(context, along, forest->count + 1);
  for (int64_t j = 0; j < task->codes->cols; j++) {
    DT_TRY(dt_poll(context));
    lay_out(task, j, own);
    for (int64_t k = 0; k < task->codes->rows; k++)
      b[k] = own->values[k] != 0 ? active->entries[task->codes->starts[j] + own->ranks[k]] : 0;
    sum_products(forest, b, own->values, along);
    for (int64_t g = 0; g < forest->count; g++) {
      if (own->squares[g] > 0)
        slopes[g] += (active->errors[j] * own->squares[g] - along[g]) / sqrt(own->squares[g]);
    }
  }
  return DT_OK;
}

dt_status dt_pull_structured(dt_context *context, const dt_fit *fit, const dt_coder_seeds *seeds,
                             const dt_structure *structure, const dt_coder_gradients *into) {
  const int64_t atoms = fit->atoms.cols;
  job task = {.codes = &fit->codes};
  DT_TRY(dt_grouping_new(context, structure, atoms, &task.grouping));
  const dt_forest *forest = &task.grouping.forest;
  DT_ALLOC(context, task.places, atoms);
  for (int32_t place = 0; place < atoms; place++) task.places[forest->atoms[place]] = place;
  DT_ALLOC(context, task.hands, context->threads);
  for (spread *hand = task.hands; hand < task.hands + context->threads; hand++) {
    DT_ALLOC(context, hand->values, atoms);
    DT_ALLOC(context, hand->ranks, atoms);
    DT_ALLOC(context, hand->squares, forest->count + 1);
  }
  dt_active_seeds active;
  dt_matrix slopes;
  DT_TRY(dt_gather_seeds(context, fit, seeds, &active));
  if (seeds->codes)
    DT_TRY(dt_solve_active(context, fit, &(dt_curvature){0, add_curvature, &task}, active.entries));
  DT_TRY(dt_matrix_zeros(context, DT_F64, forest->count, 1, &slopes));
  if (into->lambda || into->weights || into->second)
    DT_TRY(measure_slopes(context, &task, &active, slopes.data));
  share_out(structure, &task.grouping, slopes.data, into);
  return dt_pull_fit(context, fit, &active, into);
}

/* Undoes the shrinkings from the roots down. One that leaves the share q of a group with the
 * direction u has the Jacobian q I + (1 - q) u u'. `kept` is the product of those shares down to
 * each group. */
static void pull_column(const dt_forest *forest, const double *y, double *g, double *squares,
                        double *kept, double *slopes) {
  sum_products(forest, y, y, squares);
  kept[forest->count] = 1;
  for (int64_t n = forest->count - 1; n >= 0; n--) {
    const int64_t first = forest->firsts[n], count = forest->ends[n] - first;
    const double norm = sqrt(squares[n]), above = kept[forest->parents[n]];
    const double share =
        norm > 0 ? norm / (norm + forest->weights[n] * above) : forest->weights[n] == 0;
    const double along = norm > 0 ? dt_dot(y + first, g + first, count) / norm : 0;
    kept[n] = share * above;
    slopes[n] -= along;
    for (int64_t k = first; above > 0 && k < first + count; k++)
      g[k] = share * g[k] + (norm > 0 ? (1 - share) * along * y[k] / norm : 0);
  }
}

dt_status dt_pull_shrink_groups(dt_context *context, const dt_structure *structure,
                                const dt_matrix *result, const dt_matrix *seed,
                                const dt_coder_gradients *into) {
  const int64_t length = result->rows;
  dt_grouping grouping;
  DT_TRY(dt_grouping_new(context, structure, length, &grouping));
  const dt_forest *forest = &grouping.forest;
  dt_matrix work;
  DT_TRY(dt_matrix_zeros(context, DT_F64, dt_max(length, forest->count + 1), 5, &work));
  double *y = dt_column(&work, 0), *g = dt_column(&work, 1), *slopes = dt_column(&work, 2);
  for (int64_t j = 0; j < result->cols; j++) {
    DT_TRY(dt_poll(context));
    for (int64_t k = 0; k < length; k++) {
      y[k] = dt_get(result, j * length + forest->atoms[k]);
      g[k] = dt_get(seed, j * length + forest->atoms[k]);
    }
    pull_column(forest, y, g, dt_column(&work, 3), dt_column(&work, 4), slopes);
    for (int64_t k = 0; k < length; k++)
      dt_add_entry(into->signals, j * length + forest->atoms[k], g[k]);
  }
  share_out(structure, &grouping, slopes, into);
  return DT_OK;
}
