/* Which processes are in a control group, or in one below it. */
#ifndef PROC_CGROUPS_H
#define PROC_CGROUPS_H

#include "base/table.h"

#include <sys/types.h>

/* Adds their pids to the set. The group is a directory of a cgroup file system, or a path as
 * /proc/PID/cgroup gives it, in any hierarchy. One that does not exist has no members. */
void cgroups_add_members(struct table *pids, struct arena *arena, const char *group);

#endif
