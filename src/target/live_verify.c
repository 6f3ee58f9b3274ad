/* Finding out afterwards whether the threads that were not stopped kept still. */
#include "base/parallel.h"
#include "syscalls/syscalls.h"
#include "target/live_private.h"

void live_observe_restless(struct live *live)
{
    ARRAY_EACH (thread, &live->target.threads) {
        if ((*thread)->restless)
            live_leave_alone(live, live_thread_of(*thread), REASON_DELICATE);
    }
}

struct inspection {
    const struct live *live;
    bool restless;
};

static bool is_inspected(const struct inspection *inspection, const struct target_thread *thread)
{
    return live_is_verified(thread) && thread->restless == inspection->restless;
}

/* On any thread. */
static void read_later_activity(void *context, size_t number)
{
    const struct inspection *inspection = context;
    const struct target *target = &inspection->live->target;
    struct target_thread *thread = target->threads.items[number];
    struct live_thread *subject = live_thread_of(thread);
    if (is_inspected(inspection, thread))
        subject->later_failure =
            procfs_read_kept_activity(target->process, thread->tid, subject->activity_file,
                                      &subject->later_activity)
                ? 0
                : errno;
}

void live_find_movers(struct live *live, bool restless)
{
    struct inspection inspection = {live, restless};
    bool any = false;
    ARRAY_EACH (thread, &live->target.threads)
        any |= is_inspected(&inspection, *thread);
    if (!any)
        return;
    parallel_finish(parallel_start(live->target.threads.count, live->runners, read_later_activity,
                                   &inspection));

    ARRAY_EACH (each, &live->target.threads) {
        struct target_thread *thread = *each;
        const struct live_thread *subject = live_thread_of(thread);
        if (!is_inspected(&inspection, thread))
            continue;
        thread->gone = procfs_has_ended(subject->later_failure);
        thread->moved = !thread->gone &&
                        (subject->later_failure || subject->later_activity != thread->activity);
        live->target.may_lack_threads |= thread->gone && live->only_counted_threads;
        if (thread->moved && !subject->later_failure)
            live_habit(live, thread->tid)->moved_in = live->snapshot_number;
    }
}

static void tell_of_hidden_calls(struct live *live)
{
    bool any = false;
    ARRAY_EACH (thread, &live->target.threads)
        any |= !(*thread)->gone && same_text((*thread)->no_registers, REASON_HIDDEN);
    if (any)
        target_remark(&live->target, "calls-hidden", false,
                      "/proc/PID/syscall cannot be read (gVisor has none), so there is no telling "
                      "whether a stop would cut short the call that a thread sleeps in; such a "
                      "thread has no native frames, and its script frames may be from different "
                      "times");
}

static void tell_of_disturbance(struct live *live)
{
    const struct disturbance *last = &live->last_disturbance;
    if (last->snapshot_number != live->snapshot_number)
        return;
    const struct call *call = syscall_find(last->syscall);
    target_remark(&live->target, "call-interrupted", false,
                  "thread %d was stopped inside %s, which may have returned early as it would "
                  "after SIGSTOP; that thread is not stopped again, and --no-stop stops none",
                  last->tid, call ? call->name : "a system call");
}

void live_verify(struct target *target)
{
    live_find_movers(live_of(target), false);
    live_sample(live_of(target), false);
    tell_of_hidden_calls(live_of(target));
    tell_of_disturbance(live_of(target));
}
