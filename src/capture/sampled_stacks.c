#include "capture/sampled_stacks.h"

void sampled_stacks_request(struct capture *capture)
{
    capture->target->sampling = (struct sampling_wishes){
        .kernel_frames = capture->options->kernel,
        .script_frames = capture->plugins.sessions.count,
    };
    ARRAY_EACH (thread, &capture->evidence.threads)
        (*thread)->source->may_sample = (*thread)->public.selected;
}

static bool is_apart(const struct target_thread *thread)
{
    return thread->sample && thread->sample->fit == SAMPLE_APART;
}

void sampled_stacks_choose(const struct capture *capture, struct target_thread *thread)
{
    const struct thread_sample *sample = thread->sample;
    if (!sample || thread->no_registers)
        return;
    /* Time in user space must not be counted for a call that the stop happened to meet, but that
     * is not worth torn script frames. */
    const bool corrects_stop = is_apart(thread) && thread->syscall != PPS_NO_SYSCALL &&
                               !sample->in_kernel && !capture->target->sampling.script_frames;
    if (!sample->stack_size || !(sample->kernel_calls.count || corrects_stop))
        thread->sample = NULL;
    else if (is_apart(thread))
        thread->syscall = PPS_NO_SYSCALL;
}

static const char *why_copy_ends(struct arena *arena, const struct thread_sample *sample)
{
    return sample->stack_size
               ? arena_format(arena,
                              "its callers lie outside the %zu bytes of stack that were sampled",
                              sample->stack_size)
               : "its stack was not copied, lest that read a device's memory or a missing page";
}

static struct cache_overlay overlay_of(const struct target *target,
                                       const struct thread_sample *sample)
{
    const uint64_t sp = sample->registers.value[PPS_REG_SP];
    const struct mapping *mapping = mapping_at(&target->mappings, sp);
    /* The stack may have grown since the survey. Functions also use a little below the pointer. */
    const uint64_t below = sp - MIN(sp, sp % CACHE_PAGE_SIZE + CACHE_PAGE_SIZE);
    const uint64_t above = roundup(sp + sample->stack_size + 1, CACHE_PAGE_SIZE);
    return (struct cache_overlay){
        .start = mapping ? MIN(below, mapping->range.start) : below,
        .end = mapping ? MAX(above, mapping->range.end) : above,
        .address = sp,
        .bytes = sample->stack,
        .size = sample->stack_size,
    };
}

static struct native_stack unwind_copy(struct capture *capture, const struct thread_sample *sample)
{
    struct target *target = capture->target;
    struct arena *arena = &capture->evidence.arena;
    const uint64_t sp = sample->registers.value[PPS_REG_SP];
    struct cache_overlay overlay = overlay_of(target, sample);
    page_cache_set_overlay(target->cache, &overlay);
    struct native_stack stack = unwind(capture->plugins.unwinder, arena, &sample->registers);
    page_cache_set_overlay(target->cache, NULL);

    /* A signal handler or a coroutine may lead to another stack, which was read too late. */
    size_t sure = 1;
    while (sure < stack.frames.count && stack.frames.items[sure]->sp - sp <= sample->stack_size)
        sure++;
    if (sure < stack.frames.count || (stack.truncated && overlay.was_overrun)) {
        stack.frames.count = sure;
        stack.truncated = why_copy_ends(arena, sample);
        stack.hit_limit = false;
    }
    return stack;
}

bool sampled_stacks_lend(struct capture *capture)
{
    struct cache_overlay *overlays = NULL;
    ARRAY_EACH (each, &capture->evidence.threads) {
        struct thread_evidence *thread = *each;
        if (!is_apart(thread->source) || !thread->source->no_registers)
            continue;
        const struct native_stack stack = unwind_copy(capture, thread->source->sample);
        if (stack.truncated)
            continue;
        thread->native = stack;
        thread->has_lent_stack = true;
        thread_evidence_publish_frames(thread);
        struct cache_overlay *overlay = ARENA_NEW(&capture->evidence.arena, struct cache_overlay);
        *overlay = overlay_of(capture->target, thread->source->sample);
        /* The copy has the whole stack, and what lies above may be a heap. */
        overlay->end = (overlay->address + overlay->size) / CACHE_PAGE_SIZE * CACHE_PAGE_SIZE;
        overlay->next = overlays;
        overlays = overlay;
    }
    if (overlays)
        page_cache_set_overlay(capture->target->cache, overlays);
    return overlays;
}

static bool has_same_frames(const struct native_stack *a, const struct native_stack *b)
{
    bool same = a->frames.count == b->frames.count;
    for (size_t i = 0; same && i < a->frames.count; i++)
        same = a->frames.items[i]->pc == b->frames.items[i]->pc &&
               a->frames.items[i]->sp == b->frames.items[i]->sp;
    return same;
}

static void replace_stack(struct thread_evidence *thread, struct native_stack stack)
{
    thread->native = stack;
    ARRAY_EACH (segment, &thread->segments)
        (*segment)->anchor.kind = ANCHOR_NONE;
}

bool sampled_stacks_adopt(struct capture *capture)
{
    bool any = false;
    ARRAY_EACH (each, &capture->evidence.threads) {
        struct thread_evidence *thread = *each;
        struct target_thread *source = thread->source;
        if (thread->has_lent_stack) {
            thread->wait = NULL;
            source->moved = any = true;
        } else if (is_apart(source)) {
            const struct native_stack stack = unwind_copy(capture, source->sample);
            if (stack.truncated && !source->no_registers && !source->sample->in_kernel) {
                source->sample = NULL;
                continue;
            }
            if (!has_same_frames(&stack, &thread->native))
                replace_stack(thread, stack);
            thread->wait = NULL;
            source->moved = any = true;
        }
        if (source->sample)
            source->no_registers = NULL;
    }
    return any;
}

void sampled_stacks_disown(struct capture *capture)
{
    ARRAY_EACH (thread, &capture->evidence.threads) {
        struct target_thread *source = (*thread)->source;
        if (!is_apart(source))
            continue;
        replace_stack(*thread, (struct native_stack){0});
        source->sample = NULL;
        source->no_registers = "it is running, and its code changed while it was sampled";
    }
}

bool sampled_stacks_want_retry(const struct capture *capture)
{
    bool any_torn = false;
    bool any_lacked_cpu = false;
    ARRAY_EACH (thread, &capture->target->threads) {
        any_torn |= (*thread)->sample && target_thread_is_torn(capture->target, *thread);
        any_lacked_cpu |= (*thread)->lacked_cpu;
    }
    /* In a profile, to try until a sample fits would favour some of a thread's work. */
    return any_torn && !any_lacked_cpu && capture->waits && !capture->options->walks_samples;
}
