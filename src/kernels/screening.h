/* The nearest centres, found exactly after a first look in 8 bits.
 *
 * A signal x is s (p + e) and a centre c is t (q + f), where p and q are whole numbers. Then
 *
 *   x'c <= s t p'q + s |e| |c| + s |p| t |f|
 *
 * which bounds each distance from below, and leaves only a few centres in doubt. p and q have norms
 * of at most DT_SCREEN_NORM, so p'q fits into 16 bits, and it does no harm that its partial sums
 * wrap. */
#ifndef DT_KERNELS_SCREENING_H
#define DT_KERNELS_SCREENING_H

#include "core/matrix.h"

#include <math.h>

/* The processor multiplies pairs of p + DT_SCREEN_SHIFT by pairs of q, and clips their sum to 16
 * bits. */
enum {
  DT_SCREEN_NORM = 181,
  DT_SCREEN_SHIFT = 128,
  DT_MOST_P = 127,
  DT_MOST_Q = 64,
  DT_SCREEN_PANEL = 64
};

/* The share of |x|^2 + |c|^2 that is allowed for rounding. */
#define DT_SCREEN_SLACK 1e-5

/* 1 / s or 1 / t, for a vector of this length, norm and greatest entry. */
static inline double dt_screen_scale(int64_t length, double norm, double greatest, int most) {
  const double by_norm = (DT_SCREEN_NORM - sqrt((double)length) / 2) / norm,
               by_entry = most / greatest;
  return by_norm < by_entry ? by_norm : by_entry;
}

/* Lists are aligned, and padded to whole panels. */
typedef struct dt_screen {
  dt_matrix centres;
  int64_t padded;
  int8_t *panels;  /* of q: for each pair of rows, the two entries of each of a panel's centres */
  int16_t *starts; /* -DT_SCREEN_SHIFT times the sum of q */
  void *gains, *norms, *errors; /* twice t, |c| and DT_SCREEN_NORM t |f| */
  void *offsets;                /* -|c|^2, with slack; or in the padding -infinity */
} dt_screen;

static inline int64_t dt_screen_bytes(const dt_screen *screen, int64_t signals) {
  return (2 * signals + 12) * screen->padded +
         (2 * signals + 1) * dt_round_up(screen->centres.rows, DT_ALIGNMENT) + 32 * signals;
}

/* Gives labels from 1 and squared distances. It leaves a label as it is if the look does not help,
 * as on a processor without those products. `work` is aligned, with dt_screen_bytes. */
typedef void dt_screen_kernel(const dt_screen *screen, const dt_matrix *signals, void *work,
                              int32_t *labels, void *distances);

#endif
