/*
 * --watch. Each round may search for targets, glance at the scheduler's counters of each, and take
 * snapshots of the neediest. Each of the three has a budget of CPU time, so more targets make a
 * watch slower to notice, and not dearer.
 */
#ifndef RUN_WATCH_H
#define RUN_WATCH_H

#include "capture/supervisor.h"
#include "run/guard.h"
#include "run/report.h"

/* The supervisor has a single worker. The guard is NULL unless there is a command. */
void watch_run(const struct plan *plan, struct supervisor *supervisor, struct guard *guard,
               struct report *report);

#endif
