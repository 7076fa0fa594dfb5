#include "coding/omp.h"

#include "coding/blocks.h"

#include <float.h>
#include <math.h>

typedef struct settings {
  dt_pursuit pursuit;
  dt_pursue_kernel *pursue;
} settings;

static void code_signals(const void *shared, const dt_coding_task *tasks, int count, int64_t *sizes,
                         double *costs) {
  const settings *chosen = shared;
  dt_pursuit pursuit = chosen->pursuit;
  dt_chase chases[DT_MOST_TOGETHER];
  pursuit.atoms = tasks->atoms;
  pursuit.max_atoms = dt_min(pursuit.max_atoms, dt_greatest_rank(tasks->atoms));
  for (int s = 0; s < count; s++)
    chases[s] = (dt_chase){tasks[s].signal,
                           tasks[s].correlations,
                           tasks[s].work,
                           {0, tasks[s].indices, tasks[s].values},
                           0};
  chosen->pursue(&pursuit, chases, count);
  for (int s = 0; s < count; s++) {
    sizes[s] = chases[s].code.count;
    costs[s] = chases[s].error;
  }
}

dt_status dt_omp(dt_context *context, const dt_dictionary *dictionary, const dt_matrix *signals,
                 const dt_omp_options *options, dt_sparse *codes, const dt_matrix *errors) {
  const dt_unit_atoms *unit = &dictionary->unit;
  const dt_type type = dictionary->atoms.type;
  const int64_t max_atoms = dt_min(options->sparsity, dt_min(unit->length, unit->count));
  double *squared_norms = NULL, greatest = DBL_MIN;
  if (options->rule == DT_UNSCALED) {
    if (options->mask) return DT_FAIL(context, DT_INVALID, "the selection unscaled takes no mask");
    DT_ALLOC(context, squared_norms, unit->count);
    for (int64_t k = 0; k < unit->count; k++) greatest = fmax(greatest, dictionary->norms[k]);
    for (int64_t k = 0; k < unit->count; k++)
      squared_norms[k] = pow(dictionary->norms[k] / greatest, 2);
  }
  const settings chosen = {
      {context, unit, max_atoms, options->max_squared_error, options->rule, squared_norms},
      context->kernels->real[type].pursue};
  const dt_coder coder = {
      NULL,          &chosen,
      max_atoms,     dt_pursuit_work(unit, max_atoms) * (int64_t)dt_type_size(type),
      options->mask, code_signals};
  return dt_code_signals(context, dictionary, signals, &coder, codes, errors);
}
