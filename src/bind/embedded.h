/* The files that are compiled into the program: the Lua library and what it reads. */
#ifndef DT_BIND_EMBEDDED_H
#define DT_BIND_EMBEDDED_H

typedef struct dt_embedded_file {
  const char *name, *start, *end;
} dt_embedded_file;

/* The list ends with no name. */
extern const dt_embedded_file dt_embedded_files[];

const dt_embedded_file *dt_find_embedded(const char *name);

#endif
