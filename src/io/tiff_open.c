#include "io/tiff_open.h"

#include <string.h>

static int on_problem(TIFF *file, void *context, const char *module, const char *format,
                      va_list arguments) {
  (void)file;
  (void)module;
  if (context) vsnprintf(((dt_context *)context)->message, DT_MESSAGE_SIZE, format, arguments);
  return 1;
}

TIFF *dt_open_tiff(dt_context *context, const char *path, const char *mode) {
  dt_set_message(context, "it cannot be decoded");
  TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
  if (!options) return NULL;
  TIFFOpenOptionsSetErrorHandlerExtR(options, on_problem, context);
  TIFFOpenOptionsSetWarningHandlerExtR(options, on_problem, NULL);
  TIFF *file = TIFFOpenExt(path, mode, options);
  TIFFOpenOptionsFree(options);
  return file;
}

bool dt_is_tiff(const char *path) {
  char start[4] = {0};
  FILE *stream = fopen(path, "rb");
  if (!stream) return false;
  const bool whole = fread(start, sizeof start, 1, stream) == 1;
  fclose(stream);
  return whole && (!memcmp(start, "II*", 4) || !memcmp(start, "II+", 4) ||
                   !memcmp(start, "MM\0*", 4) || !memcmp(start, "MM\0+", 4));
}
