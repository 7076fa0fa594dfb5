/* With g an atom's coefficients, let E be what the other atoms leave of the signals that use it.
 * The atom becomes E g, or E's leading singular vector, scaled to norm 1; and g becomes E'd.
 *
 * If each atom has few users, the residuals of all the signals are kept up to date. With many,
 * writing those costs the most, so E is left as X - D S and both products are taken term by term
 * (Rubinstein, Zibulevsky and Elad 2008). */
#include "learning/ksvd.h"

#include "core/cluster.h"
#include "core/factor.h"
#include "core/product.h"
#include "kernels/kernels.h"
#include "learning/masked.h"
#include "learning/replace.h"

#include <math.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

typedef struct sweep {
  const dt_real_kernels *kernels;
  dt_fit fit;          /* its atoms and codes change */
  dt_matrix residuals; /* or no data */
  int64_t *starts;     /* atom k has the users and places from starts[k] up to starts[k + 1] */
  int32_t *users, *all_atoms;
  int64_t *places;     /* of their coefficients among the codes */
  dt_matrix own;       /* the atom's coefficients */
  dt_matrix mix;       /* an entry for each atom */
  dt_matrix direction; /* the next atom, in f64 */
  dt_matrix fresh;     /* the same in the atoms' type */
} sweep;

/* direction += sign times the listed columns, weighted. Short runs are summed in their own type. */
static void add_columns(const sweep *state, const dt_matrix *columns, const int32_t *indices,
                        const dt_matrix *weights, int64_t count, double sign) {
  enum { RUN = 64 };
  for (int64_t first = 0; first < count; first += RUN) {
    void *sum = memset(state->fresh.data, 0, dt_bytes(&state->fresh));
    state->kernels->residual(columns->data, columns->rows, indices + first,
                             dt_entry(weights, first), dt_min(RUN, count - first), sum, sum);
    state->kernels->accumulate(state->direction.data, -sign, sum, columns->rows);
  }
}

/* The users lie far apart, so the processor is told of them before they are needed. */
INLINE void fetch_soon(const sweep *state, int64_t entry) {
  enum { MOST_BYTES = 1024 };
  const char *column = dt_column(state->residuals.data ? &state->residuals : &state->fit.signals,
                                 state->users[entry]);
  for (int64_t b = 0; b < dt_min(MOST_BYTES, (int64_t)dt_bytes(&state->fresh)); b += DT_ALIGNMENT)
    __builtin_prefetch(column + b, 0, 2);
}

/* The same for their codes, in two stages, since a code's place must itself be fetched first. */
INLINE void fetch_code_soon(const sweep *state, int64_t entry, const dt_matrix *values) {
  enum { AHEAD = 8 };
  const dt_sparse *codes = &state->fit.codes;
  if (entry + AHEAD + AHEAD >= state->starts[codes->rows]) return;
  __builtin_prefetch(codes->starts + state->users[entry + AHEAD + AHEAD]);
  const int64_t first = codes->starts[state->users[entry + AHEAD]];
  __builtin_prefetch(codes->indices + first);
  __builtin_prefetch(dt_entry(values, first));
}

/* mix = S g. Atom k's own coefficients have been taken out of S. Inlined for each type. */
INLINE void mix_codes(const sweep *state, int64_t k, dt_type type) {
  const dt_sparse codes = state->fit.codes;
  const dt_matrix values = {type, 0, 0, codes.values}, own = {type, 0, 0, state->own.data};
  double *mix = memset(state->mix.data, 0, codes.rows * sizeof *mix);
  for (int64_t u = state->starts[k]; u < state->starts[k + 1]; u++) {
    const double value = dt_get(&own, u - state->starts[k]);
    fetch_code_soon(state, u, &values);
    fetch_soon(state, u);
    for (int64_t e = codes.starts[state->users[u]]; e < codes.starts[state->users[u] + 1]; e++)
      mix[codes.indices[e]] += value * dt_get(&values, e);
  }
}

/* g = X'd - S'(D'd), given those two products in `own` and `along`. */
INLINE void refit_codes(const sweep *state, int64_t k, dt_type type, void *along) {
  const dt_sparse codes = state->fit.codes;
  const dt_matrix values = {type, 0, 0, codes.values}, own = {type, 0, 0, state->own.data},
                  overlaps = {type, 0, 0, along};
  for (int64_t u = state->starts[k]; u < state->starts[k + 1]; u++) {
    double value = dt_get(&own, u - state->starts[k]);
    fetch_code_soon(state, u, &values);
    for (int64_t e = codes.starts[state->users[u]]; e < codes.starts[state->users[u] + 1]; e++)
      value -= dt_get(&values, e) * dt_get(&overlaps, codes.indices[e]);
    dt_put(&values, state->places[u], value);
  }
}

