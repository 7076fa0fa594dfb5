/* Labels of least energy by graph cuts. */
#ifndef DT_FIELD_GRAPH_CUT_H
#define DT_FIELD_GRAPH_CUT_H

#include "field/crf.h"

/* Exact for two labels; for more, alpha-expansion (Boykov, Veksler and Zabih 2001), where an
 * iteration tries each label once and `change` is the energy that it saved. The beliefs are
 * one-hot. Refuses an edge unless E(a, a) + E(b, c) <= E(b, a) + E(a, c) for all labels. */
dt_status dt_graph_cut(dt_context *context, const dt_crf *crf, int64_t iterations,
                       dt_inference *result);

#endif
