#include "vision/patches.h"

#include "core/threads.h"

dt_status dt_patch_grid(dt_context *context, const dt_image *image, int64_t size, int64_t step,
                        dt_grid *grid) {
  if (dt_min(image->rows, image->cols) < size) {
    return DT_FAIL(context, DT_INVALID,
                   "the image is " DT_SHAPE ", and these patches need at least " DT_SHAPE,
                   DT_SHAPE_OF(image), size, size);
  }
  *grid = (dt_grid){(image->rows - size) / step + 1,
                    (image->cols - size) / step + 1,
                    size / 2,
                    size / 2,
                    step,
                    image->rows,
                    image->cols};
  return dt_check_grid(context, grid);
}

dt_status dt_extract_patches(dt_context *context, const dt_image *image, const dt_grid *grid,
                             int64_t size, const dt_matrix *patches) {
  DT_PARALLEL_FOR_STATIC(context, dt_count(patches) / 65536)
  for (int64_t point = 0; point < patches->cols; point++) {
    const int64_t top = grid->top + point % grid->rows * grid->step - size / 2,
                  left = grid->left + point / grid->rows * grid->step - size / 2;
    float *next = dt_column(patches, point);
    for (int64_t line = 0; line < size * image->channels && !dt_cancelled(context); line++) {
      const dt_matrix plane = dt_channel(image, line / size);
      const float *column = dt_column(&plane, dt_clamp(left + line % size, 0, image->cols - 1));
      for (int64_t i = top; i < top + size; i++) *next++ = column[dt_clamp(i, 0, image->rows - 1)];
    }
  }
  return dt_poll(context);
}

/* The points along one side whose patches cover a pixel, and its place from the first patch. */
typedef struct cover {
  int64_t place, first, last;
} cover;

static cover cover_of(int64_t pixel, int64_t first, int64_t count, int64_t step, int64_t size) {
  const int64_t place = dt_clamp(pixel - first + size / 2, 0, (count - 1) * step + size - 1);
  return (cover){place, dt_ceil_div(dt_max(0, place - size + 1), step),
                 dt_min(count - 1, place / step)};
}

dt_status dt_assemble_patches(dt_context *context, const dt_matrix *patches, const dt_grid *grid,
                              int64_t size, const dt_image *image) {
  DT_PARALLEL_FOR_STATIC(context, dt_count(patches) / 65536)
  for (int64_t column = 0; column < image->cols * image->channels; column++) {
    const cover across = cover_of(column % image->cols, grid->left, grid->cols, grid->step, size);
    const int64_t channel = column / image->cols;
    for (int64_t row = 0; row < image->rows && !dt_cancelled(context); row++) {
      const cover down = cover_of(row, grid->top, grid->rows, grid->step, size);
      double sum = 0;
      for (int64_t j = across.first; j <= across.last; j++) {
        const int64_t line = (channel * size + across.place - j * grid->step) * size;
        for (int64_t i = down.first; i <= down.last; i++) {
          sum += dt_get(patches,
                        line + down.place - i * grid->step + (i + j * grid->rows) * patches->rows);
        }
      }
      image->pixels[row + column * image->rows] =
          (float)(sum / (double)((across.last - across.first + 1) * (down.last - down.first + 1)));
    }
  }
  return dt_poll(context);
}
