/* What the operator `*` shares with the operations that go entry by entry. */
#ifndef DT_BIND_ARITHMETIC_H
#define DT_BIND_ARITHMETIC_H

#include "bind/tape.h"

/* Pushes `function` of the first two arguments, and returns 1. */
int dt_apply_binary(dt_call *call, dt_binary function);

/* Its adjoint. */
void dt_pull_back_binary(dt_call *call, const dt_pull *pull, dt_binary function);

#endif
