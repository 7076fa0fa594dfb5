/* The inner loops. Each source here is compiled once for every instruction set, and for f32 and
 * f64 where it takes `void *` data. Kernels check nothing. */
#ifndef DT_KERNELS_KERNELS_H
#define DT_KERNELS_KERNELS_H

#include "core/matrix.h"
#include "kernels/maps.h"
#include "kernels/screening.h"

/* A panel holds as many atoms as fill DT_PANEL_BYTES, one row after another. Panels come in
 * whole groups, so that no kernel has a remainder. */
enum { DT_PANEL_BYTES = 64, DT_PANEL_GROUP = 4 };

/* The atoms as a signal with gaps sees them: cut to the entries that it has, and scaled to norm 1
 * again. A column of their Gram matrix is made when it is first asked for. */
typedef struct dt_cut {
  const void *rows;        /* padded x length: the whole atoms, transposed */
  int64_t length, missing; /* how many entries are present, and how many not */
  int32_t *entries;        /* the former, and then the latter */
  bool by_gaps;            /* products run over the latter */
  void *scales;            /* padded; 0 for an atom that lies in the gaps */
  void *gram;              /* padded x made */
  int32_t *slots;          /* each atom's column of that, or -1 */
  int32_t made, passes;
  const void *signal;
  void *kept, *probe; /* as long as that: 1 where it is present and else 0, and a vector that is 0
                         in the gaps */
  void *spare;        /* as long as the longer side of the atoms */
} dt_cut;

/* Atoms of norm 1 or 0, in the layouts that the kernels read. */
typedef struct dt_unit_atoms {
  int64_t length, count;
  int64_t padded; /* count, rounded up to whole groups of panels */
  void *columns;  /* length x count */
  void *panels;   /* length x padded */
  void *gram;     /* padded x count */
  dt_cut *cut;    /* NULL, or what stands in for them */
} dt_unit_atoms;

/* The most atoms that can be independent. */
static inline int64_t dt_greatest_rank(const dt_unit_atoms *atoms) {
  return dt_min(atoms->count, atoms->cut ? atoms->cut->length : atoms->length);
}

/* Sets `atoms->cut` for a signal, and gives its correlations with the cut atoms. */
typedef void dt_cut_kernel(const dt_unit_atoms *atoms, const uint8_t *present, const void *signal,
                           void *correlations);

/* correlations (padded x count) = atoms' * signals. */
typedef void dt_correlate_kernel(const dt_unit_atoms *atoms, const void *signals, int64_t count,
                                 void *correlations);

/* OMP takes the unit atom most correlated with the residual; or the one that lowers the error most;
 * or the most correlated atom as it was given. */
typedef enum dt_selection_rule { DT_TEXTBOOK, DT_ORDER_RECURSIVE, DT_UNSCALED } dt_selection_rule;

typedef struct dt_pursuit {
  const dt_context *context; /* only for its cancel flag */
  const dt_unit_atoms *atoms;
  int64_t max_atoms;
  double max_squared_error;
  dt_selection_rule rule;
  const double *squared_norms; /* for DT_UNSCALED: of the atoms as given, over the greatest */
} dt_pursuit;

static inline int64_t dt_pursuit_work(const dt_unit_atoms *atoms, int64_t max_atoms) {
  return atoms->padded * (max_atoms + 4) + dt_round_up(atoms->length, DT_ALIGNMENT);
}

/* One signal's code over the unit atoms, in any order. */
typedef struct dt_code {
  int64_t count;
  int32_t *indices;
  void *values;
} dt_code;

/* One signal under pursuit. The kernel overwrites the correlations, and gives the code in order of
 * choice. */
typedef struct dt_chase {
  const void *signal;
  void *correlations;
  void *work; /* aligned, with dt_pursuit_work entries */
  dt_code code;
  double error; /* not finite if the signal is not */
} dt_chase;

/* So many signals can be coded at once. That pays while the work of each has no more bytes than
 * these. */
enum { DT_MOST_TOGETHER = 4, DT_PAIRED_BYTES = 24 << 10 };

