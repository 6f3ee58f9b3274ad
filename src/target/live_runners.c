/*
 * A thread that procfs calls running may be in the middle of a long write, woken to put in the next
 * piece, and a stop would cut that write short. So a thread that sleeps often is followed until it
 * blocks, which shows its system call, or computes for longer than a piece takes.
 */
#include "target/live_private.h"

#define LONGEST_PIECE (1 * MILLISECOND)
/* A thread whose runs have been this long on average is taken to compute. */
#define LONG_AVERAGE_RUN (20 * MILLISECOND)
/* One that was seen in a call that a stop cuts has turned to other work after a run this long. */
#define RUN_OF_OTHER_WORK (100 * MILLISECOND)
#define LONGEST_VETTING (100 * MILLISECOND)
#define GLANCE_INTERVAL (50 * MICROSECOND)

/* To follow every run to its end would hide a thread's work from the samples. */
enum { RUNS_TO_EARN_TRUST = 4, RUNS_TO_REGAIN_TRUST = 16 };

static bool is_trusted(struct live *live, const struct live_thread *subject, struct habit *habit)
{
    if (habit->delicacy == SEEN_IN_UNKNOWN_CALL && habit->harmless_runs >= RUNS_TO_REGAIN_TRUST)
        habit->delicacy = SEEMS_ROBUST;
    return habit->delicacy == SEEMS_ROBUST && habit->seen_blocked &&
           habit->harmless_runs >= RUNS_TO_EARN_TRUST &&
           !writes_large_blocks(live->target.process, subject->thread.tid);
}

/* For how long it has run without a sleep, at least; or as a rule does, if it seems robust. */
static nanoseconds length_of_run(struct live *live, const struct live_thread *subject,
                                 struct habit *habit)
{
    struct procfs_effort now;
    if (!procfs_read_effort(live->target.process, subject->thread.tid, &now))
        return 0;
    now.sleeps = now.sleeps - MIN(now.sleeps, habit->stops) + habit->hidden_sleeps;
    if (habit->delicacy == SEEMS_ROBUST && subject->sight != PROCFS_HIDDEN &&
        (uint64_t)(now.cpu_time / LONG_AVERAGE_RUN) >= now.sleeps)
        return LONG_AVERAGE_RUN;
    if (!habit->effort.cpu_time || now.sleeps != habit->effort.sleeps)
        habit->effort = now;
    return now.cpu_time - habit->effort.cpu_time - now.cpu_error;
}

static bool has_turned_to_other_work(struct live *live, pid_t tid, nanoseconds run)
{
    struct procfs_stat stat;
    return run >= RUN_OF_OTHER_WORK && procfs_read_stat(live->target.process, tid, &stat) &&
           stat.user_ticks > stat.system_ticks;
}

bool live_is_computing(struct live *live, const struct live_thread *subject)
{
    struct habit *habit = live_habit(live, subject->thread.tid);
    const nanoseconds run = length_of_run(live, subject, habit);
    return habit->delicacy < SEEN_IN_CUTTABLE_CALL
               ? run >= LONGEST_PIECE
               : has_turned_to_other_work(live, subject->thread.tid, run);
}

/* True once it is decided whether to stop the thread. */
static bool vet(struct live *live, struct live_thread *subject)
{
    struct target_thread *thread = &subject->thread;
    struct habit *habit = live_habit(live, thread->tid);
    if (is_trusted(live, subject, habit))
        return true;
    const nanoseconds run = length_of_run(live, subject, habit);
    if (run < LONGEST_PIECE) {
        if (!live_reconsider(live, subject) && !thread->gone)
            return false;
    } else if (habit->delicacy == WAS_CUT_SHORT ||
               (habit->delicacy == SEEN_IN_CUTTABLE_CALL &&
                !has_turned_to_other_work(live, thread->tid, run))) {
        live_leave_alone(live, subject, REASON_DELICATE);
    }
    habit->harmless_runs += thread->will_stop;
    return true;
}

static bool is_suspect(struct live *live, pid_t tid)
{
    return live_habit(live, tid)->delicacy != SEEMS_ROBUST ||
           writes_large_blocks(live->target.process, tid);
}

void live_vet_runners(struct live *live)
{
    const struct timespec interval = to_timespec(GLANCE_INTERVAL);
    for (const nanoseconds end = clock_now() + LONGEST_VETTING; clock_now() < end;) {
        bool any_in_doubt = false;
        ARRAY_EACH (thread, &live->target.threads) {
            struct live_thread *subject = live_thread_of(*thread);
            subject->needs_vetting = subject->needs_vetting && !vet(live, subject);
            any_in_doubt |= subject->needs_vetting;
        }
        if (!any_in_doubt)
            return;
        nanosleep(&interval, NULL);
    }
    /* These have had no CPU to speak of. */
    ARRAY_EACH (thread, &live->target.threads) {
        struct live_thread *subject = live_thread_of(*thread);
        if (subject->needs_vetting && is_suspect(live, (*thread)->tid))
            live_leave_alone(live, subject, REASON_DELICATE);
        subject->needs_vetting = false;
    }
}
