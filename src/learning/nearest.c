#include "learning/nearest.h"

#include "coding/blocks.h"
#include "core/threads.h"

#include <math.h>
#include <string.h>

/* With fewer entries or centres the products cost little, and with more entries 8 bits are too
 * coarse. */
enum { LEAST_SCREENED_LENGTH = 32, MOST_SCREENED_LENGTH = 512, LEAST_SCREENED_CENTRES = 48 };

typedef struct search {
  const dt_matrix *signals, *distances;
  int32_t *labels; /* 0 until it is found */
} search;

double dt_squared_distance(const dt_context *context, const dt_matrix *centres, int32_t k,
                           const void *signal, void *scratch) {
  const float single_one = 1;
  const double double_one = 1;
  const void *one = centres->type == DT_F32 ? (const void *)&single_one : &double_one;
  return context->kernels->real[centres->type].residual(centres->data, centres->rows, &k, one, 1,
                                                        signal, scratch);
}

/* Returns false if its square leaves the range of f32. */
DT_WIDE static bool round_centre(const dt_screen *screen, int64_t k, double *entries) {
  const int64_t length = screen->centres.rows, place = k % DT_SCREEN_PANEL;
  dt_load(&screen->centres, k * length, length, entries);
  double energy = 0, greatest = 0, lost = 0;
  for (int64_t i = 0; i < length; i++) {
    energy += entries[i] * entries[i];
    greatest = fabs(entries[i]) > greatest ? fabs(entries[i]) : greatest;
  }
  const double scale = energy > 0 ? dt_screen_scale(length, sqrt(energy), greatest, DT_MOST_Q) : 1;
  int8_t *own = screen->panels + 2 * ((k - place) * dt_ceil_div(length, 2) + place);
  int sum = 0;
  for (int64_t i = 0; i < length && energy < 1e25; i++) {
    const int whole = (int)(entries[i] * scale + DT_MOST_Q + 0.5) - DT_MOST_Q;
    own[i / 2 * 2 * DT_SCREEN_PANEL + i % 2] = (int8_t)whole;
    lost += (entries[i] * scale - whole) * (entries[i] * scale - whole);
    sum += whole;
  }
  screen->starts[k] = (int16_t)(uint16_t)(-DT_SCREEN_SHIFT * sum);
  const dt_type type = screen->centres.type;
  dt_put(&(dt_matrix){type, .data = screen->gains}, k, 2 / scale);
  dt_put(&(dt_matrix){type, .data = screen->norms}, k, 2 * sqrt(energy));
  dt_put(&(dt_matrix){type, .data = screen->errors}, k, 2 * DT_SCREEN_NORM * sqrt(lost) / scale);
  dt_put(&(dt_matrix){type, .data = screen->offsets}, k, energy * (DT_SCREEN_SLACK - 1));
  return energy < 1e25;
}

static dt_status search_by_screen(dt_context *context, const dt_matrix *centres,
                                  const search *job) {
  const dt_type type = job->signals->type;
  dt_screen screen = {.padded = dt_round_up(centres->cols, DT_SCREEN_PANEL)};
  dt_matrix lists, wholes, work;
  double *entries;
  DT_TRY(dt_clone(context, centres, type, &screen.centres));
  DT_TRY(dt_matrix_zeros(context, type, screen.padded, 4, &lists));
  DT_TRY(dt_matrix_zeros(context, DT_I32, screen.padded / 2, 1 + dt_ceil_div(centres->rows, 2),
                         &wholes));
  DT_ALLOC(context, entries, centres->rows);
  screen.starts = wholes.data, screen.panels = dt_column(&wholes, 1);
  screen.gains = lists.data, screen.norms = dt_column(&lists, 1);
  screen.errors = dt_column(&lists, 2), screen.offsets = dt_column(&lists, 3);
  for (int64_t k = 0; k < screen.padded; k++) {
    dt_put(&lists, 3 * screen.padded + k, -INFINITY);
    if (k < centres->cols && !round_centre(&screen, k, entries)) return DT_OK;
  }
  const int64_t blocks = dt_ceil_div(job->signals->cols, DT_SIGNAL_BLOCK);
  DT_TRY(dt_matrix_zeros(context, DT_I32,
                         dt_round_up(dt_screen_bytes(&screen, DT_SIGNAL_BLOCK), DT_ALIGNMENT) / 4,
                         dt_workers(context, blocks), &work));
  DT_PARALLEL_FOR(context, blocks)
  for (int64_t first = 0; first < job->signals->cols; first += DT_SIGNAL_BLOCK) {
    if (dt_cancelled(context)) continue;
    const dt_matrix block =
        dt_columns(job->signals, first, dt_min(DT_SIGNAL_BLOCK, job->signals->cols - first));
    context->kernels->real[type].screen(&screen, &block, dt_column(&work, dt_worker()),
                                        job->labels + first, dt_entry(job->distances, first));
  }
  return dt_poll(context);
}