static dt_status power_step(dt_context *context, const sweep *state, int64_t k,
                            const dt_matrix *typed_mix) {
  const dt_matrix *atoms = &state->fit.atoms;
  const int64_t count = state->starts[k + 1] - state->starts[k];
  memset(state->direction.data, 0, dt_bytes(&state->direction));
  if (state->residuals.data) {
    double squares = 0;
    for (int64_t u = 0; u < count; u++) squares += dt_get(&state->own, u) * dt_get(&state->own, u);
    state->kernels->accumulate(state->direction.data, squares, dt_column(atoms, k), atoms->rows);
  } else {
    if (atoms->type == DT_F32) {
      mix_codes(state, k, DT_F32);
    } else {
      mix_codes(state, k, DT_F64);
    }
    DT_TRY(dt_copy(context, &state->mix, typed_mix));
    add_columns(state, atoms, state->all_atoms, typed_mix, atoms->cols, -1);
  }
  add_columns(state, state->residuals.data ? &state->residuals : &state->fit.signals,
              state->users + state->starts[k], &state->own, count, 1);
  return dt_cluster_sum(context, state->direction.data, atoms->rows);
}

/* From the smaller of E's two Gram matrices. Its sign is the one nearer to the old atom. */
static dt_status singular_vector(dt_context *context, const sweep *state, int64_t k) {
  const dt_block *mark = context->blocks;
  const dt_matrix atom = dt_columns(&state->fit.atoms, k, 1);
  const int64_t first = state->starts[k], users = state->starts[k + 1] - first;
  dt_matrix target, gram, leading;
  DT_TRY(dt_matrix_zeros(context, DT_F64, atom.rows, users, &target));
  for (int64_t u = 0; u < users; u++) {
    double *column = dt_column(&target, u);
    state->kernels->accumulate(column, 1, dt_column(&state->residuals, state->users[first + u]),
                               atom.rows);
    state->kernels->accumulate(column, dt_get(&state->own, u), atom.data, atom.rows);
  }
  const bool wide = users >= atom.rows;
  const int64_t side = wide ? atom.rows : users;
  DT_TRY(dt_matrix_new(context, DT_F64, side, side, &gram));
  DT_TRY(dt_product(context, &target, &target, wide ? DT_TURN_SECOND : DT_TURN_FIRST, &gram));
  DT_TRY(dt_top_eigenvector(context, &gram, &leading));
  DT_TRY(wide ? dt_copy(context, &leading, &state->direction)
              : dt_product(context, &target, &leading, DT_AS_IS, &state->direction));

  double *direction = state->direction.data, overlap = 0;
  for (int64_t i = 0; i < atom.rows; i++) overlap += direction[i] * dt_get(&atom, i);
  for (int64_t i = 0; overlap < 0 && i < atom.rows; i++) direction[i] = -direction[i];
  dt_release(context, mark);
  return DT_OK;
}

/* With a mask there is no singular vector, so the exact form alternates this often. */
enum { EXACT_ROUNDS = 12 };

static dt_status update_masked(dt_context *context, const sweep *state, int64_t k, bool exact) {
  const dt_matrix values = dt_sparse_values(&state->fit.codes);
  const int64_t first = state->starts[k], count = state->starts[k + 1] - first;
  const dt_masked_atom turn = {dt_columns(&state->fit.atoms, k, 1),
                               {values.type, count, 1, state->own.data},
                               state->residuals,
                               state->users + first,
                               state->fit.mask};
  DT_TRY(dt_refit_masked(context, &turn, exact ? EXACT_ROUNDS : 1));
  for (int64_t u = 0; u < count; u++)
    dt_put(&values, state->places[first + u], dt_get(&state->own, u));
  return DT_OK;
}

/* `spare` has an entry of the atoms' type for each of them. */
static dt_status update_atom(dt_context *context, const sweep *state, int64_t k, bool exact,
                             const dt_matrix *spare) {
  const dt_matrix *atoms = &state->fit.atoms, values = dt_sparse_values(&state->fit.codes),
                  atom = dt_columns(atoms, k, 1);
  const int64_t first = state->starts[k], count = state->starts[k + 1] - first;
  if (count == 0 && !context->cluster) return DT_OK;
  for (int64_t u = 0; u < count; u++) {
    dt_put(&state->own, u, dt_get(&values, state->places[first + u]));
    dt_put(&values, state->places[first + u], 0);
  }
  if (state->fit.mask) return update_masked(context, state, k, exact);
  DT_TRY(exact ? singular_vector(context, state, k) : power_step(context, state, k, spare));
  const bool moved = dt_normalise_column(&state->direction, 0) > 0;
  DT_TRY(dt_copy(context, moved ? &state->direction : &atom, &state->fresh));
  if (state->residuals.data) {
    for (int64_t u = 0; u < count; u++) {
      void *residual = dt_column(&state->residuals, state->users[first + u]);
      dt_put(&values, state->places[first + u],
             state->kernels->exchange(residual, atom.data, dt_get(&state->own, u),
                                      state->fresh.data, atom.rows));
    }
  } else {
    state->kernels->project(state->fit.signals.data, atom.rows, state->users + first, count,
                            state->fresh.data, state->own.data);
    state->kernels->project(atoms->data, atom.rows, state->all_atoms, atoms->cols,
                            state->fresh.data, spare->data);
    if (atoms->type == DT_F32) {
      refit_codes(state, k, DT_F32, spare->data);
    } else {
      refit_codes(state, k, DT_F64, spare->data);
    }
  }
  return dt_copy(context, &state->fresh, &atom);
}

