/*
 * Finding the threads. Each costs three files of procfs, which is most of a snapshot of many, so a
 * few helpers read ahead while the earlier threads are being unwound.
 */
#include "base/parallel.h"
#include "target/cpu.h"
#include "target/live_private.h"
#include "target/registers.h"

/* Neighbouring threads have their records in the same pages. */
enum { THREADS_IN_BATCH = 64 };

struct entry {
    struct live_thread subject;
    struct procfs_stat stat;
    int failure;               /* an errno */
    const struct habit *habit; /* or NULL */
    uint64_t robust_list;      /* or 0 */
};

struct thread_listing {
    const struct live *live;
    enum insistence insistence;
    ARRAY(struct entry) entries;
    size_t taken;
    struct parallel_jobs *jobs;
};

/* A thread that calls execve takes over the leader's tid and start time. One that is not plainly
 * asleep may be about to run, or be in a debugger's hands. */
static const struct sleep *earlier_sleep(const struct live *live, const struct entry *entry)
{
    const struct sleep *sleep = entry->habit ? &entry->habit->sleep : NULL;
    return sleep && sleep->id && sleep->start_time == entry->stat.start_time &&
                   entry->stat.state == 'S' && entry->subject.thread.tid != live->target.pid
               ? sleep
               : NULL;
}

/* On any thread, so it changes nothing but its entry. */
static void read_entry(void *context, size_t number)
{
    const struct thread_listing *listing = context;
    const struct live *live = listing->live;
    struct entry *entry = &listing->entries.items[number];
    struct target_thread *thread = &entry->subject.thread;
    thread->syscall = PPS_NO_SYSCALL;
    thread->inner_tid =
        live->has_inner_ids ? procfs_read_inner_id(live->target.process, thread->tid) : thread->tid;
    if (!procfs_read_stat(live->target.process, thread->tid, &entry->stat)) {
        entry->failure = errno;
        return;
    }
    thread->name = entry->stat.name;
    thread->state = procfs_state_name(entry->stat.state);
    if (procfs_has_user_stack(&entry->stat))
        live_observe_since(live, &entry->subject, earlier_sleep(live, entry));
    else
        thread->gone = procfs_state_is_dead(entry->stat.state) && thread->tid != live->target.pid;
    if (thread->registers.known && !thread->thread_pointer)
        entry->robust_list = registers_find_robust_list(thread->tid);
}

bool live_begin_listing(struct live *live, enum insistence insistence)
{
    struct arena *arena = &live->target.arena;
    tid_array tids = procfs_list_threads(arena, live->target.process);
    if (errno)
        return false;
    const size_t known = live->listed_tids.count;
    size_t count = 0;
    ARRAY_EACH (tid, &tids) {
        if (table_add(&live->listed_tids, arena, 0, (uint64_t)*tid))
            tids.items[count++] = *tid;
    }
    live->target.listed_threads = live->listed_tids.count;
    errno = ESRCH;
    if (!count)
        return false;

    /* Only the survey's own listing is sure to be outside the hold. */
    if (!known)
        kept_files_reserve(&live->activity_files, count);
    struct thread_listing *listing = live->listing = ARENA_NEW(arena, struct thread_listing);
    *listing = (struct thread_listing){.live = live, .insistence = insistence};
    ARRAY_RESERVE(arena, &listing->entries, count);
    for (size_t i = 0; i < count; i++) {
        struct entry *entry = ARRAY_ADD(arena, &listing->entries);
        entry->subject.thread.tid = tids.items[i];
        entry->subject.activity_file = kept_files_place(&live->activity_files, known + i);
        entry->habit = table_get(&live->habits, 0, (uint64_t)tids.items[i]);
    }
    listing->jobs = parallel_start(count, live->runners, read_entry, listing);
    return true;
}

void live_end_listing(struct live *live)
{
    if (live->listing)
        parallel_finish(live->listing->jobs);
    live->listing = NULL;
}

/* Before Linux 4.1, only the C library knows a thread's id inside its container. */
static void complete_inner_tid(struct target *target, struct target_thread *thread)
{
    if (!thread->inner_tid)
        thread->inner_tid = registers_find_inner_tid(target, thread->tid);
    if (!thread->inner_tid) {
        thread->inner_tid = thread->tid;
        target->inner_ids_unknown |= !thread->gone;
    }
}

/* A page is good for a thread only if it is read after that thread has been observed. */
static void begin_batch(struct live *live, struct thread_listing *listing)
{
    const size_t end = MIN(listing->taken + THREADS_IN_BATCH, listing->entries.count);
    for (size_t i = listing->taken; i < end; i++)
        parallel_await(listing->jobs, i);
    page_cache_forget(live->target.cache);
}

static size_t count_runners(const struct target *target)
{
    size_t count = 0;
    ARRAY_EACH (thread, &target->threads)
        count += same_text((*thread)->state, STATE_RUNNING);
    return count;
}

bool live_add_thread(struct target *target)
{
    struct live *live = live_of(target);
    struct thread_listing *listing = live->listing;
    if (!listing)
        return false;
    while (listing->taken < listing->entries.count) {
        if (listing->taken % THREADS_IN_BATCH == 0)
            begin_batch(live, listing);
        struct entry *entry = &listing->entries.items[listing->taken++];
        struct target_thread *thread = &entry->subject.thread;
        if (procfs_has_ended(entry->failure))
            continue;
        complete_inner_tid(target, thread);
        if (entry->robust_list)
            thread->thread_pointer = cpu_thread_pointer_near(target, entry->robust_list);
        if (entry->failure)
            thread->no_registers = arena_format(&target->arena, "its state cannot be read: %s",
                                                strerror(entry->failure));
        else
            live_plan(live, &entry->subject, &entry->stat, listing->insistence);
        live_note_sleep(live, &entry->subject, &entry->stat);
        *ARRAY_ADD(&target->arena, &target->threads) = thread;
        return true;
    }
    live_end_listing(live);
    live->runners = count_runners(target);
    return false;
}

/* A stopped thread cannot end, and one that sleeps is checked afterwards. */
static bool cannot_end_unnoticed(struct target_thread *thread)
{
    return !thread->gone && (live_thread_of(thread)->attachment == STOPPED ||
                             (live_is_verified(thread) && !thread->restless));
}

/* It is as sure as a list only if no thread has ended in the meantime, so a later attempt, which
 * may be due to that, does not rely on it. */
bool live_count_is_unchanged(struct live *live)
{
    bool is_reliable = live->insistence == LEAVE_SLEEPERS;
    ARRAY_EACH (thread, &live->target.threads)
        is_reliable &= cannot_end_unnoticed(*thread);
    live->only_counted_threads =
        is_reliable && procfs_count_threads(live->target.process) == live->target.threads.count;
    return live->only_counted_threads;
}

bool live_find_new_threads(struct live *live, enum insistence insistence)
{
    const size_t known = live->target.threads.count;
    if (!live_begin_listing(live, insistence) && !procfs_has_ended(errno))
        target_remark(&live->target, "threads-unlisted", true,
                      "threads that have just started may be missing: %s", strerror(errno));
    while (live_add_thread(&live->target))
        continue;
    return live->target.threads.count > known;
}
