#include "io/tiff_rewrite.h"

#include "io/tiff_tags.h"

#include <math.h>

typedef struct rewriting {
  dt_context *context;
  TIFF *source, *target;
  const dt_image *image;
  dt_tiff_picture old; /* with every band; read only if a page has alpha, or may have gaps */
  bool every_band;
  dt_page *pages;
  int64_t count, channel, old_channel;
  const dt_image *kept;
} rewriting;

/* The page as it is written. */
static dt_page form_of(const dt_page *own, bool rendered) {
  dt_page form = *own;
  if (rendered) {
    form.samples = 3;
    form.alpha = -1;
    form.bits = own->photometric == PHOTOMETRIC_PALETTE && own->bits > 8 ? 16 : 8;
    form.format = SAMPLEFORMAT_UINT;
    form.has_no_data = false;
  }
  if (rendered || own->photometric == PHOTOMETRIC_YCBCR) form.photometric = PHOTOMETRIC_RGB;
  if (form.photometric == PHOTOMETRIC_PALETTE) form.photometric = PHOTOMETRIC_MINISBLACK;
  if (form.format == SAMPLEFORMAT_IEEEFP) form.bits = dt_max(form.bits, 32);
  form.bits = dt_round_up(form.bits, 8);
  return form;
}

static void copy_tags(const rewriting *job, const dt_page *own, bool same_layout) {
  uint16_t unit, *kinds;
  uint32_t length;
  char *text;
  if (own->orientation > 1) TIFFSetField(job->target, TIFFTAG_ORIENTATION, own->orientation);
  dt_copy_calibration(job->source, job->target);
  if (!same_layout) return;
  if (TIFFGetField(job->source, TIFFTAG_EXTRASAMPLES, &unit, &kinds))
    TIFFSetField(job->target, TIFFTAG_EXTRASAMPLES, unit, kinds);
  if (TIFFGetField(job->source, TIFFTAG_ICCPROFILE, &length, &text))
    TIFFSetField(job->target, TIFFTAG_ICCPROFILE, length, text);
  if (own->has_no_data) dt_set_no_data(job->target, own->no_data);
  /* ImageJ and OME describe a stack, and its calibration, on the first page. */
  if (job->channel == 0 && (own->planes == 1 || own->imagej) &&
      TIFFGetField(job->source, TIFFTAG_IMAGEDESCRIPTION, &text))
    TIFFSetField(job->target, TIFFTAG_IMAGEDESCRIPTION, text);
}

static void put_sample(const dt_page *form, double white, float level, void *line, int64_t k) {
  if (form->format == SAMPLEFORMAT_IEEEFP) {
    dt_put(&(dt_matrix){form->bits == 32 ? DT_F32 : DT_F64, .data = line}, k, level);
    return;
  }
  const double value = form->photometric == PHOTOMETRIC_MINISWHITE ? 1.0 - level : level,
               least = form->format == SAMPLEFORMAT_INT ? -white - 1 : 0,
               whole = fmin(fmax(rint(value * white), least), floor(nextafter(white + 1, 0)));
  const uint64_t bits = whole < 0 ? (uint64_t)(int64_t)whole : (uint64_t)whole;
  if (form->bits == 8) ((uint8_t *)line)[k] = (uint8_t)bits;
  if (form->bits == 16) ((uint16_t *)line)[k] = (uint16_t)bits;
  if (form->bits == 32) ((uint32_t *)line)[k] = (uint32_t)bits;
  if (form->bits == 64) ((uint64_t *)line)[k] = bits;
}

/* The old level where that is alpha or missing, and otherwise the new. */
static float level_at(const rewriting *job, const dt_page *form, bool rendered, int64_t sample,
                      int64_t pixel) {
  const int64_t area = job->image->rows * job->image->cols,
                alpha = job->every_band ? -1 : form->alpha;
  const int64_t channel = job->channel + sample - (alpha >= 0 && sample > alpha);
  if (job->old.image.pixels && !rendered) {
    const float *old = job->old.image.pixels + job->old_channel * area + pixel,
                level = old[sample * area];
    const bool gap = level == job->old.no_data &&
                     (!job->old.photo || (old[0] == old[area] && old[0] == old[2 * area]));
    if (sample == form->alpha && !job->every_band) return level;
    const dt_image *kept = job->kept;
    const bool filled =
        kept && kept->pixels[dt_min(channel, kept->channels - 1) * area + pixel] == 0;
    if ((gap || !isfinite(level)) && !filled) return level;
  }
  return job->image->pixels[channel * area + pixel];
}

