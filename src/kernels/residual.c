/* Work on one signal's residual. */
#include "kernels/vector.h"

enum { GROUP = 4 };

double KERNEL(residual)(const void *atoms, int64_t length, const int32_t *indices,
                        const void *values, int64_t count, const void *signal, void *residual) {
  const real *columns = atoms, *code = values, *x = signal;
  real *e = residual;
  vector squares = splat(0);
  int64_t i = 0;
  for (; i + (int64_t)GROUP * LANES <= length; i += (int64_t)GROUP * LANES) {
    vector rests[GROUP];
    UNROLL
    for (int g = 0; g < GROUP; g++) rests[g] = load(x + i + g * LANES);
    for (int64_t k = 0; k < count; k++) {
      UNROLL
      for (int g = 0; g < GROUP; g++)
        rests[g] -= code[k] * load(columns + indices[k] * length + i + g * LANES);
    }
    UNROLL
    for (int g = 0; g < GROUP; g++) {
      store(e + i + g * LANES, rests[g]);
      squares += rests[g] * rests[g];
    }
  }
  for (; i + LANES <= length; i += LANES) {
    vector rest = load(x + i);
    for (int64_t k = 0; k < count; k++) rest -= code[k] * load(columns + indices[k] * length + i);
    store(e + i, rest);
    squares += rest * rest;
  }
  real sum = sum_lanes(squares);
  for (; i < length; i++) {
    real rest = x[i];
    for (int64_t k = 0; k < count; k++) rest -= code[k] * columns[indices[k] * length + i];
    e[i] = rest;
    sum += rest * rest;
  }
  return sum;
}

void KERNEL(project)(const void *columns, int64_t length, const int32_t *indices, int64_t count,
                     const void *x, void *products) {
  const real *entries = x;
  for (int64_t k = 0; k < count; k += GROUP) {
    const real *own[GROUP];
    vector sums[GROUP] = {0};
    UNROLL
    for (int g = 0; g < GROUP; g++)
      own[g] = (const real *)columns + indices[dt_min(k + g, count - 1)] * length;
    int64_t i = 0;
    for (; i + LANES <= length; i += LANES) {
      UNROLL
      for (int g = 0; g < GROUP; g++) sums[g] += load(entries + i) * load(own[g] + i);
    }
    UNROLL
    for (int g = 0; g < GROUP; g++) {
      if (i < length)
        sums[g] += load_some(entries + i, length - i) * load_some(own[g] + i, length - i);
    }
    real totals[GROUP];
    sum_lanes_of_four(sums, totals);
    UNROLL
    for (int g = 0; g < GROUP; g++) ((real *)products)[dt_min(k + g, count - 1)] = totals[g];
  }
}

void KERNEL(accumulate)(double *sum, double scale, const void *x, int64_t length) {
#pragma omp simd
  for (int64_t i = 0; i < length; i++) sum[i] += scale * ((const real *)x)[i];
}

double KERNEL(exchange)(void *residual, const void *old_atom, double value, const void *new_atom,
                        int64_t length) {
  const real *old = old_atom, *fresh = new_atom, given = (real)value;
  real *e = residual;
  vector products = splat(0);
  int64_t i = 0;
  for (; i + LANES <= length; i += LANES) {
    products += (load(e + i) + given * load(old + i)) * load(fresh + i);
  }
  real taken = sum_lanes(products);
  for (; i < length; i++) taken += (e[i] + given * old[i]) * fresh[i];
  for (i = 0; i + LANES <= length; i += LANES)
    store(e + i, load(e + i) + given * load(old + i) - taken * load(fresh + i));
  for (; i < length; i++) e[i] += given * old[i] - taken * fresh[i];
  return taken;
}
