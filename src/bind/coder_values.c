#include "bind/coder_values.h"

dt_presence dt_mask_option(dt_call *call, dt_matrix *signals) {
  const int index = dt_push_option(call, "mask");
  if (!index || !lua_toboolean(call->lua, index)) return NULL;
  dt_presence mask;
  const dt_matrix *marks = lua_isboolean(call->lua, index) ? NULL : dt_matrix_option(call, "mask");
  dt_check(call, dt_take_mask(call->context, marks, signals, &mask));
  return mask;
}

static const dt_matrix *read_option(dt_call *call, const char *name,
                                    dt_matrix (*read)(dt_call *, int, const char *)) {
  const int index = dt_push_option(call, name);
  if (!index) return NULL;
  dt_matrix *matrix = dt_scratch(call, 1, sizeof *matrix);
  *matrix = read(call, index, name);
  lua_settop(call->lua, index - 1);
  return matrix;
}

const dt_matrix *dt_matrix_option(dt_call *call, const char *name) {
  return read_option(call, name, dt_matrix_argument);
}

const dt_matrix *dt_labels_option(dt_call *call, const char *name) {
  return read_option(call, name, dt_labels_argument);
}

dt_omp_options dt_pursuit_options(dt_call *call, int64_t length) {
  const double error = dt_number_option(call, "max_squared_error", -1);
  const int64_t usual = error < 0 ? dt_max(1, length / 10) : INT64_MAX;
  return (dt_omp_options){dt_integer_option(call, "sparsity", usual), error < 0 ? 0 : error,
                          dt_option_is(call, "selection", "order_recursive") ? DT_ORDER_RECURSIVE
                          : dt_option_is(call, "selection", "unscaled")      ? DT_UNSCALED
                                                                             : DT_TEXTBOOK,
                          NULL};
}

dt_coding dt_begin_coding(dt_call *call, dt_type least) {
  dt_read_options(call, 3);
  const dt_matrix atoms = dt_shape_argument(call, 1, "the dictionary");
  dt_coding job = {.signals = dt_matrix_argument(call, 2, "the signals")};
  const dt_type type = dt_real_type(dt_common_type(atoms.type, job.signals.type));
  dt_check(call, dt_check_signals(call->context, &atoms, &job.signals));
  job.dictionary = dt_dictionary_argument(call, 1, dt_common_type(least, type));
  job.mask = dt_mask_option(call, &job.signals);
  lua_settop(call->lua, 3);
  job.costs = dt_push_matrix(call, type, 1, job.signals.cols);
  return job;
}

int dt_end_coding(dt_call *call, const dt_coding *job) {
  dt_sparse codes;
  dt_check(call, dt_sparse_as_type(call->context, &job->codes, job->costs.type, &codes));
  dt_push_sparse(call, &codes);
  lua_pushvalue(call->lua, 4);
  lua_newtable(call->lua);
  dt_set_number(call, "mean_atoms",
                (double)dt_sparse_count(&codes) / (double)dt_max(codes.cols, 1));
  return 3;
}

dt_coder_pull dt_begin_coder_pull(dt_call *call, const dt_pull *pull, double error_weight) {
  dt_read_options(call, 3);
  const dt_matrix atoms = dt_matrix_argument(call, 1, "the dictionary");
  dt_matrix signals = dt_matrix_argument(call, 2, "the signals");
  /* The forward pass has checked them. */
  dt_coder_pull job = {
      .fit = {.codes = *dt_test_sparse(call->lua, pull->results),
              .mask = dt_mask_option(call, &signals)},
      .seeds = {pull->seeds[0], pull->seeds[1], error_weight, dt_number_option(call, "ridge", 0)}};
  dt_check(call, dt_as_type(call->context, &atoms, job.fit.codes.type, &job.fit.atoms));
  dt_check(call, dt_as_type(call->context, &signals, job.fit.codes.type, &job.fit.signals));
  job.into.atoms = dt_gradient_of(call, pull, 1);
  job.into.signals = dt_gradient_of(call, pull, 2);
  job.into.lambda = dt_gradient_of_option(call, pull, "lambda");
  job.into.weights = dt_gradient_of_option(call, pull, "weights");
  return job;
}

static void pull_pursuit(dt_call *call, const dt_pull *pull) {
  const dt_coder_pull job = dt_begin_coder_pull(call, pull, 2);
  dt_check(call, dt_pull_coder(call->context, &job.fit, &job.seeds, &job.into));
}

const dt_rule dt_pursuit_rule = {pull_pursuit, 3, .results = 2};
