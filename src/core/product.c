#include "core/product.h"

#include "core/threads.h"

#include <cblas.h>

/* OpenBLAS runs on one thread and dictum spreads fixed tiles over its own. A tile takes well
 * under a second, which keeps products open to cancelling and the same on any thread count. */
enum { TILE_ROWS = 1024, TILE_COLS = 512, TILE_DEPTH = 4096 };

dt_status dt_check_product(dt_context *context, const dt_matrix *a, const dt_matrix *b) {
  if (a->cols == b->rows) return DT_OK;
  const char *hint = "";
  if (a->rows == b->rows && a->cols == b->cols) {
    hint = "; :t() on one would fit, and A:mul(B) multiplies entry by entry";
  } else if (a->rows == b->rows) {
    hint = "; :t() on the first would fit";
  } else if (a->cols == b->cols) {
    hint = "; :t() on the second would fit";
  }
  return DT_FAIL(context, DT_INVALID, "cannot multiply " DT_SHAPE " by " DT_SHAPE "%s",
                 DT_SHAPE_OF(a), DT_SHAPE_OF(b), hint);
}

/* Adds the part from inner index k to the tile whose corner is (i, j); k = 0 starts the tile. */
static void multiply_tile(const dt_matrix *a, const dt_matrix *b, dt_turn turn,
                          const dt_matrix *result, int64_t i, int64_t j, int64_t k, int depth) {
  int rows = (int)dt_min(TILE_ROWS, result->rows - i);
  int cols = (int)dt_min(TILE_COLS, result->cols - j);
  CBLAS_TRANSPOSE turn_a = turn == DT_TURN_FIRST ? CblasTrans : CblasNoTrans;
  CBLAS_TRANSPOSE turn_b = turn == DT_TURN_SECOND ? CblasTrans : CblasNoTrans;
  const void *left = dt_entry(a, turn == DT_TURN_FIRST ? k + i * a->rows : i + k * a->rows);
  const void *right = dt_entry(b, turn == DT_TURN_SECOND ? j + k * b->rows : k + j * b->rows);
  void *tile = dt_entry(result, i + j * result->rows);
  if (result->type == DT_F32) {
    cblas_sgemm(CblasColMajor, turn_a, turn_b, rows, cols, depth, 1, left, (int)a->rows, right,
                (int)b->rows, k > 0 ? 1 : 0, tile, (int)result->rows);
  } else {
    cblas_dgemm(CblasColMajor, turn_a, turn_b, rows, cols, depth, 1, left, (int)a->rows, right,
                (int)b->rows, k > 0 ? 1 : 0, tile, (int)result->rows);
  }
}

dt_status dt_product(dt_context *context, const dt_matrix *a, const dt_matrix *b, dt_turn turn,
                     const dt_matrix *result) {
  int64_t depth = turn == DT_TURN_FIRST ? a->rows : a->cols;
  if (depth == 0) return dt_fill(context, result, 0, 0);
  const dt_block *mark = context->blocks;
  dt_matrix left, right;
  DT_TRY(dt_as_type(context, a, result->type, &left));
  DT_TRY(dt_as_type(context, b, result->type, &right));
  int64_t down = dt_ceil_div(result->rows, TILE_ROWS);
  int64_t tiles = down * dt_ceil_div(result->cols, TILE_COLS);
  DT_PARALLEL_FOR(context, tiles)
  for (int64_t tile = 0; tile < tiles; tile++) {
    for (int64_t k = 0; k < depth && !dt_cancelled(context); k += TILE_DEPTH) {
      multiply_tile(&left, &right, turn, result, tile % down * TILE_ROWS, tile / down * TILE_COLS,
                    k, (int)dt_min(TILE_DEPTH, depth - k));
    }
  }
  dt_release(context, mark);
  return dt_poll(context);
}
