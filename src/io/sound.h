/* Sound files, through libsndfile. Samples have a row for each channel, and full scale is 1. */
#ifndef DT_IO_SOUND_H
#define DT_IO_SOUND_H

#include "core/matrix.h"

/* The samples are f32, in working memory. */
dt_status dt_read_sound(dt_context *context, const char *path, dt_matrix *samples, int *rate);

/* Writes a WAV file of 16 or 24 `bits`, which clip at full scale, or with 32 one of floats. */
dt_status dt_write_sound(dt_context *context, const char *path, const dt_matrix *samples, int rate,
                         int bits);

#endif
