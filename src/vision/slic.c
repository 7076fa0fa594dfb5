#include "vision/slic.h"

#include "core/threads.h"
#include "vision/regions.h"

#include <math.h>

/* The entries of a centre. Its values in each channel follow. */
enum { MEMBERS, ROW, COL, VALUES };

typedef struct clustering {
  const dt_image *image;
  int64_t size, down, across; /* the centres start on a down x across grid */
  float nearness;             /* the weight of a squared distance in pixels */
  dt_matrix centres;
  int32_t *owners;
} clustering;

static dt_status move_centres(dt_context *context, const clustering *job) {
  const dt_image *image = job->image;
  DT_TRY(dt_fill(context, &job->centres, 0, 0));
  for (int64_t j = 0; j < image->cols; j++) {
    const int32_t *owners = job->owners + j * image->rows;
    for (int64_t first = 0, end = 0; first < image->rows; first = end) {
      while (end < image->rows && owners[end] == owners[first]) end++;
      double *centre = dt_column(&job->centres, owners[first]);
      centre[MEMBERS] += (double)(end - first);
      centre[ROW] += (double)((end - first) * (first + end - 1)) / 2;
      centre[COL] += (double)((end - first) * j);
      for (int64_t c = 0; c < image->channels; c++) {
        const float *column = image->pixels + (c * image->cols + j) * image->rows;
        float sum = 0;
        for (int64_t i = first; i < end; i++) sum += column[i];
        centre[VALUES + c] += sum;
      }
    }
  }
  for (int64_t k = 0; k < job->centres.cols; k++) {
    double *centre = dt_column(&job->centres, k);
    for (int64_t entry = ROW; entry < job->centres.rows; entry++)
      centre[entry] /= fmax(1, centre[MEMBERS]);
  }
  return DT_OK;
}

/* `least` and `distances` have room for a column of pixels. */
static void assign_column(const clustering *job, int64_t j, float *restrict least,
                          float *restrict distances) {
  const dt_image *image = job->image;
  const int64_t home = j * job->across / image->cols;
  int32_t *owners = job->owners + j * image->rows;
  for (int64_t i = 0; i < image->rows; i++) least[i] = INFINITY;
  for (int64_t k = dt_max(home - 2, 0) * job->down; k < dt_min(home + 3, job->across) * job->down;
       k++) {
    const double *centre = dt_column(&job->centres, k);
    const float row = (float)centre[ROW], aside = (float)(centre[COL] - (double)j);
    if (centre[MEMBERS] == 0 || fabsf(aside) > (float)job->size) continue;
    const int first = (int)dt_max(0, (int64_t)row - job->size + 1),
              end = (int)dt_min(image->rows, (int64_t)row + job->size + 1);
    for (int i = first; i < end; i++)
      distances[i] = job->nearness * (((float)i - row) * ((float)i - row) + aside * aside);
    for (int64_t c = 0; c < image->channels; c++) {
      const float *column = image->pixels + (c * image->cols + j) * image->rows,
                  value = (float)centre[VALUES + c];
      for (int i = first; i < end; i++) distances[i] += (column[i] - value) * (column[i] - value);
    }
    for (int i = first; i < end; i++) {
      const int32_t nearer = -(int32_t)(distances[i] < least[i]);
      owners[i] = (nearer & (int32_t)k) | (~nearer & owners[i]);
      least[i] = distances[i] < least[i] ? distances[i] : least[i];
    }
  }
}

/* A small piece takes the region of the pixel before its first, whose piece is an earlier one. */
static dt_status connect(dt_context *context, const dt_matrix *regions, int64_t least,
                         int64_t *count) {
  dt_pieces pieces;
  DT_TRY(dt_find_pieces(context, regions, &pieces));
  *count = 0;
  for (dt_piece *piece = pieces.list; piece < pieces.list + pieces.count; piece++) {
    const int64_t before = piece->first - (piece->first % regions->rows > 0 ? 1 : regions->rows);
    piece->label = piece->size >= least || before < 0 ? (int32_t)(++*count)
                                                      : pieces.list[pieces.of_pixel[before]].label;
  }
  for (int64_t k = 0; k < dt_count(regions); k++)
    ((int32_t *)regions->data)[k] = pieces.list[pieces.of_pixel[k]].label;
  return DT_OK;
}

dt_status dt_slic(dt_context *context, const dt_image *image, const dt_slic_options *options,
                  const dt_matrix *regions, int64_t *count) {
  const int64_t size = dt_min(options->size, dt_max(image->rows, image->cols)),
                tasks = dt_count(regions) / 16384;
  clustering job = {image,
                    size,
                    dt_max(1, (image->rows + size / 2) / size),
                    dt_max(1, (image->cols + size / 2) / size),
                    (float)pow(options->compactness / (double)size, 2),
                    .owners = regions->data};
  dt_matrix lines;
  DT_TRY(dt_matrix_new(context, DT_F64, VALUES + image->channels, job.down * job.across,
                       &job.centres));
  DT_TRY(dt_matrix_new(context, DT_F32, 2 * image->rows + 16, dt_workers(context, tasks), &lines));
  for (int64_t j = 0, k = 0; j < image->cols; j++) {
    for (int64_t i = 0; i < image->rows; i++)
      job.owners[k++] =
          (int32_t)(i * job.down / image->rows + j * job.across / image->cols * job.down);
  }
  for (int64_t iteration = 0; iteration < options->iterations; iteration++) {
    DT_TRY(move_centres(context, &job));
    DT_PARALLEL_FOR_STATIC(context, tasks)
    for (int64_t j = 0; j < image->cols; j++) {
      float *line = dt_column(&lines, dt_worker());
      if (!dt_cancelled(context)) assign_column(&job, j, line, line + image->rows);
    }
  }
  return connect(context, regions, dt_min(size, image->rows) * dt_min(size, image->cols) / 4,
                 count);
}
