/* Heaps that are near their limits. */
#include "diagnose/crowds.h"
#include "diagnose/location.h"
#include "snapshot/verdicts.h"

#include <inttypes.h>
#include <sys/param.h>

/* V8 collects by the time that half of the remaining room is used, so at least 70% is live. */
enum { FULL_PERCENT = 85, PERCENT = 100, MEGABYTE = 1 << 20 };

static void find_those_of_loops(struct examination *exam)
{
    ARRAY_EACH (loop, &exam->snapshot->loops) {
        const struct heap *heap = &loop->heap;
        const struct actor *runner = runner_of(exam, loop);
        if (!runner || !heap->old_limit ||
            heap->old_used < heap->old_limit / PERCENT * FULL_PERCENT)
            continue;
        struct finding *finding =
            add_finding(exam, VERDICT_STARVED, "heap",
                        arena_format(exam->wording.arena,
                                     "the heap of %s is near its limit: old objects take %" PRIu64
                                     " of %" PRIu64 " MB",
                                     party_words(&exam->wording, &runner->party),
                                     heap->old_used / MEGABYTE, heap->old_limit / MEGABYTE));
        *ARRAY_ADD(exam->arena, &finding->parties) = runner->party;
        if (is_in_users_code(runner) && loop->turn)
            finding->at = location_of(runner);
        add_detail(
            exam, finding,
            "ever more time goes into collecting garbage, and the program dies at the limit");
    }
}

static const char *size_words(const struct examination *exam)
{
    ARRAY_EACH (runtime, &exam->snapshot->runtimes) {
        if (runtime->heap.used && runtime->heap.limit)
            return arena_format(exam->wording.arena, ": objects take %" PRIu64 " of %" PRIu64 " MB",
                                howmany(runtime->heap.used, MEGABYTE),
                                runtime->heap.limit / MEGABYTE);
    }
    return "";
}

/* The runtime has judged it. But the collection under way may yet free much, such as caches. */
static void find_that_of_threads(struct examination *exam)
{
    actor_list waiters = {0};
    ARRAY_EACH (each, &exam->actors) {
        if ((*each)->snapshot == exam->snapshot && (*each)->wait &&
            same_text((*each)->wait->kind, WAIT_HEAP))
            *ARRAY_ADD(exam->graph->arena, &waiters) = *each;
    }
    if (!waiters.count)
        return;
    struct finding *finding = add_finding(
        exam, VERDICT_STARVED, "heap",
        arena_format(exam->wording.arena, "the heap is near its limit%s", size_words(exam)));
    finding->probable = true;
    ARRAY_EACH (waiter, &waiters)
        add_party(exam, finding, &(*waiter)->party);
    add_detail(
        exam, finding,
        "one full collection follows another, and leaves the program less time than it takes");
    add_occupations(exam, finding, &waiters);
}

void find_full_heaps(struct examination *exam)
{
    if (same_text(exam->snapshot->death.kind, DEATH_OUT_OF_MEMORY))
        return;
    find_those_of_loops(exam);
    find_that_of_threads(exam);
}
