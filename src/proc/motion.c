#include "proc/motion.h"

#include "base/error.h"
#include "proc/procfs_thread.h"

/* The counters lag by a tick, and by the present wait for a CPU. */
enum { BUSY_PERCENT = 80, PERCENT = 100 };

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

static void update(struct thread_motion *thread, nanoseconds time_awake, nanoseconds before,
                   nanoseconds now)
{
    const nanoseconds awake = time_awake - thread->time_awake;
    const enum manner manner = !awake                                             ? MANNER_STILL
                               : awake >= (now - before) / PERCENT * BUSY_PERCENT ? MANNER_BUSY
                                                                                  : MANNER_MIXED;
    if (manner != thread->manner)
        thread->since = before;
    thread->manner = manner;
    thread->time_awake = time_awake;
}

static void read_threads(struct motion *motion, pid_t pid, nanoseconds now)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_CLOSE int process = procfs_open(pid);
    tid_array tids = procfs_list_threads(&arena, process);
    ARRAY_SORT(&tids, compare_ids);
    struct thread_motion *threads = allocate_or_die(tids.count * sizeof *threads);
    size_t old = 0;
    for (size_t i = 0; i < tids.count; i++) {
        const pid_t tid = tids.items[i];
        const nanoseconds time_awake = procfs_read_time_awake(process, tid);
        while (old < motion->count && motion->threads[old].tid < tid)
            old++;
        const bool is_known = old < motion->count && motion->threads[old].tid == tid;
        threads[i] = is_known ? motion->threads[old]
                              : (struct thread_motion){.tid = tid, .time_awake = time_awake};
        if (is_known && time_awake)
            update(&threads[i], time_awake, motion->latest_glance, now);
    }
    free(motion->threads);
    motion->threads = threads;
    motion->count = tids.count;
}

bool motion_glance(struct motion *motion, pid_t pid)
{
    const nanoseconds now = clock_now();
    const nanoseconds cpu_time = clock_cpu_time(pid);
    if (cpu_time < motion->cpu_time)
        return false;
    if (cpu_time > motion->cpu_time) {
        read_threads(motion, pid, now);
        motion->latest_run = now;
    } else {
        for (size_t i = 0; i < motion->count; i++)
            update(&motion->threads[i], motion->threads[i].time_awake, motion->latest_glance, now);
    }
    motion->cpu_time = cpu_time;
    motion->latest_glance = now;
    return true;
}

void motion_free(struct motion *motion)
{
    free(motion->threads);
    *motion = (struct motion){0};
}

nanoseconds motion_first_standstill(const struct motion *motion, nanoseconds after)
{
    nanoseconds first = 0;
    for (size_t i = 0; i < motion->count; i++) {
        const struct thread_motion *thread = &motion->threads[i];
        if (thread->manner != MANNER_MIXED && thread->since > after &&
            (!first || thread->since < first))
            first = thread->since;
    }
    return first;
}
