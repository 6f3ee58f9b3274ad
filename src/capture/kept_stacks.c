#include "capture/kept_stacks.h"

#include "snapshot/copy.h"

/* Nothing is freed singly, so all is forgotten once most of it must be out of date. */
enum { MOST_ADDITIONS_FOR_A_THREAD = 4, SPARE_ADDITIONS = 16 };

const struct kept_stack *kept_stacks_find(const struct kept_stacks *kept,
                                          const struct target_thread *thread)
{
    const struct kept_stack *stack = table_get(&kept->by_tid, 0, (uint64_t)thread->tid);
    return stack && stack->sleep_id == thread->sleep_id && stack->frames.count ? stack : NULL;
}

void kept_stacks_forget(struct kept_stacks *kept)
{
    arena_free(&kept->arena);
    *kept = (struct kept_stacks){0};
}

/* Whether a plugin may have needed one thread's stack for what it said of others, or of all. */
static bool is_more_than_its_threads(const struct evidence *evidence, const struct snapshot *sample)
{
    ARRAY_EACH (thread, &sample->threads) {
        ARRAY_EACH (frame, &thread->frames) {
            if ((*frame)->interpreter)
                return true;
        }
    }
    return sample->warnings.count || sample->tasks.count || evidence->log.remarks.count;
}

/* A loop's tasks are read along with its thread, and a collector is told from the others by it. */
static bool stands_alone(const struct evidence *evidence, const struct thread_evidence *thread)
{
    ARRAY_EACH (loop, &evidence->loops) {
        if ((*loop)->tid == thread->source->tid)
            return false;
    }
    return !texts_hold(&thread->flags, THREAD_FLAG_GC);
}

/* NULL unless the thread was in the same sleep before. Most that wake at all wake often. */
static struct kept_stack *note_sleep(struct kept_stacks *kept, const struct target_thread *thread)
{
    void **cell = table_cell(&kept->by_tid, &kept->arena, 0, (uint64_t)thread->tid);
    if (!*cell) {
        *cell = ARENA_NEW(&kept->arena, struct kept_stack);
        kept->additions++;
    }
    struct kept_stack *stack = *cell;
    if (stack->sleep_id == thread->sleep_id)
        return stack;
    *stack = (struct kept_stack){.sleep_id = thread->sleep_id};
    return NULL;
}

void kept_stacks_learn(struct kept_stacks *kept, const struct evidence *evidence,
                       const struct snapshot *sample)
{
    if (is_more_than_its_threads(evidence, sample) ||
        kept->additions > evidence->threads.count * MOST_ADDITIONS_FOR_A_THREAD + SPARE_ADDITIONS) {
        kept_stacks_forget(kept);
        return;
    }
    AUTO_ARENA struct arena scratch = {0};
    struct frame_copier copier = {.arena = &kept->arena, .scratch = &scratch};
    ARRAY_EACH (each, &evidence->threads) {
        const struct thread_evidence *thread = *each;
        if (!thread->was_previewed || !target_thread_slept_through(thread->source) ||
            !stands_alone(evidence, thread))
            continue;
        struct kept_stack *stack = note_sleep(kept, thread->source);
        if (!stack)
            continue;
        stack->frames = frames_copy(&copier, &thread->in_snapshot->frames);
        stack->flags = texts_copy(&kept->arena, &thread->flags);
        stack->name = arena_string(&kept->arena, thread->name);
        kept->additions++;
    }
}
