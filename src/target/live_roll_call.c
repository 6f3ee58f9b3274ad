/*
 * Finding the threads. Each costs three files of procfs, which is most of a snapshot of many, so a
 * crew reads ahead while the earlier ones are being unwound.
 */
#include "base/crew.h"
#include "base/file.h"
#include "target/live_private.h"

#include <sys/stat.h>

struct answer {
    struct live_thread watched;
    struct procfs_stat stat;
    bool exists;
};

struct roll_call {
    const struct live *live;
    enum insistence insistence;
    ARRAY(struct answer) answers;
    size_t taken;
    struct crew *crew;
};

static pid_t inner_tid_of(const struct live *live, pid_t tid)
{
    if (!live->has_inner_ids)
        return tid;
    AUTO_ARENA struct arena arena = {0};
    const char *status =
        file_read_all(&arena, live->process, procfs_thread_path(tid, "status").text, NULL);
    return status ? (pid_t)procfs_status_last_number(status, "NSpid") : tid;
}

/* On any thread of the crew, so it changes nothing but its answer. */
static void ask(void *context, size_t number)
{
    const struct roll_call *call = context;
    struct answer *answer = &call->answers.items[number];
    struct target_thread *thread = &answer->watched.thread;
    answer->exists = procfs_read_stat(call->live->process, thread->tid, &answer->stat);
    if (!answer->exists)
        return;
    thread->inner_tid = inner_tid_of(call->live, thread->tid);
    thread->name = answer->stat.name;
    thread->state = procfs_state_name(answer->stat.state);
    thread->syscall = PPS_NO_SYSCALL;
    if (procfs_has_user_stack(&answer->stat))
        live_observe(call->live, &answer->watched);
    else
        thread->gone =
            procfs_state_is_dead(answer->stat.state) && thread->tid != call->live->target.pid;
}

bool live_begin_roll_call(struct live *live, enum insistence insistence)
{
    struct arena *arena = &live->target.arena;
    tid_array tids = procfs_list_threads(arena, live->process);
    size_t count = 0;
    ARRAY_EACH (tid, &tids) {
        if (table_add(&live->called_tids, arena, 0, (uint64_t)*tid))
            tids.items[count++] = *tid;
    }
    if (!count)
        return false;

    struct roll_call *call = live->roll_call = ARENA_NEW(arena, struct roll_call);
    *call = (struct roll_call){.live = live, .insistence = insistence};
    ARRAY_RESERVE(arena, &call->answers, count);
    for (size_t i = 0; i < count; i++)
        ARRAY_ADD(arena, &call->answers)->watched.thread.tid = tids.items[i];
    call->crew = crew_start(count, ask, call);
    return true;
}

void live_end_roll_call(struct live *live)
{
    if (live->roll_call)
        crew_finish(live->roll_call->crew);
    live->roll_call = NULL;
}

bool live_add_thread(struct target *target)
{
    struct live *live = live_of(target);
    struct roll_call *call = live->roll_call;
    if (!call)
        return false;
    while (call->taken < call->answers.count) {
        crew_await(call->crew, call->taken);
        struct answer *answer = &call->answers.items[call->taken++];
        if (!answer->exists)
            continue;
        /* It may have run since those pages were read. */
        page_cache_forget(target->cache);
        live_plan(live, &answer->watched, &answer->stat, call->insistence);
        *ARRAY_ADD(&target->arena, &target->threads) = &answer->watched.thread;
        return true;
    }
    live_end_roll_call(live);
    return false;
}

/* A stopped thread cannot end, and one that sleeps is checked afterwards. */
static bool cannot_end_unnoticed(struct target_thread *thread)
{
    return !thread->gone && (live_thread_of(thread)->tracing == STOPPED ||
                             (live_is_verified(thread) && !thread->restless));
}

/* It is as sure as a list only if no thread has ended in the meantime, so a later attempt, which
 * may be due to that, does not rely on it. */
bool live_count_is_unchanged(struct live *live)
{
    enum { OWN_LINKS = 2 };
    bool is_reliable = live->insistence == LEAVE_SLEEPERS;
    ARRAY_EACH (thread, &live->target.threads)
        is_reliable &= cannot_end_unnoticed(*thread);
    struct stat status;
    live->only_counted_threads = is_reliable && fstatat(live->process, "task", &status, 0) == 0 &&
                                 status.st_nlink == OWN_LINKS + live->target.threads.count;
    return live->only_counted_threads;
}

bool live_find_new_threads(struct live *live, enum insistence insistence)
{
    const size_t known = live->target.threads.count;
    if (live_begin_roll_call(live, insistence)) {
        while (live_add_thread(&live->target))
            continue;
    }
    return live->target.threads.count > known;
}
