#include "coding/blocks.h"

#include "core/threads.h"

#include <math.h>
#include <string.h>

/* Signals are coded in rounds, each with room for this many entries of codes. */
enum { ROUND_ENTRIES = 1 << 21 };

typedef struct worker {
  dt_matrix signals, correlations, code;
  int32_t *indices; /* these and `code` have a part for each signal that is coded at once */
  char *work;
  dt_cut cut;
} worker;

typedef struct job {
  const dt_context *context;
  const dt_dictionary *dictionary;
  const dt_matrix *signals, *costs;
  const dt_coder *coder;
  dt_matrix rows;  /* of the unit atoms, if there is a mask */
  dt_sparse codes; /* of one round */
  int together;
  int64_t offset; /* the round's first signal */
} job;

static dt_status turn_atoms(dt_context *context, job *task) {
  const dt_unit_atoms *unit = &task->dictionary->unit;
  const dt_matrix columns = {task->dictionary->atoms.type, unit->length, unit->count,
                             unit->columns};
  DT_TRY(dt_matrix_zeros(context, columns.type, unit->padded, unit->length, &task->rows));
  for (int64_t i = 0; i < unit->length; i++) {
    for (int64_t k = 0; k < unit->count; k++)
      dt_put(&task->rows, i * unit->padded + k, dt_get(&columns, k * unit->length + i));
  }
  return DT_OK;
}

static dt_status equip_cut(dt_context *context, const job *task, dt_cut *cut) {
  const dt_unit_atoms *unit = &task->dictionary->unit;
  dt_matrix scales, gram, spare;
  DT_TRY(dt_matrix_new(context, task->rows.type, unit->padded, 1, &scales));
  DT_TRY(dt_matrix_new(context, task->rows.type, unit->padded, task->coder->max_atoms, &gram));
  DT_TRY(dt_matrix_new(context, task->rows.type,
                       dt_round_up(dt_max(unit->count, unit->length), DT_ALIGNMENT), 3, &spare));
  *cut = (dt_cut){task->rows.data,
                  .scales = scales.data,
                  .gram = gram.data,
                  .kept = dt_column(&spare, 1),
                  .probe = dt_column(&spare, 2),
                  .spare = spare.data};
  DT_ALLOC(context, cut->entries, unit->length);
  DT_ALLOC(context, cut->slots, unit->count);
  return DT_OK;
}

DT_WIDE void dt_norms_seen(const dt_dictionary *dictionary, const dt_unit_atoms *atoms,
                           void *norms) {
  const dt_matrix result = {dictionary->atoms.type, atoms->padded, 1, norms};
  memset(norms, 0, dt_bytes(&result));
  dt_store(&result, 0, atoms->count, dictionary->norms);
  if (!atoms->cut) return;
  if (result.type == DT_F32) {
    float *own = norms;
    const float *scales = atoms->cut->scales;
    for (int64_t k = 0; k < atoms->count; k++) own[k] = scales[k] > 0 ? own[k] / scales[k] : 0;
  } else {
    double *own = norms;
    const double *scales = atoms->cut->scales;
    for (int64_t k = 0; k < atoms->count; k++) own[k] = scales[k] > 0 ? own[k] / scales[k] : 0;
  }
}

static dt_status equip(dt_context *context, const job *task, worker *hand) {
  const dt_unit_atoms *unit = &task->dictionary->unit;
  dt_type type = task->dictionary->atoms.type;
  int64_t block = dt_min(DT_SIGNAL_BLOCK, task->signals->cols);
  DT_TRY(dt_matrix_new(context, type, unit->length, block, &hand->signals));
  DT_TRY(dt_matrix_new(context, type, unit->padded, block, &hand->correlations));
  DT_TRY(dt_matrix_new(context, type, task->coder->max_atoms, task->together, &hand->code));
  DT_ALLOC(context, hand->indices, task->together * task->coder->max_atoms);
  DT_ALLOC(context, hand->work,
           task->together * dt_round_up(task->coder->work_bytes, DT_ALIGNMENT));
  return task->coder->mask ? equip_cut(context, task, &hand->cut) : DT_OK;
}

