/* Functions applied entry by entry. The caller makes the result and so picks its type. */
#ifndef DT_CORE_ELEMENTWISE_H
#define DT_CORE_ELEMENTWISE_H

#include "core/broadcast.h"

/* Each list runs: keeps the type, gives fractions, gives 0 or 1. */
typedef enum dt_unary {
  DT_NEGATE,
  DT_ABS,
  DT_HINGE,
  DT_SIGN,
  DT_FLOOR,
  DT_CEIL,
  DT_ROUND,
  DT_SQRT,
  DT_EXP,
  DT_LOG,
  DT_SIN,
  DT_COS,
  DT_TANH,
  DT_NOT,
  DT_IS_NAN,
  DT_IS_FINITE
} dt_unary;

typedef enum dt_binary {
  DT_ADD,
  DT_SUBTRACT,
  DT_MULTIPLY,
  DT_MINIMUM,
  DT_MAXIMUM,
  DT_MODULO,
  DT_FLOOR_DIVIDE,
  DT_DIVIDE,
  DT_POWER,
  DT_EQUAL,
  DT_NOT_EQUAL,
  DT_LESS,
  DT_LESS_EQUAL,
  DT_GREATER,
  DT_GREATER_EQUAL,
  DT_AND,
  DT_OR
} dt_binary;

static inline bool dt_unary_is_test(dt_unary function) { return function >= DT_NOT; }
static inline bool dt_binary_is_test(dt_binary function) { return function >= DT_EQUAL; }

dt_type dt_unary_type(dt_unary function, dt_type type);
dt_type dt_binary_type(dt_binary function, dt_type a, dt_type b);

dt_status dt_map(dt_context *context, dt_unary function, const dt_matrix *matrix,
                 const dt_matrix *result);

/* These stretch their operands to the result's shape. */
dt_status dt_combine(dt_context *context, dt_binary function, const dt_matrix *a,
                     const dt_matrix *b, const dt_matrix *result);
dt_status dt_combine_arrays(dt_context *context, dt_binary function, const dt_array *a,
                            const dt_array *b, const dt_array *result);

/* `yes` where `condition` is not zero, `no` elsewhere. */
dt_status dt_where(dt_context *context, const dt_array *condition, const dt_array *yes,
                   const dt_array *no, const dt_array *result);

#endif
