#include "learning/replace.h"

#include "core/elementwise.h"
#include "learning/neediest.h"

#include <math.h>
#include <string.h>

/* Two unit atoms repeat each other when their inner product is at least this in size. */
static const double REPEAT = 0.9999;

typedef struct fate {
  bool used;
  int32_t heir; /* the atom that takes this one's coefficients: itself, unless it is a repeat */
  double overlap;
} fate;

dt_status dt_normalise_atoms(dt_context *context, const dt_matrix *atoms, double **norms) {
  DT_ALLOC(context, *norms, atoms->cols);
  for (int64_t k = 0; k < atoms->cols; k++) {
    DT_TRY(dt_poll(context));
    (*norms)[k] = dt_normalise_column(atoms, k);
    if ((*norms)[k] == 0) dt_put(atoms, k * atoms->rows + k % atoms->rows, 1);
  }
  return DT_OK;
}

static bool is_alive(const fate *fates, int64_t k) { return fates[k].used && fates[k].heir == k; }

static dt_status judge(dt_context *context, const dt_fit *fit, const double *usage, fate *fates,
                       bool *any_repeat) {
  const dt_block *mark = context->blocks;
  dt_dictionary dictionary;
  DT_TRY(dt_dictionary_new(context, &fit->atoms, fit->atoms.type, &dictionary));
  const dt_matrix gram = {fit->atoms.type, dictionary.unit.padded, fit->atoms.cols,
                          dictionary.unit.gram};
  for (int32_t k = 0; k < gram.cols; k++) fates[k] = (fate){usage[k] > 0, k, 1};
  for (int32_t k = 0; k < gram.cols; k++) {
    DT_TRY(dt_poll(context));
    for (int32_t other = 0; other < k && is_alive(fates, k); other++) {
      double overlap = dt_get(&gram, other + k * gram.rows);
      if (fabs(overlap) < REPEAT || !is_alive(fates, other)) continue;
      fates[k] = (fate){true, other, overlap};
      *any_repeat = true;
    }
  }
  dt_release(context, mark);
  return DT_OK;
}

static dt_status fold_repeats(dt_context *context, dt_sparse *codes, const fate *fates) {
  const dt_matrix shape = dt_sparse_shape(codes), stored = dt_sparse_values(codes);
  dt_matrix values = {stored.type, stored.rows, 1, NULL};
  int32_t *rows, *cols;
  DT_TRY(dt_sparse_entry_columns(context, codes, &cols));
  DT_ALLOC(context, rows, stored.rows);
  values.data = dt_alloc(context, stored.rows, dt_type_size(stored.type));
  if (!values.data) return DT_NO_MEMORY;
  for (int64_t e = 0; e < stored.rows; e++) {
    const fate *owner = &fates[codes->indices[e]];
    rows[e] = owner->heir;
    dt_put(&values, e, dt_get(&stored, e) * owner->overlap);
  }
  return dt_sparse_from_entries(context, &shape, rows, cols, &values, codes);
}

static bool repeats_an_atom(const dt_matrix *atoms, const fate *fates, const double *candidate) {
  for (int64_t k = 0; k < atoms->cols; k++) {
    if (!is_alive(fates, k)) continue;
    const dt_matrix atom = dt_columns(atoms, k, 1);
    double overlap = 0;
    for (int64_t i = 0; i < atom.rows; i++) overlap += candidate[i] * dt_get(&atom, i);
    if (fabs(overlap) >= REPEAT) return true;
  }
  return false;
}

static dt_status measure_need(dt_context *context, const dt_fit *fit, const dt_replacement *given,
                              dt_matrix *need) {
  dt_fit scaled = *fit;
  if (given->scales) {
    DT_TRY(dt_matrix_new(context, fit->atoms.type, DT_SHAPE_OF(&fit->atoms), &scaled.atoms));
    DT_TRY(dt_combine(context, DT_MULTIPLY, &fit->atoms, given->scales, &scaled.atoms));
  }
  DT_TRY(dt_fit_errors(context, &scaled, need, NULL));
  for (int64_t j = 0; given->weights && j < need->cols; j++)
    dt_put(need, j, dt_get(need, j) * dt_get(given->weights, j));
  return DT_OK;
}

dt_status dt_replace_dead_atoms(dt_context *context, dt_fit *fit, const dt_replacement *given,
                                int64_t *replaced) {
  const dt_matrix *atoms = &fit->atoms;
  fate *fates;
  bool any_repeat = false;
  DT_ALLOC(context, fates, atoms->cols);
  DT_TRY(judge(context, fit, given->usage, fates, &any_repeat));
  int64_t k = *replaced = 0;
  while (k < atoms->cols && is_alive(fates, k)) k++;
  if (k == atoms->cols) return DT_OK;

  dt_matrix need, candidate;
  DT_TRY(measure_need(context, fit, given, &need));
  if (any_repeat) DT_TRY(fold_repeats(context, &fit->codes, fates));
  DT_TRY(dt_matrix_zeros(context, DT_F64, atoms->rows, 1, &candidate));
  for (dt_neediest queue = {.signals = &fit->signals, .need = &need}; k < atoms->cols; k++) {
    while (!is_alive(fates, k)) {
      double greatest;
      DT_TRY(dt_take_neediest(context, &queue, candidate.data, &greatest));
      if (!(greatest > 0)) return DT_OK;
      if (dt_normalise_column(&candidate, 0) == 0 || repeats_an_atom(atoms, fates, candidate.data))
        continue;
      dt_store(atoms, k * atoms->rows, atoms->rows, candidate.data);
      fates[k] = (fate){true, (int32_t)k, 1};
      ++*replaced;
    }
  }
  return DT_OK;
}
