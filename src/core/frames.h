/* Frames of signals in one dimension. A signal has a row for each channel, and a frame is a column
 * with one channel after another. */
#ifndef DT_CORE_FRAMES_H
#define DT_CORE_FRAMES_H

#include "core/matrix.h"

/* Frame j begins at sample j * step - lead. Past its ends a signal is 0. */
typedef struct dt_framing {
  int64_t step, lead;
} dt_framing;

dt_status dt_cut_frames(dt_context *context, const dt_matrix *signal, dt_framing framing,
                        const dt_matrix *frames);

/* Its adjoint: adds each frame to `signal` at its place. */
dt_status dt_add_frames(dt_context *context, const dt_matrix *frames, dt_framing framing,
                        const dt_matrix *signal);

#endif
