/* Many numbers to one power, to rounding, in a quarter of the time of `pow`. With x = 2^e m (1 +
 * r), where m is the start of one of a few equal steps from 1 to 2, the powers of 2^e and m come
 * from tables, and that of 1 + r from its series. */
#ifndef DT_FIELD_FIXED_POWER_H
#define DT_FIELD_FIXED_POWER_H

#include <math.h>
#include <stdint.h>
#include <string.h>

enum {
  DT_STEP_BITS = 7,
  DT_POWER_TERMS = 6,
  DT_MOST_OCTAVES = 400,
  DT_MANTISSA_BITS = 52,
  DT_EXPONENT_BIAS = 1023
};

typedef struct dt_fixed_power {
  double of_octave[2 * DT_MOST_OCTAVES + 1], of_step[1 << DT_STEP_BITS],
      inverse_step[1 << DT_STEP_BITS];
  double series[DT_POWER_TERMS];
} dt_fixed_power;

/* For a power from 0 to 1, of numbers from 2^-octaves to 2^octaves. */
static inline void dt_fix_power(dt_fixed_power *table, double power, int octaves) {
  for (int e = -octaves; e <= octaves; e++) table->of_octave[DT_MOST_OCTAVES + e] = exp2(power * e);
  for (int k = 0; k < 1 << DT_STEP_BITS; k++) {
    table->of_step[k] = pow(1 + ldexp(k, -DT_STEP_BITS), power);
    table->inverse_step[k] = 1 / (1 + ldexp(k, -DT_STEP_BITS));
  }
  for (int n = 0; n < DT_POWER_TERMS; n++)
    table->series[n] = (n ? table->series[n - 1] : 1) * (power - n) / (n + 1);
}

static inline double dt_raise_to(const dt_fixed_power *table, double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  const uint64_t octave = bits >> DT_MANTISSA_BITS,
                 step = bits >> (DT_MANTISSA_BITS - DT_STEP_BITS) & ((1 << DT_STEP_BITS) - 1);
  bits += (DT_EXPONENT_BIAS - octave) << DT_MANTISSA_BITS;
  memcpy(&x, &bits, sizeof bits);
  const double r = x * table->inverse_step[step] - 1, square = r * r, *a = table->series;
  const double rest = (a[0] + r * a[1]) + square * ((a[2] + r * a[3]) + square * (a[4] + r * a[5]));
  return table->of_octave[octave + DT_MOST_OCTAVES - DT_EXPONENT_BIAS] * table->of_step[step] *
         (1 + r * rest);
}

#endif
