/* Adjoints of matrix decompositions, in float64. A bar marks a seed in the formulas, as in U_. */
#include "autodiff/adjoints.h"

#include "core/factor.h"
#include "core/product.h"

#include <math.h>

/* Parting by h costs an error of h, and leaves one of epsilon / h. */
static const double HAIR = 1e-8, F32_HAIR = 1e-5;

static dt_status times(dt_context *context, const dt_matrix *a, const dt_matrix *b, dt_turn turn,
                       dt_matrix *result) {
  DT_TRY(dt_matrix_new(context, DT_F64, turn == DT_TURN_FIRST ? a->cols : a->rows,
                       turn == DT_TURN_SECOND ? b->rows : b->cols, result));
  return dt_product(context, a, b, turn, result);
}

/* into += factor a b */
static dt_status add_product(dt_context *context, double factor, const dt_matrix *a,
                             const dt_matrix *b, dt_turn turn, const dt_matrix *into) {
  const dt_block *mark = context->blocks;
  dt_matrix product;
  DT_TRY(times(context, a, b, turn, &product));
  DT_TRY(dt_pull_copy(context, &product, factor, into));
  dt_release(context, mark);
  return DT_OK;
}

static dt_status turn_over(dt_context *context, const dt_matrix *a, dt_matrix *turned) {
  DT_TRY(dt_matrix_new(context, a->type, a->cols, a->rows, turned));
  return dt_transpose(context, a, turned);
}

/* A copy in f64, or zeros. */
static dt_status own_seed(dt_context *context, const dt_matrix *seed, const dt_matrix *like,
                          dt_matrix *copy) {
  return seed ? dt_clone(context, seed, DT_F64, copy)
              : dt_matrix_zeros(context, DT_F64, DT_SHAPE_OF(like), copy);
}

static double *at(const dt_matrix *matrix, int64_t i, int64_t j) {
  return (double *)matrix->data + i + j * matrix->rows;
}

/* Values that repeat pass nothing; the loss is then evaluated again, with parted ones. */
static double quotient(double above, double below) { return below == 0 ? 0 : above / below; }

static double scale_of(const dt_matrix *values) {
  const int64_t count = dt_count(values);
  const double most =
      count > 0 ? fmax(fabs(dt_get(values, 0)), fabs(dt_get(values, count - 1))) : 0;
  return most > 0 ? most : 1;
}

bool dt_values_repeat(const dt_matrix *values, bool singular) {
  const int64_t count = dt_count(values);
  const double least = (values->type == DT_F32 ? F32_HAIR : HAIR) * scale_of(values);
  for (int64_t k = 1; k < count; k++) {
    if (fabs(dt_get(values, k) - dt_get(values, k - 1)) < least) return true;
  }
  return singular && count > 0 && dt_get(values, count - 1) < least;
}

void dt_part_values(const dt_matrix *values, bool singular) {
  const int64_t count = dt_count(values);
  const double hair = HAIR * scale_of(values);
  double below = singular ? 0 : -INFINITY;
  for (int64_t k = 0; k < count; k++) {
    double *value = at(values, 0, singular ? count - 1 - k : k);
    below = *value = fmax(*value, below + hair);
  }
}

/* Gives W'W_, and (I - W W') W_ / s, which is 0 for a square W. */
static dt_status split_seed(dt_context *context, const dt_matrix *vectors, const dt_matrix *seed,
                            const dt_matrix *values, dt_matrix *inside, dt_matrix *outside) {
  DT_TRY(own_seed(context, seed, vectors, outside));
  DT_TRY(times(context, vectors, outside, DT_TURN_FIRST, inside));
  if (vectors->rows == vectors->cols) return dt_fill(context, outside, 0, 0);
  DT_TRY(add_product(context, -1, vectors, inside, DT_AS_IS, outside));
  for (int64_t j = 0; j < outside->cols; j++) {
    const double factor = quotient(1, dt_get(values, j));
    for (int64_t i = 0; i < outside->rows; i++) *at(outside, i, j) *= factor;
  }
  return DT_OK;
}

/* U M V' + (I - UU') U_ S^-1 V' + U S^-1 V_' (I - VV'). With a = U'U_ - U_'U and b likewise of V, M
 * has s_ on its diagonal, and elsewhere (a + b) / 2 (s_j - s_i) + (a - b) / 2 (s_j + s_i). */
