#include "io/npy.h"

#include "core/arrange.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_SIZE = 6, PREFIX_SIZE = 10 };

static const bool HOST_IS_BIG = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

dt_array dt_array_of(const dt_matrix *matrix, int dimensions) {
  return (dt_array){.kind = matrix->type == DT_I32 ? 'i' : 'f',
                    .item_size = (int64_t)dt_type_size(matrix->type),
                    .fortran_order = dimensions == 2,
                    .dimensions = dimensions,
                    .rows = dimensions == 2 ? matrix->rows : 1,
                    .cols = dimensions == 2 ? matrix->cols : dt_count(matrix),
                    .data = matrix->data};
}

static dt_status damaged(dt_context *context) {
  return DT_FAIL(context, DT_INVALID, "the array's header is damaged");
}

/* The text after `key` and its colon in the header's Python dictionary, or "". */
static const char *find_value(const char *header, const char *key) {
  const char *found = strstr(header, key);
  return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static dt_status parse_type(dt_context *context, const char *text, dt_array *array) {
  if (text[0] == '[') return DT_FAIL(context, DT_INVALID, "dictum cannot hold a record array");
  if (!text[0] || !text[1] || !strchr("<>|=", text[0])) return damaged(context);
  array->swapped = text[0] == (HOST_IS_BIG ? '<' : '>');
  array->kind = text[1];
  const int64_t size = strtoll(text + 2, NULL, 10);
  if (array->kind == 'c') return DT_FAIL(context, DT_INVALID, "dictum cannot hold complex numbers");
  if (array->kind == 'O') return DT_FAIL(context, DT_INVALID, "dictum cannot hold Python objects");
  if (size < 0 || size > INT32_MAX) return damaged(context);
  array->item_size = array->kind == 'U' ? 4 * size : size;
  bool word = size == 2 || size == 4 || size == 8 ||
              (array->kind == 'f' ? size == sizeof(long double) : size == 1);
  if (dt_array_is_text(array) || (strchr("biuf", array->kind) && word)) return DT_OK;
  return DT_FAIL(context, DT_INVALID, "dictum cannot hold the type '%.*s'",
                 (int)strcspn(text, "'\""), text);
}

static dt_status parse_shape(dt_context *context, const char *text, dt_array *array) {
  if (*text++ != '(') return damaged(context);
  array->rows = array->cols = 1;
  for (array->dimensions = 0; isdigit((unsigned char)*(text += strspn(text, "L, ")));) {
    char *end;
    array->rows = array->cols;
    array->cols = strtoll(text, &end, 10);
    array->dimensions++;
    text = end;
  }
  if (*text != ')') return damaged(context);
  if (array->dimensions > 2) {
    return DT_FAIL(context, DT_INVALID, "the array has %d dimensions; reshape it to two",
                   array->dimensions);
  }
  return dt_check_shape(context, array->rows, array->cols);
}

dt_status dt_parse_npy(dt_context *context, const dt_buffer *content, dt_array *array) {
  const unsigned char *bytes = content->bytes;
  if (content->size < PREFIX_SIZE + 2 || memcmp(bytes, MAGIC, MAGIC_SIZE) != 0) {
    return DT_FAIL(context, DT_INVALID, "not a NumPy array");
  }
  const int64_t start = bytes[MAGIC_SIZE] == 1 ? PREFIX_SIZE : PREFIX_SIZE + 2;
  int64_t length = 0;
  for (int64_t k = start - 1; k >= MAGIC_SIZE + 2; k--) length = length << 8 | bytes[k];
  if (start + length > content->size) return DT_FAIL(context, DT_INVALID, "the file is cut off");
  char *header;
  DT_ALLOC(context, header, length + 1);
  memcpy(header, bytes + start, length);
  header[length] = '\0';
  DT_TRY(parse_type(context, find_value(header, "descr"), array));
  DT_TRY(parse_shape(context, find_value(header, "shape"), array));
  array->fortran_order = find_value(header, "fortran_order")[0] == 'T';
  array->data = bytes + start + length;
  if (dt_array_is_text(array) && (dt_min(array->rows, array->cols) > 1 ||
                                  (array->item_size == 0 && array->rows * array->cols > 1))) {
    return DT_FAIL(context, DT_INVALID, "dictum cannot hold a matrix of strings");
  }
  if (array->rows * array->cols <= (content->size - start - length) / dt_max(array->item_size, 1) ||
      array->item_size == 0)
    return DT_OK;
  return DT_FAIL(context, DT_INVALID, "the file is cut off: it is too short for " DT_SHAPE,
                 DT_SHAPE_OF(array));
}

/* Word k of `size` bytes, in the host's order. */
static uint64_t read_word(const dt_array *array, int64_t k, int64_t size) {
  const unsigned char *bytes = (const unsigned char *)array->data + k * size;
  const bool big = HOST_IS_BIG != array->swapped;
  uint64_t word = 0;
  for (int64_t b = 0; b < size; b++) word = word << 8 | bytes[big ? b : size - 1 - b];
  return word;
}

double dt_from_half(uint64_t word) {
  int exponent = (int)(word >> 10 & 31), fraction = (int)(word & 1023);
  double size = exponent == 0 ? ldexp(fraction, -24) : ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) size = fraction ? NAN : INFINITY;
  return word >> 15 ? -size : size;
}

