/* What all coders share: blocks of signals spread over threads, their correlations with the unit
 * atoms, and the gathering of each signal's code into one sparse matrix. */
#ifndef DT_CODING_BLOCKS_H
#define DT_CODING_BLOCKS_H

#include "coding/dictionary.h"
#include "coding/mask.h"

/* One signal's turn. Arrays of numbers have the dictionary's type. */
typedef struct dt_coding_task {
  int64_t column;
  const dt_unit_atoms *atoms; /* cut to the signal, if it has gaps */
  const void *signal;
  void *correlations; /* with the unit atoms; may be overwritten */
  void *work;         /* this thread's own, aligned */
  int32_t *indices;   /* receive the code over the unit atoms, in any order */
  void *values;
} dt_coding_task;

typedef struct dt_coder {
  /* Returns the number of atoms used. `cost` must not be finite if the signal is not. */
  int64_t (*code)(const void *settings, const dt_coding_task *task, double *cost);
  const void *settings;
  int64_t max_atoms, work_bytes;
  dt_presence mask; /* the signals are 0 in its gaps */
  /* In place of `code`, for `count` signals at once. That is at most DT_MOST_TOGETHER, and 1 with a
   * mask. */
  void (*code_several)(const void *settings, const dt_coding_task *tasks, int count, int64_t *sizes,
                       double *costs);
} dt_coder;

/* Each atom's norm on the entries that the signal has, then zeros to the padded count. */
void dt_norms_seen(const dt_dictionary *dictionary, const dt_unit_atoms *atoms, void *norms);

/* What turns a value for the unit atom that a signal sees into one for the given atom. */
static inline double dt_given_scale(const dt_dictionary *dictionary, const dt_cut *cut,
                                    int32_t atom) {
  const dt_matrix scales = {dictionary->atoms.type, 0, 0, cut ? cut->scales : NULL};
  return (cut ? dt_get(&scales, atom) : 1) / dictionary->norms[atom];
}

/* The costs show a bad signal, which saves a pass over all of them. */
dt_status dt_check_costs(dt_context *context, const dt_matrix *signals, const dt_matrix *costs);

/* Codes every signal. `codes` is made in working memory; `costs` has one entry for each signal. */
dt_status dt_code_signals(dt_context *context, const dt_dictionary *dictionary,
                          const dt_matrix *signals, const dt_coder *coder, dt_sparse *codes,
                          const dt_matrix *costs);

#endif
