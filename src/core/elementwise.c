#include "core/elementwise.h"

#include "core/threads.h"

#include <math.h>

dt_type dt_unary_type(dt_unary function, dt_type type) {
  if (dt_unary_is_test(function)) return DT_I32;
  return function >= DT_SQRT ? dt_real_type(type) : type;
}

dt_type dt_binary_type(dt_binary function, dt_type a, dt_type b) {
  if (dt_binary_is_test(function)) return DT_I32;
  return function >= DT_DIVIDE ? dt_real_type(dt_common_type(a, b)) : dt_common_type(a, b);
}

#define EACH(expression)                                                                           \
  for (int64_t k = 0; k < count; k++) {                                                            \
    double x = values[k];                                                                          \
    values[k] = (expression);                                                                      \
  }                                                                                                \
  break

static void map_chunk(dt_unary function, double *values, int64_t count) {
  switch (function) {
  case DT_NEGATE: EACH(-x);
  case DT_ABS: EACH(fabs(x));
  case DT_HINGE: EACH(x < 0 ? 0 : x);
  case DT_SIGN: EACH(x > 0 ? 1 : (x < 0 ? -1 : x));
  case DT_FLOOR: EACH(floor(x));
  case DT_CEIL: EACH(ceil(x));
  case DT_ROUND: EACH(round(x));
  case DT_SQRT: EACH(sqrt(x));
  case DT_EXP: EACH(exp(x));
  case DT_LOG: EACH(log(x));
  case DT_SIN: EACH(sin(x));
  case DT_COS: EACH(cos(x));
  case DT_TANH: EACH(tanh(x));
  case DT_NOT: EACH(x == 0);
  case DT_IS_NAN: EACH(isnan(x) != 0);
  case DT_IS_FINITE: EACH(isfinite(x) != 0);
  }
}

static void combine_chunk(dt_binary function, double *restrict values, const double *restrict y,
                          int64_t count) {
  switch (function) {
  case DT_ADD: EACH(x + y[k]);
  case DT_SUBTRACT: EACH(x - y[k]);
  case DT_MULTIPLY: EACH(x * y[k]);
  case DT_MINIMUM: EACH(x < y[k] || isnan(x) ? x : y[k]);
  case DT_MAXIMUM: EACH(x > y[k] || isnan(x) ? x : y[k]);
  case DT_MODULO: EACH(x - floor(x / y[k]) * y[k]);
  case DT_FLOOR_DIVIDE: EACH(floor(x / y[k]));
  case DT_DIVIDE: EACH(x / y[k]);
  case DT_POWER: EACH(y[k] == 2 ? x * x : pow(x, y[k]));
  case DT_EQUAL: EACH(x == y[k]);
  case DT_NOT_EQUAL: EACH(x != y[k]);
  case DT_LESS: EACH(x < y[k]);
  case DT_LESS_EQUAL: EACH(x <= y[k]);
  case DT_GREATER: EACH(x > y[k]);
  case DT_GREATER_EQUAL: EACH(x >= y[k]);
  case DT_AND: EACH(x != 0 && y[k] != 0);
  case DT_OR: EACH(x != 0 || y[k] != 0);
  }
}

/* Fills `values` with `count` entries of the result, from `first`. */
typedef struct entries {
  void (*compute)(const struct entries *job, int64_t first, int64_t count, double *values);
  int function;
  const dt_array *operands[3], *result;
} entries;

