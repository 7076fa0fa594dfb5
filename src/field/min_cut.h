/* The one call into libmaxflow (Boykov and Kolmogorov 2004), which is C++. */
#ifndef DT_FIELD_MIN_CUT_H
#define DT_FIELD_MIN_CUT_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Choose x in {0, 1} for each node. A node costs x gains[i], which may be infinite, and an edge
 * (i, j) costs capacities[e] >= 0 if x_i = 0 and x_j = 1. */
typedef struct dt_cut {
  int32_t nodes, edges;
  const int32_t *ends;
  double *gains, *capacities;
  bool *chosen;
} dt_cut;

/* Fills `chosen` with the cheapest x. Returns false if memory ran out. */
bool dt_min_cut(const dt_cut *cut);

#ifdef __cplusplus
}
#endif

#endif
