/* How Lua reaches C. Each operation is declared once, with its help and options. Its body runs
 * under a guard that frees the context's working memory, so a body may raise an error at any
 * point; the layers below only ever return a status. */
#ifndef DT_BIND_CALL_H
#define DT_BIND_CALL_H

#include "core/cluster.h"
#include "core/random.h"
#include "io/cores.h"

#include <lauxlib.h>

/* What one Lua state keeps between calls. */
typedef struct dt_host {
  int threads;
  bool gives_way; /* nobody has set `threads`, so a busy machine gets fewer */
  dt_load_gauge load;
  const struct dt_kernels *kernels;
  const atomic_int *cancel;
  const struct dt_cluster *cluster; /* NULL outside a launcher */
  int64_t seed;
  dt_random random;
  bool timed; /* the registry has a function to tell under this field's address */
} dt_host;

/* The registry's key for the table of hooks. */
#define DT_HOOKS "dictum.hooks"

/* `type` and `fallback` are text for the hook `declare_option`. A list ends with no name. */
typedef struct dt_option {
  const char *name, *type, *fallback, *help;
} dt_option;

/* The tables that hold an operation. Sparse and Dictionary inherit from Matrix, and all of those
 * and Image from Array. */
enum {
  DT_LIBRARY = 1,
  DT_INTERNAL = 2,
  DT_MATRIX = 4,
  DT_SPARSE = 8,
  DT_DICTIONARY = 16,
  DT_IMAGE = 32,
  DT_CRF = 64,
  DT_ARRAY = 128,
  DT_SEES_TRACES = 256,               /* no table: the body gets traced values as they are */
  DT_ANY_RANK = DT_MATRIX | DT_ARRAY, /* in the reference, a method of Matrix */
  DT_FUNCTION_AND_METHOD = DT_LIBRARY | DT_MATRIX,
  DT_FUNCTION_OF_ANY_RANK = DT_LIBRARY | DT_ANY_RANK
};

typedef struct dt_call dt_call;

/* A list ends with no name. */
typedef struct dt_operation {
  const char *name;
  int places;
  int (*body)(dt_call *call); /* returns how many results it pushed */
  const char *signature;      /* in LuaLS's notation; one line for each form */
  const char *help;
  const dt_option *options;
  int variant;                /* tells apart operations that share a body */
  const char *symbol;         /* for a metamethod: the operator, as errors name it */
  const struct dt_rule *rule; /* its derivative: see tape.h */
} dt_operation;

/* The operations of one file, under their heading in the reference. */
typedef struct dt_topic {
  const char *title;
  const dt_operation *operations;
} dt_topic;

struct dt_call {
  lua_State *lua;
  dt_context *context;
  dt_host *host;
  const dt_operation *operation;
  int options;  /* the stack index of the checked options */
  bool located; /* the error already says where it happened */
  bool traced;  /* an argument is */
  bool parted;  /* and its tape wants repeated values parted: see dt_ask_for_parting */
};

/* Pushes one of the Lua functions that the library gave to `set_hooks`. */
void dt_push_hook(lua_State *lua, const char *name);

/* Pushes the options of `operation`, declared as Lua declares them. */
void dt_push_declarations(lua_State *lua, const dt_operation *operation);

_Noreturn void dt_raise(dt_call *call, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Tells the user on stderr, and goes on. */
void dt_warn(dt_call *call, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Raises the error of a failed status. */
_Noreturn void dt_raise_status(dt_call *call, dt_status status);

static inline void dt_check(dt_call *call, dt_status status) {
  if (status != DT_OK) dt_raise_status(call, status);
}

/* The same, for a status that concerns a file. */
void dt_check_file(dt_call *call, const char *path, dt_status status);

/* Raises "NAME must be WANTED, not ...". */
_Noreturn void dt_refuse(dt_call *call, int index, const char *name, const char *wanted);

/* Working memory, as dt_alloc. */
void *dt_scratch(dt_call *call, int64_t count, size_t size);

double dt_number_argument(dt_call *call, int index, const char *name);
int64_t dt_integer_argument(dt_call *call, int index, const char *name, int64_t least);
const char *dt_string_argument(dt_call *call, int index, const char *name);

/* Replaces the last argument, at `index`, by a table of checked options with their defaults. */
void dt_read_options(dt_call *call, int index);

/* Pushes an option and returns its index, or returns 0 if it has no value. */
int dt_push_option(dt_call *call, const char *name);

double dt_number_option(dt_call *call, const char *name, double absent);
int64_t dt_integer_option(dt_call *call, const char *name, int64_t absent);
bool dt_flag_option(dt_call *call, const char *name);
bool dt_option_is(dt_call *call, const char *name, const char *choice);

/* The stream that the option `seed` starts, or else the state's own. */
dt_random *dt_random_option(dt_call *call);

/* Lets the operation exchange sums with the other ranks, if its option `sharded` is set. */
void dt_sharded_option(dt_call *call);

/* Set a field of the table on top of the stack. */
void dt_set_number(dt_call *call, const char *name, double value);
void dt_set_integer(dt_call *call, const char *name, int64_t value);
void dt_set_flag(dt_call *call, const char *name, bool value);

/* Pushes a string from malloc or GLib, and frees that even if Lua has no memory for it. */
void dt_push_and_free(dt_call *call, char *bytes, size_t size);

#endif
