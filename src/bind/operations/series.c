/* Signals of one dimension: transforms, frames and sound files. */
#include "bind/operations.h"
#include "convolution/spectrum.h"
#include "core/frames.h"
#include "io/sound.h"

enum { FORWARD = -1, INVERSE = 1 };

/* A single row has the storage of a column. */
static dt_matrix upright(const dt_matrix *matrix) {
  return matrix->rows == 1 ? (dt_matrix){matrix->type, matrix->cols, 1, matrix->data} : *matrix;
}

static double scale_of(const dt_call *call, const dt_matrix *columns) {
  return call->operation->variant == INVERSE ? 1 / (double)dt_max(1, columns->rows) : 1;
}

static int fft(dt_call *call) {
  const bool is_real = lua_isnoneornil(call->lua, 2);
  const dt_matrix real = dt_finite_argument(call, 1, "the real part"),
                  imaginary = is_real ? real : dt_finite_argument(call, 2, "the imaginary part");
  if (real.rows != imaginary.rows || real.cols != imaginary.cols) {
    dt_raise(call, "the real part is " DT_SHAPE " but the imaginary part is " DT_SHAPE,
             DT_SHAPE_OF(&real), DT_SHAPE_OF(&imaginary));
  }
  const dt_type type = dt_real_type(dt_common_type(real.type, imaginary.type));
  dt_matrix parts[2];
  for (int k = 0; k < 2; k++) {
    const dt_matrix part = dt_push_matrix(call, type, DT_SHAPE_OF(&real));
    parts[k] = upright(&part);
  }
  dt_check(call, dt_spectrum(call->context, (dt_complex){&real, is_real ? NULL : &imaginary},
                             call->operation->variant, scale_of(call, parts),
                             (dt_complex){parts, parts + 1}));
  return 2;
}

/* The adjoint is the transform of the other sign. */
static void pull_fft(dt_call *call, const dt_pull *pull) {
  const dt_matrix like = upright(dt_test_matrix(call->lua, pull->results));
  dt_matrix parts[2];
  for (int k = 0; k < 2; k++)
    dt_check(call, dt_matrix_new(call->context, like.type, DT_SHAPE_OF(&like), parts + k));
  dt_check(call, dt_spectrum(call->context, (dt_complex){pull->seeds[0], pull->seeds[1]},
                             -call->operation->variant, scale_of(call, &like),
                             (dt_complex){parts, parts + 1}));
  for (int k = 0; k < 2; k++) {
    const dt_matrix *into = dt_gradient_of(call, pull, k + 1);
    if (into) dt_check(call, dt_pull_copy(call->context, parts + k, 1, into));
  }
}

static dt_framing framing_argument(dt_call *call) {
  return (dt_framing){dt_min(dt_integer_argument(call, 2, "the step", 1), DT_MAX_SIDE),
                      dt_min(dt_integer_argument(call, 3, "the lead", 0), DT_MAX_SIDE)};
}

enum { CUT, ADD };

/* Either direction takes the shape of its result. */
static int move_frames(dt_call *call) {
  const dt_matrix source = dt_matrix_argument(call, 1, "the signal");
  const dt_framing framing = framing_argument(call);
  const dt_matrix result =
      dt_push_matrix(call, dt_real_type(source.type), dt_integer_argument(call, 4, "the rows", 1),
                     dt_integer_argument(call, 5, "the columns", 0));
  if (source.rows == 0) dt_raise(call, "the signal is empty");
  if (call->operation->variant == CUT) {
    dt_check(call, dt_cut_frames(call->context, &source, framing, &result));
  } else {
    dt_check(call, dt_fill(call->context, &result, 0, 0));
    dt_check(call, dt_add_frames(call->context, &source, framing, &result));
  }
  return 1;
}

static void pull_frames(dt_call *call, const dt_pull *pull) {
  const dt_matrix *into = dt_gradient_of(call, pull, 1);
  if (call->operation->variant == CUT) {
    dt_check(call, dt_add_frames(call->context, pull->seeds[0], framing_argument(call), into));
    return;
  }
  dt_matrix cut;
  dt_check(call, dt_matrix_new(call->context, into->type, DT_SHAPE_OF(into), &cut));
  dt_check(call, dt_cut_frames(call->context, pull->seeds[0], framing_argument(call), &cut));
  dt_check(call, dt_pull_copy(call->context, &cut, 1, into));
}

static int read_sound(dt_call *call) {
  const char *path = dt_string_argument(call, 1, "the path");
  dt_matrix samples;
  int rate;
  dt_check_file(call, path, dt_read_sound(call->context, path, &samples, &rate));
  dt_push_copy(call, &samples, DT_F32);
  lua_pushinteger(call->lua, rate);
  return 2;
}

static int write_wav(dt_call *call) {
  const char *path = dt_string_argument(call, 1, "the path");
  const dt_matrix samples = dt_matrix_argument(call, 2, "the signal");
  dt_check_file(call, path,
                dt_write_sound(call->context, path, &samples,
                               (int)dt_integer_argument(call, 3, "the rate", 1),
                               (int)dt_integer_argument(call, 4, "the bits", 1)));
  return 0;
}

static const dt_rule fft_rule = {pull_fft, 3, .results = 2},
                     frames_rule = {pull_frames, 1, .results = 1};

#define COMPLEX "(real: MatrixLike, imaginary?: MatrixLike): Matrix, Matrix"
#define FRAMES                                                                                     \
  "(source: Matrix, step: integer, lead: integer, rows: integer, cols: integer): Matrix"

static const dt_operation operations[] = {
    {"read_sound", DT_LIBRARY, read_sound, "(path: string): Matrix, integer",
     .help = "The samples of a WAV, FLAC, Ogg or other audio file, as f32 with a row for each "
             "channel and a full "
             "scale of 1; and how many a second has."},
    {"write_wav", DT_INTERNAL, write_wav,
     .signature = "(path: string, samples: Matrix, rate: integer, bits: integer)"},
    {"fft", DT_LIBRARY, fft, COMPLEX,
     "The discrete Fourier transform of each column, or of a single row, as its real and imaginary "
     "parts.",
     .variant = FORWARD, .rule = &fft_rule},
    {"ifft", DT_LIBRARY, fft, COMPLEX, "The inverse of `fft`, which divides by the length.",
     .variant = INVERSE, .rule = &fft_rule},
    {"cut_frames", DT_INTERNAL, move_frames, FRAMES, .variant = CUT, .rule = &frames_rule},
    {"add_frames", DT_INTERNAL, move_frames, FRAMES, .variant = ADD, .rule = &frames_rule},
    {0}};

const dt_topic dt_series_topic = {"Signals of one dimension", operations};
