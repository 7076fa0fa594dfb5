/* The discrete Fourier transform of columns, through FFTW, in float64. */
#ifndef DT_CONVOLUTION_SPECTRUM_H
#define DT_CONVOLUTION_SPECTRUM_H

#include "core/matrix.h"

/* Two matrices of one shape. In a source, either may be NULL for zeros. */
typedef struct dt_complex {
  const dt_matrix *real, *imaginary;
} dt_complex;

/* result_k = scale sum_t source_t exp(sign 2 pi i k t / n), down each column. */
dt_status dt_spectrum(dt_context *context, dt_complex source, int sign, double scale,
                      dt_complex result);

#endif