dt_status dt_pull_svd(dt_context *context, const dt_matrix *const parts[3],
                      const dt_matrix *const seeds[3], const dt_matrix *into) {
  const dt_matrix *u = parts[0], *values = parts[1], *v = parts[2];
  dt_matrix of_u, past_u, of_v, past_v, middle;
  DT_TRY(split_seed(context, u, seeds[0], values, &of_u, &past_u));
  DT_TRY(split_seed(context, v, seeds[2], values, &of_v, &past_v));
  DT_TRY(dt_matrix_new(context, DT_F64, u->cols, u->cols, &middle));
  for (int64_t j = 0; j < middle.cols; j++) {
    for (int64_t i = 0; i < middle.rows; i++) {
      const double a = *at(&of_u, i, j) - *at(&of_u, j, i), b = *at(&of_v, i, j) - *at(&of_v, j, i);
      const double s_i = dt_get(values, i), s_j = dt_get(values, j);
      *at(&middle, i, j) = (quotient(a + b, s_j - s_i) + quotient(a - b, s_j + s_i)) / 2;
    }
    if (seeds[1]) *at(&middle, j, j) = dt_get(seeds[1], j);
  }
  DT_TRY(add_product(context, 1, u, &middle, DT_AS_IS, &past_u));
  DT_TRY(add_product(context, 1, &past_u, v, DT_TURN_SECOND, into));
  return seeds[2] ? add_product(context, 1, u, &past_v, DT_TURN_SECOND, into) : DT_OK;
}

/* An entry below the diagonal stands for its mirror image too. */
static dt_status add_to_lower_half(dt_context *context, const dt_matrix *whole,
                                   const dt_matrix *into) {
  for (int64_t j = 0; j < whole->cols; j++) {
    for (int64_t i = 0; i < j; i++) {
      *at(whole, j, i) += *at(whole, i, j);
      *at(whole, i, j) = 0;
    }
  }
  return dt_pull_copy(context, whole, 1, into);
}

/* V M V', where M has the values' seed on its diagonal, and elsewhere (V'V_)_ij / (value_j -
 * value_i). */
dt_status dt_pull_eigen(dt_context *context, const dt_matrix *const parts[2],
                        const dt_matrix *const seeds[2], const dt_matrix *into) {
  const dt_matrix *values = parts[0], *vectors = parts[1];
  dt_matrix seed, middle, left, whole;
  DT_TRY(own_seed(context, seeds[1], vectors, &seed));
  DT_TRY(times(context, vectors, &seed, DT_TURN_FIRST, &middle));
  for (int64_t j = 0; j < middle.cols; j++) {
    for (int64_t i = 0; i < j; i++) {
      const double turning = *at(&middle, i, j) - *at(&middle, j, i);
      *at(&middle, i, j) = *at(&middle, j, i) =
          quotient(turning, 2 * (dt_get(values, j) - dt_get(values, i)));
    }
    *at(&middle, j, j) = seeds[0] ? dt_get(seeds[0], j) : 0;
  }
  DT_TRY(times(context, vectors, &middle, DT_AS_IS, &left));
  DT_TRY(times(context, &left, vectors, DT_TURN_SECOND, &whole));
  return add_to_lower_half(context, &whole, into);
}

/* Copies the lower half over the upper. */
static void mirror(const dt_matrix *matrix) {
  for (int64_t j = 0; j < matrix->cols; j++) {
    for (int64_t i = 0; i < j; i++) *at(matrix, i, j) = *at(matrix, j, i);
  }
}

/* L^-T M L^-1 / 2, where M mirrors the lower half of L'L_. */
dt_status dt_pull_lower_root(dt_context *context, const dt_matrix *root, const dt_matrix *seed,
                             const dt_matrix *into) {
  dt_matrix middle, upper, once, turned, twice, whole;
  DT_TRY(times(context, root, seed, DT_TURN_FIRST, &middle));
  mirror(&middle);
  DT_TRY(turn_over(context, root, &upper));
  DT_TRY(dt_solve(context, &upper, &middle, &once));
  DT_TRY(turn_over(context, &once, &turned));
  DT_TRY(dt_solve(context, &upper, &turned, &twice));
  DT_TRY(dt_matrix_zeros(context, DT_F64, DT_SHAPE_OF(root), &whole));
  DT_TRY(dt_pull_copy(context, &twice, 0.5, &whole));
  return add_to_lower_half(context, &whole, into);
}

/* With A = [X Y] and R = [U V], where U is square, Y gets Q V_. X gets (G + Q M) U^-T, where G = Q_
 * + Y V_' and M mirrors the lower half of U U_' - G'Q. */
dt_status dt_pull_qr(dt_context *context, const dt_matrix *a, const dt_matrix *const parts[2],
                     const dt_matrix *const seeds[2], const dt_matrix *into) {
  const dt_matrix *q = parts[0], *r = parts[1];
  const int64_t rank = q->cols, rest = a->cols - rank;
  dt_matrix g, of_r, middle, turned, solved, back;
  DT_TRY(own_seed(context, seeds[0], q, &g));
  DT_TRY(own_seed(context, seeds[1], r, &of_r));
  const dt_matrix u = dt_columns(r, 0, rank), of_u = dt_columns(&of_r, 0, rank),
                  y = dt_columns(a, rank, rest), of_v = dt_columns(&of_r, rank, rest),
                  into_x = dt_columns(into, 0, rank), into_y = dt_columns(into, rank, rest);
  DT_TRY(add_product(context, 1, q, &of_v, DT_AS_IS, &into_y));
  DT_TRY(add_product(context, 1, &y, &of_v, DT_TURN_SECOND, &g));
  DT_TRY(times(context, &u, &of_u, DT_TURN_SECOND, &middle));
  DT_TRY(add_product(context, -1, &g, q, DT_TURN_FIRST, &middle));
  mirror(&middle);
  DT_TRY(add_product(context, 1, q, &middle, DT_AS_IS, &g));
  DT_TRY(turn_over(context, &g, &turned));
  DT_TRY(dt_solve(context, &u, &turned, &solved));
  DT_TRY(turn_over(context, &solved, &back));
  return dt_pull_copy(context, &back, 1, &into_x);
}

