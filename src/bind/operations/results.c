/* What `predict` and `eval` need of files beyond plain masks. */
#include "bind/operations.h"
#include "bind/tiff_values.h"
#include "io/codecs.h"
#include "io/photo.h"
#include "io/tiff_facts.h"

#include <stdlib.h>

static int tiff_facts(dt_call *call) {
  static const char *const LISTS[DT_GEO_LISTS] = {"scale", "tiepoints", "transformation", "keys"};
  const char *path = dt_string_argument(call, 1, "the path");
  if (!dt_is_tiff(path)) return 0;
  dt_tiff_facts facts;
  dt_check_file(call, path, dt_read_tiff_facts(call->context, path, &facts));
  lua_newtable(call->lua);
  lua_pushstring(call->lua, facts.description);
  lua_setfield(call->lua, -2, "description");
  dt_set_number(call, "across", facts.resolution[0]);
  dt_set_number(call, "down", facts.resolution[1]);
  dt_set_integer(call, "unit", facts.unit);
  dt_set_integer(call, "orientation", facts.orientation);
  for (int list = 0; list < DT_GEO_LISTS; list++) {
    dt_push_copy(call, facts.geo + list, DT_F64);
    lua_setfield(call->lua, -2, LISTS[list]);
  }
  return 1;
}

static const dt_option page_options[] = {DT_RESULT_OPTIONS,
                                         {"blocks", "string", NULL, "ImageJ's metadata"},
                                         {"block_sizes", "matrix", NULL, "in bytes"},
                                         {0}};

static int write_named_pages(dt_call *call) {
  lua_State *lua = call->lua;
  dt_read_options(call, 4);
  const char *path = dt_string_argument(call, 1, "the path");
  const dt_image image = dt_image_argument(call, 2);
  dt_tiff_writing how = dt_writing_options(call);
  how.names = dt_scratch(call, image.channels, sizeof *how.names);
  luaL_checktype(lua, 3, LUA_TTABLE);
  for (int64_t page = 0; page < image.channels; page++) {
    lua_rawgeti(lua, 3, page + 1);
    how.names[page] = dt_string_argument(call, lua_gettop(lua), "each name");
    lua_pop(lua, 1);
  }
  if (dt_push_option(call, "blocks") && dt_push_option(call, "block_sizes")) {
    size_t size;
    how.imagej.bytes = (unsigned char *)lua_tolstring(lua, -2, &size);
    how.imagej.size = (int64_t)size;
    how.block_sizes = dt_labels_argument(call, lua_gettop(lua), "the sizes");
  }
  dt_check_file(call, path, dt_write_tiff(call->context, path, &image, false, &how));
  return 0;
}

static const dt_option result_options[] = {DT_RESULT_OPTIONS, {0}};

static int write_wide_ids(dt_call *call) {
  dt_read_options(call, 3);
  const char *path = dt_string_argument(call, 1, "the path");
  const dt_matrix ids = dt_labels_argument(call, 2, "the ids");
  const dt_tiff_writing how = dt_writing_options(call);
  dt_check_file(call, path, dt_write_tiff_ids(call->context, path, &ids, &how));
  return 0;
}

static int write_result_photo(dt_call *call) {
  dt_read_options(call, 3);
  const char *path = dt_string_argument(call, 1, "the path");
  const dt_image image = dt_image_argument(call, 2);
  dt_raster raster;
  dt_check_file(call, path, dt_photo_to_raster(call->context, &image, &raster));
  dt_write_plain_raster(call, path, &raster, false);
  return 0;
}

static int encode_jpeg(dt_call *call) {
  const dt_image image = dt_image_argument(call, 1);
  dt_raster raster;
  dt_check(call, dt_photo_to_raster(call->context, &image, &raster));
  char *bytes = NULL;
  size_t size = 0;
  FILE *stream = open_memstream(&bytes, &size);
  if (!stream) dt_raise_status(call, dt_system_error(call->context));
  const dt_status status = dt_encode_jpeg(call->context, &raster, stream);
  fclose(stream);
  dt_push_and_free(call, bytes, size);
  dt_check(call, status);
  return 1;
}

static const dt_operation operations[] = {
    {"tiff_facts", DT_INTERNAL, tiff_facts, "(path: string): table?",
     .help = "See io/tiff_facts.h. Nil for a file of another kind."},
    {"write_named_pages", DT_INTERNAL, write_named_pages,
     "(path: string, image: Picture, names: string[], options: table)", .options = page_options},
    {"write_wide_ids", DT_INTERNAL, write_wide_ids, "(path: string, ids: Matrix, options: table)",
     .options = result_options},
    {"write_result_photo", DT_INTERNAL, write_result_photo,
     "(path: string, image: Picture, options: table)", .options = result_options},
    {"encode_jpeg", DT_INTERNAL, encode_jpeg, .signature = "(image: Picture): string"},
    {0}};

const dt_topic dt_results_topic = {"Files", operations};
