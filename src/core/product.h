/* Dense matrix products, through OpenBLAS. */
#ifndef DT_CORE_PRODUCT_H
#define DT_CORE_PRODUCT_H

#include "core/matrix.h"

typedef enum dt_turn { DT_AS_IS, DT_TURN_FIRST, DT_TURN_SECOND } dt_turn;

/* Refuses shapes that cannot be multiplied, and says which :t() would fit. Reads no data. */
dt_status dt_check_product(dt_context *context, const dt_matrix *a, const dt_matrix *b);

/* result = a b, a'b or a b', computed in the result's type, which is f32 or f64. */
dt_status dt_product(dt_context *context, const dt_matrix *a, const dt_matrix *b, dt_turn turn,
                     const dt_matrix *result);

#endif
