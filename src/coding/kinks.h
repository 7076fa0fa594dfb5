/* Collects the codes along the lasso's path. */
#ifndef DT_CODING_KINKS_H
#define DT_CODING_KINKS_H

#include "coding/blocks.h"

/* Start it as {context, dictionary}. */
typedef struct dt_kinks {
  dt_context *context;
  const dt_dictionary *dictionary;
  const dt_cut *cut; /* if the signal has gaps */
  dt_status status;
  struct dt_kink *last;
  int64_t count, entries;
  double lambda; /* of the last */
} dt_kinks;

/* For `dt_homotopy.at_kink`, with a dt_kinks as the listener. It allocates. */
bool dt_hear_kink(void *listener, double lambda, const dt_code *code);

/* A column and a lambda for each kink: f64, in working memory. */
dt_status dt_gather_kinks(const dt_kinks *path, dt_sparse *codes, dt_matrix *lambdas);

#endif