typedef void dt_pursue_kernel(const dt_pursuit *pursuit, dt_chase *chases, int count);

/* A lasso problem; lasso.h states it. */
typedef struct dt_shrinkage {
  const dt_context *context; /* only for its cancel flag */
  const dt_unit_atoms *atoms;
  const void *thresholds, *ridges; /* aligned, with an entry for each padded atom */
  bool nonnegative;
  double tolerance;
  int64_t max_sweeps; /* of shooting */
  int64_t max_active; /* of feature-sign search */
  void *work;         /* aligned, with dt_shrinkage_bytes */
} dt_shrinkage;

static inline int64_t dt_shrinkage_stride(int64_t max_active) {
  return dt_round_up(max_active + 1, 8) | 8; /* an odd number of cache lines */
}

static inline int64_t dt_shrinkage_bytes(const dt_unit_atoms *atoms, int64_t max_active) {
  return 8 *
         (4 * atoms->padded + atoms->length + (max_active + 6) * dt_shrinkage_stride(max_active));
}

/* Improves `code`, which has room for every atom, given the signal's correlations. Returns the
 * worst violation of the optimality conditions, relative to the greatest correlation. */
typedef double dt_lasso_kernel(const dt_shrinkage *problem, const void *correlations,
                               dt_code *code);

/* The squared error of a code, over the entries that are present. `residual` is overwritten. */
typedef double dt_error_kernel(const dt_unit_atoms *atoms, const dt_code *code, const void *signal,
                               void *residual);

/* Where the lasso's path ends, and who hears of it. The thresholds are those for lambda 1. */
typedef struct dt_homotopy {
  const void *signal;
  double least_lambda, max_squared_error, max_penalty; /* 0, -1 and infinity are no limits */
  bool (*at_kink)(void *listener, double lambda, const dt_code *code); /* or NULL; false stops it */
  void *listener;
  bool ended; /* says that it got there, before the atoms in use were too many or too alike */
} dt_homotopy;

/* Follows the path from the empty code. Returns the lambda that it reached. */
typedef double dt_homotopy_kernel(const dt_shrinkage *problem, dt_homotopy *path,
                                  const void *correlations, dt_code *code);

/* Groups of atoms, of which two are apart or one holds the other. The atoms have places in an order
 * in which a group is the run from its first to its end. A group comes after those within it, so
 * the atoms that are in none of those are at the places from ends[g - 1]. */
typedef struct dt_forest {
  int64_t count;
  int32_t *atoms;         /* at each place */
  int32_t *firsts, *ends; /* ends[-1] is 0 */
  int32_t *parents;       /* `count` for a root */
  double *weights;        /* of each group's norm in the penalty */
} dt_forest;

/* The proximal operator of `step` times the penalty, on values in the order of places. `work` has
 * an entry for each group, and one more. */
typedef void dt_shrink_groups_kernel(const dt_forest *forest, double step, void *values,
                                     void *work);

/* Minimising |x - D s|^2 / 2 plus a forest's penalty, where D is the unit atoms times `norms`. */
typedef struct dt_structured {
  const dt_context *context; /* only for its cancel flag */
  const dt_unit_atoms *atoms;
  const dt_forest *forest;
  const void *norms;
  bool nonnegative;
  double energy; /* |x|^2 */
  double tolerance;
  int64_t max_rounds;
  void *work; /* aligned, with dt_structured_bytes */
} dt_structured;

static inline int64_t dt_structured_bytes(const dt_unit_atoms *atoms, dt_type type) {
  const int64_t entry = (int64_t)dt_type_size(type);
  return 2 * atoms->padded * atoms->count * entry + 64 * (atoms->padded + DT_ALIGNMENT) * 8;
}

/* Gives the code over the unit atoms and its `penalty`. Returns the duality gap over |x|^2 / 2; or
 * infinity, if the problem needs f64. */
typedef double dt_structured_kernel(const dt_structured *problem, const void *correlations,
                                    dt_code *code, double *penalty);

