/* Atoms together with what the coders need of them. The descriptor owns nothing. */
#ifndef DT_CODING_DICTIONARY_H
#define DT_CODING_DICTIONARY_H

#include "core/sparse.h"
#include "kernels/kernels.h"

typedef struct dt_dictionary {
  dt_matrix atoms; /* as given: f32 or f64, of any norm */
  double *norms;
  dt_unit_atoms unit;
} dt_dictionary;

/* The Gram matrix of this many f32 atoms takes 4 GB. */
enum { DT_MAX_ATOMS = 32768 };

/* Coders take signals in blocks of this many, whose correlations stay in the cache. */
enum { DT_SIGNAL_BLOCK = 48 };

/* Refuses atoms that cannot be a dictionary; else gives the bytes that one of `type` needs. */
dt_status dt_dictionary_size(dt_context *context, const dt_matrix *atoms, dt_type type,
                             size_t *size);

/* Copies `atoms` into aligned `storage` of that size, and prepares them. */
dt_status dt_dictionary_build(dt_context *context, const dt_matrix *atoms, dt_type type,
                              void *storage, dt_dictionary *dictionary);

/* Both steps, in working memory. */
dt_status dt_dictionary_new(dt_context *context, const dt_matrix *atoms, dt_type type,
                            dt_dictionary *dictionary);

/* Refuses signals of another length than the atoms. */
dt_status dt_check_signals(dt_context *context, const dt_matrix *atoms, const dt_matrix *signals);

/* The same, and refuses codes that are not atoms x signals. All three must be finite. */
dt_status dt_check_codes(dt_context *context, const dt_matrix *atoms, const dt_matrix *signals,
                         const dt_sparse *codes);

/* Up to DT_SIGNAL_BLOCK signals from `first`, with the type of `buffer`: a view if they have it
 * already, and otherwise a copy in `buffer`. */
dt_matrix dt_signal_block(const dt_matrix *signals, int64_t first, const dt_matrix *buffer);

/* Scales column j to norm 1, unless it is zero. Returns the norm that it had. */
double dt_normalise_column(const dt_matrix *matrix, int64_t j);

/* The same for every column. */
dt_status dt_normalise(dt_context *context, const dt_matrix *matrix);

#endif
