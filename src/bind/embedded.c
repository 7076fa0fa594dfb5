#include "bind/embedded.h"

#include <string.h>

/* The build writes embedded_files.h, with one FILE_AT(number, name, path) for each file. */
#define FILE_AT(number, name, path)                                                                \
  __asm__(".pushsection .rodata\n"                                                                 \
          "dt_start_" #number ": .incbin \"" path "\"\n"                                           \
          "dt_end_" #number ": .byte 0\n"                                                          \
          ".popsection");                                                                          \
  extern const char dt_start_##number[], dt_end_##number[];
#include "embedded_files.h"
#undef FILE_AT

#define FILE_AT(number, name, path) {name, dt_start_##number, dt_end_##number},
const dt_embedded_file dt_embedded_files[] = {
#include "embedded_files.h"
    {NULL, NULL, NULL}};

const dt_embedded_file *dt_find_embedded(const char *name) {
  for (const dt_embedded_file *file = dt_embedded_files; file->name; file++) {
    if (strcmp(file->name, name) == 0) return file;
  }
  return NULL;
}