/* Sweeps of coordinate descent on h'Gh / 2 - c'h + lambda sum(h) over h >= 0, for each of `count`
 * rows of `factor`, with that row of `targets` as c. `gram` is `rank` square. */
typedef struct dt_descent {
  const void *gram, *targets;
  void *factor;
  int64_t count, stride, rank, sweeps;
  double lambda;
  void *work; /* aligned, with 2 * rank * DT_DESCENT_BYTES */
} dt_descent;

enum { DT_DESCENT_BYTES = 256 };

typedef void dt_descend_kernel(const dt_descent *problem);

/* residual = signal - sum of values[k] * column indices[k] of `atoms`. Returns |residual|^2. */
typedef double dt_residual_kernel(const void *atoms, int64_t length, const int32_t *indices,
                                  const void *values, int64_t count, const void *signal,
                                  void *residual);

/* products[k] = x' times column indices[k] of `columns`. */
typedef void dt_project_kernel(const void *columns, int64_t length, const int32_t *indices,
                               int64_t count, const void *x, void *products);

/* sum += scale * x. */
typedef void dt_accumulate_kernel(double *sum, double scale, const void *x, int64_t length);

/* Gives `value` times `old_atom` back to `residual`, then takes out all that lies along the unit
 * `new_atom`. Returns that coefficient. */
typedef double dt_exchange_kernel(void *residual, const void *old_atom, double value,
                                  const void *new_atom, int64_t length);

/* The first place of the greatest gains[k] values[k] + offsets[k], which overwrites `values`. All
 * three are aligned and padded. */
typedef int32_t dt_greatest_kernel(void *values, const void *gains, const void *offsets,
                                   int64_t padded);

typedef struct dt_real_kernels {
  dt_correlate_kernel *correlate;
  dt_pursue_kernel *pursue;
  dt_lasso_kernel *shoot, *feature_sign;
  dt_residual_kernel *residual;
  dt_accumulate_kernel *accumulate;
  dt_exchange_kernel *exchange;
  dt_greatest_kernel *greatest;
  dt_project_kernel *project;
  dt_cut_kernel *cut;
  dt_error_kernel *error;
  dt_homotopy_kernel *homotopy;
  dt_shrink_groups_kernel *shrink_groups;
  dt_structured_kernel *structured;
  dt_descend_kernel *descend;
  dt_screen_kernel *screen;
} dt_real_kernels;

enum { DT_ORIENTATIONS = 8, DT_SIFT_CELLS = 16, DT_SIFT_LENGTH = DT_ORIENTATIONS * DT_SIFT_CELLS };

/* For each pixel of column j, its gradient's magnitude shared between the two nearest of
 * DT_ORIENTATIONS directions. */
typedef void dt_orient_kernel(const dt_matrix *grey, int64_t j, float *histograms);

/* Triangular sums over a line of `length` items of `width` floats, a multiple of DT_ORIENTATIONS:
 * pooled[k] = sum over |d| < bin of (bin - |d|) * items[centres[k] + d]. The ends repeat. */
typedef void dt_pool_kernel(const float *items, int64_t length, int64_t width, int64_t bin,
                            const int64_t *centres, int64_t count, float *pooled);

/* Joins weighted cells into one normalised SIFT descriptor, or a RootSIFT one. */
typedef void dt_describe_kernel(const float *const cells[DT_SIFT_CELLS],
                                const float weights[DT_SIFT_CELLS], bool root, float *descriptor);

typedef struct dt_kernels {
  const char *name;
  bool (*supported)(void);
  dt_real_kernels real[2]; /* by dt_type */
  dt_map_kernels maps[2];
  dt_orient_kernel *orient;
  dt_pool_kernel *pool;
  dt_describe_kernel *describe;
} dt_kernels;

/* Sets the context's kernels by name; NULL picks the fastest that this processor runs. */
dt_status dt_choose_kernels(dt_context *context, const char *name);

/* Set number `rank` among those that this processor runs, fastest first, or NULL. */
const dt_kernels *dt_supported_kernels(int rank);

#endif