/* NumPy stores whatever its machine's long double is. */
static double read_long_double(const dt_array *array, int64_t k) {
  union {
    unsigned char bytes[sizeof(long double)];
    long double value;
  } number;
  const unsigned char *stored = (const unsigned char *)array->data + k * sizeof number;
  for (size_t b = 0; b < sizeof number; b++)
    number.bytes[b] = stored[array->swapped ? sizeof number - 1 - b : b];
  return (double)number.value;
}

static double read_number(const dt_array *array, int64_t k) {
  if (array->item_size > 8) return read_long_double(array, k);
  const union {
    uint64_t bits;
    double value;
  } wide = {read_word(array, k, array->item_size)};
  const union {
    uint32_t bits;
    float value;
  } narrow = {(uint32_t)wide.bits};
  const int spare = 64 - 8 * (int)array->item_size;
  if (array->kind == 'i') return (double)((int64_t)(wide.bits << spare) >> spare);
  if (array->kind != 'f') return (double)wide.bits;
  if (array->item_size == 2) return dt_from_half(wide.bits);
  return array->item_size == 4 ? narrow.value : wide.value;
}

dt_type dt_array_type(const dt_array *array) {
  if (array->kind == 'f') return array->item_size == 8 ? DT_F64 : DT_F32;
  for (int64_t k = 0; array->item_size >= 4 && k < array->rows * array->cols; k++) {
    double value = read_number(array, k);
    if (value < INT32_MIN || value > INT32_MAX) return DT_F64;
  }
  return DT_I32;
}

dt_status dt_array_to_matrix(dt_context *context, const dt_array *array, const dt_matrix *matrix) {
  const dt_array own = dt_array_of(matrix, 2);
  dt_matrix stored = {matrix->type, array->cols, array->rows, (void *)array->data};
  if (array->kind != own.kind || array->item_size != own.item_size || array->swapped) {
    DT_TRY(dt_matrix_new(context, matrix->type, array->cols, array->rows, &stored));
    for (int64_t k = 0; k < dt_count(&stored); k++) {
      if (k % DT_CHUNK == 0) DT_TRY(dt_poll(context));
      dt_put(&stored, k, read_number(array, k));
    }
  }
  if (array->fortran_order) return dt_copy(context, &stored, matrix);
  return dt_transpose(context, &stored, matrix);
}

uint32_t dt_array_character(const dt_array *array, int64_t item, int64_t k) {
  const int64_t size = array->kind == 'U' ? 4 : 1;
  return k * size < array->item_size
             ? (uint32_t)read_word(array, item * array->item_size / size + k, size)
             : 0;
}

void dt_format_npy_header(const dt_array *array, char header[DT_NPY_HEADER_SIZE]) {
  char shape[48] = "";
  if (array->dimensions == 1) snprintf(shape, sizeof shape, "%" PRId64 ",", array->cols);
  if (array->dimensions == 2) {
    snprintf(shape, sizeof shape, "%" PRId64 ", %" PRId64, array->rows, array->cols);
  }
  const char *order = array->kind == 'S' ? "|" : (HOST_IS_BIG ? ">" : "<");
  int length =
      snprintf(header, DT_NPY_HEADER_SIZE,
               "%s\1%c%c%c{'descr': '%s%c%" PRId64 "', 'fortran_order': %s, 'shape': (%s)}", MAGIC,
               0, DT_NPY_HEADER_SIZE - PREFIX_SIZE, 0, order, array->kind, array->item_size,
               array->fortran_order ? "True" : "False", shape);
  memset(header + length, ' ', DT_NPY_HEADER_SIZE - length);
  header[DT_NPY_HEADER_SIZE - 1] = '\n';
}

dt_status dt_write_npy(dt_context *context, const char *path, const dt_array *array) {
  char header[DT_NPY_HEADER_SIZE];
  dt_draft draft;
  dt_format_npy_header(array, header);
  DT_TRY(dt_draft_open(context, path, &draft));
  dt_status status = dt_draft_write(context, &draft, header, sizeof header);
  if (status == DT_OK) status = dt_draft_write(context, &draft, array->data, dt_array_bytes(array));
  return dt_draft_close(context, &draft, status);
}
