/*
 * Each time that C code calls PHP code, a new loop runs that call and those that it makes: a run.
 * Nothing on the C stack says which, so loops and runs are paired in order. A loop may have no run
 * while it frees the variables of its last call, and a run no loop just before it begins or while a
 * generator takes values from an iterator.
 */
#include "php/stack.h"

#include "php/native.h"

#include <sys/syscall.h>

struct run {
    const struct php_call *outermost;
    size_t loop; /* the index of the native frame, or PPS_NO_FRAME */
};

struct pairing {
    const struct php *php;
    const struct pps_thread *native;
    struct run *runs;
    size_t run_count;
    size_t *loops;
    size_t loop_count;
    bool is_whole; /* both stacks are, so a run without a loop is in PHP's C code */
};

/* Whoever called the loop keeps the frame or the generator at hand, to clean up after it. */
static bool seems_to_run(const struct pairing *pairing, size_t loop, size_t run)
{
    const struct php_call *call = pairing->runs[run].outermost;
    const uint64_t wanted =
        call->frame.self.call_flags & PHP_CALL_IS_GENERATOR ? call->frame.result : call->address;
    const size_t caller = pairing->loops[loop] + 1;
    return caller < pairing->native->frame_count &&
           (pps_registers_have_word(pairing->native->frames[caller]->preserved, wanted) ||
            pps_stack_has_word(pairing->php->host, pairing->native, caller - 1, caller + 1,
                               wanted));
}

/* From the outermost, since one too many of either is nearly always the innermost. */
static void pair_inwards(struct pairing *pairing)
{
    size_t loops = pairing->loop_count;
    size_t runs = pairing->run_count;
    while (loops && runs) {
        const bool is_in_doubt = loops != runs && !seems_to_run(pairing, loops - 1, runs - 1);
        if (is_in_doubt && loops > runs && seems_to_run(pairing, loops - 2, runs - 1))
            loops--;
        else if (is_in_doubt && runs > loops && seems_to_run(pairing, loops - 1, runs - 2))
            runs--;
        else
            pairing->runs[--runs].loop = pairing->loops[--loops];
    }
}

static void pair(struct pairing *pairing, struct php_chain chain)
{
    struct pps_host *host = pairing->php->host;
    const struct pps_thread *native = pairing->native;
    pairing->loops = pps_allocate(host, native->frame_count, sizeof *pairing->loops);
    for (size_t i = 0; i < native->frame_count; i++) {
        if (php_is_loop_frame(pairing->php, native->frames[i]))
            pairing->loops[pairing->loop_count++] = i;
    }
    size_t count = 0;
    for (const struct php_call *call = chain.innermost; call; call = call->outer)
        count += call->ends_run;
    pairing->runs = pps_allocate(host, count + 1, sizeof *pairing->runs);
    for (const struct php_call *call = chain.innermost; call; call = call->outer) {
        if (call->ends_run)
            pairing->runs[pairing->run_count++] = (struct run){call, PPS_NO_FRAME};
    }
    pairing->runs[count].loop = PPS_NO_FRAME;

    if (chain.is_adrift)
        return;
    pairing->is_whole = native->complete && !chain.is_broken;
    if (pairing->is_whole)
        pair_inwards(pairing);
    else
        for (size_t i = 0; i <= count && i < pairing->loop_count; i++)
            pairing->runs[i].loop = pairing->loops[i];
}

/* A call returns by setting the frame's register and then the op's, and a recursive one leaves an
 * op there that is the caller's too. */
static bool may_be_callees_op(const struct php_thread *thread, const struct php_call *call)
{
    const struct php *php = thread->php;
    struct php_frame left;
    return (call->op.code == PHP_OP_RETURN || call->op.code == PHP_OP_RETURN_BY_REFERENCE) &&
           PPS_READ(php->host, pps_word(php, thread->executor, executor.stack_top), &left) &&
           left.function == call->frame.function && left.previous == call->address;
}

/* Any system call vouches for it, but for the allocator's. */
static bool has_stored_op(int64_t call)
{
    return call != PPS_NO_SYSCALL && call != SYS_mmap && call != SYS_munmap && call != SYS_mremap &&
           call != SYS_madvise && call != SYS_brk && call != SYS_prctl;
}

/* A frame stores its op only before what may call or fail. The loop has the true one. */
static void locate_running_call(const struct php_thread *thread, const struct pps_thread *native,
                                size_t loop, struct php_call *call)
{
    const struct php *php = thread->php;
    const bool is_stored = has_stored_op(native->syscall);
    call->is_inside_op = is_stored;
    if (loop == PPS_NO_FRAME) {
        call->is_approximate |= !is_stored;
        return;
    }
    const struct php_position position = php_loop_position(php, native->frames[loop]);
    const uint32_t stored_line = call->op.line;
    call->is_in_jit = php_is_jit_frame(php, native->frames[loop]);
    call->is_inside_op = loop > 0;
    if (call->is_in_jit && is_stored)
        return;
    if (position.frame == call->address && php_call_set_op(thread, call, position.op)) {
        call->is_approximate =
            call->is_in_jit || (call->op.line != stored_line && may_be_callees_op(thread, call));
        return;
    }
    /* The registers are those of a callee that is being entered or left. */
    const bool is_calling =
        position.frame &&
        pps_word_at(php->host, position.frame + offsetof(struct php_frame, previous)) ==
            call->address;
    call->is_inside_op = is_stored;
    call->is_approximate |= call->is_in_jit || (!is_calling && !is_stored);
}

