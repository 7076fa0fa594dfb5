/* What the adjoints of exact coders share. Near a signal the atoms in use, A, stay the same, and
 * the code is a smooth minimum on them, with the Hessian H = D_A'D_A + that of the penalty. With e
 * = x - D s, g the seed of the code, and r that of |e|^2 / 2,
 *
 *   b = H^-1 g_A,   v = D_A b
 *   dLoss/dD_A = e (b - r s)' - v s',   dLoss/dx = v + r e
 *
 * and a weight of the penalty gets -b' times the gradient of its term. A cost that the code
 * minimises needs no system, since the code's own change does not count. */
#ifndef DT_AUTODIFF_ACTIVE_H
#define DT_AUTODIFF_ACTIVE_H

#include "autodiff/adjoints.h"

/* Both are in working memory, and 0 where there is no seed. */
typedef struct dt_active_seeds {
  double *entries; /* for each stored entry of the codes: g, and then b */
  double *errors;  /* r for each signal */
} dt_active_seeds;

dt_status dt_gather_seeds(dt_context *context, const dt_fit *fit, const dt_coder_seeds *seeds,
                          dt_active_seeds *active);

typedef struct dt_curvature {
  double ridge;
  /* Adds more to the lower half of signal j's Hessian, which is stored by rows; or NULL. */
  void (*add)(const void *task, int worker, int64_t j, double *hessian);
  const void *task;
} dt_curvature;

/* Replaces g by b. An atom that repeats the others gets 0. It has up to `context->threads` workers.
 */
dt_status dt_solve_active(dt_context *context, const dt_fit *fit, const dt_curvature *curvature,
                          double *entries);

/* Adds the gradients of the atoms and the signals. */
dt_status dt_pull_fit(dt_context *context, const dt_fit *fit, const dt_active_seeds *active,
                      const dt_coder_gradients *into);

static inline void dt_add_entry(const dt_matrix *into, int64_t place, double slope) {
  if (into) dt_put(into, place, dt_get(into, place) + slope);
}

#endif
