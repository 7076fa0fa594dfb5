#include "learning/statistics.h"

#include "core/threads.h"
#include "kernels/kernels.h"

#include <math.h>

/* Adds signal j to the columns that belong to the atoms from `first` up to `end`. */
static void add_signal(const dt_context *context, const dt_fit *fit, int64_t j, double weight,
                       int64_t first, int64_t end, const dt_statistics *statistics) {
  const dt_matrix values = dt_sparse_values(&fit->codes);
  const int32_t *indices = fit->codes.indices;
  const int64_t start = fit->codes.starts[j], stop = fit->codes.starts[j + 1];
  for (int64_t e = start; e < stop && indices[e] < end; e++) {
    if (indices[e] < first) continue;
    const double scale = weight * dt_get(&values, e), size = weight < 0 ? -scale : scale;
    double *signed_column = dt_column(&statistics->signed_gram, indices[e]),
           *column = dt_column(&statistics->gram, indices[e]);
    context->kernels->real[values.type].accumulate(
        dt_column(&statistics->signal_by_code, indices[e]), scale, dt_column(&fit->signals, j),
        fit->signals.rows);
    for (int64_t other = start; other < stop; other++)
      column[indices[other]] += size * dt_get(&values, other);
    for (int64_t other = start; signed_column != column && other < stop; other++)
      signed_column[indices[other]] += scale * dt_get(&values, other);
  }
}

static dt_status check_weights(dt_context *context, const dt_matrix *weights, int64_t count) {
  if (dt_count(weights) != count || (weights->rows != 1 && weights->cols != 1)) {
    return DT_FAIL(context, DT_INVALID,
                   "the weights are " DT_SHAPE " but the signals need 1x%" PRId64,
                   DT_SHAPE_OF(weights), count);
  }
  return dt_check_finite(context, weights, "the weights");
}

/* Threads share out the atoms, so every sum runs over the signals in order on any thread count. */
dt_status dt_gather_statistics(dt_context *context, const dt_fit *fit, const dt_matrix *weights,
                               dt_statistics *statistics) {
  const int64_t length = fit->atoms.rows, atoms = fit->atoms.cols;
  if (weights) DT_TRY(check_weights(context, weights, fit->signals.cols));
  DT_TRY(dt_matrix_zeros(context, DT_F64, (length + (weights ? 2 : 1) * atoms) * atoms, 1,
                         &statistics->all));
  double *grams = dt_entry(&statistics->all, length * atoms);
  statistics->signal_by_code = (dt_matrix){DT_F64, length, atoms, statistics->all.data};
  statistics->signed_gram = (dt_matrix){DT_F64, atoms, atoms, grams};
  statistics->gram = (dt_matrix){DT_F64, atoms, atoms, grams + (weights ? atoms * atoms : 0)};

  const int shares = dt_workers(context, dt_min(atoms, fit->signals.cols / 256));
  DT_PARALLEL_FOR(context, shares)
  for (int share = 0; share < shares; share++) {
    const int64_t first = atoms * share / shares, end = atoms * (share + 1) / shares;
    for (int64_t j = 0; j < fit->signals.cols && !dt_cancelled(context); j++) {
      double weight = weights ? dt_get(weights, j) : 1;
      if (weight != 0) add_signal(context, fit, j, weight, first, end, statistics);
    }
  }
  return dt_poll(context);
}

dt_status dt_add_statistics(dt_context *context, const dt_matrix *other, double factor,
                            const dt_statistics *statistics) {
  if (other->type != DT_F64 || dt_count(other) != dt_count(&statistics->all)) {
    return DT_FAIL(context, DT_INVALID, "the memory is from a dictionary of another shape");
  }
  context->kernels->real[DT_F64].accumulate(statistics->all.data, factor, other->data,
                                            dt_count(other));
  return DT_OK;
}

dt_status dt_atom_usage(dt_context *context, const dt_statistics *statistics, dt_matrix *usage) {
  const dt_matrix *gram = &statistics->gram;
  DT_TRY(dt_matrix_new(context, DT_F64, gram->rows, 1, usage));
  for (int64_t k = 0; k < gram->rows; k++) dt_put(usage, k, dt_get(gram, k * (gram->rows + 1)));
  return DT_OK;
}
