/* Running as one rank of an MPI job. MPI is optional, and starts only under a launcher. */
#ifndef DT_SHELL_LAUNCHER_H
#define DT_SHELL_LAUNCHER_H

#include <lua.h>
#include <stdbool.h>

/* Joins the job if mpirun or srun started this process, and returns whether it did. A rank that
 * then exits with a failure ends the whole job. */
bool dt_join_launched_job(lua_State *lua);

#endif
