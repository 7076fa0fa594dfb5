#include "bind/operations.h"
#include "bind/tiff_values.h"
#include "io/decode.h"
#include "io/gaps.h"
#include "io/photo.h"
#include "io/read_ahead.h"
#include "io/rewrite.h"
#include "io/seal.h"

#include <string.h>

static const char ORIGINS[] = "dictum.origins", WARNED[] = "dictum.warned";

/* Records the file of the image on top of the stack, and its missing pixels unless they are NULL.
 */
static void set_origin(dt_call *call, const char *path, bool deep, double white,
                       const dt_matrix *missing) {
  lua_State *lua = call->lua;
  if (!luaL_getsubtable(lua, LUA_REGISTRYINDEX, ORIGINS)) {
    lua_newtable(lua);
    lua_pushliteral(lua, "k");
    lua_setfield(lua, -2, "__mode");
    lua_setmetatable(lua, -2);
  }
  lua_pushvalue(lua, -2);
  lua_newtable(lua);
  lua_pushstring(lua, path);
  lua_setfield(lua, -2, "path");
  dt_set_flag(call, "deep", deep);
  dt_set_number(call, "white", white);
  if (missing) {
    dt_push_copy(call, missing, DT_I32);
    lua_setfield(lua, -2, "missing");
  }
  lua_rawset(lua, -3);
  lua_pop(lua, 1);
}

static int origin_of(dt_call *call) {
  if (lua_getfield(call->lua, LUA_REGISTRYINDEX, ORIGINS) != LUA_TTABLE) return 0;
  lua_pushvalue(call->lua, 1);
  lua_rawget(call->lua, -2);
  return 1;
}

/* A set's files are alike and are read many times, so each warning comes once for a folder. */
static bool is_news(lua_State *lua, const char *path, const char *topic) {
  const char *slash = strrchr(path, '/');
  luaL_getsubtable(lua, LUA_REGISTRYINDEX, WARNED);
  lua_pushstring(lua, topic);
  lua_pushlstring(lua, path, slash ? (size_t)(slash - path) : strlen(path));
  lua_concat(lua, 2);
  const bool known = luaL_getsubtable(lua, -2, lua_tostring(lua, -1));
  lua_pop(lua, 3);
  return !known;
}

static void push_raster(dt_call *call, const char *path, const dt_raster *raster) {
  const dt_image shape = dt_photo_shape(raster);
  const dt_image image = dt_push_image(call, shape.rows, shape.cols, shape.channels);
  dt_check(call, dt_raster_to_image(call->context, raster, false, &image));
  set_origin(call, path, raster->deep,
             raster->legend.colours > 0 ? UINT8_MAX : raster->legend.white, NULL);
}

static void push_photo(dt_call *call, const char *path, const dt_buffer *content) {
  dt_raster raster;
  dt_check_file(call, path, dt_decode_raster(call->context, content, &raster));
  push_raster(call, path, &raster);
}

static void push_tiff(dt_call *call, const char *path, const dt_tiff_plane *only, bool every_band) {
  dt_tiff_picture tiff = {.only = only, .every_band = every_band};
  dt_matrix missing;
  int64_t gaps;
  dt_check_file(call, path, dt_read_tiff(call->context, path, &tiff));
  const dt_image shape = tiff.image;
  dt_check_file(call, path, dt_check_shape(call->context, shape.rows * shape.cols, shape.channels));
  tiff.image = dt_push_image(call, shape.rows, shape.cols, shape.channels);
  dt_check_file(call, path, dt_read_tiff(call->context, path, &tiff));
  dt_check(call,
           dt_fill_gaps(call->context, &tiff.image, tiff.no_data, tiff.photo, &missing, &gaps));
  set_origin(call, path, tiff.deep, tiff.white, gaps > 0 ? &missing : NULL);
  if (gaps > 0 && is_news(call->lua, path, "gaps"))
    dt_warn(call,
            "%s: %" PRId64
            " missing values take their channel's mean; in segmenting, their pixels are void",
            path, gaps);
  if (tiff.soft_alpha && is_news(call->lua, path, "alpha"))
    dt_warn(
        call,
        "%s: a band is tagged as alpha, and is left out unless a model was trained on it. If it "
        "holds data, such as infrared, say --every-band, or in Lua {every_band = true}",
        path);
}

static const dt_option reading_options[] = {
    {"every_band", "boolean", "false",
     "of a TIFF, keep alpha, and do not turn inks or indices into RGB"},
    {0}};

static int read_image(dt_call *call) {
  dt_read_options(call, 2);
  const char *path = dt_string_argument(call, 1, "the path");
  dt_buffer content;
  dt_check_file(call, path, dt_file_size(call->context, path, &content.size));
  if (dt_is_tiff(path)) {
    push_tiff(call, path, NULL, dt_flag_option(call, "every_band"));
  } else {
    dt_check_file(call, path, dt_read_file(call->context, path, &content));
    push_photo(call, path, &content);
  }
  return 1;
}

static const dt_option plane_options[] = {
    DT_PLANE_OPTIONS, {"every_band", "boolean", "false", "keep alpha"}, {0}};

