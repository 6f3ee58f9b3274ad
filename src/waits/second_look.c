#include "waits/second_look.h"

#include "proc/procfs_thread.h"
#include "waits/calls.h"

enum { MOST_LOOKS = 4 };

/* Between two looks at threads that should all be asleep. */
#define STILL_TIME (10 * MILLISECOND)

struct suspect {
    pid_t pid;
    const struct thread *thread;
    uint64_t activity;
    bool is_still; /* it is in the same call, and has not run since the look before */
};
typedef ARRAY(struct suspect) suspect_array;

/* Its snapshot counts as the first look, unless it has only just gone to sleep. */
static bool was_seen_still(const struct thread *thread)
{
    return thread->seen_blocked && !thread->is_lively;
}

static void add_if_due(struct arena *arena, suspect_array *suspects, pid_t pid,
                       const struct thread *thread)
{
    if (thread->wait && same_text(thread->wait->second_look, SECOND_LOOK_DUE))
        *ARRAY_ADD(arena, suspects) = (struct suspect){
            pid, thread, .activity = was_seen_still(thread) ? thread->activity : 0};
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

static bool look_at_all(const suspect_array *suspects, nanoseconds time)
{
    const struct timespec due = to_timespec(time);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    AUTO_CLOSE int process = -1;
    bool all_still = true;
    ARRAY_EACH (suspect, suspects) {
        if (suspect == suspects->items || suspect->pid != suspect[-1].pid) {
            close_fd(&process);
            process = procfs_open(suspect->pid);
        }
        const struct thread *thread = suspect->thread;
        const uint64_t before = suspect->activity;
        suspect->is_still = call_goes_on(process, thread->tid, thread->wait->fingerprint) &&
                            procfs_read_activity(process, thread->tid, &suspect->activity) &&
                            suspect->activity == before;
        all_still &= suspect->is_still;
    }
    return all_still;
}

void waits_look_again(struct snapshot *const *snapshots, size_t count)
{
    AUTO_ARENA struct arena arena = {0};
    suspect_array suspects = {0};
    for (size_t i = 0; i < count; i++) {
        ARRAY_EACH (thread, &snapshots[i]->threads)
            add_if_due(&arena, &suspects, snapshots[i]->pid, thread);
        ARRAY_EACH (thread, &snapshots[i]->unselected)
            add_if_due(&arena, &suspects, snapshots[i]->pid, thread);
    }
    nanoseconds due = time_of_next_look(&suspects);
    for (int look = 1; !look_at_all(&suspects, due) && look < MOST_LOOKS; look++)
        due = clock_now() + STILL_TIME;
    ARRAY_EACH (suspect, &suspects)
        suspect->thread->wait->second_look =
            suspect->is_still ? SECOND_LOOK_SAME : SECOND_LOOK_MOVED;
}
