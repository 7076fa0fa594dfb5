#include "io/sound.h"

#include "io/file.h"

#include <sndfile.h>

/* A WAV file counts its bytes in 32 bits. */
enum { MOST_SAMPLES = 1 << 29, MOST_CHANNELS = 1024, PIECE = 1 << 16 };

static dt_status check_size(dt_context *context, int64_t channels, int64_t length) {
  if (channels >= 1 && channels <= MOST_CHANNELS && length <= MOST_SAMPLES / channels) return DT_OK;
  return DT_FAIL(context, DT_INVALID,
                 "it has %" PRId64 " channels of %" PRId64
                 " samples; the limits are %d channels and 2^29 samples in all",
                 channels, length, MOST_CHANNELS);
}

static dt_status read_samples(dt_context *context, SNDFILE *file, const SF_INFO *info,
                              dt_matrix *samples) {
  DT_TRY(check_size(context, info->channels, info->frames));
  DT_TRY(dt_matrix_new(context, DT_F32, info->channels, info->frames, samples));
  for (int64_t first = 0; first < samples->cols; first += PIECE) {
    const int64_t count = dt_min(PIECE, samples->cols - first);
    if (sf_readf_float(file, dt_column(samples, first), count) != count)
      return DT_FAIL(context, DT_INVALID, "the sound is damaged or cut off");
    DT_TRY(dt_poll(context));
  }
  return DT_OK;
}

dt_status dt_read_sound(dt_context *context, const char *path, dt_matrix *samples, int *rate) {
  int64_t size;
  DT_TRY(dt_file_size(context, path, &size));
  SF_INFO info = {0};
  SNDFILE *file = sf_open(path, SFM_READ, &info);
  if (!file) return DT_FAIL(context, DT_INVALID, "cannot read it as sound: %s", sf_strerror(NULL));
  const dt_status status = read_samples(context, file, &info, samples);
  sf_close(file);
  *rate = info.samplerate;
  return status;
}

static dt_status write_samples(dt_context *context, const dt_draft *draft, const dt_matrix *samples,
                               SF_INFO *info) {
  SNDFILE *file = sf_open_fd(fileno(draft->stream), SFM_WRITE, info, SF_FALSE);
  if (!file) return DT_FAIL(context, DT_IO_ERROR, "%s", sf_strerror(NULL));
  sf_command(file, SFC_SET_CLIPPING, NULL, SF_TRUE);
  /* That chunk holds the time of writing. */
  sf_command(file, SFC_SET_ADD_PEAK_CHUNK, NULL, SF_FALSE);
  dt_status status = DT_OK;
  for (int64_t first = 0; first < samples->cols && status == DT_OK; first += PIECE) {
    const int64_t count = dt_min(PIECE, samples->cols - first);
    status = sf_writef_float(file, dt_column(samples, first), count) == count
                 ? dt_poll(context)
                 : DT_FAIL(context, DT_IO_ERROR, "%s", sf_strerror(file));
  }
  const int closing = sf_close(file);
  return status == DT_OK && closing != 0
             ? DT_FAIL(context, DT_IO_ERROR, "%s", sf_error_number(closing))
             : status;
}

dt_status dt_write_sound(dt_context *context, const char *path, const dt_matrix *samples, int rate,
                         int bits) {
  DT_TRY(check_size(context, samples->rows, samples->cols));
  dt_matrix floats;
  DT_TRY(dt_as_type(context, samples, DT_F32, &floats));
  const int whole = bits == 16 ? SF_FORMAT_PCM_16 : SF_FORMAT_PCM_24;
  SF_INFO info = {.samplerate = rate,
                  .channels = (int)samples->rows,
                  .format = SF_FORMAT_WAV | (bits == 32 ? SF_FORMAT_FLOAT : whole)};
  dt_draft draft;
  DT_TRY(dt_draft_open(context, path, &draft));
  return dt_draft_close(context, &draft, write_samples(context, &draft, &floats, &info));
}