static int read_plane(dt_call *call) {
  dt_read_options(call, 2);
  const dt_tiff_plane only = dt_plane_option(call);
  push_tiff(call, dt_string_argument(call, 1, "the path"), &only,
            dt_flag_option(call, "every_band"));
  return 1;
}

static int list_planes(dt_call *call) {
  const char *path = dt_string_argument(call, 1, "the path");
  if (!dt_is_tiff(path)) return 0;
  dt_tiff_stack stack;
  dt_check_file(call, path, dt_list_planes(call->context, path, &stack));
  lua_newtable(call->lua);
  for (int64_t k = 0; k < stack.count; k++) {
    lua_newtable(call->lua);
    dt_set_integer(call, "directory", stack.planes[k].directory);
    dt_set_integer(call, "plane", stack.planes[k].plane);
    dt_set_integer(call, "planes", stack.planes[k].planes);
    lua_rawseti(call->lua, -2, k + 1);
  }
  lua_pushstring(call->lua, stack.description);
  lua_pushnumber(call->lua, stack.resolution);
  return 3;
}

static const char RASTER[] = "dictum.raster";

static int push_sides(dt_call *call, const dt_image *shape) {
  lua_pushinteger(call->lua, shape->rows);
  lua_pushinteger(call->lua, shape->cols);
  lua_pushinteger(call->lua, shape->channels);
  return 4;
}

static int open_picture(dt_call *call) {
  const char *path = dt_string_argument(call, 1, "the path");
  const int64_t most = dt_integer_argument(call, 2, "the most values", 0);
  dt_buffer content;
  dt_check_file(call, path, dt_file_size(call->context, path, &content.size));
  if (dt_is_tiff(path)) {
    dt_tiff_picture tiff = {0};
    dt_check_file(call, path, dt_read_tiff(call->context, path, &tiff));
    lua_settop(call->lua, 1);
    if (tiff.plain && tiff.image.rows * tiff.image.cols * tiff.image.channels > most)
      return push_sides(call, &tiff.image);
    push_tiff(call, path, NULL, false);
    return 1;
  }
  dt_raster raster;
  dt_check_file(call, path, dt_read_file(call->context, path, &content));
  dt_check_file(call, path, dt_decode_raster(call->context, &content, &raster));
  const dt_image shape = dt_photo_shape(&raster);
  if (raster.orientation > 1 || shape.rows * shape.cols * shape.channels <= most) {
    push_raster(call, path, &raster);
    return 1;
  }
  dt_raster *kept =
      lua_newuserdatauv(call->lua, sizeof raster + raster.rows * raster.line_bytes, 0);
  *kept = raster;
  kept->bytes = memcpy(kept + 1, raster.bytes, raster.rows * raster.line_bytes);
  luaL_newmetatable(call->lua, RASTER);
  lua_setmetatable(call->lua, -2);
  return push_sides(call, &shape);
}

static int read_rows(dt_call *call) {
  const int64_t top = dt_integer_argument(call, 2, "the first row", 1) - 1,
                rows = dt_integer_argument(call, 3, "the number of rows", 1);
  const dt_raster *kept = luaL_testudata(call->lua, 1, RASTER);
  if (kept) {
    if (rows > kept->rows - top)
      dt_raise(call, "the picture has only %" PRId64 " rows", kept->rows);
    dt_raster strip = *kept;
    strip.rows = rows;
    strip.bytes += top * strip.line_bytes;
    push_raster(call, "the picture", &strip);
    return 1;
  }
  const char *path = dt_string_argument(call, 1, "the path");
  dt_tiff_picture tiff = {.top = top};
  dt_check_file(call, path, dt_read_tiff(call->context, path, &tiff));
  dt_check_file(call, path, dt_check_picture_size(call->context, rows, tiff.image.cols));
  tiff.image = dt_push_image(call, rows, tiff.image.cols, tiff.image.channels);
  dt_check_file(call, path, dt_read_tiff(call->context, path, &tiff));
  return 1;
}

static int decode_image(dt_call *call) {
  size_t size;
  const char *bytes = luaL_checklstring(call->lua, 1, &size);
  push_photo(call, "the picture", &(dt_buffer){(unsigned char *)bytes, (int64_t)size});
  return 1;
}

static const char READING[] = "dictum.reading";

static int end_reading(lua_State *lua) {
  dt_end_read_ahead(luaL_checkudata(lua, 1, READING));
  return 0;
}

static int read_ahead(dt_call *call) {
  const char *path = dt_string_argument(call, 1, "the path");
  dt_read_ahead *reading = lua_newuserdatauv(call->lua, sizeof *reading, 0);
  luaL_newmetatable(call->lua, READING);
  lua_pushcfunction(call->lua, end_reading);
  lua_setfield(call->lua, -2, "__gc");
  lua_setmetatable(call->lua, -2);
  dt_start_read_ahead(path, reading);
  return 1;
}

