#include "shell/launcher.h"

#include "bind/open.h"

#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_launched(void) { return getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK"); }

#ifdef DT_WITH_MPI
#include <mpi.h>

/* MPI counts in an int. Its default handler ends the job on any error, so no call returns one. */
enum { PIECE = 1 << 26, LEAVING = -1 };

/* Whether all the ranks are at the same exchange. A mismatched one would hang. */
static bool in_step(int64_t mark) {
  int64_t extremes[] = {mark, -mark};
  MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
  return extremes[0] == -extremes[1];
}

static bool sum(double *values, int64_t count) {
  if (!in_step(2 * count)) return false;
  for (int64_t done = 0; done < count; done += PIECE) {
    MPI_Allreduce(MPI_IN_PLACE, values + done, (int)dt_min(PIECE, count - done), MPI_DOUBLE,
                  MPI_SUM, MPI_COMM_WORLD);
  }
  return true;
}

static bool broadcast(void *bytes, int64_t size, int root) {
  if (!in_step(2 * size + 1)) return false;
  for (int64_t done = 0; done < size; done += PIECE) {
    MPI_Bcast((char *)bytes + done, (int)dt_min(PIECE, size - done), MPI_BYTE, root,
              MPI_COMM_WORLD);
  }
  return true;
}

/* Ranks that are still exchanging get an error each time, until they too leave. */
static void leave(int status, void *unused) {
  (void)unused;
  fflush(NULL);
  if (status != EXIT_SUCCESS) MPI_Abort(MPI_COMM_WORLD, status);
  while (!in_step(LEAVING)) continue;
  MPI_Finalize();
}

bool dt_join_launched_job(lua_State *lua) {
  static dt_cluster cluster = {.sum = sum, .broadcast = broadcast};
  if (!is_launched()) return false;
  int provided, neighbours;
  MPI_Comm machine;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
  on_exit(leave, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &cluster.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &cluster.size);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_size(machine, &neighbours);
  MPI_Comm_free(&machine);
  dt_join_cluster(
      lua, &cluster,
      provided < MPI_THREAD_FUNNELED ? 1 : (int)(sysconf(_SC_NPROCESSORS_ONLN) / neighbours));
  return true;
}

#else

bool dt_join_launched_job(lua_State *lua) {
  if (is_launched())
    luaL_error(lua, "this build has no MPI: install libopenmpi-dev, and build again");
  return false;
}

#endif