/* Stores a code from entry `first` by rising index, and for atoms of the given norms. Counting
 * the smaller indices has no branch to mispredict, and costs less than the coding did. */
static void store_code(const job *task, const int32_t *indices, const dt_matrix *code,
                       int64_t count, int64_t first) {
  const dt_matrix values = {task->codes.type, 0, 0, task->codes.values};
  for (int64_t k = 0; k < count; k++) {
    int32_t rank = 0;
    for (int64_t other = 0; other < count; other++) rank += indices[other] < indices[k];
    task->codes.indices[first + rank] = indices[k];
    dt_put(&values, first + rank, dt_get(code, k) / task->dictionary->norms[indices[k]]);
  }
}

/* From the cut atoms to the whole ones. */
static void uncut_code(const worker *hand, int64_t count) {
  const dt_matrix scales = {hand->code.type, 0, 0, hand->cut.scales};
  for (int64_t a = 0; a < count; a++)
    dt_put(&hand->code, a, dt_get(&hand->code, a) * dt_get(&scales, hand->indices[a]));
}

/* Cuts the atoms to a signal, if it has gaps, and gives it its correlations. */
static void face_gaps(const job *task, worker *hand, dt_unit_atoms *atoms,
                      const dt_coding_task *turn) {
  const dt_real_kernels *kernels = &task->context->kernels->real[hand->code.type];
  const uint8_t *present = task->coder->mask + turn->column * atoms->length;
  atoms->cut = memchr(present, 0, atoms->length) ? &hand->cut : NULL;
  if (atoms->cut) {
    kernels->cut(atoms, present, turn->signal, turn->correlations);
  } else {
    kernels->correlate(atoms, turn->signal, 1, turn->correlations);
  }
}

/* The product with the atoms would otherwise wait for each signal to come from memory. */
static void fetch_soon(const dt_matrix *signals, int64_t column) {
  const int64_t bytes =
      column < signals->cols ? signals->rows * (int64_t)dt_type_size(signals->type) : 0;
  for (int64_t b = 0; b < bytes; b += DT_ALIGNMENT)
    __builtin_prefetch((const char *)dt_column(signals, column) + b, 0, 2);
}

