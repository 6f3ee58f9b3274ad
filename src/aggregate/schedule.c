#include "aggregate/schedule.h"

static nanoseconds period_of(const struct schedule *schedule)
{
    return (nanoseconds)((double)SECOND / schedule->rate);
}

static int64_t tick_at(const struct schedule *schedule, nanoseconds time)
{
    return (time - schedule->origin) / period_of(schedule);
}

nanoseconds schedule_next(const struct schedule *schedule, nanoseconds now)
{
    return schedule->origin + (tick_at(schedule, now) + 1) * period_of(schedule);
}

void attendance_record(struct attendance *attendance, nanoseconds time, bool succeeded)
{
    if (!succeeded) {
        attendance->failing++;
        return;
    }
    if (attendance->samples++ == 0)
        attendance->first = time;
    else
        attendance->failed += attendance->failing;
    attendance->failing = 0;
    attendance->latest = time;
}

void attendance_sum_up(const struct attendance *attendance, const struct schedule *schedule,
                       struct sampling *sampling)
{
    /* The first sample loads symbols, which says nothing about the rate: it counts as taken when
     * the schedule began. */
    const nanoseconds first = MAX(attendance->first, schedule->origin);
    const nanoseconds latest = MAX(attendance->latest, schedule->origin);
    const uint64_t ticks = (uint64_t)(tick_at(schedule, latest) - tick_at(schedule, first)) + 1;
    sampling->rate = schedule->rate;
    sampling->samples = attendance->samples;
    sampling->failed = attendance->failed;
    sampling->missed = ticks - MIN(ticks, attendance->samples + attendance->failed);
    sampling->duration_us = (uint64_t)((latest - first) / MICROSECOND);
}
