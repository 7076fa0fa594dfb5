/* Seeded random numbers, the same on every machine. */
#ifndef DT_CORE_RANDOM_H
#define DT_CORE_RANDOM_H

#include "core/matrix.h"

/* SplitMix64 (Steele, Lea and Flood 2014). */
typedef struct dt_random {
  uint64_t state;
} dt_random;

dt_random dt_random_seeded(int64_t seed);

/* Uniform on [0, 1). */
double dt_uniform(dt_random *random);

/* Uniform on 0 .. count - 1. */
int64_t dt_random_index(dt_random *random, int64_t count);

dt_status dt_fill_uniform(dt_context *context, dt_random *random, const dt_matrix *matrix);
dt_status dt_fill_normal(dt_context *context, dt_random *random, const dt_matrix *matrix);

/* Fills an i32 matrix with 1 .. its count, in random order. */
dt_status dt_fill_permutation(dt_context *context, dt_random *random, const dt_matrix *matrix);

#endif
