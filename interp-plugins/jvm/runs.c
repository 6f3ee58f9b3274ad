#include "jvm/runs.h"

#include "jvm/running.h"
#include "jvm/runtime.h"

/* What step() has read, by the stack pointer. A sleeping thread is thus read outside the hold. */
static const char stepped;

struct stepped_run {
    struct jvm_link start;
    const struct jvm_run *run;
};

static struct jvm_run *new_run(const struct jvm *jvm, const struct jvm_thread *thread)
{
    struct jvm_run *run = pps_allocate(jvm->host, 1, sizeof *run);
    run->bounds = thread ? thread->stack_range : (struct pps_range){0, UINT64_MAX};
    return run;
}

/* Deoptimization first pushes empty interpreted frames, in which old values look like new ones. */
static void drop_if_half_unpacked(const struct jvm *jvm, const struct jvm_thread *thread,
                                  struct jvm_run *run)
{
    const bool begins_compiled = run->stack.count && run->stack.frames[0].nmethod;
    if (!thread || (begins_compiled && !run->is_guessed) ||
        !jvm_get(jvm, thread->address, "JavaThread::_vframe_array_head"))
        return;
    run->stack.count = 0;
    run->is_whole = false;
}

const struct jvm_run *jvm_run_from(const struct jvm *jvm, const struct jvm_thread *thread,
                                   struct jvm_link anchor)
{
    /* All runs grow in one buffer, or a crowd's outgrown ones would take most of the memory. */
    static const char buffers;
    void **known = pps_cell(jvm->host, &buffers, 0);
    if (!*known)
        *known = pps_allocate(jvm->host, 1, sizeof(struct jvm_stack));
    struct jvm_stack *buffer = *known;
    struct jvm_run *run = new_run(jvm, thread);
    run->stack = (struct jvm_stack){.frames = buffer->frames, .capacity = buffer->capacity};
    jvm_walk_run(jvm, run, anchor);
    *buffer = run->stack;
    run->stack.capacity = buffer->count;
    run->stack.frames =
        buffer->count ? pps_copy(jvm->host, buffer->frames, buffer->count * sizeof *buffer->frames)
                      : NULL;
    drop_if_half_unpacked(jvm, thread, run);
    return run;
}

static const struct jvm_run *read_run(const struct jvm *jvm, const struct jvm_thread *thread,
                                      const struct pps_native_frame *frame, struct jvm_link anchor)
{
    /* An anchor is set some instructions before it is true. */
    if (anchor.sp && !(frame->flags & PPS_NATIVE_INTERRUPTED)) {
        const struct jvm_run *run = jvm_run_from(jvm, thread, anchor);
        if (run->is_whole ? run->caller.value[PPS_REG_SP] > frame->sp : run->stack.count > 0)
            return run;
    }
    struct jvm_run *run = new_run(jvm, thread);
    jvm_read_running(jvm, run, frame);
    drop_if_half_unpacked(jvm, thread, run);
    if (run->is_whole && run->stack.count == 0 && !run->next.sp &&
        anchor.sp > run->caller.value[PPS_REG_SP])
        run->next = anchor;
    return run;
}

const struct jvm_run *jvm_run_of(const struct jvm *jvm, const struct jvm_thread *thread,
                                 const struct pps_native_frame *frame, struct jvm_link anchor)
{
    if (frame->module)
        return NULL;
    const struct stepped_run *known = *pps_cell(jvm->host, &stepped, frame->sp);
    if (known && known->start.pc == frame->pc && known->start.fp == frame->fp)
        return known->run;
    return jvm_code_at(jvm, frame->pc) ? read_run(jvm, thread, frame, anchor) : NULL;
}

enum pps_step_result jvm_step(struct pps_host *host, void *state,
                              const struct pps_native_frame *frame,
                              const struct pps_registers *registers, struct pps_registers *caller)
{
    (void)registers;
    const struct jvm *jvm = jvm_resume(host, state);
    if (frame->module || !jvm_code_at(jvm, frame->pc))
        return PPS_STEP_DECLINED;
    struct jvm_thread *thread = jvm_thread_with_frame(jvm, frame);
    const struct jvm_run *inner = thread ? thread->last_run : NULL;
    struct jvm_link anchor = {0};
    if (inner && inner->caller.value[PPS_REG_SP] <= frame->sp)
        anchor = inner->next;
    else if (thread)
        anchor = jvm_anchor_of(jvm, thread);

    const struct stepped_run read = {{frame->pc, frame->sp, frame->fp},
                                     read_run(jvm, thread, frame, anchor)};
    *pps_cell(host, &stepped, frame->sp) = pps_copy(host, &read, sizeof read);
    if (thread)
        thread->last_run = read.run->is_whole ? read.run : NULL;
    if (!read.run->is_whole)
        return PPS_STEP_LOST;
    *caller = read.run->caller;
    return PPS_STEP_DONE;
}
