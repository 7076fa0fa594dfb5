/* One set's problem on the unit atoms, in float64. Its matrices are stored by rows, one for each
 * atom. */
#ifndef DT_CODING_JOINT_ROWS_H
#define DT_CODING_JOINT_ROWS_H

#include "coding/omp.h"
#include "coding/structured.h"

typedef struct dt_joint_rows {
  const dt_context *context;
  const dt_unit_atoms *atoms;
  int64_t width;           /* of a row */
  double *correlations;    /* D'X; may be overwritten */
  double energy;           /* |X|^2 */
  const int32_t *in_order; /* 0, 1, 2 and so on, for each atom */
  double *work;            /* with dt_joint_work entries */

  /* The answer: S = (G + diag(ridges))^-1 D'X on the `count` atoms in use. */
  int64_t count;
  int32_t *used;
  double *ridges;
} dt_joint_rows;

/* Keeps a system on unit atoms positive definite through rounding, when lambda does not. */
#define DT_LEAST_RIDGE 1e-12

static inline int64_t dt_joint_work(int64_t atoms, int64_t width) {
  return atoms * (3 * atoms + 5 * width + 8) + width;
}

void dt_pursue_jointly(dt_joint_rows *problem, const dt_omp_options *options);

/* `thresholds` has the weight of each row's norm. Returns the duality gap over |X|^2 / 2. */
double dt_shrink_jointly(dt_joint_rows *problem, const double *thresholds,
                         const dt_stopping *stopping);

/* The joint lasso's Hessian on its rows in use. */
typedef struct dt_joint_hessian {
  int64_t count, width;
  double *gram; /* its lower half is read; it has room for three such, and two more rows */
  const double *directions; /* the rows of S, scaled to norm 1 */
  const double *ridges;     /* each row's threshold over its norm */
} dt_joint_hessian;

/* Replaces the rows of `z` by the Hessian's inverse times them. `spare` has their size. */
void dt_solve_joint_hessian(const dt_context *context, const dt_joint_hessian *hessian, double *z,
                            double *spare);

#endif
