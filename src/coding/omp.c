#include "coding/omp.h"

#include "coding/blocks.h"

typedef struct settings {
  dt_pursuit pursuit;
  dt_pursue_kernel *pursue;
} settings;

static int64_t code_signal(const void *shared, const dt_coding_task *task, double *cost) {
  const settings *chosen = shared;
  dt_pursuit pursuit = chosen->pursuit;
  pursuit.work = task->work;
  pursuit.atoms = task->atoms;
  pursuit.max_atoms = dt_min(pursuit.max_atoms, dt_greatest_rank(task->atoms));
  return chosen->pursue(&pursuit, task->signal, task->correlations, task->indices, task->values,
                        cost);
}

dt_status dt_omp(dt_context *context, const dt_dictionary *dictionary, const dt_matrix *signals,
                 const dt_omp_options *options, dt_sparse *codes, const dt_matrix *errors) {
  const dt_unit_atoms *unit = &dictionary->unit;
  const dt_type type = dictionary->atoms.type;
  const int64_t max_atoms = dt_min(options->sparsity, dt_min(unit->length, unit->count));
  const settings chosen = {
      {context, unit, max_atoms, options->max_squared_error, options->order_recursive, NULL},
      context->kernels->real[type].pursue};
  const dt_coder coder = {code_signal, &chosen, max_atoms,
                          dt_pursuit_work(unit, max_atoms) * (int64_t)dt_type_size(type),
                          options->mask};
  return dt_code_signals(context, dictionary, signals, &coder, codes, errors);
}