/* Copies the codes, scaled for unit atoms, and lists each atom's users. */
static dt_status list_users(dt_context *context, const dt_sparse *codes, const double *norms,
                            sweep *state) {
  const dt_matrix given = dt_sparse_values(codes);
  dt_matrix values;
  DT_TRY(dt_matrix_new(context, given.type, DT_SHAPE_OF(&given), &values));
  state->fit.codes.values = values.data;
  DT_ALLOC(context, state->starts, codes->rows + 2);
  DT_ALLOC(context, state->users, given.rows);
  DT_ALLOC(context, state->places, given.rows);
  int64_t *starts = memset(state->starts, 0, (codes->rows + 2) * sizeof *starts);
  for (int64_t e = 0; e < given.rows; e++) starts[codes->indices[e] + 2]++;
  for (int64_t k = 0; k <= codes->rows; k++) starts[k + 1] += starts[k];
  /* starts[k + 1] runs through the users of atom k, and so ends where those of the next begin. */
  for (int32_t j = 0; j < codes->cols; j++) {
    for (int64_t e = codes->starts[j]; e < codes->starts[j + 1]; e++) {
      const int64_t u = starts[codes->indices[e] + 1]++;
      state->users[u] = j;
      state->places[u] = e;
      dt_put(&values, e, dt_get(&given, e) * norms[codes->indices[e]]);
    }
  }
  return DT_OK;
}

static dt_status begin_sweep(dt_context *context, const dt_fit *fit, bool exact, sweep *state) {
  const dt_type type = fit->atoms.type;
  const int64_t length = fit->atoms.rows, atoms = fit->atoms.cols;
  dt_matrix errors;
  double *norms;
  *state = (sweep){&context->kernels->real[type], .fit = *fit};
  if (exact || fit->mask || dt_sparse_count(&fit->codes) < atoms * atoms) {
    DT_TRY(dt_matrix_new(context, type, length, fit->signals.cols, &state->residuals));
    DT_TRY(dt_fit_errors(context, fit, &errors, &state->residuals));
  }
  DT_TRY(dt_matrix_new(context, DT_F64, length, 1, &state->direction));
  DT_TRY(dt_matrix_new(context, type, length, 1, &state->fresh));
  DT_TRY(dt_matrix_new(context, type, fit->signals.cols, 1, &state->own));
  DT_TRY(dt_matrix_new(context, DT_F64, atoms, 1, &state->mix));
  DT_ALLOC(context, state->all_atoms, atoms);
  for (int32_t k = 0; k < atoms; k++) state->all_atoms[k] = k;
  DT_TRY(dt_clone(context, &fit->atoms, type, &state->fit.atoms));
  DT_TRY(dt_normalise_atoms(context, &state->fit.atoms, &norms));
  return list_users(context, &fit->codes, norms, state);
}

dt_status dt_ksvd_step(dt_context *context, const dt_fit *fit, const dt_ksvd_options *options,
                       dt_fit *result, dt_ksvd_report *report) {
  if (options->exact && context->cluster)
    return DT_FAIL(context, DT_INVALID, "the exact form cannot be sharded");
  const int64_t atoms = fit->atoms.cols;
  sweep state;
  dt_matrix spare, errors, totals; /* each atom's usage, then the error and the number of signals */
  DT_TRY(begin_sweep(context, fit, options->exact, &state));
  DT_TRY(dt_matrix_new(context, fit->atoms.type, atoms, 1, &spare));
  for (int64_t k = 0; k < atoms; k++)
    DT_TRY(update_atom(context, &state, k, options->exact, &spare));
  *result = state.fit;
  if (fit->mask) DT_TRY(dt_fill_from_codes(context, result));

  DT_TRY(dt_fit_errors(context, result, &errors, NULL));
  DT_TRY(dt_matrix_zeros(context, DT_F64, atoms + 2, 1, &totals));
  const dt_matrix values = dt_sparse_values(&result->codes);
  double *sums = totals.data;
  for (int64_t k = 0; k < atoms; k++) {
    for (int64_t u = state.starts[k]; u < state.starts[k + 1] && sums[k] == 0; u++)
      sums[k] = dt_get(&values, state.places[u]) != 0;
  }
  for (int64_t j = 0; j < errors.cols; j++) sums[atoms] += dt_get(&errors, j);
  sums[atoms + 1] = (double)errors.cols;
  DT_TRY(dt_cluster_sum(context, sums, atoms + 2));
  *report = (dt_ksvd_report){sums[atoms] / fmax(1, sums[atoms + 1]), 0};
  return options->replace ? dt_replace_dead_atoms(context, result, &(dt_replacement){.usage = sums},
                                                  &report->replaced)
                          : DT_OK;
}
