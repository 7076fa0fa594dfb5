/* The number type and the vector of one compilation of the kernels. The build defines VARIANT,
 * such as avx2_f32, and REAL_BYTES. */
#ifndef DT_KERNELS_VECTOR_H
#define DT_KERNELS_VECTOR_H

#include "kernels/kernels.h"

#include <float.h>
#include <string.h>
#include <tgmath.h>

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define KERNEL(name) JOIN(dt_##name##_, VARIANT)

/* With a check on each access, the copies of a loop take minutes to compile. */
#ifdef __SANITIZE_ADDRESS__
#define INLINE static inline
#define UNROLL
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#endif

#if REAL_BYTES == 4
typedef float real;
#define EPSILON FLT_EPSILON
#define PACKED(name) name##_ps
#else
typedef double real;
#define EPSILON DBL_EPSILON
#define PACKED(name) name##_pd
#endif

#if defined __AVX512F__
#define VECTOR_BYTES 64
#elif defined __AVX2__
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

typedef real vector __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef __typeof__((vector){0} < (vector){0}) vector_mask;

enum { LANES = VECTOR_BYTES / REAL_BYTES };

/* So many vectors divide a padded column, and keep the processor busy while each waits for its last
 * sum. */
enum { SPAN = VECTOR_BYTES == 64 ? 4 : 8 };

/* Aligned addresses may be read as `vector *`; these two serve any address. */
INLINE vector load(const real *source) {
  vector value;
  memcpy(&value, source, sizeof value);
  return value;
}

INLINE void store(real *target, vector value) { memcpy(target, &value, sizeof value); }

INLINE vector splat(real value) { return value - (vector){0}; }

INLINE vector keep_where(vector_mask mask, vector value) {
  return (vector)(mask & (vector_mask)value);
}

INLINE vector choose(vector_mask mask, vector if_set, vector otherwise) {
  return (vector)((mask & (vector_mask)if_set) | (~mask & (vector_mask)otherwise));
}

#if VECTOR_BYTES == 64
#include <immintrin.h>

INLINE vector greater(vector a, vector b) { return PACKED(_mm512_max)(a, b); }
INLINE real greatest_lane(vector a) { return PACKED(_mm512_reduce_max)(a); }
INLINE real sum_lanes(vector a) { return PACKED(_mm512_reduce_add)(a); }

/* Bit k is set where lane k of the two is equal. */
INLINE uint64_t equal_lanes(vector a, vector b) {
  return JOIN(PACKED(_mm512_cmp), _mask)(a, b, _CMP_EQ_OQ);
}
#elif VECTOR_BYTES == 32
#include <immintrin.h>

INLINE vector greater(vector a, vector b) { return PACKED(_mm256_max)(a, b); }
INLINE uint64_t equal_lanes(vector a, vector b) {
  return (uint64_t)PACKED(_mm256_movemask)((vector)(a == b));
}

/* Each lane trades places with the one so many bytes away. */
INLINE vector swap_16(vector a) { return PACKED(_mm256_permute2f128)(a, a, 1); }
INLINE vector swap_8(vector a) { return (vector)_mm256_permute_pd((__m256d)a, 5); }
INLINE vector swap_4(vector a) { return (vector)_mm256_permute_ps((__m256)a, 0xb1); }

INLINE real greatest_lane(vector a) {
  a = greater(a, swap_16(a));
  a = greater(a, swap_8(a));
  return REAL_BYTES == 4 ? greater(a, swap_4(a))[0] : a[0];
}

INLINE real sum_lanes(vector a) {
  a += swap_16(a);
  a += swap_8(a);
  return REAL_BYTES == 4 ? (a + swap_4(a))[0] : a[0];
}
#else
INLINE vector greater(vector a, vector b) { return choose(a > b, a, b); }

INLINE uint64_t equal_lanes(vector a, vector b) {
  uint64_t bits = 0;
  for (int k = 0; k < LANES; k++) bits |= (uint64_t)(a[k] == b[k]) << k;
  return bits;
}

INLINE real greatest_lane(vector a) {
  real best = a[0];
  for (int k = 1; k < LANES; k++) best = a[k] > best ? a[k] : best;
  return best;
}

INLINE real sum_lanes(vector a) {
  real sum = 0;
  for (int k = 0; k < LANES; k++) sum += a[k];
  return sum;
}
#endif

INLINE vector greatest_of_four(const vector four[4]) {
  return greater(greater(four[0], four[1]), greater(four[2], four[3]));
}

/* The first `count` lanes, from none to all. The others load as 0, and their memory is left alone.
 */
#if VECTOR_BYTES == 64
INLINE vector load_some(const real *source, int64_t count) {
  return PACKED(_mm512_maskz_loadu)((1U << count) - 1, source);
}

INLINE void store_some(real *target, vector value, int64_t count) {
  PACKED(_mm512_mask_storeu)(target, (1U << count) - 1, value);
}
#else
INLINE vector load_some(const real *source, int64_t count) {
  if (count == LANES) return load(source);
  vector value = {0};
  for (int k = 0; k < count && k < LANES; k++) value[k] = source[k];
  return value;
}

INLINE void store_some(real *target, vector value, int64_t count) {
  if (count == LANES) store(target, value);
  for (int k = 0; count < LANES && k < count; k++) target[k] = value[k];
}
#endif

/* Or else the compiler may load it again for each use. */
#if VECTOR_BYTES > 16
#define KEEP_IN_REGISTER(value) __asm__("" : "+v"(value))
#else
#define KEEP_IN_REGISTER(value) (void)(value)
#endif

INLINE void sum_lanes_of_four(const vector four[4], real sums[4]) {
#if VECTOR_BYTES == 64 && REAL_BYTES == 4
  const __m512 first = _mm512_unpacklo_ps(four[0], four[1]) + _mm512_unpackhi_ps(four[0], four[1]),
               second = _mm512_unpacklo_ps(four[2], four[3]) + _mm512_unpackhi_ps(four[2], four[3]),
               all =
                   _mm512_shuffle_ps(first, second, 0x44) + _mm512_shuffle_ps(first, second, 0xee);
  const __m256 half = _mm512_castps512_ps256(all) + _mm512_extractf32x8_ps(all, 1);
  _mm_storeu_ps(sums, _mm256_castps256_ps128(half) + _mm256_extractf128_ps(half, 1));
#elif VECTOR_BYTES == 32 && REAL_BYTES == 4
  const __m256 all =
      _mm256_hadd_ps(_mm256_hadd_ps(four[0], four[1]), _mm256_hadd_ps(four[2], four[3]));
  _mm_storeu_ps(sums, _mm256_castps256_ps128(all) + _mm256_extractf128_ps(all, 1));
#else
  for (int k = 0; k < 4; k++) sums[k] = sum_lanes(four[k]);
#endif
}

/* The soft threshold. NaN stays NaN. */
INLINE vector shrunk(vector value, vector threshold, bool nonnegative) {
  const vector capped = -greater(-value, -threshold);
  return value - (nonnegative ? capped : greater(capped, -threshold));
}

/* The first place of `wanted` among aligned, padded values; or 0. */
INLINE int32_t first_equal(const real *values, int64_t padded, real wanted) {
  enum { STRIDE = 4 };
  for (int64_t k = 0; k < padded; k += (int64_t)STRIDE * LANES) {
    const vector *group = (const vector *)(values + k);
    uint64_t found = 0;
    UNROLL
    for (int g = 0; g < STRIDE; g++) found |= equal_lanes(group[g], splat(wanted)) << (g * LANES);
    if (found) return (int32_t)(k + __builtin_ctzll(found));
  }
  return 0;
}

dt_residual_kernel KERNEL(residual);
dt_project_kernel KERNEL(project);

#endif
