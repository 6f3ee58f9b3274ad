/*
 * A thread that procfs calls running may be in the middle of a long write, woken to put in the next
 * piece, and a stop would cut that write short. So a thread that sleeps often is watched until it
 * blocks, which shows its system call, or computes for longer than a piece takes.
 */
#include "target/live_private.h"

#define LONGEST_PIECE (1 * MILLISECOND)
/* A thread whose runs have been this long on average is taken to compute. */
#define LONG_AVERAGE_RUN (20 * MILLISECOND)
#define LONGEST_WATCH (100 * MILLISECOND)
#define GLANCE_INTERVAL (50 * MICROSECOND)

static bool seems_to_compute(struct live *live, pid_t tid, struct habit *habit)
{
    struct procfs_effort now;
    if (!procfs_read_effort(live->process, tid, &now))
        return true;
    now.sleeps -= MIN(now.sleeps, habit->stops);
    if (!habit->transfers_pieces &&
        (!now.cpu_time || (uint64_t)(now.cpu_time / LONG_AVERAGE_RUN) >= now.sleeps))
        return true;
    if (!habit->effort.cpu_time || now.sleeps != habit->effort.sleeps)
        habit->effort = now;
    return now.cpu_time - habit->effort.cpu_time >= LONGEST_PIECE;
}

static bool is_in_doubt(struct live *live, struct live_thread *watched)
{
    if (!watched->was_running)
        return false;
    struct habit *habit = live_habit(live, watched->thread.tid);
    /* Waiting for every such thread to block would hide its work from the samples. */
    const bool blocks_harmlessly = habit->seen_blocked && !habit->transfers_pieces;
    watched->was_running = !blocks_harmlessly &&
                           !seems_to_compute(live, watched->thread.tid, habit) &&
                           !live_reconsider(live, watched);
    return watched->was_running;
}

void live_watch_runners(struct live *live)
{
    const struct timespec interval = to_timespec(GLANCE_INTERVAL);
    for (const nanoseconds end = clock_now() + LONGEST_WATCH; clock_now() < end;) {
        bool any_in_doubt = false;
        ARRAY_EACH (thread, &live->target.threads)
            any_in_doubt |= is_in_doubt(live, live_thread_of(*thread));
        if (!any_in_doubt)
            return;
        nanosleep(&interval, NULL);
    }
    ARRAY_EACH (thread, &live->target.threads) {
        struct live_thread *watched = live_thread_of(*thread);
        if (watched->was_running && live_habit(live, (*thread)->tid)->transfers_pieces)
            live_leave_alone(live, watched, REASON_DELICATE);
        watched->was_running = false;
    }
}
