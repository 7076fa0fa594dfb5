#include "learning/masked.h"

#include "core/cholesky.h"
#include "core/cluster.h"
#include "core/threads.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

/* The rows whose systems are held at once. */
enum { MOST_ROWS = 16, MOST_ENTRIES = 1 << 24 };

dt_status dt_fill_from_codes(dt_context *context, const dt_fit *fit) {
  const dt_matrix *signals = &fit->signals, values = dt_sparse_values(&fit->codes);
  const int64_t tasks = dt_ceil_div(signals->cols, DT_CHUNK), *starts = fit->codes.starts;
  dt_matrix scratch;
  DT_TRY(dt_matrix_new(context, signals->type, dt_round_up(signals->rows, DT_ALIGNMENT),
                       dt_workers(context, tasks), &scratch));
  DT_PARALLEL_FOR_STATIC(context, tasks)
  for (int64_t j = 0; j < signals->cols; j++) {
    if (dt_cancelled(context)) continue;
    const dt_matrix minus = dt_columns(&scratch, dt_worker(), 1), own = dt_columns(signals, j, 1);
    memset(minus.data, 0, dt_bytes(&minus));
    context->kernels->real[own.type].residual(
        fit->atoms.data, own.rows, fit->codes.indices + starts[j], dt_entry(&values, starts[j]),
        starts[j + 1] - starts[j], minus.data, minus.data);
    for (int64_t i = 0; i < own.rows; i++)
      dt_put(&own, i, fit->mask[j * own.rows + i] ? dt_get(&own, i) : -dt_get(&minus, i));
  }
  return dt_poll(context);
}

/* `system` receives the lower half of sum |w| s s', and then sum w e s. */
static void gather_row(const dt_context *context, const dt_fit *fit, const dt_sparse *codes,
                       const dt_matrix *weights, int64_t row, double *system) {
  const int64_t atoms = codes->rows, length = fit->signals.rows;
  const double *values = codes->values;
  double *pull = system + atoms * atoms;
  memset(system, 0, (atoms + 1) * atoms * sizeof *system);
  for (int64_t j = 0; j < codes->cols && !dt_cancelled(context); j++) {
    if (!fit->mask[j * length + row]) continue;
    const double weight = weights ? dt_get(weights, j) : 1;
    double error = dt_get(&fit->signals, j * length + row);
    for (int64_t e = codes->starts[j]; e < codes->starts[j + 1]; e++)
      error -= values[e] * dt_get(&fit->atoms, codes->indices[e] * length + row);
    for (int64_t e = codes->starts[j]; e < codes->starts[j + 1]; e++) {
      double *line = system + codes->indices[e] * atoms;
      const double size = fabs(weight) * values[e];
      pull[codes->indices[e]] += weight * error * values[e];
      for (int64_t other = codes->starts[j]; other <= e; other++)
        line[codes->indices[other]] += size * values[other];
    }
  }
}

dt_status dt_masked_direction(dt_context *context, const dt_fit *fit, const dt_matrix *weights,
                              double ridge, const dt_matrix *direction) {
  const int64_t atoms = direction->cols, size = (atoms + 1) * atoms;
  const int64_t at_once = dt_clamp(MOST_ENTRIES / size, 1, MOST_ROWS);
  dt_sparse codes;
  double *systems;
  DT_TRY(dt_sparse_as_type(context, &fit->codes, DT_F64, &codes));
  DT_ALLOC(context, systems, size * at_once);
  for (int64_t first = 0; first < direction->rows; first += at_once) {
    const int64_t count = dt_min(at_once, direction->rows - first);
    DT_PARALLEL_FOR(context, count)
    for (int64_t r = 0; r < count; r++)
      gather_row(context, fit, &codes, weights, first + r, systems + r * size);
    DT_TRY(dt_cluster_sum(context, systems, count * size));
    DT_PARALLEL_FOR(context, count)
    for (int64_t r = 0; r < count; r++) {
      double *system = systems + r * size, *pull = system + atoms * atoms;
      for (int64_t k = 0; k < atoms; k++) system[k * atoms + k] *= 1 + ridge;
      dt_cholesky_factor(context, system, atoms, 0);
      dt_cholesky_apply(system, atoms, pull, 1);
      for (int64_t k = 0; k < atoms; k++)
        dt_put(direction, k * direction->rows + first + r, pull[k]);
    }
    DT_TRY(dt_poll(context));
  }
  return DT_OK;
}

/* sums = sum of g e, and then sum of g^2 where an entry is present. */
INLINE void gather_users(const dt_masked_atom *turn, dt_type type, double *restrict sums) {
  const int64_t length = turn->atom.rows;
  for (int64_t u = 0; u < turn->coefficients.rows; u++) {
    const dt_matrix residual = {type, 0, 0, dt_column(&turn->residuals, turn->users[u])};
    const uint8_t *present = turn->mask + turn->users[u] * length;
    const double g = dt_get(&turn->coefficients, u);
#pragma omp simd
    for (int64_t i = 0; i < length; i++) {
      sums[i] += g * dt_get(&residual, i);
      sums[length + i] += g * g * (int32_t)present[i];
    }
  }
}

INLINE void refit_users(const dt_masked_atom *turn, dt_type type, const double *old,
                        const double *fresh) {
  const int64_t length = turn->atom.rows;
  for (int64_t u = 0; u < turn->coefficients.rows; u++) {
    const dt_matrix residual = {type, 0, 0, dt_column(&turn->residuals, turn->users[u])};
    const uint8_t *present = turn->mask + turn->users[u] * length;
    const double g = dt_get(&turn->coefficients, u);
    double along = 0, square = 0;
#pragma omp simd reduction(+ : along, square) simdlen(8)
    for (int64_t i = 0; i < length; i++) {
      const double seen = fresh[i] * (int32_t)present[i];
      along += seen * (dt_get(&residual, i) + g * old[i]);
      square += seen * seen;
    }
    const double value = square > 1e-12 ? along / square : 0;
#pragma omp simd
    for (int64_t i = 0; i < length; i++)
      dt_put(&residual, i,
             dt_get(&residual, i) + (g * old[i] - value * fresh[i]) * (int32_t)present[i]);
    dt_put(&turn->coefficients, u, value);
  }
}

DT_WIDE dt_status dt_refit_masked(dt_context *context, const dt_masked_atom *turn, int rounds) {
  const dt_block *mark = context->blocks;
  const int64_t length = turn->atom.rows;
  const bool narrow = turn->atom.type == DT_F32;
  double *sums;
  DT_ALLOC(context, sums, 3 * length);
  double *old = sums + 2 * length;
  for (int round = 0; round < rounds; round++) {
    memset(sums, 0, 2 * length * sizeof *sums);
    if (narrow) gather_users(turn, DT_F32, sums);
    if (!narrow) gather_users(turn, DT_F64, sums);
    DT_TRY(dt_cluster_sum(context, sums, 2 * length));
    dt_load(&turn->atom, 0, length, old);
    for (int64_t i = 0; i < length; i++)
      sums[i] = old[i] + (sums[length + i] > 0 ? sums[i] / sums[length + i] : 0);
    const double *fresh =
        dt_normalise_column(&(dt_matrix){DT_F64, length, 1, sums}, 0) > 0 ? sums : old;
    if (narrow) refit_users(turn, DT_F32, old, fresh);
    if (!narrow) refit_users(turn, DT_F64, old, fresh);
    dt_store(&turn->atom, 0, length, fresh);
  }
  dt_release(context, mark);
  return dt_poll(context);
}
