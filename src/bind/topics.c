#include "bind/topics.h"

#include "bind/tape.h"

extern const dt_topic dt_create_topic, dt_access_topic, dt_arrange_topic, dt_elementwise_topic,
    dt_reduce_topic, dt_algebra_topic, dt_coding_topic, dt_learning_topic, dt_field_topic,
    dt_margin_topic, dt_image_topic, dt_grid_topic, dt_features_topic, dt_metrics_topic,
    dt_pictures_topic, dt_masks_topic, dt_files_topic, dt_text_topic, dt_settings_topic,
    dt_tape_topic, dt_minimise_topic, dt_cluster_topic, dt_motion_topic, dt_regions_topic,
    dt_terminal_topic, dt_programs_topic, dt_built_in_topic, dt_hooks_topic, dt_hashes_topic,
    dt_resample_topic, dt_convolve_topic, dt_conv_solvers_topic, dt_channels_topic,
    dt_similar_topic, dt_objects_topic, dt_draw_topic, dt_results_topic, dt_structure_topic,
    dt_decompositions_topic, dt_series_topic, dt_buffers_topic;

const dt_class dt_classes[] = {{"Array", DT_ARRAY},
                               {"Matrix", DT_MATRIX},
                               {"Sparse", DT_SPARSE},
                               {"Dictionary", DT_DICTIONARY},
                               {"Image", DT_IMAGE},
                               {"CRF", DT_CRF},
                               {0}};

static void set_text(dt_call *call, const char *name, const char *text) {
  lua_pushstring(call->lua, text);
  lua_setfield(call->lua, -2, name);
}

static void push_description(dt_call *call, const dt_topic *topic, const dt_operation *operation) {
  lua_newtable(call->lua);
  set_text(call, "topic", topic->title);
  set_text(call, "name", operation->name);
  set_text(call, "signature", operation->signature);
  set_text(call, "help", operation->help);
  set_text(call, "symbol", operation->symbol);
  dt_set_flag(call, "public", operation->places & DT_LIBRARY);
  for (const dt_class *kind = dt_classes; kind->name; kind++) {
    if (operation->places & kind->place) set_text(call, "class", kind->name);
  }
  dt_set_flag(call, "any_rank", operation->places & DT_ARRAY);
  dt_set_flag(call, "differentiable", operation->rule && operation->rule->adjoint);
  dt_push_declarations(call->lua, operation);
  lua_setfield(call->lua, -2, "options");
}

static int describe_operations(dt_call *call) {
  lua_newtable(call->lua);
  int count = 0;
  for (const dt_topic *const *topic = dt_topics; *topic; topic++) {
    for (const dt_operation *operation = (*topic)->operations; operation->name; operation++) {
      if (!operation->signature) continue;
      push_description(call, *topic, operation);
      lua_rawseti(call->lua, -2, ++count);
    }
  }
  return 1;
}

static const dt_operation operations[] = {
    {"describe_operations", DT_INTERNAL, describe_operations, .signature = "(): Entry[]"}, {0}};

static const dt_topic own_topic = {"The table of operations", operations};

const dt_topic *const dt_topics[] = {&dt_create_topic,
                                     &dt_access_topic,
                                     &dt_arrange_topic,
                                     &dt_elementwise_topic,
                                     &dt_reduce_topic,
                                     &dt_algebra_topic,
                                     &dt_decompositions_topic,
                                     &dt_coding_topic,
                                     &dt_structure_topic,
                                     &dt_learning_topic,
                                     &dt_field_topic,
                                     &dt_margin_topic,
                                     &dt_image_topic,
                                     &dt_resample_topic,
                                     &dt_convolve_topic,
                                     &dt_channels_topic,
                                     &dt_conv_solvers_topic,
                                     &dt_similar_topic,
                                     &dt_series_topic,
                                     &dt_grid_topic,
                                     &dt_features_topic,
                                     &dt_metrics_topic,
                                     &dt_pictures_topic,
                                     &dt_masks_topic,
                                     &dt_files_topic,
                                     &dt_text_topic,
                                     &dt_settings_topic,
                                     &dt_tape_topic,
                                     &dt_minimise_topic,
                                     &dt_cluster_topic,
                                     &dt_motion_topic,
                                     &dt_regions_topic,
                                     &dt_objects_topic,
                                     &dt_draw_topic,
                                     &dt_results_topic,
                                     &dt_terminal_topic,
                                     &dt_programs_topic,
                                     &dt_built_in_topic,
                                     &dt_hooks_topic,
                                     &dt_hashes_topic,
                                     &dt_buffers_topic,
                                     &own_topic,
                                     NULL};
