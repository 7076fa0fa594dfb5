#include "coding/forest.h"

#include "core/sort.h"
#include "core/threads.h"

#include <math.h>

dt_status dt_check_weights(dt_context *context, const dt_matrix *weights, int64_t count,
                           const char *each) {
  if (dt_count(weights) != count || dt_min(weights->rows, weights->cols) != 1) {
    return DT_FAIL(context, DT_INVALID,
                   "the weights are " DT_SHAPE " but need one for each of %" PRId64 " %s",
                   DT_SHAPE_OF(weights), count, each);
  }
  for (int64_t k = 0; k < count; k++) {
    if (dt_get(weights, k) >= 0 && isfinite(dt_get(weights, k))) continue;
    return DT_FAIL(context, DT_INVALID,
                   "weight %" PRId64 " is %g, but must be finite and at least 0", k + 1,
                   dt_get(weights, k));
  }
  return DT_OK;
}

/* Appends a group that runs from `first` to the last place so far. */
static void close_group(dt_grouping *grouping, int32_t first, int32_t end, int32_t number) {
  dt_forest *forest = &grouping->forest;
  forest->firsts[forest->count] = first;
  forest->ends[forest->count] = end;
  forest->parents[forest->count] = -1;
  grouping->numbers[forest->count++] = number;
}

static dt_status from_groups(dt_context *context, const dt_structure *structure,
                             dt_grouping *grouping) {
  const int32_t *groups = structure->groups->data, atoms = (int32_t)dt_count(structure->groups);
  dt_forest *forest = &grouping->forest;
  dt_ranked *order;
  DT_ALLOC(context, order, atoms);
  for (int32_t k = 0; k < atoms; k++) {
    if (groups[k] < 1) {
      return DT_FAIL(context, DT_INVALID, "atom %d is in the group %d, but groups count from 1",
                     k + 1, groups[k]);
    }
    order[k] = (dt_ranked){groups[k], k};
  }
  DT_TRY(dt_sort_ranked(context, order, atoms));
  for (int32_t place = 0, first = 0; place < atoms; place++) {
    forest->atoms[place] = (int32_t)order[place].tag;
    if (structure->l1 >= 0) close_group(grouping, place, place + 1, -1);
    if (place + 1 < atoms && order[place + 1].value == order[place].value) continue;
    for (int32_t k = 0; structure->l1 >= 0 && k <= place - first; k++)
      forest->parents[forest->count - 1 - k] = (int32_t)forest->count;
    close_group(grouping, first, place + 1, (int32_t)order[place].value - 1);
    first = place + 1;
  }
  if (!structure->weights) return DT_OK;
  return dt_check_weights(context, structure->weights, (int64_t)order[atoms - 1].value, "groups");
}

/* Walks the tree depth first, from a root above all the others. Atoms count from 1 here. */
static dt_status from_parents(dt_context *context, const dt_structure *structure,
                              dt_grouping *grouping) {
  const int32_t *parents = structure->parents->data, atoms = (int32_t)dt_count(structure->parents);
  dt_forest *forest = &grouping->forest;
  struct node {
    int32_t child, sibling, first, place;
  } * nodes;
  DT_ALLOC(context, nodes, atoms + 1);
  for (int32_t k = 0; k <= atoms; k++) nodes[k] = (struct node){0, 0, 0, -1};
  for (int32_t k = atoms; k >= 1; k--) {
    if (parents[k - 1] < 0 || parents[k - 1] > atoms) {
      return DT_FAIL(context, DT_INVALID,
                     "the parent of atom %d is %d, but must be from 1 to %d, or 0 for a root", k,
                     parents[k - 1], atoms);
    }
    nodes[k].sibling = nodes[parents[k - 1]].child;
    nodes[parents[k - 1]].child = k;
  }
  for (int32_t at = 0, place = 0; at > 0 || nodes[0].child;) {
    const int32_t child = nodes[at].child;
    if (child) {
      nodes[at].child = nodes[child].sibling;
      nodes[child].first = place;
    } else {
      forest->atoms[place] = at - 1;
      nodes[at].place = place++;
      close_group(grouping, nodes[at].first, place, at - 1);
    }
    at = child ? child : parents[at - 1];
  }
  for (int32_t k = 1; k <= atoms; k++) {
    if (nodes[k].place < 0)
      return DT_FAIL(context, DT_INVALID,
                     "the parents of atom %d go round in a circle; that of a root is 0", k);
    forest->parents[nodes[k].place] = nodes[parents[k - 1]].place;
  }
  return structure->weights ? dt_check_weights(context, structure->weights, atoms, "atoms") : DT_OK;
}