/* The commonest work on f32 needs no doubles. Each function here rounds as it would in those. */
DT_WIDE static bool compute_floats(const entries *job, int64_t first, int64_t count) {
  const dt_array *a = job->operands[0], *b = job->operands[1], *result = job->result;
  const bool is_common = !b || job->function == DT_ADD || job->function == DT_SUBTRACT ||
                         job->function == DT_MULTIPLY || job->function == DT_DIVIDE;
  if (!is_common || result->type != DT_F32 || a->type != DT_F32 || (b && b->type != DT_F32) ||
      job->operands[2])
    return false;
  float *out = (float *)result->data + first;
  if (!b) {
    const float *x = (const float *)a->data + first;
    if (job->function != DT_SQRT) return false;
    for (int64_t k = 0; k < count; k++) out[k] = sqrtf(x[k]);
    return true;
  }
  float stretched[2][DT_CHUNK];
  const float *sides[2];
  for (int side = 0; side < 2; side++) {
    const dt_array *operand = job->operands[side];
    const bool whole = dt_size(&operand->shape) == dt_size(&result->shape);
    if (!whole) dt_stretch_floats(operand, &result->shape, first, count, stretched[side]);
    sides[side] = whole ? (const float *)operand->data + first : stretched[side];
  }
  const float *x = sides[0], *y = sides[1];
  switch (job->function) {
  case DT_ADD:
    for (int64_t k = 0; k < count; k++) out[k] = x[k] + y[k];
    return true;
  case DT_SUBTRACT:
    for (int64_t k = 0; k < count; k++) out[k] = x[k] - y[k];
    return true;
  case DT_MULTIPLY:
    for (int64_t k = 0; k < count; k++) out[k] = x[k] * y[k];
    return true;
  case DT_DIVIDE:
    for (int64_t k = 0; k < count; k++) out[k] = x[k] / y[k];
    return true;
  default: return false;
  }
}

/* Whole numbers may overflow, which only one thread can report. */
static dt_status store_entries(dt_context *context, const entries *job) {
  const dt_matrix all = dt_entries(job->result), *result = &all;
  const int64_t tasks = result->type == DT_I32 ? 1 : dt_count(result) / (16 * DT_CHUNK);
  dt_status status = DT_OK;
  DT_PARALLEL_FOR_STATIC(context, tasks)
  for (int64_t first = 0; first < dt_count(result); first += DT_CHUNK) {
    if (status != DT_OK || dt_cancelled(context)) continue;
    const int64_t count = dt_min(DT_CHUNK, dt_count(result) - first);
    if (compute_floats(job, first, count)) continue;
    double values[DT_CHUNK];
    job->compute(job, first, count, values);
    if (result->type == DT_I32) status = dt_check_range(context, DT_I32, values, count);
    if (status == DT_OK) dt_store(result, first, count, values);
  }
  return status == DT_OK ? dt_poll(context) : status;
}

static void compute_map(const entries *job, int64_t first, int64_t count, double *values) {
  dt_load_stretched(job->operands[0], &job->result->shape, first, count, values);
  map_chunk(job->function, values, count);
}

static void compute_combine(const entries *job, int64_t first, int64_t count, double *values) {
  double right[DT_CHUNK];
  dt_load_stretched(job->operands[0], &job->result->shape, first, count, values);
  dt_load_stretched(job->operands[1], &job->result->shape, first, count, right);
  combine_chunk(job->function, values, right, count);
}

static void compute_where(const entries *job, int64_t first, int64_t count, double *values) {
  double tests[DT_CHUNK] = {0}, others[DT_CHUNK] = {0};
  dt_load_stretched(job->operands[0], &job->result->shape, first, count, tests);
  dt_load_stretched(job->operands[1], &job->result->shape, first, count, values);
  dt_load_stretched(job->operands[2], &job->result->shape, first, count, others);
  for (int64_t k = 0; k < count; k++) {
    if (tests[k] == 0) values[k] = others[k];
  }
}

dt_status dt_map(dt_context *context, dt_unary function, const dt_matrix *matrix,
                 const dt_matrix *result) {
  const dt_array source = dt_as_array(matrix), target = dt_as_array(result);
  return store_entries(context, &(entries){compute_map, function, {&source}, &target});
}

dt_status dt_combine_arrays(dt_context *context, dt_binary function, const dt_array *a,
                            const dt_array *b, const dt_array *result) {
  return store_entries(context, &(entries){compute_combine, function, {a, b}, result});
}

dt_status dt_combine(dt_context *context, dt_binary function, const dt_matrix *a,
                     const dt_matrix *b, const dt_matrix *result) {
  const dt_array first = dt_as_array(a), second = dt_as_array(b), target = dt_as_array(result);
  return dt_combine_arrays(context, function, &first, &second, &target);
}

dt_status dt_where(dt_context *context, const dt_array *condition, const dt_array *yes,
                   const dt_array *no, const dt_array *result) {
  return store_entries(context, &(entries){compute_where, 0, {condition, yes, no}, result});
}
