/* When to take samples, and an honest account of when they were taken. */
#ifndef AGGREGATE_SCHEDULE_H
#define AGGREGATE_SCHEDULE_H

#include "base/clock.h"
#include "snapshot/snapshot.h"

/* Samples are due at fixed ticks. One whose tick has gone by is missed, never made up for: a burst
 * would hold the target for long, and weigh that moment more than the others. */
struct schedule {
    double rate;
    nanoseconds origin; /* tick 0 */
};

/* The first tick after now. */
nanoseconds schedule_next(const struct schedule *schedule, nanoseconds now);

/* The attempts at one target. Zeroed, it has had none. */
struct attendance {
    uint64_t samples;
    uint64_t failed;  /* before the latest sample */
    uint64_t failing; /* since */
    nanoseconds first;
    nanoseconds latest;
};

void attendance_record(struct attendance *attendance, nanoseconds time, bool succeeded);
/* Fills in all but the stacks. */
void attendance_sum_up(const struct attendance *attendance, const struct schedule *schedule,
                       struct sampling *sampling);

#endif