dt_status dt_grouping_new(dt_context *context, const dt_structure *structure, int64_t atoms,
                          dt_grouping *grouping) {
  const dt_matrix *given = structure->groups ? structure->groups : structure->parents;
  if (dt_count(given) != atoms || dt_min(given->rows, given->cols) != 1) {
    return DT_FAIL(context, DT_INVALID,
                   "the %s are " DT_SHAPE " but need one for each of %" PRId64 " atoms",
                   structure->groups ? "groups" : "parents", DT_SHAPE_OF(given), atoms);
  }
  dt_forest *forest = &grouping->forest;
  forest->count = 0;
  DT_ALLOC(context, forest->atoms, atoms);
  DT_ALLOC(context, forest->firsts, 2 * atoms);
  DT_ALLOC(context, forest->ends, 2 * atoms + 1);
  DT_ALLOC(context, forest->parents, 2 * atoms);
  DT_ALLOC(context, forest->weights, 2 * atoms);
  DT_ALLOC(context, grouping->numbers, 2 * atoms);
  *forest->ends++ = 0;
  DT_TRY((structure->groups ? from_groups : from_parents)(context, structure, grouping));
  for (int64_t g = 0; g < forest->count; g++) {
    const int32_t number = grouping->numbers[g];
    if (forest->parents[g] < 0) forest->parents[g] = (int32_t)forest->count;
    forest->weights[g] =
        number < 0
            ? structure->l1
            : structure->lambda * (structure->weights ? dt_get(structure->weights, number) : 1);
  }
  return DT_OK;
}

dt_status dt_shrink_groups(dt_context *context, const dt_forest *forest, const dt_matrix *values) {
  const int64_t length = values->rows, tasks = dt_min(values->cols, dt_count(values) / 16384);
  dt_matrix work;
  DT_TRY(dt_matrix_new(context, DT_F64, length + forest->count + DT_ALIGNMENT,
                       dt_workers(context, tasks), &work));
  DT_PARALLEL_FOR_STATIC(context, tasks)
  for (int64_t j = 0; j < values->cols; j++) {
    if (dt_cancelled(context)) continue;
    double *own = dt_column(&work, dt_worker());
    for (int64_t k = 0; k < length; k++) own[k] = dt_get(values, j * length + forest->atoms[k]);
    context->kernels->real[DT_F64].shrink_groups(forest, 1, own, own + length);
    for (int64_t k = 0; k < length; k++)
      dt_put(values, j * length + forest->atoms[k], own[k] + 0.0);
  }
  return dt_poll(context);
}

dt_status dt_sum_group_norms(dt_context *context, const dt_forest *forest, const dt_matrix *values,
                             const dt_matrix *sums) {
  double *squares;
  DT_ALLOC(context, squares, forest->count + 1);
  for (int64_t j = 0; j < values->cols; j++) {
    double sum = 0;
    for (int64_t g = 0; g <= forest->count; g++) squares[g] = 0;
    for (int64_t g = 0; g < forest->count; g++) {
      for (int64_t k = forest->ends[g - 1]; k < forest->ends[g]; k++)
        squares[g] += pow(dt_get(values, j * values->rows + forest->atoms[k]), 2);
      squares[forest->parents[g]] += squares[g];
      sum += forest->weights[g] * sqrt(squares[g]);
    }
    dt_put(sums, j, sum);
  }
  return dt_poll(context);
}
