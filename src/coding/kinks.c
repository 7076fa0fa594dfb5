#include "coding/kinks.h"

typedef struct dt_kink {
  struct dt_kink *before;
  double lambda, *values;
  int32_t *indices;
  int64_t count;
} kink;

/* Kinks at one lambda, as when atoms tie, count as one. */
static dt_status add_kink(dt_kinks *path, double lambda, const dt_code *code) {
  const dt_matrix values = {path->dictionary->atoms.type, 0, 0, code->values};
  kink *own;
  if (path->last && lambda >= path->lambda * (1 - 1e-12)) return DT_OK;
  DT_ALLOC(path->context, own, 1);
  *own = (kink){path->last, lambda, .count = code->count};
  DT_ALLOC(path->context, own->values, code->count);
  DT_ALLOC(path->context, own->indices, code->count);
  for (int64_t a = 0; a < code->count; a++) {
    own->indices[a] = code->indices[a];
    own->values[a] =
        dt_get(&values, a) * dt_given_scale(path->dictionary, path->cut, code->indices[a]);
  }
  path->last = own;
  path->lambda = lambda;
  path->count++;
  path->entries += code->count;
  return DT_OK;
}

bool dt_hear_kink(void *listener, double lambda, const dt_code *code) {
  dt_kinks *path = listener;
  path->status = add_kink(path, lambda, code);
  return path->status == DT_OK;
}

dt_status dt_gather_kinks(const dt_kinks *path, dt_sparse *codes, dt_matrix *lambdas) {
  dt_context *context = path->context;
  const dt_matrix shape = {DT_F64, path->dictionary->atoms.cols, path->count, NULL};
  dt_matrix values;
  int32_t *rows, *cols;
  DT_TRY(dt_matrix_new(context, DT_F64, 1, path->count, lambdas));
  DT_TRY(dt_matrix_new(context, DT_F64, path->entries, 1, &values));
  DT_ALLOC(context, rows, path->entries);
  DT_ALLOC(context, cols, path->entries);
  int64_t entry = 0, column = path->count;
  for (const kink *own = path->last; own; own = own->before) {
    dt_put(lambdas, --column, own->lambda);
    for (int64_t a = 0; a < own->count; a++, entry++) {
      rows[entry] = own->indices[a];
      cols[entry] = (int32_t)column;
      dt_put(&values, entry, own->values[a]);
    }
  }
  return dt_sparse_from_entries(context, &shape, rows, cols, &values, codes);
}
