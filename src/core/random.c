#include "core/random.h"

#include <math.h>

static uint64_t next_bits(dt_random *random) {
  uint64_t z = random->state += 0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31);
}

dt_random dt_random_seeded(int64_t seed) {
  dt_random scrambler = {(uint64_t)seed};
  return (dt_random){next_bits(&scrambler)};
}

double dt_uniform(dt_random *random) { return (double)(next_bits(random) >> 11) * 0x1p-53; }

int64_t dt_random_index(dt_random *random, int64_t count) {
  return (int64_t)(next_bits(random) % (uint64_t)count);
}

dt_status dt_fill_uniform(dt_context *context, dt_random *random, const dt_matrix *matrix) {
  /* The largest value below 1, so that rounding to f32 cannot reach 1. */
  double top = matrix->type == DT_F32 ? 1 - 0x1p-24 : 1;
  for (int64_t k = 0; k < dt_count(matrix); k++) {
    DT_TRY(dt_poll(context));
    double value = dt_uniform(random);
    dt_put(matrix, k, value < top ? value : top);
  }
  return DT_OK;
}

/* Marsaglia's polar method. */
dt_status dt_fill_normal(dt_context *context, dt_random *random, const dt_matrix *matrix) {
  for (int64_t k = 0; k < dt_count(matrix);) {
    DT_TRY(dt_poll(context));
    double u = 2 * dt_uniform(random) - 1, v = 2 * dt_uniform(random) - 1, s = u * u + v * v;
    if (s >= 1 || s == 0) continue;
    double scale = sqrt(-2 * log(s) / s);
    dt_put(matrix, k++, u * scale);
    if (k < dt_count(matrix)) dt_put(matrix, k++, v * scale);
  }
  return DT_OK;
}

dt_status dt_fill_permutation(dt_context *context, dt_random *random, const dt_matrix *matrix) {
  int32_t *items = matrix->data;
  for (int64_t k = 0; k < dt_count(matrix); k++) {
    DT_TRY(dt_poll(context));
    int64_t other = dt_random_index(random, k + 1);
    if (other != k) items[k] = items[other];
    items[other] = (int32_t)(k + 1);
  }
  return DT_OK;
}
