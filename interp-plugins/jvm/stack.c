#include "jvm/stack.h"

#include "jvm/runs.h"
#include "jvm/virtual.h"

#include <kit/threads.h>

/* A collection may be moving them. The carrier's frames follow, so a gap has to be marked. */
static void add_callers_on_heap(const struct jvm *jvm, const struct jvm_thread *thread,
                                struct jvm_stack *stack)
{
    static const struct jvm_method unknown = {
        .class_name = "", .name = "", .function = "", .is_library = true};
    const size_t first = stack->count;
    jvm_add_frozen_frames(jvm, thread->mounted, stack);
    stack->is_damaged |= stack->count == first;
    if (stack->is_damaged)
        jvm_stack_append(jvm, stack,
                         &(struct jvm_frame){
                             .method = &unknown, .flags = PPS_FRAME_UNDECODED, .is_frozen = true});
}

static void add_run(const struct jvm *jvm, const struct jvm_thread *thread, struct jvm_stack *stack,
                    const struct jvm_run *run, size_t native_index)
{
    const size_t first = stack->count;
    bool has_barrier = false;
    for (size_t i = 0; i < run->stack.count; i++)
        has_barrier |= run->stack.frames[i].follows_barrier;
    if (first == 0 && !has_barrier) {
        stack->frames = run->stack.frames;
        stack->capacity = stack->count = run->stack.count;
    } else {
        for (size_t i = 0; i < run->stack.count; i++) {
            if (run->stack.frames[i].follows_barrier)
                add_callers_on_heap(jvm, thread, stack);
            jvm_stack_append(jvm, stack, &run->stack.frames[i]);
        }
    }
    for (size_t i = first; i < stack->count; i++)
        stack->frames[i].native_index = native_index;
    stack->is_damaged |= !run->is_whole;
    stack->is_guessed |= run->is_guessed;
}

const struct jvm_stack *jvm_stack_of(const struct jvm *jvm, struct jvm_thread *thread)
{
    if (thread->stack)
        return thread->stack;
    struct jvm_stack *stack = pps_allocate(jvm->host, 1, sizeof *stack);
    struct jvm_link anchor = thread->anchor;
    const struct pps_thread *native = thread->native;
    for (size_t i = 0; native && i < native->frame_count; i++) {
        const struct jvm_run *run = jvm_run_of(jvm, thread, native->frames[i], anchor);
        if (run) {
            add_run(jvm, thread, stack, run, i);
            anchor = run->is_whole ? run->next : (struct jvm_link){0};
        }
    }
    /* The anchors lead on where the native frames were lost, or not unwound. */
    while (anchor.sp) {
        const struct jvm_run *run = jvm_run_from(jvm, thread, anchor);
        add_run(jvm, thread, stack, run, PPS_NO_FRAME);
        anchor = run->is_whole ? run->next : (struct jvm_link){0};
    }
    return thread->stack = stack;
}

static bool is_same(const struct pps_frame *reported, const struct jvm_frame *frame)
{
    return reported->function == frame->method->function && reported->line == frame->line &&
           reported->flags == frame->flags && reported->tier == frame->tier &&
           reported->detail == frame->detail;
}

bool jvm_stack_report(const struct jvm *jvm, const struct jvm_stack *stack, size_t first,
                      size_t end, struct pps_stack *output)
{
    enum { LINE_BITS = 16 };
    static const char reported;
    struct pps_host *host = jvm->host;
    for (size_t i = first; i < end; i++) {
        const struct jvm_frame *frame = &stack->frames[i];
        void **earlier =
            pps_cell(host, &reported, frame->method->address << LINE_BITS | frame->line);
        if (*earlier && is_same(*earlier, frame)) {
            if (!host->repeat_frame(host, output, *earlier))
                return false;
            continue;
        }
        struct pps_frame *added = host->add_frame(host, output);
        if (!added)
            return false;
        *added = (struct pps_frame){
            .kind = "java",
            .function = frame->flags & PPS_FRAME_UNDECODED ? NULL : frame->method->function,
            .file = frame->method->file,
            .line = frame->line,
            .flags = frame->flags,
            .tier = frame->tier,
            .detail = frame->detail,
        };
        *earlier = added;
    }
    return true;
}