/* A block packs its codes from entry first * max_atoms, and leaves their sizes in `starts`. */
static void code_block(const job *task, worker *hand, int64_t first) {
  const dt_coder *coder = task->coder;
  const dt_matrix block = dt_signal_block(task->signals, first, &hand->signals);
  dt_unit_atoms atoms = task->dictionary->unit;
  if (!coder->mask)
    task->context->kernels->real[block.type].correlate(&atoms, block.data, block.cols,
                                                       hand->correlations.data);
  for (int64_t j = 0, next = (first - task->offset) * coder->max_atoms; j < block.cols;
       j += task->together) {
    const int count = (int)dt_min(task->together, block.cols - j);
    dt_coding_task turns[DT_MOST_TOGETHER] = {0};
    int64_t sizes[DT_MOST_TOGETHER];
    double costs[DT_MOST_TOGETHER];
    for (int s = 0; s < count; s++) {
      turns[s] =
          (dt_coding_task){.column = first + j + s,
                           .atoms = &atoms,
                           .signal = dt_column(&block, j + s),
                           .correlations = dt_column(&hand->correlations, coder->mask ? 0 : j + s),
                           .work = hand->work + s * dt_round_up(coder->work_bytes, DT_ALIGNMENT),
                           .indices = hand->indices + s * coder->max_atoms,
                           .values = dt_column(&hand->code, s)};
      fetch_soon(task->signals, turns[s].column + DT_SIGNAL_BLOCK);
    }
    if (coder->mask) face_gaps(task, hand, &atoms, turns);
    if (coder->code_several) {
      coder->code_several(coder->settings, turns, count, sizes, costs);
    } else {
      sizes[0] = coder->code(coder->settings, turns, costs);
    }
    if (atoms.cut) uncut_code(hand, sizes[0]);
    for (int s = 0; s < count; next += sizes[s++]) {
      const dt_matrix values = dt_columns(&hand->code, s, 1);
      store_code(task, turns[s].indices, &values, sizes[s], next);
      dt_put(task->costs, turns[s].column, costs[s]);
      task->codes.starts[turns[s].column - task->offset + 1] = sizes[s];
    }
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

dt_status dt_check_costs(dt_context *context, const dt_matrix *signals, const dt_matrix *costs) {
  for (int64_t j = 0; j < signals->cols; j++) {
    if (isfinite(dt_get(costs, j))) continue;
    DT_TRY(dt_check_finite(context, signals, "the signals"));
    return DT_FAIL(context, DT_INVALID, "signal %" PRId64 " is so large that its cost overflows %s",
                   j + 1, dt_type_names[costs->type]);
  }
  return DT_OK;
}

/* Appends a round to `codes`, whose storage grows to what the rounds so far foretell. */
static dt_status append(dt_context *context, const job *task, dt_sparse *codes, int64_t *capacity) {
  const size_t size = dt_type_size(codes->type);
  const int64_t held = codes->starts[task->offset], added = dt_sparse_count(&task->codes);
  if (held + added > *capacity) {
    const dt_sparse old = *codes;
    const int64_t done = task->offset + task->codes.cols;
    *capacity =
        done == codes->cols
            ? held + added
            : dt_max(2 * *capacity, (held + added) * 9 / 8 * dt_ceil_div(codes->cols, done));
    DT_ALLOC(context, codes->indices, *capacity);
    codes->values = dt_alloc(context, *capacity, size);
    if (!codes->values) return DT_NO_MEMORY;
    memcpy(codes->indices, old.indices, held * sizeof *old.indices);
    memcpy(codes->values, old.values, held * size);
  }
  memcpy(codes->indices + held, task->codes.indices, added * sizeof *codes->indices);
  memcpy((char *)codes->values + held * size, task->codes.values, added * size);
  for (int64_t j = 1; j <= task->codes.cols; j++)
    codes->starts[task->offset + j] = held + task->codes.starts[j];
  return DT_OK;
}

dt_status dt_code_signals(dt_context *context, const dt_dictionary *dictionary,
                          const dt_matrix *signals, const dt_coder *coder, dt_sparse *codes,
                          const dt_matrix *costs) {
  DT_TRY(dt_check_signals(context, &dictionary->atoms, signals));
  dt_matrix shape = {dictionary->atoms.type, dictionary->atoms.cols, signals->cols, NULL};
  DT_TRY(dt_sparse_new(context, &shape, 0, codes));
  const int64_t least = 4 * (int64_t)DT_SIGNAL_BLOCK * context->threads;
  const int64_t round =
      dt_round_up(dt_max(ROUND_ENTRIES / dt_max(coder->max_atoms, 1), least), DT_SIGNAL_BLOCK);
  shape.cols = dt_min(round, signals->cols);
  const bool pairs = coder->code_several && !coder->mask && coder->work_bytes <= DT_PAIRED_BYTES;
  job task = {context, dictionary, signals, costs, coder, .together = pairs ? DT_MOST_TOGETHER : 1};
  DT_TRY(dt_sparse_new(context, &shape, shape.cols * coder->max_atoms, &task.codes));
  const int64_t blocks = dt_ceil_div(shape.cols, DT_SIGNAL_BLOCK);
  if (coder->mask) DT_TRY(turn_atoms(context, &task));
  worker *hands;
  DT_ALLOC(context, hands, dt_workers(context, blocks));
  for (int w = 0; w < dt_workers(context, blocks); w++) DT_TRY(equip(context, &task, &hands[w]));
  for (int64_t capacity = 0; task.offset < signals->cols; task.offset += round) {
    task.codes.cols = dt_min(round, signals->cols - task.offset);
    DT_PARALLEL_FOR(context, blocks)
    for (int64_t first = 0; first < task.codes.cols; first += DT_SIGNAL_BLOCK) {
      if (!dt_cancelled(context)) code_block(&task, &hands[dt_worker()], task.offset + first);
    }
    DT_TRY(dt_poll(context));
    close_gaps(&task.codes, coder->max_atoms);
    if (task.codes.cols == signals->cols) {
      *codes = task.codes;
    } else {
      DT_TRY(append(context, &task, codes, &capacity));
    }
  }
  return dt_check_costs(context, signals, costs);
}
