/*
 * Deciding which threads to stop. A thread that sleeps through the whole snapshot is as still as a
 * stopped one, and cannot notice, so it is read through procfs and checked afterwards.
 */
#include "base/file.h"
#include "target/cpu.h"
#include "target/live_private.h"
#include "target/procfs.h"
#include "target/stop_effect.h"

#include <sys/syscall.h>

/* How often to look at a running thread that must not be stopped, in the hope that it blocks. */
enum { GLANCES = 50 };

struct habit *live_habit(struct live *live, pid_t tid)
{
    void **cell = table_cell(&live->habits, &live->habit_arena, 0, (uint64_t)tid);
    if (!*cell)
        *cell = ARENA_NEW(&live->habit_arena, struct habit);
    return *cell;
}

/* glibc registers a list inside each thread's descriptor with the kernel. */
static uint64_t find_thread_pointer(struct live *live, pid_t tid)
{
    uint64_t list = 0;
    size_t size;
    if (syscall(SYS_get_robust_list, tid, &list, &size) != 0 || !list)
        return 0;
    return cpu_thread_pointer_near(&live->target, list);
}

/* The activity is read first, so that it vouches for all that follows. */
static bool observe(struct live *live, struct live_thread *watched)
{
    struct target_thread *thread = &watched->thread;
    thread->gone = !procfs_read_activity(live->process, thread->tid, &watched->activity);
    return !thread->gone && procfs_read_blocked(live->process, thread);
}

void live_leave_alone(struct live *live, struct live_thread *watched, const char *reason)
{
    struct target_thread *thread = &watched->thread;
    thread->will_stop = thread->may_stop = false;
    bool blocked = false;
    for (int i = 0; i < GLANCES && !blocked && !thread->gone; i++)
        blocked = observe(live, watched);
    thread->no_registers = blocked ? NULL : reason;
    thread->moved = !blocked;
    thread->thread_pointer = find_thread_pointer(live, thread->tid);
}

static enum stop_effect learn_effect(struct live *live, const struct target_thread *thread)
{
    const enum stop_effect effect = stop_effect_on(live->process, thread);
    struct habit *habit = live_habit(live, thread->tid);
    habit->seen_blocked = true;
    habit->transfers_pieces |= effect == STOP_DISTURBS && syscall_is_repeatable(thread->syscall);
    return effect;
}

static bool may_stop_blocked(struct live *live, const struct target_thread *thread)
{
    switch (learn_effect(live, thread)) {
    case STOP_UNNOTICED:
        return true;
    case STOP_RESTARTS_TIMEOUT:
        /* Its timeout has only just begun. */
        return live_habit(live, thread->tid)->moved_in == live->snapshot_number;
    case STOP_DISTURBS:
        break;
    }
    return false;
}

static void plan(struct live *live, struct live_thread *watched, const struct procfs_stat *stat,
                 enum insistence insistence)
{
    struct target_thread *thread = &watched->thread;
    const char state = stat->state;
    if (procfs_state_is_dead(state) || stat->is_kernel_worker) {
        thread->no_registers = "";
    } else if (live->cannot_stop) {
        live_leave_alone(live, watched, "it is running, and was not stopped");
    } else if (state == 'R' && stat->mostly_in_kernel &&
               seems_to_drain_device(live->process, thread->tid)) {
        live_leave_alone(live, watched, REASON_DELICATE);
    } else if (!observe(live, watched)) {
        thread->will_stop = thread->may_stop = watched->was_running = !thread->gone;
    } else {
        /* In uninterruptible sleep a stop would not arrive; in a job stop nothing is under way. */
        thread->may_stop = state == 'T' || (state != 'D' && may_stop_blocked(live, thread));
        thread->thread_pointer = find_thread_pointer(live, thread->tid);
        thread->will_stop =
            thread->may_stop && (insistence == STOP_SLEEPERS || !thread->thread_pointer);
        thread->restless =
            !thread->may_stop && live_habit(live, thread->tid)->moved_in == live->snapshot_number;
    }
}

bool live_reconsider(struct live *live, struct live_thread *watched)
{
    struct target_thread *thread = &watched->thread;
    if (!observe(live, watched))
        return false;
    /* It has run since those pages were read. */
    page_cache_forget(live->target.cache);
    if (strcmp(thread->state, procfs_state_name('T')) != 0 &&
        learn_effect(live, thread) == STOP_DISTURBS) {
        thread->will_stop = thread->may_stop = false;
        thread->restless = true;
        thread->thread_pointer = find_thread_pointer(live, thread->tid);
    }
    return true;
}

static pid_t inner_tid_of(struct live *live, pid_t tid)
{
    if (!live->has_inner_ids)
        return tid;
    AUTO_ARENA struct arena arena = {0};
    const char *status =
        file_read_all(&arena, live->process, procfs_thread_path(tid, "status").text, NULL);
    return status ? (pid_t)procfs_status_last_number(status, "NSpid") : tid;
}

bool live_find_threads(struct live *live, enum insistence insistence)
{
    struct target *target = &live->target;
    struct arena *arena = &target->arena;
    const size_t known = target->threads.count;
    const tid_array tids = procfs_list_threads(arena, live->process);
    ARRAY_EACH (tid, &tids) {
        void **cell = table_cell(&live->threads_by_tid, arena, 0, (uint64_t)*tid);
        struct procfs_stat stat;
        if (*cell || !procfs_read_stat(live->process, *tid, &stat))
            continue;
        struct live_thread *watched = *cell = ARENA_NEW(arena, struct live_thread);
        watched->thread = (struct target_thread){
            .tid = *tid,
            .inner_tid = inner_tid_of(live, *tid),
            .name = arena_string(arena, stat.name),
            .state = procfs_state_name(stat.state),
            .syscall = PPS_NO_SYSCALL,
            .gone = procfs_state_is_dead(stat.state) && *tid != target->pid,
        };
        plan(live, watched, &stat, insistence);
        *ARRAY_ADD(arena, &target->threads) = &watched->thread;
    }
    return target->threads.count > known;
}

void live_observe_restless(struct live *live)
{
    ARRAY_EACH (thread, &live->target.threads) {
        if ((*thread)->restless)
            live_leave_alone(live, live_thread_of(*thread), REASON_DELICATE);
    }
}

void live_find_movers(struct live *live, bool restless)
{
    ARRAY_EACH (each, &live->target.threads) {
        struct target_thread *thread = *each;
        uint64_t activity;
        if (thread->will_stop || thread->gone || thread->no_registers ||
            thread->restless != restless)
            continue;
        thread->gone = !procfs_read_activity(live->process, thread->tid, &activity);
        thread->moved = !thread->gone && activity != live_thread_of(thread)->activity;
        if (thread->moved)
            live_habit(live, thread->tid)->moved_in = live->snapshot_number;
    }
}

void live_verify(struct target *target)
{
    live_find_movers(live_of(target), false);
}
