#include "aggregate/focus.h"

#include "aggregate/stacks.h"

#include <inttypes.h>

/* Takes from the stack's counts what does not count. */
typedef void sieve(struct counted_stack *stack, const struct thread *thread);

static void keep_on_cpu(struct counted_stack *stack, const struct thread *thread)
{
    (void)thread;
    stack->count = stack->on_cpu;
}

static void keep_off_cpu(struct counted_stack *stack, const struct thread *thread)
{
    (void)thread;
    stack->count -= stack->on_cpu;
    stack->on_cpu = 0;
}

static void keep_work(struct counted_stack *stack, const struct thread *thread)
{
    const struct wait *wait = thread->wait ? thread->wait : thread->last_wait;
    if (stack->idle && !(wait && wait->stuck))
        stack->count = stack->on_cpu;
}

/* False if nothing is left of the thread. */
static bool sift_thread(struct arena *arena, const struct snapshot *snapshot, struct thread *thread,
                        sieve *sift)
{
    const counted_stack_array all = thread->stacks;
    if (!all.count) {
        struct counted_stack only = stack_of_moment(snapshot, thread);
        sift(&only, thread);
        thread->left_out += !only.count;
        return only.count;
    }
    thread->stacks = (counted_stack_array){0};
    ARRAY_EACH (each, &all) {
        struct counted_stack stack = *each;
        sift(&stack, thread);
        thread->left_out += each->count - stack.count;
        if (stack.count)
            *ARRAY_ADD(arena, &thread->stacks) = stack;
    }
    stacks_sort(&thread->stacks);
    return thread->stacks.count;
}

static struct snapshot sift_threads(struct arena *arena, const struct snapshot *snapshot,
                                    sieve *sift, struct idlers *sifted)
{
    struct table counted = {0}; /* saved groups list a thread once for each of its stacks */
    struct snapshot result = *snapshot;
    result.threads = (__typeof__(result.threads)){0};
    result.unselected.capacity = 0; /* it is not ours to grow in place */
    ARRAY_EACH (each, &snapshot->threads) {
        struct thread thread = *each;
        if (sift_thread(arena, snapshot, &thread, sift))
            *ARRAY_ADD(arena, &result.threads) = thread;
        else
            *ARRAY_ADD(arena, &result.unselected) = thread_without_frames(each);
        const uint64_t samples = thread.left_out - each->left_out;
        sifted->samples += samples;
        sifted->threads += samples && table_add(&counted, arena, 0, (uint64_t)thread.tid);
    }
    return result;
}

bool focus_knows_cpu(const struct snapshot *snapshot)
{
    return !snapshot->from_core;
}

struct snapshot focus_on_cpu(struct arena *arena, const struct snapshot *snapshot,
                             enum cpu_choice cpu)
{
    if (cpu == CPU_ON_OR_OFF || !snapshot->threads.count)
        return *snapshot;
    struct snapshot result = sift_threads(
        arena, snapshot, cpu == CPU_ON ? keep_on_cpu : keep_off_cpu, &(struct idlers){0});
    if (result.sampling.samples && !result.sampling.only)
        result.sampling.only = cpu == CPU_ON ? ONLY_ON_CPU : ONLY_OFF_CPU;
    if (cpu == CPU_ON)
        result.tasks.count = result.sampling.task_stacks.count = 0;
    if (!result.threads.count) {
        result.notes.capacity = 0;
        snapshot_remark(&result.notes, arena, "no-samples-left", "no thread was seen %s CPU",
                        cpu == CPU_ON ? "on" : "off");
    }
    return result;
}

struct snapshot focus_on_work(struct arena *arena, const struct snapshot *snapshot,
                              struct idlers *idlers)
{
    struct snapshot result = sift_threads(arena, snapshot, keep_work, idlers);
    result.trace.calls = (traced_calls_array){0};
    ARRAY_EACH (calls, &snapshot->trace.calls) {
        if (calls->helper)
            idlers->calls += calls->count;
        else
            *ARRAY_ADD(arena, &result.trace.calls) = *calls;
    }
    return result;
}

const char *idlers_words(struct arena *arena, const struct idlers *idlers)
{
    if (idlers->calls)
        return arena_format(
            arena, "left out: %" PRIu64 " call%s of idle helper threads (--all-threads keeps them)",
            idlers->calls, idlers->calls == 1 ? "" : "s");
    if (!idlers->threads)
        return NULL;
    const char *samples = idlers->samples > idlers->threads
                              ? arena_format(arena, "%" PRIu64 " samples of ", idlers->samples)
                              : "";
    return arena_format(arena,
                        "left out: %s%" PRIu64 " idle helper thread%s (--all-threads keeps them)",
                        samples, idlers->threads, idlers->threads == 1 ? "" : "s");
}
