/* Reverse-mode differentiation. A Traced value wraps a plain one and belongs to a tape, which is a
 * Lua list. An operation that meets one runs on the plain values, wraps its results, and appends a
 * record that anchors them all. lua/dictum/autodiff/grad.lua walks the records backwards. */
#ifndef DT_BIND_TAPE_H
#define DT_BIND_TAPE_H

#include "autodiff/adjoints.h"
#include "bind/values.h"

enum { DT_MAX_RESULTS = 3 };

/* One record being walked. The plain arguments are on the stack from index 1, as for the body. */
typedef struct dt_pull {
  int record;    /* its stack index */
  int arguments; /* how many there are */
  int results;   /* the stack index of the first plain result */
  const dt_matrix
      *seeds[DT_MAX_RESULTS]; /* the entries; NULL for a result that the loss does not use */
} dt_pull;

/* How an operation treats traced arguments. One that has no rule refuses them. */
typedef struct dt_rule {
  void (*adjoint)(dt_call *call, const dt_pull *pull); /* NULL if the results are plain */
  int arguments; /* bit k - 1 lets argument k be traced; -1 lets all of them, also in a list */
  int results;   /* how many of the first results are traced; of several, not leading labels */
  /* Options that may be traced, in a table that is the third argument. The list ends with NULL. */
  const char *const *options;
} dt_rule;

/* For shapes, masks and indices, which do not vary smoothly and are not expected to. */
extern const dt_rule dt_plain_rule;

/* For a result that has the entries of the first argument in the same order. */
extern const dt_rule dt_copy_rule;

/* For a result whose transpose has them. */
extern const dt_rule dt_transpose_rule;

/* Runs the body of an operation, on the tape if an argument is traced. */
int dt_run_traced(dt_call *call);

/* The entries that an adjoint adds to for an argument; NULL if that is not traced. */
const dt_matrix *dt_gradient_of(dt_call *call, const dt_pull *pull, int argument);

/* The same for one of the rule's `options`; NULL too if it has no such option. */
const dt_matrix *dt_gradient_of_option(dt_call *call, const dt_pull *pull, const char *name);

/* For an adjoint on large arrays, which should not pass over them more than once. It writes
 * target = base + its part, in the `type` that it works in, and then ends the inflow. `base` is
 * NULL for zeros, and always unless it `can_add`. `target` has no data if the argument is not
 * traced. */
typedef struct dt_inflow {
  dt_matrix target;
  const dt_matrix *base, *pending;
} dt_inflow;

dt_inflow dt_begin_inflow(dt_call *call, const dt_pull *pull, int argument, dt_type type,
                          bool can_add);
void dt_end_inflow(dt_call *call, const dt_inflow *flow);

/* Adds the first seed as it is to the gradient of an argument with as many entries. */
void dt_pass_seed(dt_call *call, const dt_pull *pull, int argument);

/* Has the loss evaluated again, with the values of its decompositions parted by dt_part_values. */
void dt_ask_for_parting(dt_call *call, const dt_pull *pull);

#endif