/* The index of the first frame from `first` to before `end` that is in that function or, for 0,
 * anywhere in PHP. */
static size_t find_frame(const struct pairing *pairing, size_t first, size_t end, uint64_t function)
{
    for (size_t i = first; i < end && i < pairing->native->frame_count; i++) {
        const struct pps_native_frame *frame = pairing->native->frames[i];
        if (function ? frame->function_start == function : frame->module == pairing->php->module)
            return i;
    }
    return PPS_NO_FRAME;
}

/* The native frame that runs the call, which is `first` or a later one. */
static size_t place_of(const struct pairing *pairing, const struct php_call *call,
                       const struct run *run, size_t first)
{
    const size_t handler = call->function.handler
                               ? find_frame(pairing, first, run->loop, call->function.handler)
                               : PPS_NO_FRAME;
    if (handler != PPS_NO_FRAME)
        return handler;
    return run->loop != PPS_NO_FRAME || !pairing->is_whole
               ? run->loop
               : find_frame(pairing, first, PPS_NO_FRAME, 0);
}

/* A program that PHP is linked into has frames of its own in the same module. */
static void hide_plumbing(const struct pairing *pairing)
{
    const struct php *php = pairing->php;
    const bool is_only_php = !php->module->is_program || php->server != PHP_OTHER_SERVER ||
                             pps_starts_with(php->module->name, "php");
    for (size_t i = 0; i < pairing->native->frame_count; i++) {
        const struct pps_native_frame *frame = pairing->native->frames[i];
        if (php_is_jit_frame(php, frame))
            php->host->name_native(php->host, pairing->native, i, "[PHP's JIT code]");
        if ((is_only_php && frame->module == php->module) || php_is_loop_frame(php, frame))
            php->host->hide_native(php->host, pairing->native, i);
    }
}

static void report_calls(const struct php_thread *thread, const struct pairing *pairing,
                         struct php_chain chain)
{
    struct pps_host *host = thread->php->host;
    const struct pps_thread *native = pairing->native;
    const struct run *run = pairing->runs;
    struct pps_stack *segment = NULL;
    size_t place = 0;
    size_t first = chain.is_adrift ? PPS_NO_FRAME : 0;
    const struct php_call *inner = NULL;
    for (const struct php_call *call = chain.innermost; call; inner = call, call = call->outer) {
        const size_t own = place_of(pairing, call, run, first);
        if (!segment || own != place)
            segment = own != PPS_NO_FRAME ? host->segment_at_frame(host, native, own)
                                          : host->segment_unplaced(host, native);
        place = own;
        if (!php_call_report(thread, inner, call, segment))
            return;
        const bool is_handler = own != PPS_NO_FRAME && call->function.handler &&
                                native->frames[own]->function_start == call->function.handler;
        if (is_handler)
            host->hide_native(host, native, own);
        first =
            own == PPS_NO_FRAME ? own : own + (is_handler || (call->ends_run && own == run->loop));
        run += call->ends_run;
    }
    if (!chain.is_broken)
        return;
    struct pps_frame *lost =
        host->add_frame(host, segment ? segment : host->segment_unplaced(host, native));
    if (lost)
        lost->flags = PPS_FRAME_UNDECODED;
}

/* A generator becomes the current frame before it is linked to its resumer, and until then names
 * an earlier one. The function that resumes it has the true one at hand. */
static bool may_be_unlinked(const struct pairing *pairing)
{
    const struct php *php = pairing->php;
    const struct run *run = pairing->runs;
    if (!pairing->is_whole || !pairing->run_count || !pairing->native->frame_count ||
        !pps_range_holds(php->loop_callers[PHP_RESUMER], pairing->native->frames[0]->pc))
        return false;
    const uint64_t resumer = run->outermost->outer ? run->outermost->outer->address : 0;
    return !resumer || (run->loop == PPS_NO_FRAME &&
                        !pps_frame_has_word(php->host, pairing->native->frames[0], resumer));
}

bool php_report_chain(const struct php_thread *thread, const struct pps_thread *native,
                      struct php_chain chain)
{
    struct pps_host *host = thread->php->host;
    struct pairing pairing = {.php = thread->php, .native = native};
    struct php_call *top = chain.innermost;
    pair(&pairing, chain);
    if (top && (top->frame.self.call_flags & PHP_CALL_IS_GENERATOR) && may_be_unlinked(&pairing)) {
        top->outer = NULL;
        chain.is_broken = true;
    }
    if (top && top->function.file)
        locate_running_call(thread, native, pairing.runs->loop, top);
    /* A thread that was already stopped is first read without its registers. */
    const bool lacks_registers = top && top->is_approximate && native->frame_count &&
                                 !php_has_loop_registers(native->frames[0]);
    if ((chain.is_adrift || chain.is_broken || lacks_registers) && host->retry(host))
        return false;
    if (top)
        hide_plumbing(&pairing);
    report_calls(thread, &pairing, chain);
    return true;
}
