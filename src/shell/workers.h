/* Jobs in copies of this process, which see its data and its closures. Only the program forks: a
 * host that embeds the library runs them one after another. */
#ifndef DT_SHELL_WORKERS_H
#define DT_SHELL_WORKERS_H

#include <lua.h>

/* run_workers(jobs, at_once, work, done): calls work(job), which returns a string, in a copy for
 * each job from 1. As each ends, this process calls done(job, that string), with nil if the copy
 * died. An error or Ctrl-C kills those that are left. */
int dt_shell_run_workers(lua_State *lua);

#endif
