/* Choosing processes by what they are: --name, --cgroup and --all. */
#ifndef RUN_CRITERIA_H
#define RUN_CRITERIA_H

#include "proc/procfs.h"

/* A process must fit one of the names, if there are any, and one of the groups likewise. */
struct criteria {
    string_array names;
    string_array cgroups;
    bool all; /* those that may not be read are no failure */
};

static inline bool criteria_are_given(const struct criteria *criteria)
{
    return criteria->all || criteria->names.count || criteria->cgroups.count;
}

/* For a worker. Kernel threads, zombies and the processes of any pyperlstack never fit. */
tid_array criteria_find(const struct criteria *criteria, struct arena *arena);

/* What to say when none fits. */
const char *criteria_explain_absence(const struct criteria *criteria, struct arena *arena);

#endif
