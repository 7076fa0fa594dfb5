#include "coding/blocks.h"

#include "core/threads.h"

#include <math.h>
#include <string.h>

typedef struct worker {
  dt_matrix signals, correlations, code;
  int32_t *indices;
  char *work;
} worker;

typedef struct job {
  const dt_context *context;
  const dt_dictionary *dictionary;
  const dt_matrix *signals, *costs;
  const dt_coder *coder;
  const dt_sparse *codes;
} job;

static dt_status equip(dt_context *context, const job *task, worker *hand) {
  const dt_unit_atoms *unit = &task->dictionary->unit;
  dt_type type = task->dictionary->atoms.type;
  int64_t block = dt_min(DT_SIGNAL_BLOCK, task->signals->cols);
  DT_TRY(dt_matrix_new(context, type, unit->length, block, &hand->signals));
  DT_TRY(dt_matrix_new(context, type, unit->padded, block, &hand->correlations));
  DT_TRY(dt_matrix_new(context, type, task->coder->max_atoms, 1, &hand->code));
  DT_ALLOC(context, hand->indices, task->coder->max_atoms);
  DT_ALLOC(context, hand->work, task->coder->work_bytes);
  return DT_OK;
}

/* Stores a code from entry `first` by rising index, and for atoms of the given norms. Counting
 * the smaller indices has no branch to mispredict, and costs less than the coding did. */
static void store_code(const job *task, const int32_t *indices, const dt_matrix *code,
                       int64_t count, int64_t first) {
  const dt_matrix values = {task->codes->type, 0, 0, task->codes->values};
  for (int64_t k = 0; k < count; k++) {
    int32_t rank = 0;
    for (int64_t other = 0; other < count; other++) rank += indices[other] < indices[k];
    task->codes->indices[first + rank] = indices[k];
    dt_put(&values, first + rank, dt_get(code, k) / task->dictionary->norms[indices[k]]);
  }
}

/* A block packs its codes from entry first * max_atoms, and leaves their sizes in `starts`. */
static void code_block(const job *task, const worker *hand, int64_t first) {
  const dt_coder *coder = task->coder;
  const dt_matrix block = dt_signal_block(task->signals, first, &hand->signals);
  task->context->kernels->real[block.type].correlate(&task->dictionary->unit, block.data,
                                                     block.cols, hand->correlations.data);
  for (int64_t j = 0, next = first * coder->max_atoms; j < block.cols; j++) {
    dt_coding_task turn = {.column = first + j,
                           .signal = dt_column(&block, j),
                           .correlations = dt_column(&hand->correlations, j),
                           .work = hand->work,
                           .indices = hand->indices,
                           .values = hand->code.data};
    double cost;
    int64_t count = coder->code(coder->settings, &turn, &cost);
    store_code(task, hand->indices, &hand->code, count, next);
    dt_put(task->costs, first + j, cost);
    task->codes->starts[first + j + 1] = count;
    next += count;
  }
}

static void close_gaps(const dt_sparse *codes, int64_t max_atoms) {
  const dt_matrix values = {codes->type, 0, 0, codes->values};
  for (int64_t j = 0; j < codes->cols; j++) codes->starts[j + 1] += codes->starts[j];
  for (int64_t first = 0; first < codes->cols; first += DT_SIGNAL_BLOCK) {
    int64_t from = first * max_atoms, to = codes->starts[first];
    int64_t count = codes->starts[dt_min(first + DT_SIGNAL_BLOCK, codes->cols)] - to;
    if (from == to) continue;
    memmove(codes->indices + to, codes->indices + from, count * sizeof *codes->indices);
    memmove(dt_entry(&values, to), dt_entry(&values, from), count * dt_type_size(codes->type));
  }
}

/* The costs show a bad signal, which saves a pass over all of them. */
static dt_status check_costs(dt_context *context, const dt_matrix *signals,
                             const dt_matrix *costs) {
  for (int64_t j = 0; j < signals->cols; j++) {
    if (isfinite(dt_get(costs, j))) continue;
    DT_TRY(dt_check_finite(context, signals, "the signals"));
    return DT_FAIL(context, DT_INVALID, "signal %" PRId64 " is so large that its cost overflows %s",
                   j + 1, dt_type_names[costs->type]);
  }
  return DT_OK;
}

dt_status dt_code_signals(dt_context *context, const dt_dictionary *dictionary,
                          const dt_matrix *signals, const dt_coder *coder, dt_sparse *codes,
                          const dt_matrix *costs) {
  DT_TRY(dt_check_signals(context, &dictionary->atoms, signals));
  const dt_matrix shape = {dictionary->atoms.type, dictionary->atoms.cols, signals->cols, NULL};
  DT_TRY(dt_sparse_new(context, &shape, signals->cols * coder->max_atoms, codes));
  const dt_block *mark = context->blocks;
  const job task = {context, dictionary, signals, costs, coder, codes};
  const int64_t blocks = dt_ceil_div(signals->cols, DT_SIGNAL_BLOCK);
  worker *hands;
  DT_ALLOC(context, hands, dt_workers(context, blocks));
  for (int w = 0; w < dt_workers(context, blocks); w++) DT_TRY(equip(context, &task, &hands[w]));
  DT_PARALLEL_FOR(context, blocks)
  for (int64_t first = 0; first < signals->cols; first += DT_SIGNAL_BLOCK) {
    if (!dt_cancelled(context)) code_block(&task, &hands[dt_worker()], first);
  }
  dt_release(context, mark);
  DT_TRY(dt_poll(context));
  close_gaps(codes, coder->max_atoms);
  return check_costs(context, signals, costs);
}
