/* D'X from packed atoms. A tile of the result stays in registers while the rows go by. */
#include "kernels/vector.h"

enum {
  TILE_VECTORS = VECTOR_BYTES == 64 ? 4 : 2,
  TILE_SIGNALS = VECTOR_BYTES == 16 ? 4 : 6,
  PANEL_VECTORS = DT_PANEL_BYTES / VECTOR_BYTES
};

/* A short tile repeats its last signal, so a signal's sums do not depend on its place. The vectors
 * past `width` are padding. */
INLINE void correlate_tile(const vector *panel, int64_t length, const real *signals, int64_t count,
                           vector *result, int64_t stride, int width) {
  vector sums[TILE_SIGNALS][TILE_VECTORS];
  const real *columns[TILE_SIGNALS];
  UNROLL
  for (int s = 0; s < TILE_SIGNALS; s++) {
    columns[s] = signals + dt_min(s, count - 1) * length;
    UNROLL
    for (int v = 0; v < width; v++) sums[s][v] = splat(0);
  }
  for (int64_t i = 0; i < length; i++) {
    vector row[TILE_VECTORS];
    UNROLL
    for (int v = 0; v < width; v++) {
      row[v] = panel[(v / PANEL_VECTORS * length + i) * PANEL_VECTORS + v % PANEL_VECTORS];
    }
    UNROLL
    for (int s = 0; s < TILE_SIGNALS; s++) {
      vector entry = splat(columns[s][i]);
      UNROLL
      for (int v = 0; v < width; v++) sums[s][v] += row[v] * entry;
    }
  }
  UNROLL
  for (int s = 0; s < TILE_SIGNALS; s++) {
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
      result[dt_min(s, count - 1) * stride + v] = v < width ? sums[s][v] : splat(0);
  }
}

void KERNEL(correlate)(const dt_unit_atoms *atoms, const void *signals, int64_t count,
                       void *correlations) {
  const int64_t length = atoms->length, stride = atoms->padded / LANES;
  for (int64_t v = 0; v < stride; v += TILE_VECTORS) {
    const vector *panel = atoms->panels;
    panel += v / PANEL_VECTORS * length * PANEL_VECTORS + v % PANEL_VECTORS;
    for (int64_t j = 0; j < count; j += TILE_SIGNALS) {
      const real *first = (const real *)signals + j * length;
      vector *result = (vector *)correlations + j * stride + v;
      if ((v + TILE_VECTORS / 2) * LANES >= atoms->count) {
        correlate_tile(panel, length, first, count - j, result, stride, TILE_VECTORS / 2);
      } else {
        correlate_tile(panel, length, first, count - j, result, stride, TILE_VECTORS);
      }
    }
  }
}
