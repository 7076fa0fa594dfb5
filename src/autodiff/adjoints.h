/* The adjoint of each operation. Given `seed`, the gradient of a loss with respect to the result,
 * each adds the gradient with respect to an operand to `into`, which has that operand's shape. */
#ifndef DT_AUTODIFF_ADJOINTS_H
#define DT_AUTODIFF_ADJOINTS_H

#include "coding/forest.h"
#include "coding/joint.h"
#include "coding/lasso.h"
#include "core/elementwise.h"
#include "core/sparse.h"
#include "learning/fit.h"

/* entries.c. A seed of 0 always gives 0, so a branch that `where` passes over may hold NaN. */

/* The operand had the entries of the result in the same order. */
dt_status dt_pull_copy(dt_context *context, const dt_matrix *seed, double factor,
                       const dt_matrix *into);

dt_status dt_pull_unary(dt_context *context, dt_unary function, const dt_matrix *x,
                        const dt_matrix *seed, const dt_matrix *into);

/* `second` says that `into` belongs to b. Where a minimum or maximum is tied, each side gets half.
 */
dt_status dt_pull_binary(dt_context *context, dt_binary function, bool second, const dt_array *a,
                         const dt_array *b, const dt_array *seed, const dt_array *into);

/* The seed passes where the truth of `condition` is `wanted`. */
dt_status dt_pull_where(dt_context *context, const dt_array *condition, bool wanted,
                        const dt_array *seed, const dt_array *into);

/* reductions.c. Tied extremes share the seed, and a norm of 0 passes none. */

dt_status dt_pull_reduction(dt_context *context, dt_reduction reduction, const dt_matrix *x,
                            const dt_lines *lines, const dt_matrix *result, const dt_matrix *seed,
                            const dt_matrix *into);

dt_status dt_pull_cumulative_sum(dt_context *context, const dt_lines *lines, const dt_matrix *seed,
                                 const dt_matrix *into);

dt_status dt_pull_normalise(dt_context *context, const dt_matrix *x, const dt_matrix *seed,
                            const dt_matrix *into);

/* `order` is the second result of dt_sort. */
void dt_pull_sort(const dt_matrix *order, const dt_lines *lines, const dt_matrix *seed,
                  const dt_matrix *into);

/* algebra.c */

/* `into` is the selected part of the gradient. */
dt_status dt_pull_gather(dt_context *context, const dt_matrix *seed, const dt_part *into);

/* One factor of a product: `sparse` unless that is NULL. */
typedef struct dt_factor {
  dt_matrix dense;
  const dt_sparse *sparse;
} dt_factor;

/* For a product a b: `second` says that `into` belongs to b, and `other` is the other factor. */
dt_status dt_pull_product(dt_context *context, bool second, const dt_factor *other,
                          const dt_matrix *seed, const dt_matrix *into);

/* For x with a x = b and a square `a`. Either `into` may be NULL. */
dt_status dt_pull_solve(dt_context *context, const dt_matrix *a, const dt_matrix *x,
                        const dt_matrix *seed, const dt_matrix *into_a, const dt_matrix *into_b);

/* active.c */

typedef struct dt_coder_seeds {
  const dt_matrix *codes, *costs; /* either may be NULL */
  double error_weight;            /* of |x - Ds|^2 / 2 in the cost */
  double ridge;
} dt_coder_seeds;

/* Any of them may be NULL. */
typedef struct dt_coder_gradients {
  const dt_matrix *atoms, *signals, *lambda, *weights;
  const dt_matrix *second; /* the lasso's ridge, or the sparse-group lasso's l1 */
  const dt_matrix *bound;
} dt_coder_gradients;

/* For a coder that solves least squares on the atoms it chose. */
dt_status dt_pull_coder(dt_context *context, const dt_fit *fit, const dt_coder_seeds *seeds,
                        const dt_coder_gradients *into);

/* lasso.c, structured.c and joint.c */

dt_status dt_pull_lasso(dt_context *context, const dt_fit *fit, const dt_coder_seeds *seeds,
                        const dt_lasso_options *options, const dt_coder_gradients *into);

dt_status dt_pull_structured(dt_context *context, const dt_fit *fit, const dt_coder_seeds *seeds,
                             const dt_structure *structure, const dt_coder_gradients *into);

dt_status dt_pull_joint_lasso(dt_context *context, const dt_fit *fit, const dt_coder_seeds *seeds,
                              const dt_joint_options *options, const dt_coder_gradients *into);

/* For dt_shrink_groups, from its `result`. The operand's gradient is `into->signals`. */
dt_status dt_pull_shrink_groups(dt_context *context, const dt_structure *structure,
                                const dt_matrix *result, const dt_matrix *seed,
                                const dt_coder_gradients *into);

/* fused.c. The same for dt_fuse. */

void dt_pull_fuse(double t, const dt_matrix *result, const dt_matrix *seed,
                  const dt_coder_gradients *into);

/* llc.c */

/* For dt_llc, with each signal's neighbours held fixed. Its costs are |x - Ds|^2, and `ridge` is
 * relative, as in its options. */
dt_status dt_pull_llc(dt_context *context, const dt_fit *fit, const dt_coder_seeds *seeds,
                      int64_t neighbours, const dt_matrix *into_atoms,
                      const dt_matrix *into_signals);

#endif
