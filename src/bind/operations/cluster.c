#include "core/cluster.h"
#include "bind/operations.h"
#include "bind/values.h"

#include <string.h>

static int cluster_place(dt_call *call) {
  call->context->cluster = call->host->cluster;
  lua_pushinteger(call->lua, dt_rank(call->context));
  lua_pushinteger(call->lua, dt_ranks(call->context));
  return 2;
}

static int cluster_sum(dt_call *call) {
  const dt_matrix given = dt_matrix_argument(call, 1, "the values"),
                  sums = dt_push_copy(call, &given, DT_F64);
  call->context->cluster = call->host->cluster;
  dt_check(call, dt_cluster_sum(call->context, sums.data, dt_count(&sums)));
  return 1;
}

static int cluster_broadcast(dt_call *call) {
  size_t size;
  const char *given = luaL_checklstring(call->lua, 1, &size);
  const int root = (int)dt_integer_argument(call, 2, "the rank", 0);
  call->context->cluster = call->host->cluster;
  dt_check(call, dt_cluster_broadcast(call->context, &size, sizeof size, root));
  char *bytes = dt_scratch(call, (int64_t)size, 1);
  if (root == dt_rank(call->context)) memcpy(bytes, given, size);
  dt_check(call, dt_cluster_broadcast(call->context, bytes, (int64_t)size, root));
  lua_pushlstring(call->lua, bytes, size);
  return 1;
}

static const dt_operation operations[] = {
    {"cluster_place", DT_INTERNAL, cluster_place, "(): integer, integer",
     .help = "The rank and the size."},
    {"cluster_sum", DT_INTERNAL, cluster_sum, .signature = "(values: Operand): Matrix"},
    {"cluster_broadcast", DT_INTERNAL, cluster_broadcast,
     .signature = "(bytes: string, root: integer): string"},
    {0}};

const dt_topic dt_cluster_topic = {"Many machines", operations};
