#include "core/broadcast.h"

static bool sides_fit(int64_t a, int64_t b) { return a == b || a == 1 || b == 1; }

dt_status dt_broadcast(dt_context *context, const dt_shape *a, const dt_shape *b, dt_shape *shape) {
  shape->rank = a->rank > b->rank ? a->rank : b->rank;
  for (int axis = 0; axis < shape->rank; axis++) {
    const int64_t first = dt_side(a, axis), second = dt_side(b, axis);
    shape->sides[axis] = first == 1 ? second : first;
    if (sides_fit(first, second)) continue;
    const bool turned = shape->rank == 2 && sides_fit(a->sides[0], b->sides[1]) &&
                        sides_fit(a->sides[1], b->sides[0]);
    return DT_FAIL(context, DT_INVALID, "shapes %s and %s do not match%s", DT_SPELL(a), DT_SPELL(b),
                   turned               ? "; :t() on one would fit"
                   : a->rank != b->rank ? "; axes line up from the first"
                                        : "");
  }
  return dt_check_sides(context, shape);
}

bool dt_stretches_to(const dt_shape *from, const dt_shape *to) {
  for (int axis = 0; axis < DT_MAX_RANK; axis++) {
    if (dt_side(from, axis) != 1 && dt_side(from, axis) != dt_side(to, axis)) return false;
  }
  return true;
}

/* A place in a stretched array. Neighbouring axes that both stretch, or both do not, are merged, so
 * that a run along the first is as long as it can be. Its stride is 0 or 1. */
typedef struct cursor {
  int rank;
  int64_t sides[DT_MAX_RANK], strides[DT_MAX_RANK], at[DT_MAX_RANK];
  int64_t offset; /* in the array as it is stored */
} cursor;

static cursor place_cursor(const dt_shape *from, const dt_shape *to, int64_t first) {
  cursor place = {.sides = {1}};
  for (int axis = 0; axis < to->rank; axis++) {
    if (to->sides[axis] == 1) continue;
    const bool stretches = dt_side(from, axis) == 1;
    if (place.rank > 0 && stretches == (place.strides[place.rank - 1] == 0)) {
      place.sides[place.rank - 1] *= to->sides[axis];
    } else {
      place.strides[place.rank] = stretches ? 0 : dt_volume(from, 0, axis);
      place.sides[place.rank++] = to->sides[axis];
    }
  }
  for (int axis = 0; axis < place.rank; first /= place.sides[axis++]) {
    place.at[axis] = first % place.sides[axis];
    place.offset += place.at[axis] * place.strides[axis];
  }
  return place;
}

/* Moves to the start of the next run. */
static inline void advance(cursor *place) {
  for (int axis = 0; axis < place->rank; axis++) {
    if (axis > 0 && place->at[axis] + 1 < place->sides[axis]) {
      place->at[axis]++;
      place->offset += place->strides[axis];
      return;
    }
    place->offset -= place->at[axis] * place->strides[axis];
    place->at[axis] = 0;
  }
}

void dt_load_stretched(const dt_array *array, const dt_shape *shape, int64_t first, int64_t count,
                       double *values) {
  const dt_matrix source = dt_entries(array);
  if (dt_count(&source) == dt_size(shape)) {
    dt_load(&source, first, count, values);
    return;
  }
  cursor place = place_cursor(&array->shape, shape, first);
  for (int64_t k = 0, run; k < count; k += run, advance(&place)) {
    run = dt_min(place.sides[0] - place.at[0], count - k);
    if (place.strides[0] == 0) {
      const double value = dt_get(&source, place.offset);
      for (int64_t r = 0; r < run; r++) values[k + r] = value;
    } else {
      for (int64_t r = 0; r < run; r++) values[k + r] = dt_get(&source, place.offset + r);
    }
  }
}

void dt_stretch_floats(const dt_array *array, const dt_shape *shape, int64_t first, int64_t count,
                       float *restrict values) {
  const float *source = array->data;
  cursor place = place_cursor(&array->shape, shape, first);
  for (int64_t k = 0, run; k < count; k += run, advance(&place)) {
    run = dt_min(place.sides[0] - place.at[0], count - k);
    if (place.strides[0] == 0) {
      for (int64_t r = 0; r < run; r++) values[k + r] = source[place.offset];
    } else {
      for (int64_t r = 0; r < run; r++) values[k + r] = source[place.offset + r];
    }
  }
}

void dt_add_folded(const dt_array *sums, const dt_shape *shape, int64_t first, int64_t count,
                   const double *values) {
  cursor place = place_cursor(&sums->shape, shape, first);
  for (int64_t k = 0, run; k < count; k += run, advance(&place)) {
    run = dt_min(place.sides[0] - place.at[0], count - k);
    double *target = (double *)sums->data + place.offset;
    if (place.strides[0] == 0) {
      double total = *target;
      for (int64_t r = 0; r < run; r++) total += values[k + r];
      *target = total;
    } else {
      for (int64_t r = 0; r < run; r++) target[r] += values[k + r];
    }
  }
}
