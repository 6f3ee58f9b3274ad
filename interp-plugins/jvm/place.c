#include "jvm/place.h"

#include "jvm/code.h"

#include <kit/threads.h>

/* Generated code stands for its Java frames, and the JVM's functions beyond it only make the call.
 */
static void hide_plumbing(const struct jvm *jvm, const struct pps_thread *native)
{
    struct pps_host *host = jvm->host;
    bool is_calling_java = false;
    for (size_t i = 0; i < native->frame_count; i++) {
        const struct pps_native_frame *frame = native->frames[i];
        const struct jvm_code *code = frame->module ? NULL : jvm_code_at(jvm, frame->pc);
        if (code)
            host->name_native(host, native, i, pps_format(host, "[%s]", code->name));
        is_calling_java = code || (is_calling_java && frame->module == jvm->module);
        if (is_calling_java && (i + 1 < native->frame_count || native->complete))
            host->hide_native(host, native, i);
    }
}

/* Without a stop, the host has to search for a JNI function's frame pointer, and calls the result a
 * guess since Java calls through a register. It is none if the JVM has that very frame on record.
 */
static void confirm_guess(const struct jvm *jvm, const struct pps_thread *native,
                          const struct jvm_stack *stack)
{
    const struct jvm_frame *first = stack->count ? &stack->frames[0] : NULL;
    if (!first || !first->method->is_native || first->native_index == PPS_NO_FRAME ||
        first->native_index < 2 || native->syscall == PPS_NO_SYSCALL)
        return;
    const struct pps_native_frame *const *frame = &native->frames[first->native_index];
    if (frame[0]->sp == first->sp && !pps_register_known(frame[-2]->preserved, PPS_REG_FP)) {
        const struct pps_registers registers = *frame[0]->preserved;
        jvm->host->unwind_from(jvm->host, native, first->native_index, &registers);
    }
}

static void report_runs(const struct jvm *jvm, const struct pps_thread *native,
                        const struct jvm_stack *stack)
{
    struct pps_host *host = jvm->host;
    for (size_t first = 0, end = 0; first < stack->count; first = end) {
        const size_t index = stack->frames[first].native_index;
        while (end < stack->count && stack->frames[end].native_index == index)
            end++;
        struct pps_stack *segment = index == PPS_NO_FRAME
                                        ? host->segment_unplaced(host, native)
                                        : host->segment_at_frame(host, native, index);
        if (!jvm_stack_report(jvm, stack, first, end, segment))
            break;
    }
}

static bool report_thread(const struct jvm *jvm, struct jvm_thread *thread)
{
    struct pps_host *host = jvm->host;
    const struct pps_thread *native = thread->native;
    const struct jvm_stack *stack = jvm_stack_of(jvm, thread);
    /* In a profile, to try until a stop is easy to read would favour some of a thread's work. */
    const bool is_in_doubt =
        stack->is_damaged || (stack->is_guessed && !(host->wants & PPS_WANT_STACKS_ONLY));
    if (is_in_doubt && native->syscall == PPS_NO_SYSCALL && native->frame_count &&
        host->retry(host))
        return false;
    if (stack->is_damaged)
        host->warn(host, "jvm-stack", "some Java frames of thread %d cannot be read", native->tid);
    else if (!native->frame_count && !stack->count &&
             jvm_thread_is_in(jvm, thread, "_thread_in_Java"))
        host->warn(host, "jvm-no-registers",
                   "thread %d was not stopped, and only its registers lead to the Java frames that "
                   "it is running",
                   native->tid);
    confirm_guess(jvm, native, stack);
    hide_plumbing(jvm, native);
    report_runs(jvm, native, stack);
    return true;
}

bool jvm_report_stacks(const struct jvm *jvm, const struct jvm_threads *threads)
{
    for (size_t i = 0; i < threads->count; i++) {
        struct jvm_thread *thread = &threads->items[i];
        if (thread->native && thread->native->selected && !report_thread(jvm, thread))
            return false;
    }
    return true;
}
