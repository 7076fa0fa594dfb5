/* The lasso's adjoint; active.h has the notation. With signs z and weights w, the penalty's
 * gradient is lambda z w. Under a bound, lambda moves so that the bound holds, and the code with it
 * along p = H^-1 (z w). So b loses nu p, where nu = (z w)'b / (z w)'p, and the bound gets what b
 * lost. */
#include "autodiff/active.h"
#include "core/cholesky.h"

static double weight_of(const dt_fit *fit, const dt_matrix *weights, int64_t entry, int64_t j) {
  return weights ? dt_get(weights,
                          dt_weight_place(weights, fit->codes.rows, fit->codes.indices[entry], j))
                 : 1;
}

static void add_to_weight(const dt_fit *fit, const dt_matrix *into, int64_t entry, int64_t j,
                          double slope) {
  if (into)
    dt_add_entry(into, dt_weight_place(into, fit->codes.rows, fit->codes.indices[entry], j), slope);
}

static dt_status pull_penalised(dt_context *context, const dt_fit *fit,
                                const dt_active_seeds *active, const dt_lasso_options *options,
                                const dt_coder_gradients *into) {
  const dt_matrix values = dt_sparse_values(&fit->codes);
  double of_lambda = 0, of_ridge = 0;
  for (int64_t j = 0; (into->lambda || into->weights || into->second) && j < fit->codes.cols; j++) {
    for (int64_t e = fit->codes.starts[j]; e < fit->codes.starts[j + 1]; e++) {
      const double s = dt_get(&values, e), b = active->entries[e], r = active->errors[j];
      const double slope = (s > 0 ? 1 : -1) * (r * s - b);
      of_lambda += slope * weight_of(fit, options->weights, e, j);
      of_ridge += s * (r * s / 2 - b);
      add_to_weight(fit, into->weights, e, j, slope * options->lambda);
    }
  }
  dt_add_entry(into->lambda, 0, of_lambda);
  dt_add_entry(into->second, 0, of_ridge);
  return dt_pull_fit(context, fit, active, into);
}

/* Each signal's lambda is e'Ds over its penalty; or 0 if its bound is slack. */
static dt_status find_lambdas(dt_context *context, const dt_fit *fit, const double *slopes,
                              dt_matrix *lambdas) {
  const dt_matrix values = dt_sparse_values(&fit->codes);
  const double noise = fit->atoms.type == DT_F32 ? 1e-6 : 1e-12;
  const int64_t length = fit->signals.rows;
  dt_matrix residuals;
  DT_TRY(dt_matrix_new(context, fit->signals.type, DT_SHAPE_OF(&fit->signals), &residuals));
  DT_TRY(dt_fit_errors(context, fit, lambdas, &residuals));
  for (int64_t j = 0; j < fit->codes.cols; j++) {
    double along = 0, energy = 0, penalty = 0;
    for (int64_t i = j * length; i < (j + 1) * length; i++) {
      const double x = dt_get(&fit->signals, i),
                   e = !fit->mask || fit->mask[i] ? dt_get(&residuals, i) : 0;
      along += e * (x - e);
      energy += x * x;
    }
    for (int64_t e = fit->codes.starts[j]; e < fit->codes.starts[j + 1]; e++)
      penalty += slopes[e] * dt_get(&values, e);
    dt_put(lambdas, j, along > noise * energy ? along / penalty : 0);
  }
  return DT_OK;
}

static dt_status pull_bounded(dt_context *context, const dt_fit *fit, const dt_active_seeds *active,
                              const dt_lasso_options *options, const dt_coder_gradients *into) {
  const dt_matrix values = dt_sparse_values(&fit->codes);
  const int64_t *starts = fit->codes.starts;
  const bool by_error = options->form == DT_BY_ERROR;
  double *slopes, *p, *b = active->entries, of_bound = 0;
  dt_matrix lambdas;
  DT_ALLOC(context, slopes, values.rows);
  DT_ALLOC(context, p, values.rows);
  for (int64_t j = 0; j < fit->codes.cols; j++) {
    for (int64_t e = starts[j]; e < starts[j + 1]; e++)
      p[e] = slopes[e] = copysign(weight_of(fit, options->weights, e, j), dt_get(&values, e));
  }
  DT_TRY(find_lambdas(context, fit, slopes, &lambdas));
  DT_TRY(dt_solve_active(context, fit, &(dt_curvature){0}, p));
  for (int64_t j = 0; j < fit->codes.cols; j++) {
    const int64_t first = starts[j], count = starts[j + 1] - first;
    const double lambda = dt_get(&lambdas, j), r = active->errors[j];
    dt_add_scaled(b + first, by_error ? r : -r * lambda, p + first,
                  count); /* the cost, through the code */
    const double rate = dt_dot(slopes + first, p + first, count);
    const double nu = lambda > 0 && rate > 0 ? dt_dot(slopes + first, b + first, count) / rate : 0;
    dt_add_scaled(b + first, -nu, p + first, count);
    if (by_error) active->errors[j] = lambda > 0 ? nu / lambda : 0;
    of_bound += by_error ? -active->errors[j] / 2 : nu;
    for (int64_t e = first; e < first + count; e++) {
      const double s = dt_get(&values, e);
      add_to_weight(fit, into->weights, e, j,
                    (s > 0 ? 1 : -1) * ((by_error ? r : -nu) * s - lambda * b[e]));
    }
  }
  dt_add_entry(into->bound, 0, of_bound);
  return dt_pull_fit(context, fit, active, into);
}

dt_status dt_pull_lasso(dt_context *context, const dt_fit *fit, const dt_coder_seeds *seeds,
                        const dt_lasso_options *options, const dt_coder_gradients *into) {
  dt_active_seeds active;
  DT_TRY(dt_gather_seeds(context, fit, seeds, &active));
  if (seeds->codes)
    DT_TRY(dt_solve_active(context, fit, &(dt_curvature){.ridge = options->ridge}, active.entries));
  return (options->form == DT_PENALISED ? pull_penalised : pull_bounded)(context, fit, &active,
                                                                         options, into);
}
