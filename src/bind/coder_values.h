/* What the bindings of coders share. Each takes a dictionary, signals and options. */
#ifndef DT_BIND_CODER_VALUES_H
#define DT_BIND_CODER_VALUES_H

#include "bind/tape.h"

#define DT_CODER "(D: MatrixLike, X: MatrixLike, options?: table): Sparse, Matrix, table"

#define DT_MASK_OPTION                                                                             \
  { "mask", "mask", NULL, "0 where X is missing, and may hold anything; or true, for its NaNs" }

#define DT_NONNEGATIVE_OPTION                                                                      \
  { "nonnegative", "boolean", "false", "keep the codes at 0 or above" }

#define DT_SELECTION_OPTION                                                                        \
  {                                                                                                \
    "selection", "textbook|order_recursive", "textbook",                                           \
        "take the atom most correlated with the residual, or the one that lowers the error most"   \
  }

/* The option `mask`, as dt_take_mask gives it. */
dt_presence dt_mask_option(dt_call *call, dt_matrix *signals);

/* An option that is a matrix, or whole numbers, in working memory; or NULL. */
const dt_matrix *dt_matrix_option(dt_call *call, const char *name);
const dt_matrix *dt_labels_option(dt_call *call, const char *name);

/* `sparsity`, `max_squared_error` and `selection`, for signals of this length. */
dt_omp_options dt_pursuit_options(dt_call *call, int64_t length);

typedef struct dt_coding {
  dt_dictionary dictionary;
  dt_matrix signals;
  dt_presence mask;
  dt_matrix costs; /* it has the type of the results */
  dt_sparse codes;
} dt_coding;

/* Reads the arguments, and pushes the row for the costs. The dictionary is at least of the type
 * `least`. */
dt_coding dt_begin_coding(dt_call *call, dt_type least);

/* Leaves the codes, the costs and the table of facts on top of the stack. */
int dt_end_coding(dt_call *call, const dt_coding *job);

typedef struct dt_coder_pull {
  dt_fit fit;
  dt_coder_seeds seeds;
  dt_coder_gradients into; /* of the two arguments, `lambda` and `weights` */
} dt_coder_pull;

/* `error_weight` is that of |x - Ds|^2 / 2 in the costs. */
dt_coder_pull dt_begin_coder_pull(dt_call *call, const dt_pull *pull, double error_weight);

/* For a coder that solves least squares on the atoms it chose. */
extern const dt_rule dt_pursuit_rule;

#endif
