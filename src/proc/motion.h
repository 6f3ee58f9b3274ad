/* Since when each thread of a process has slept, or has not slept at all. It goes by the
 * scheduler's counters, which take no rights to read, never block, and are not felt. */
#ifndef PROC_MOTION_H
#define PROC_MOTION_H

#include "proc/procfs.h"

enum manner { MANNER_MIXED, MANNER_STILL, MANNER_BUSY };

struct thread_motion {
    pid_t tid;
    enum manner manner;
    nanoseconds since;
    nanoseconds time_awake;
};

/* Zeroed, it has seen nothing. */
struct motion {
    nanoseconds latest_glance;
    nanoseconds latest_run; /* the last glance that found that it had run */
    nanoseconds cpu_time;
    struct thread_motion *threads; /* by id */
    size_t count;
};

/* False if the process is gone. */
bool motion_glance(struct motion *motion, pid_t pid);
void motion_free(struct motion *motion);

/* The earliest time after that one since which a thread has been still or busy; 0 for none. */
nanoseconds motion_first_standstill(const struct motion *motion, nanoseconds after);

#endif