static int await_image(dt_call *call) {
  dt_read_ahead *reading = luaL_checkudata(call->lua, 1, READING);
  const dt_raster *raster = dt_await_read_ahead(reading);
  if (raster) push_raster(call, reading->path, raster);
  dt_end_read_ahead(reading);
  return raster != NULL;
}

static const dt_option image_options[] = {
    {"pages", "boolean", "false", "in a TIFF, three channels too get a page each"},
    DT_LIKE_OPTION,
    {0}};

static int write_image(dt_call *call) {
  dt_read_options(call, 3);
  const char *path = dt_string_argument(call, 1, "the path");
  const dt_image image = dt_image_argument(call, 2);
  const bool jpeg = dt_ends_with(path, ".jpg") || dt_ends_with(path, ".jpeg"),
             colour = image.channels == 3 && !dt_flag_option(call, "pages");
  if (!jpeg && !dt_names_tiff(path) && !dt_ends_with(path, ".png"))
    dt_raise(call, "%s must end in .png, .jpg or .tif", path);
  if (dt_names_tiff(path)) {
    const dt_tiff_writing how = dt_writing_options(call);
    dt_check_file(call, path, dt_write_tiff(call->context, path, &image, colour, &how));
    return 0;
  }
  dt_raster raster;
  dt_check_file(call, path, dt_photo_to_raster(call->context, &image, &raster));
  dt_check_file(call, path, dt_write_raster(call->context, path, &raster, jpeg));
  const int64_t count = image.rows * image.cols * image.channels;
  int64_t bright = 0;
  for (int64_t k = 0; k < count; k++) bright += image.pixels[k] >= 2;
  if (4 * bright > count)
    dt_warn(call, "%s: values run from 0 to 1, so much of it is white; divide by 255?", path);
  return 0;
}

static int rewrite_image(dt_call *call) {
  const char *path = dt_string_argument(call, 1, "the path");
  const dt_image image = dt_image_argument(call, 2);
  const bool fills = !lua_isnoneornil(call->lua, 5);
  const dt_image kept = fills ? dt_image_argument(call, 5) : image;
  if (kept.rows != image.rows || kept.cols != image.cols)
    dt_raise(call, "the mask is of another size");
  dt_check_file(call, path,
                dt_rewrite(call->context, path, &image, dt_string_argument(call, 3, "the original"),
                           lua_toboolean(call->lua, 4), fills ? &kept : NULL));
  return 0;
}

static int seal(dt_call *call) {
  const char *path = dt_string_argument(call, 1, "the path");
  dt_check_file(call, path, dt_seal(call->context, path));
  return 0;
}

static int is_sealed(dt_call *call) {
  lua_pushboolean(call->lua, dt_is_sealed(call->context, dt_string_argument(call, 1, "the path")));
  return 1;
}

static const dt_operation operations[] = {
    {"read_image", DT_LIBRARY, read_image, "(path: string, options?: table): Image",
     "Reads a PNG, JPEG, TIFF, PNM, BMP or GIF, upright and without alpha, with values in 0..1. A "
     "TIFF gives a channel for each band of each plane, and its floats are kept as they are.",
     .options = reading_options},
    {"origin_of", DT_INTERNAL, origin_of,
     "(image: Picture): {path: string, deep: boolean, white: number, missing?: Matrix}?",
     .help = "Of an image that was read: its file, whether that has over 8 bits, the number in it "
             "that became 1, and a 1 for each "
             "pixel with no data."},
    {"write_image", DT_LIBRARY, write_image, "(path: string, image: Picture, options?: table)",
     "Writes an 8-bit PNG or JPEG, with values outside 0..1 clipped; or a TIFF of floats.",
     .options = image_options},
    {"rewrite_image", DT_INTERNAL, rewrite_image,
     "(path: string, image: Picture, original: string, every_band?: boolean, kept?: Picture)",
     .help = "See io/rewrite.h."},
    {"open_picture", DT_INTERNAL, open_picture,
     "(path: string, most: integer): any, integer?, integer?, integer?",
     .help = "The Image; or if that would have over `most` values and can be read by rows, a "
             "source for `read_rows`, and its sides."},
    {"read_rows", DT_INTERNAL, read_rows,
     .signature = "(source: any, first: integer, count: integer): Image"},
    {"list_planes", DT_INTERNAL, list_planes, "(path: string): table[]?, string, number",
     .help = "Of a TIFF: the options that name each plane, its description, and its resolution."},
    {"read_plane", DT_INTERNAL, read_plane, "(path: string, options: table): Image",
     .options = plane_options},
    {"seal", DT_INTERNAL, seal, "(path: string)",
     .help = "Ends a new PNG or TIFF with its digest."},
    {"is_sealed", DT_INTERNAL, is_sealed, .signature = "(path: string): boolean"},
    {"read_ahead", DT_INTERNAL, read_ahead, .signature = "(path: string): userdata"},
    {"await_image", DT_INTERNAL, await_image, .signature = "(reading: userdata): Image?"},
    {"decode_image", DT_INTERNAL, decode_image, .signature = "(bytes: string): Image"},
    {0}};

const dt_topic dt_pictures_topic = {"Files", operations};
