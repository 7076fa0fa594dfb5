/* A run of signals from an .npy file that may be larger than memory. */
#ifndef DT_IO_NPY_SIGNALS_H
#define DT_IO_NPY_SIGNALS_H

#include "io/npy.h"

/* Copies `count` signals from `first` into the columns of `signals`, in working memory: f32 if that
 * holds the file's type, or else f64. They are the file's columns, or with `rows` its rows, of
 * which there are `total`. The file is mapped for this call alone. */
dt_status dt_read_npy_signals(dt_context *context, const char *path, bool rows, int64_t first,
                              int64_t count, dt_matrix *signals, int64_t *total);

#endif
