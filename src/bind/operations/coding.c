#include "bind/operations.h"
#include "coding/omp.h"

static int dictionary(dt_call *call) {
  if (dt_test_dictionary(call->lua, 1)) {
    lua_settop(call->lua, 1);
  } else {
    const dt_matrix atoms = dt_matrix_argument(call, 1, "the atoms");
    dt_push_dictionary(call, &atoms);
  }
  return 1;
}

static const dt_option omp_options[] = {
    {"sparsity", "count", NULL,
     "the most atoms in a code; with neither limit, a tenth of a signal's length"},
    {"max_squared_error", "nonnegative", NULL, "stop once |x - Ds|^2 is no more than this"},
    {"selection", "textbook|order_recursive", "textbook",
     "take the atom most correlated with the residual, or the one that lowers the error most"},
    {0}};

static int omp(dt_call *call) {
  dt_read_options(call, 3);
  const dt_matrix atoms = dt_shape_argument(call, 1, "the dictionary");
  const dt_matrix signals = dt_matrix_argument(call, 2, "the signals");
  dt_check(call, dt_check_signals(call->context, &atoms, &signals));
  const dt_dictionary prepared = dt_dictionary_argument(call, 1, signals.type);
  const double error = dt_number_option(call, "max_squared_error", -1);
  const int64_t usual = error < 0 ? dt_max(1, signals.rows / 10) : INT64_MAX;
  const dt_omp_options options = {dt_integer_option(call, "sparsity", usual), error < 0 ? 0 : error,
                                  dt_option_is(call, "selection", "order_recursive")};
  const dt_matrix errors = dt_push_matrix(call, prepared.atoms.type, 1, signals.cols);
  dt_sparse codes;
  dt_check(call, dt_omp(call->context, &prepared, &signals, &options, &codes, &errors));
  dt_push_sparse(call, &codes);
  lua_insert(call->lua, -2);
  lua_newtable(call->lua);
  dt_set_number(call, "mean_atoms",
                (double)dt_sparse_count(&codes) / (double)dt_max(codes.cols, 1));
  return 3;
}

static const dt_operation operations[] = {
    {"dictionary", DT_LIBRARY, dictionary, "(atoms: Array): Dictionary",
     .help = "An immutable dictionary of the columns of a matrix, which may have any norm. It "
             "keeps their Gram matrix, so coding with it again and again is faster."},
    {"omp", DT_LIBRARY, omp, "(D: Array, X: Array, options?: table): Sparse, Matrix, table",
     "Orthogonal matching pursuit of each column of X. Returns the codes S (atoms x signals), a "
     "row of the errors |x - Ds|^2, and a table with `mean_atoms`.",
     .options = omp_options},
    {0}};

const dt_topic dt_coding_topic = {"Coding", operations};