static dt_status write_plane(const rewriting *job, const dt_page *own, bool rendered) {
  const dt_page form = form_of(own, rendered);
  const dt_upright view = dt_turn_upright(form.rows, form.cols, job->pages->orientation);
  const double white = dt_page_white(rendered || own->bits < 8 ? &form : own);
  const int64_t together = form.planar == PLANARCONFIG_SEPARATE ? 1 : form.samples;
  uint64_t *line;
  DT_ALLOC(job->context, line, form.cols * together);
  /* ImageJ reads a stack's pixels as one run unless they are compressed, and libtiff puts tags
   * between. */
  dt_set_layout(job->target, &form, own->compression != COMPRESSION_NONE || job->pages->imagej);
  copy_tags(job, own, !rendered);
  for (int64_t first = 0; first < form.samples; first += together) {
    for (int64_t row = 0; row < form.rows; row++) {
      DT_TRY(dt_poll(job->context));
      for (int64_t col = 0, pixel = view.first + row * view.down; col < form.cols; col++) {
        for (int64_t k = 0; k < together; k++)
          put_sample(&form, white,
                     level_at(job, &form, rendered, first + k, pixel + col * view.across), line,
                     col * together + k);
      }
      if (TIFFWriteScanline(job->target, line, row, first) < 0) return DT_IO_ERROR;
    }
  }
  return TIFFWriteDirectory(job->target) ? DT_OK : DT_IO_ERROR;
}

static dt_status write_pages(rewriting *job) {
  const dt_block *mark = job->context->blocks;
  for (const dt_page *own = job->pages; own < job->pages + job->count; own++) {
    if (!TIFFSetSubDirectory(job->source, own->directory)) return dt_tiff_damaged(job->context);
    const bool indices = job->pages->imagej && job->count > 1,
               rendered = dt_is_rendered(own, job->every_band, indices);
    for (uint32_t plane = 0; plane < own->planes; plane++) {
      DT_TRY(write_plane(job, own, rendered));
      dt_release(job->context, mark);
      job->channel += rendered ? 3 : own->samples - (own->alpha >= 0 && !job->every_band);
      job->old_channel += dt_is_rendered(own, true, indices) ? 3 : own->samples;
    }
  }
  return DT_OK;
}

static dt_status rewrite(rewriting *job, const char *path, const char *like) {
  dt_context *context = job->context;
  dt_tiff_picture now = {.every_band = job->every_band};
  DT_TRY(dt_read_tiff(context, like, &now));
  const dt_image *image = job->image;
  if (now.image.rows != image->rows || now.image.cols != image->cols ||
      now.image.channels != image->channels)
    return DT_FAIL(context, DT_INVALID, "%s has changed since it was read", like);
  DT_TRY(dt_find_pages(context, job->source, &job->pages, &job->count));
  bool needs_old = false;
  double bytes = 0;
  for (const dt_page *own = job->pages; own < job->pages + job->count; own++) {
    needs_old |= own->alpha >= 0 || own->has_no_data || own->format == SAMPLEFORMAT_IEEEFP;
    bytes += (double)own->rows * own->cols * own->planes * own->samples * fmax(own->bits / 8.0, 4);
  }
  if (needs_old) {
    dt_image *old = &job->old.image;
    DT_TRY(dt_read_tiff(context, like, &job->old));
    DT_TRY(dt_image_new(context, old->rows, old->cols, old->channels, old));
    DT_TRY(dt_read_tiff(context, like, &job->old));
  }
  dt_draft draft;
  DT_TRY(dt_draft_open(context, path, &draft));
  job->target = dt_open_tiff(context, draft.path, bytes > INT32_MAX ? "w8" : "w");
  const dt_status status = job->target ? write_pages(job) : DT_IO_ERROR;
  if (job->target) TIFFClose(job->target);
  return dt_draft_close(context, &draft, status);
}

dt_status dt_rewrite_tiff(dt_context *context, const char *path, const dt_image *image,
                          const char *like, bool every_band, const dt_image *kept) {
  rewriting job = {context,
                   dt_open_tiff(context, like, "rmO"),
                   .image = image,
                   .old = {.every_band = true},
                   .every_band = every_band,
                   .kept = kept};
  if (!job.source) return dt_tiff_damaged(context);
  const dt_status status = rewrite(&job, path, like);
  TIFFClose(job.source);
  return status;
}
