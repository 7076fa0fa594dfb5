/* NumPy's array format. */
#ifndef DT_IO_NPY_H
#define DT_IO_NPY_H

#include "core/matrix.h"
#include "io/file.h"

/* An array of up to two dimensions, as it is stored. One dimension makes a row. */
typedef struct dt_array {
  char kind; /* NumPy's letter: b, i, u and f for numbers, S and U for text */
  int64_t item_size;
  bool swapped, fortran_order;
  int dimensions;
  int64_t rows, cols;
  const void *data;
} dt_array;

enum { DT_NPY_HEADER_SIZE = 128 };

static inline bool dt_array_is_text(const dt_array *array) {
  return array->kind == 'S' || array->kind == 'U';
}

static inline int64_t dt_array_bytes(const dt_array *array) {
  return array->rows * array->cols * array->item_size;
}

/* A view of a matrix; with fewer than two dimensions, of its entries in storage order. */
dt_array dt_array_of(const dt_matrix *matrix, int dimensions);

/* A view of the array in a file's content. Text is one string or a list. */
dt_status dt_parse_npy(dt_context *context, const dt_buffer *content, dt_array *array);

/* The type that holds an array of numbers: i32 for whole numbers if they all fit. */
dt_type dt_array_type(const dt_array *array);

dt_status dt_array_to_matrix(dt_context *context, const dt_array *array, const dt_matrix *matrix);

/* The value of the bits of a 16-bit float. */
double dt_from_half(uint64_t word);

/* Character k of an item of a text array, as a byte (S) or a code point (U); 0 past the end. */
uint32_t dt_array_character(const dt_array *array, int64_t item, int64_t k);

void dt_format_npy_header(const dt_array *array, char header[DT_NPY_HEADER_SIZE]);

dt_status dt_write_npy(dt_context *context, const char *path, const dt_array *array);

#endif
