/* Decoding a photo on a thread of its own, while the one before it is being labelled. */
#ifndef DT_IO_READ_AHEAD_H
#define DT_IO_READ_AHEAD_H

#include "io/raster.h"

#include <pthread.h>

/* It must stay at one address from its start until it is ended. */
typedef struct dt_read_ahead {
  dt_context context;
  dt_raster raster;
  dt_status status;
  pthread_t thread;
  bool running;
  char path[PATH_MAX];
} dt_read_ahead;

/* A large file is not read, since holding two such pictures would double the memory. */
void dt_start_read_ahead(const char *path, dt_read_ahead *reading);

/* Waits for the raster. NULL leaves it to the caller to read the file, and to meet its error. */
const dt_raster *dt_await_read_ahead(dt_read_ahead *reading);

/* Waits, and frees the raster. */
void dt_end_read_ahead(dt_read_ahead *reading);

#endif
