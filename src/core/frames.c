#include "core/frames.h"

static dt_status walk(dt_context *context, const dt_matrix *signal, dt_framing framing,
                      const dt_matrix *frames, bool adding) {
  const int64_t channels = signal->rows, size = frames->rows / channels;
  for (int64_t j = 0; j < frames->cols; j++) {
    const int64_t start = j * framing.step - framing.lead, end = dt_min(size, signal->cols - start);
    for (int64_t channel = 0; channel < channels; channel++) {
      for (int64_t i = dt_max(0, -start); i < end; i++) {
        const int64_t sample = channel + (start + i) * channels,
                      entry = i + channel * size + j * frames->rows;
        if (adding) {
          dt_put(signal, sample, dt_get(signal, sample) + dt_get(frames, entry));
        } else {
          dt_put(frames, entry, dt_get(signal, sample));
        }
      }
    }
    DT_TRY(dt_poll(context));
  }
  return DT_OK;
}

dt_status dt_cut_frames(dt_context *context, const dt_matrix *signal, dt_framing framing,
                        const dt_matrix *frames) {
  DT_TRY(dt_fill(context, frames, 0, 0));
  return walk(context, signal, framing, frames, false);
}

dt_status dt_add_frames(dt_context *context, const dt_matrix *frames, dt_framing framing,
                        const dt_matrix *signal) {
  return walk(context, signal, framing, frames, true);
}