/* With P the inverse and H the transpose of its seed: -P' H' P' + (I - AP) H PP' + P'P H (I - PA).
 * Each product that is formed is as large as A, or square in its shorter side. */
static dt_status pull_tall_inverse(dt_context *context, const dt_matrix *a, const dt_matrix *p,
                                   const dt_matrix *seed, const dt_matrix *into) {
  dt_matrix h, pp, left, inner, pa, ph, right;
  DT_TRY(turn_over(context, seed, &h));
  DT_TRY(times(context, p, p, DT_TURN_SECOND, &pp));
  DT_TRY(times(context, &h, &pp, DT_AS_IS, &left));
  DT_TRY(dt_pull_copy(context, &left, 1, into));
  DT_TRY(times(context, p, &left, DT_AS_IS, &inner));
  DT_TRY(add_product(context, -1, a, &inner, DT_AS_IS, into));
  DT_TRY(times(context, p, a, DT_AS_IS, &pa));
  DT_TRY(times(context, p, &h, DT_AS_IS, &ph));
  DT_TRY(dt_clone(context, &ph, DT_F64, &right));
  DT_TRY(add_product(context, -1, &ph, &pa, DT_AS_IS, &right));
  DT_TRY(add_product(context, -1, seed, p, DT_TURN_SECOND, &right));
  return add_product(context, 1, p, &right, DT_TURN_FIRST, into);
}

dt_status dt_pull_pseudo_inverse(dt_context *context, const dt_matrix *a, const dt_matrix *inverse,
                                 const dt_matrix *seed, const dt_matrix *into) {
  if (a->rows >= a->cols) return pull_tall_inverse(context, a, inverse, seed, into);
  dt_matrix tall, its_inverse, its_seed, gradient, back;
  DT_TRY(turn_over(context, a, &tall));
  DT_TRY(turn_over(context, inverse, &its_inverse));
  DT_TRY(turn_over(context, seed, &its_seed));
  DT_TRY(dt_matrix_zeros(context, DT_F64, a->cols, a->rows, &gradient));
  DT_TRY(pull_tall_inverse(context, &tall, &its_inverse, &its_seed, &gradient));
  DT_TRY(turn_over(context, &gradient, &back));
  return dt_pull_copy(context, &back, 1, into);
}

dt_status dt_pull_least_squares(dt_context *context, const dt_matrix *a, const dt_matrix *b,
                                const dt_matrix *seed, const dt_matrix *into_a,
                                const dt_matrix *into_b) {
  dt_matrix inverse, of_inverse;
  DT_TRY(dt_pseudo_inverse(context, a, dt_rank_tolerance(a), &inverse));
  if (into_b) DT_TRY(add_product(context, 1, &inverse, seed, DT_TURN_FIRST, into_b));
  if (!into_a) return DT_OK;
  DT_TRY(times(context, seed, b, DT_TURN_SECOND, &of_inverse));
  return dt_pull_pseudo_inverse(context, a, &inverse, &of_inverse, into_a);
}

/* U V' */
dt_status dt_pull_nuclear_norm(dt_context *context, const dt_matrix *a, double seed,
                               const dt_matrix *into) {
  dt_matrix u, values, vt;
  DT_TRY(dt_svd(context, a, &u, &values, &vt));
  for (int64_t k = 0; k < u.cols; k++) {
    const dt_matrix column = dt_columns(&u, k, 1);
    if (dt_get(&values, k) <= dt_rank_tolerance(a) * dt_get(&values, 0))
      DT_TRY(dt_fill(context, &column, 0, 0));
  }
  return add_product(context, seed, &u, &vt, DT_AS_IS, into);
}

/* A^-T */
dt_status dt_pull_log_determinant(dt_context *context, const dt_matrix *a, double seed,
                                  const dt_matrix *into) {
  dt_matrix turned, identity, inverse;
  DT_TRY(turn_over(context, a, &turned));
  DT_TRY(dt_matrix_zeros(context, DT_F64, DT_SHAPE_OF(a), &identity));
  for (int64_t k = 0; k < a->rows; k++) *at(&identity, k, k) = 1;
  DT_TRY(dt_solve(context, &turned, &identity, &inverse));
  return dt_pull_copy(context, &inverse, seed, into);
}
