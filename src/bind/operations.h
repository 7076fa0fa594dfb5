/* The table of operations, in one part for each file of operations/. */
#ifndef DT_BIND_OPERATIONS_H
#define DT_BIND_OPERATIONS_H

#include "bind/tape.h"

typedef struct dt_topic {
  const char *title;
  const dt_operation *operations;
} dt_topic;

extern const dt_topic dt_create_topic, dt_access_topic, dt_arrange_topic, dt_elementwise_topic,
    dt_reduce_topic, dt_algebra_topic, dt_coding_topic, dt_learning_topic, dt_image_topic,
    dt_grid_topic, dt_metrics_topic, dt_files_topic, dt_system_topic, dt_tape_topic,
    dt_minimise_topic, dt_field_topic, dt_features_topic, dt_pictures_topic, dt_text_topic,
    dt_margin_topic, dt_cluster_topic, dt_motion_topic, dt_regions_topic;

/* All of them, then NULL. */
extern const dt_topic *const dt_topics[];

typedef struct dt_class {
  const char *name;
  int place;
} dt_class;

/* The userdata types. The list ends with no name. */
extern const dt_class dt_classes[];

#define DT_SEED_OPTION                                                                             \
  { "seed", "integer", NULL, "starts a stream of its own, in place of that of dictum.seed" }

#endif
