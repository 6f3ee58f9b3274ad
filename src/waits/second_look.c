#include "waits/second_look.h"

#include "base/parallel.h"
#include "proc/procfs_thread.h"
#include "waits/calls.h"

enum { MOST_LOOKS = 4 };

/* Between two looks at threads that should all be asleep. */
#define STILL_TIME (10 * MILLISECOND)

struct suspect {
    const struct snapshot *snapshot;
    const struct thread *thread;
    uint64_t activity;
    bool is_still;   /* it is in the same call, and has not run since the look before */
    bool is_cleared; /* its snapshot is out of date, whatever later looks show */
};
typedef ARRAY(struct suspect) suspect_array;

/* Its snapshot counts as the first look, unless it has only just gone to sleep. */
static bool was_seen_still(const struct thread *thread)
{
    return thread->seen_blocked && !thread->is_lively;
}

static void add_if_due(struct arena *arena, suspect_array *suspects,
                       const struct snapshot *snapshot, const struct thread *thread)
{
    if (thread->wait && same_text(thread->wait->second_look, SECOND_LOOK_DUE))
        *ARRAY_ADD(arena, suspects) = (struct suspect){
            snapshot, thread, .activity = was_seen_still(thread) ? thread->activity : 0};
}

static nanoseconds time_of_next_look(const suspect_array *suspects)
{
    nanoseconds latest = 0;
    ARRAY_EACH (suspect, suspects) {
        if (!was_seen_still(suspect->thread))
            return 0;
        latest = MAX(latest, suspect->thread->seen_blocked);
    }
    return latest + STILL_TIME;
}

/* The suspects of one process. */
struct look {
    struct suspect *suspects;
    int process;
    bool has_new_thread;
};

/* On any thread. */
static void look_at_suspect(void *context, size_t number)
{
    const struct look *look = context;
    struct suspect *suspect = &look->suspects[number];
    const struct thread *thread = suspect->thread;
    const uint64_t before = suspect->activity;
    const bool goes_on = call_goes_on(look->process, thread->tid, thread->wait->fingerprint) &&
                         procfs_read_activity(look->process, thread->tid, &suspect->activity);
    suspect->is_still = goes_on && suspect->activity == before;
    /* One that has run may be back in its call, but for a lock that has another holder by now. */
    suspect->is_cleared |=
        (thread->seen_blocked && (!goes_on || suspect->activity != thread->activity)) ||
        (look->has_new_thread && thread->wait->others);
}

static void look_at_process(struct suspect *suspects, size_t count)
{
    const struct snapshot *snapshot = suspects->snapshot;
    size_t runners = 0;
    ARRAY_EACH (thread, &snapshot->threads)
        runners += same_text(thread->state, STATE_RUNNING);
    AUTO_CLOSE int process = procfs_open(snapshot->pid);
    struct look look = {suspects, process, procfs_count_threads(process) > snapshot->thread_count};
    parallel_finish(parallel_start(count, runners, look_at_suspect, &look));
}

static bool look_at_all(const suspect_array *suspects, nanoseconds time)
{
    const struct timespec due = to_timespec(time);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    for (size_t first = 0, end = 1; end <= suspects->count; end++) {
        if (end < suspects->count &&
            suspects->items[end].snapshot == suspects->items[first].snapshot)
            continue;
        look_at_process(&suspects->items[first], end - first);
        first = end;
    }
    bool all_settled = true;
    ARRAY_EACH (suspect, suspects)
        all_settled &= suspect->is_still || suspect->is_cleared;
    return all_settled;
}

void waits_look_again(struct snapshot *const *snapshots, size_t count)
{
    AUTO_ARENA struct arena arena = {0};
    suspect_array suspects = {0};
    for (size_t i = 0; i < count; i++) {
        ARRAY_EACH (thread, &snapshots[i]->threads)
            add_if_due(&arena, &suspects, snapshots[i], thread);
        ARRAY_EACH (thread, &snapshots[i]->unselected)
            add_if_due(&arena, &suspects, snapshots[i], thread);
    }
    nanoseconds due = time_of_next_look(&suspects);
    for (int look = 1; !look_at_all(&suspects, due) && look < MOST_LOOKS; look++)
        due = clock_now() + STILL_TIME;
    ARRAY_EACH (suspect, &suspects)
        suspect->thread->wait->second_look =
            suspect->is_still && !suspect->is_cleared ? SECOND_LOOK_SAME : SECOND_LOOK_MOVED;
}
