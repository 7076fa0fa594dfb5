#include "convolution/spectrum.h"

#include "core/threads.h"

#include <fftw3.h>
#include <string.h>

/* FFTW can be neither interrupted nor told that memory has run out. */
enum { MOST_LENGTH = 1 << 25 };

static void load_column(const dt_matrix *part, int64_t j, int64_t length, double *values) {
  if (part) {
    dt_load(part, j * length, length, values);
  } else {
    memset(values, 0, length * sizeof *values);
  }
}

dt_status dt_spectrum(dt_context *context, dt_complex source, int sign, double scale,
                      dt_complex result) {
  const int64_t length = result.real->rows, count = result.real->cols;
  if (length > MOST_LENGTH) {
    return DT_FAIL(context, DT_INVALID, "the length is %" PRId64 ", and the limit is 2^25", length);
  }
  if (length == 0) return DT_OK;
  const int64_t room = dt_round_up(length, DT_ALIGNMENT),
                tasks = dt_min(count, count * length / 16384);
  dt_matrix scratch;
  DT_TRY(dt_matrix_new(context, DT_F64, 2 * room, dt_workers(context, tasks), &scratch));
  double *first = scratch.data;
  fftw_plan plan = fftw_plan_guru_split_dft(1, &(fftw_iodim){(int)length, 1, 1}, 0, NULL, first,
                                            first + room, first, first + room, FFTW_ESTIMATE);
  /* The plan has the sign -1. Exchanging the two parts, before and after, turns that. */
  const int64_t to_real = sign < 0 ? 0 : room, to_imaginary = room - to_real;
  DT_PARALLEL_FOR_STATIC(context, tasks)
  for (int64_t j = 0; j < count; j++) {
    if (dt_cancelled(context)) continue;
    double *own = dt_column(&scratch, dt_worker());
    load_column(source.real, j, length, own + to_real);
    load_column(source.imaginary, j, length, own + to_imaginary);
    fftw_execute_split_dft(plan, own, own + room, own, own + room);
    for (int64_t k = 0; k < length; k++) {
      own[k] *= scale;
      own[k + room] *= scale;
    }
    dt_store(result.real, j * length, length, own + to_real);
    dt_store(result.imaginary, j * length, length, own + to_imaginary);
  }
  fftw_destroy_plan(plan);
  return dt_poll(context);
}