/* |x - c|^2 = |x|^2 - (2 |c| u'x - |c|^2), where u is c's direction. */
typedef struct products {
  dt_dictionary centres;
  dt_matrix gains, offsets;
  dt_matrix gathered, scores; /* a block for each thread */
} products;

static void search_block(const dt_context *context, const search *job, const products *state,
                         int64_t first) {
  const dt_real_kernels *kernels = &context->kernels->real[job->signals->type];
  const dt_matrix one = dt_columns(job->signals, 0, 1);
  const int64_t own = (int64_t)dt_worker() * DT_SIGNAL_BLOCK;
  int64_t left[DT_SIGNAL_BLOCK], count = 0;
  for (int64_t j = first; j < dt_min(first + DT_SIGNAL_BLOCK, job->signals->cols); j++) {
    if (job->labels[j]) continue;
    memcpy(dt_column(&state->gathered, own + count), dt_column(job->signals, j), dt_bytes(&one));
    left[count++] = j;
  }
  kernels->correlate(&state->centres.unit, dt_column(&state->gathered, own), count,
                     dt_column(&state->scores, own));
  for (int64_t place = 0; place < count; place++) {
    void *signal = dt_column(&state->gathered, own + place);
    const int32_t nearest =
        kernels->greatest(dt_column(&state->scores, own + place), state->gains.data,
                          state->offsets.data, state->scores.rows);
    job->labels[left[place]] = nearest + 1;
    dt_put(job->distances, left[place],
           dt_squared_distance(context, &state->centres.atoms, nearest, signal, signal));
  }
}

static dt_status search_the_rest(dt_context *context, const dt_matrix *centres, const search *job) {
  const dt_type type = job->signals->type;
  products state;
  DT_TRY(dt_dictionary_new(context, centres, type, &state.centres));
  const int64_t padded = state.centres.unit.padded,
                blocks = dt_ceil_div(job->signals->cols, DT_SIGNAL_BLOCK);
  DT_TRY(dt_matrix_new(context, type, padded, 1, &state.gains));
  DT_TRY(dt_matrix_new(context, type, padded, 1, &state.offsets));
  DT_TRY(dt_matrix_new(context, type, centres->rows,
                       (int64_t)dt_workers(context, blocks) * DT_SIGNAL_BLOCK, &state.gathered));
  DT_TRY(dt_matrix_new(context, type, padded, state.gathered.cols, &state.scores));
  for (int64_t k = 0; k < padded; k++) {
    const double norm = k < centres->cols ? state.centres.norms[k] : 0;
    dt_put(&state.gains, k, 2 * norm);
    dt_put(&state.offsets, k, k < centres->cols ? -norm * norm : -INFINITY);
  }
  DT_PARALLEL_FOR(context, blocks)
  for (int64_t first = 0; first < job->signals->cols; first += DT_SIGNAL_BLOCK) {
    if (!dt_cancelled(context)) search_block(context, job, &state, first);
  }
  DT_TRY(dt_poll(context));
  return dt_check_costs(context, job->signals, job->distances);
}

dt_status dt_nearest_centres(dt_context *context, const dt_matrix *centres,
                             const dt_matrix *signals, const dt_matrix *labels,
                             const dt_matrix *distances) {
  const search job = {signals, distances, memset(labels->data, 0, dt_bytes(labels))};
  DT_TRY(dt_check_signals(context, centres, signals));
  if (centres->rows >= LEAST_SCREENED_LENGTH && centres->rows <= MOST_SCREENED_LENGTH &&
      centres->cols >= LEAST_SCREENED_CENTRES && centres->cols <= DT_MAX_ATOMS)
    DT_TRY(search_by_screen(context, centres, &job));
  for (int64_t j = 0; j < signals->cols; j++) {
    if (!job.labels[j]) return search_the_rest(context, centres, &job);
  }
  return DT_OK;
}
