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

/* For dt_scatter_add of columns with so many `rows`. */
void dt_pull_scatter_add(const int32_t *places, int64_t rows, const dt_matrix *seed,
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

/* decompositions.c. Any seed but that of the root or the pseudo-inverse may be NULL.
 *
 * The adjoints of vectors divide by the gaps between their values. At a repeated value a loss may
 * still be smooth, but the seeds no longer hold enough to give its gradient. So the values are then
 * parted by a hair, which decomposes a matrix nearby, and the loss is evaluated again. */

/* Whether the sorted `values` are too close for those adjoints; `singular` ones, to 0 too. */
bool dt_values_repeat(const dt_matrix *values, bool singular);

/* Parts f64 values, which rise, or fall if they are `singular`. */
void dt_part_values(const dt_matrix *values, bool singular);

/* `parts` and `seeds` are of u, the values and v. */
dt_status dt_pull_svd(dt_context *context, const dt_matrix *const parts[3],
                      const dt_matrix *const seeds[3], const dt_matrix *into);

/* Of the values and the vectors. As for the root, only the lower half of `into` gets anything. */
dt_status dt_pull_eigen(dt_context *context, const dt_matrix *const parts[2],
                        const dt_matrix *const seeds[2], const dt_matrix *into);

dt_status dt_pull_lower_root(dt_context *context, const dt_matrix *root, const dt_matrix *seed,
                             const dt_matrix *into);

/* Of q and r. The first columns of `a` must be independent. */
dt_status dt_pull_qr(dt_context *context, const dt_matrix *a, const dt_matrix *const parts[2],
                     const dt_matrix *const seeds[2], const dt_matrix *into);

/* It holds along changes that keep the rank. */
dt_status dt_pull_pseudo_inverse(dt_context *context, const dt_matrix *a, const dt_matrix *inverse,
                                 const dt_matrix *seed, const dt_matrix *into);

/* Singular values of 0 pass nothing, which gives the subgradient of least norm. */
dt_status dt_pull_nuclear_norm(dt_context *context, const dt_matrix *a, double seed,
                               const dt_matrix *into);

dt_status dt_pull_log_determinant(dt_context *context, const dt_matrix *a, double seed,
                                  const dt_matrix *into);

/* For x = a^+ b, where `a` is not square. Either `into` may be NULL. */
dt_status dt_pull_least_squares(dt_context *context, const dt_matrix *a, const dt_matrix *b,
                                const dt_matrix *seed, const dt_matrix *into_a,
                                const dt_matrix *into_b);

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
