#include "field/mean_field.h"

#include "core/threads.h"
#include "field/coupling.h"

#include <math.h>

static dt_status new_beliefs(dt_context *context, const dt_crf *crf, dt_matrix *beliefs) {
  return dt_matrix_zeros(context, DT_F64, crf->labels, crf->graph.nodes, beliefs);
}

/* beliefs = softmin(unary + messages). `softest`, unless it is NULL, receives each -log Z. */
static void believe(dt_context *context, const dt_crf *crf, const double *messages, double *beliefs,
                    double *softest) {
  const int64_t labels = crf->labels;
  DT_PARALLEL_FOR_STATIC(context, crf->graph.nodes * labels / 4096)
  for (int64_t i = 0; i < crf->graph.nodes; i++) {
    double *own = beliefs + i * labels;
    for (int64_t c = 0; c < labels; c++)
      own[c] = crf->energies.unary[c + i * labels] + messages[c + i * labels];
    const double least = dt_softmin(own, labels, own);
    if (softest) softest[i] = least;
  }
}

/* The beliefs before an iteration, kept for the way back. */
typedef struct trail {
  const double *beliefs;
  const struct trail *before;
} trail;

/* Leaves the last messages in `messages`, and a trail unless `last` is NULL. */
static dt_status iterate(dt_context *context, const dt_crf *crf,
                         const dt_inference_options *options, dt_inference *result,
                         dt_matrix *messages, const trail **last) {
  dt_matrix expected;
  DT_TRY(new_beliefs(context, crf, messages));
  DT_TRY(new_beliefs(context, crf, &expected));
  DT_TRY(new_beliefs(context, crf, &result->beliefs));
  double *now = messages->data;
  const double *target = expected.data;
  result->change = INFINITY;
  for (result->iterations = 0;
       result->iterations < options->iterations && result->change > options->tolerance;
       result->iterations++) {
    believe(context, crf, now, result->beliefs.data, NULL);
    DT_TRY(dt_couple(context, crf, result->beliefs.data, expected.data));
    double change = 0;
    for (int64_t k = 0; k < dt_count(messages); k++) {
      const double move = target[k] - now[k];
      change = fabs(move) > change ? fabs(move) : change;
      now[k] += (1 - options->damping) * move;
    }
    result->change = change;
    if (!last) continue;
    trail *next;
    DT_ALLOC(context, next, 1);
    *next = (trail){result->beliefs.data, *last};
    *last = next;
    DT_TRY(new_beliefs(context, crf, &result->beliefs));
  }
  return dt_poll(context);
}

dt_status dt_mean_field(dt_context *context, const dt_crf *crf, const dt_inference_options *options,
                        bool logs, dt_inference *result) {
  dt_matrix messages;
  double *softest;
  DT_TRY(iterate(context, crf, options, result, &messages, NULL));
  DT_ALLOC(context, softest, crf->graph.nodes);
  believe(context, crf, messages.data, result->beliefs.data, softest);
  for (int64_t i = 0; i < crf->graph.nodes; i++) {
    double *energies = dt_column(&messages, i), *beliefs = dt_column(&result->beliefs, i);
    for (int64_t c = 0; c < crf->labels; c++) {
      energies[c] += crf->energies.unary[c + i * crf->labels];
      if (logs) beliefs[c] = softest[i] - energies[c];
    }
    result->labels[i] = dt_least(energies, crf->labels) + 1;
  }
  return DT_OK;
}

/* Takes the gradient of beliefs, or of their logs, back to the energies under the softmin: adds it
 * to the unary gradient, and to `slopes` once that is scaled by `kept`. */
static void pull_softmin(const dt_crf *crf, const double *beliefs, bool logs, const double *seed,
                         double kept, double *slopes, const dt_energies *into) {
  const int64_t labels = crf->labels;
  for (int64_t first = 0; first < labels * crf->graph.nodes; first += labels) {
    double total = 0;
    for (int64_t k = first; k < first + labels; k++) total += logs ? seed[k] : seed[k] * beliefs[k];
    for (int64_t k = first; k < first + labels; k++) {
      const double slope = beliefs[k] * total - (logs ? seed[k] : seed[k] * beliefs[k]);
      into->unary[k] += slope;
      slopes[k] = kept * slopes[k] + (1 - kept) * slope;
    }
  }
}

dt_status dt_pull_mean_field(dt_context *context, const dt_crf *crf,
                             const dt_inference_options *options, bool logs, const dt_matrix *seed,
                             const dt_energies *into) {
  dt_inference forward;
  dt_matrix messages, given, slopes;
  const trail *last = NULL;
  DT_TRY(iterate(context, crf, options, &forward, &messages, &last));
  believe(context, crf, messages.data, forward.beliefs.data, NULL);
  DT_TRY(dt_clone(context, seed, DT_F64, &given));
  DT_TRY(new_beliefs(context, crf, &slopes));
  /* `slopes` is the gradient with respect to A q of the iteration at hand. */
  pull_softmin(crf, forward.beliefs.data, logs, given.data, options->damping, slopes.data, into);
  for (; last; last = last->before) {
    DT_TRY(dt_pull_coupling(context, crf, last->beliefs, slopes.data, into));
    DT_TRY(dt_couple(context, crf, slopes.data, given.data));
    pull_softmin(crf, last->beliefs, false, given.data, options->damping, slopes.data, into);
  }
  return DT_OK;
}

typedef struct conditionals {
  dt_matrix truth, messages, beliefs; /* the truth is one-hot */
  double *softest;
} conditionals;

static dt_status condition(dt_context *context, const dt_crf *crf, const int32_t *labels,
                           conditionals *given) {
  DT_TRY(new_beliefs(context, crf, &given->truth));
  DT_TRY(new_beliefs(context, crf, &given->messages));
  DT_TRY(new_beliefs(context, crf, &given->beliefs));
  DT_ALLOC(context, given->softest, crf->graph.nodes);
  for (int64_t i = 0; i < crf->graph.nodes; i++) {
    if (labels[i] > 0) dt_put(&given->truth, labels[i] - 1 + i * crf->labels, 1);
  }
  DT_TRY(dt_couple(context, crf, given->truth.data, given->messages.data));
  believe(context, crf, given->messages.data, given->beliefs.data, given->softest);
  return DT_OK;
}

dt_status dt_pseudolikelihood(dt_context *context, const dt_crf *crf, const int32_t *labels,
                              const dt_matrix *logs) {
  conditionals given;
  DT_TRY(condition(context, crf, labels, &given));
  for (int64_t i = 0; i < crf->graph.nodes; i++) {
    const int64_t k = labels[i] - 1 + i * crf->labels;
    dt_put(logs, i,
           labels[i] == 0 ? 0
                          : given.softest[i] - crf->energies.unary[k] - dt_get(&given.messages, k));
  }
  return DT_OK;
}

dt_status dt_pull_pseudolikelihood(dt_context *context, const dt_crf *crf, const int32_t *labels,
                                   const dt_matrix *seed, const dt_energies *into) {
  conditionals given;
  dt_matrix picked, slopes;
  DT_TRY(condition(context, crf, labels, &given));
  DT_TRY(new_beliefs(context, crf, &picked));
  DT_TRY(new_beliefs(context, crf, &slopes));
  for (int64_t i = 0; i < crf->graph.nodes; i++) {
    if (labels[i] > 0) dt_put(&picked, labels[i] - 1 + i * crf->labels, dt_get(seed, i));
  }
  pull_softmin(crf, given.beliefs.data, true, picked.data, 0, slopes.data, into);
  return dt_pull_coupling(context, crf, given.truth.data, slopes.data, into);
}
