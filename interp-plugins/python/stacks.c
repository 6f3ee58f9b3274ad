#include "stacks.h"

#include "greenlets.h"
#include "locals.h"
#include "native.h"

bool py_report_frame(struct python *py, struct pps_stack *stack, const struct py_frame *frame,
                     const struct py_interpreter *interpreter)
{
    const struct py_position position = py_code_position(py, frame->code, frame->offset);
    struct pps_frame *report = frame->code->last_report;
    if (report && report->line == position.line && report->column == position.column &&
        report->interpreter == interpreter->label)
        return py->host->repeat_frame(py->host, stack, report);

    report = py->host->add_frame(py->host, stack);
    if (!report)
        return false;
    report->function = frame->code->qualified_name;
    report->file = frame->code->file;
    report->line = position.line;
    report->column = position.column;
    report->flags = position.column ? PPS_FRAME_BY_LINE : 0;
    report->interpreter = interpreter->label;
    if (frame->code->is_library)
        report->flags |= PPS_FRAME_LIBRARY;
    if (py->is_newer)
        report->flags |= PPS_FRAME_APPROXIMATE;
    if (py->host->wants & PPS_WANT_LOCALS)
        py_report_locals(py, frame, report);
    else
        frame->code->last_report = report;
    return true;
}

void py_report_unreadable(const struct python *py, struct pps_stack *stack)
{
    struct pps_frame *report = py->host->add_frame(py->host, stack);
    if (report)
        report->flags = PPS_FRAME_UNDECODED;
}

/* ---- From 3.11: each frame has an anchor on the C stack ---- */

static bool report_anchored(struct python *py, const struct py_thread *state)
{
    struct pps_host *host = py->host;
    struct pps_stack *segment = NULL;
    for (size_t i = 0; i < state->frames.count; i++) {
        const struct py_frame *frame = &state->frames.items[i];
        if (i == 0 || frame->anchor != frame[-1].anchor)
            segment = frame->anchor ? host->segment_at_address(host, state->thread, frame->anchor)
                                    : host->segment_unplaced(host, state->thread);
        if (!py_report_frame(py, segment, frame, state->interpreter))
            return false;
    }
    return true;
}

/* ---- Before 3.11: each frame has an evaluator to itself, so the two are paired in order ---- */

enum pairing {
    PAIR_ALL,
    PAIR_ALL_BUT_INNERMOST, /* of the evaluators, which has no frame yet */
    /* Frames that are linked in without being run, as by generator.throw(), go with the next. */
    PAIR_EVALUATED,
    PAIR_NONE,
};

static bool pairs_by_count(const struct python *py)
{
    return pps_has(py, FRAME_LAST_INSTRUCTION);
}

static bool is_in_prologue(const struct python *py, const struct pps_native_frame *frame)
{
    enum { LONGEST_PROLOGUE = 512 };
    return frame->pc - py->evaluator.hot.start < LONGEST_PROLOGUE;
}

static size_t count_evaluators(const struct python *py, const struct pps_thread *thread,
                               size_t start)
{
    size_t count = 0;
    for (size_t i = thread->frame_count; i > start; i--)
        count += py_is_evaluator(py, thread->frames[i - 1]);
    return count;
}

/* The order of several states on one thread is assumed, so the stack has to bear it out: near its
 * evaluator there is a pointer to each one's innermost frame. */
static bool order_is_confirmed(const struct python *py, const struct py_thread *innermost)
{
    const struct pps_thread *thread = innermost->thread;
    size_t start = 0;
    for (const struct py_thread *state = innermost; state; state = state->outer) {
        const size_t end = py_next_evaluator(py, thread, py_next_evaluator(py, thread, start) + 1);
        if (!pps_stack_has_word(py->host, thread, start,
                                end < thread->frame_count ? end : thread->frame_count,
                                state->frames.items[0].address))
            return false;
        for (size_t i = 0; i < state->frames.count; i++)
            start = py_next_evaluator(py, thread, start) + 1;
    }
    return true;
}

/* An evaluator takes its room on the stack and checks the depth of recursion before it links its
 * frame in, and a recursion may die at either. */
static bool died_entering(const struct python *py, const struct pps_thread *thread)
{
    const size_t index = py_next_evaluator(py, thread, 0);
    if (!(py->host->wants & PPS_WANT_DEATH) || thread != py->host->thread(py->host, 0) ||
        index == thread->frame_count)
        return false;
    if (thread->frames[index]->flags & PPS_NATIVE_INTERRUPTED)
        return is_in_prologue(py, thread->frames[index]);
    /* A library calls it through a stub, and in a program its rare part has no exported name. */
    static const char check[] = "_Py_CheckRecursiveCall";
    uint64_t callee = 0;
    return (index > 0 && py_is_in_export(py, thread->frames[index - 1], check)) ||
           (py->host->follows_call(py->host, thread->frames[index]->pc, &callee) && callee != 0 &&
            callee == pps_export(py->host, check));
}

static enum pairing choose_pairing(const struct python *py, const struct py_thread *innermost)
{
    const struct pps_thread *thread = innermost->thread;
    const size_t evaluators = count_evaluators(py, thread, 0);
    size_t frames = 0;
    size_t evaluated = 0;
    for (const struct py_thread *state = innermost; state; state = state->outer)
        for (size_t i = 0; i < state->frames.count; i++, frames++)
            evaluated += py_is_evaluated(py, &state->frames.items[i]);

    if (innermost->outer && !order_is_confirmed(py, innermost))
        return PAIR_NONE;
    if (evaluators == frames)
        return PAIR_ALL;
    if (thread->complete && evaluators == frames + 1 && died_entering(py, thread))
        return PAIR_ALL_BUT_INNERMOST;
    if (thread->complete)
        return evaluators == evaluated ? PAIR_EVALUATED : PAIR_NONE;
    /* The totals prove nothing, but a blocked thread is not in the middle of a call or return. */
    return thread->syscall != PPS_NO_SYSCALL && evaluators < frames ? PAIR_ALL : PAIR_NONE;
}

static bool report_paired(struct python *py, const struct py_thread *state, enum pairing pairing,
                          size_t *evaluator)
{
    struct pps_host *host = py->host;
    const struct pps_thread *thread = state->thread;
    struct pps_stack *segment = NULL;
    for (size_t i = 0; i < state->frames.count; i++) {
        const struct py_frame *frame = &state->frames.items[i];
        const bool is_placed = pairing != PAIR_NONE && *evaluator < thread->frame_count;
        if (!segment)
            segment = is_placed ? host->segment_at_frame(host, thread, *evaluator)
                                : host->segment_unplaced(host, thread);
        if (!py_report_frame(py, segment, frame, state->interpreter))
            return false;
        if (is_placed && (pairing != PAIR_EVALUATED || py_is_evaluated(py, frame))) {
            *evaluator = py_next_evaluator(py, thread, *evaluator + 1);
            segment = NULL;
        }
    }
    return true;
}

/* The chain that starts at a word on the stack, if it is of running frames and has that length. */
static bool append_if_rest(struct python *py, struct py_frames *frames, uint64_t word,
                           size_t length)
{
    if (py_kind_of(py, word) != PY_FRAME || py_is_freed(py, word))
        return false;
    const struct py_frames rest = py_read_chain(py, word);
    if (rest.is_broken || rest.count != length)
        return false;
    for (size_t i = 0; i < length; i++)
        if (!py_is_evaluated(py, &rest.items[i]))
            return false;
    for (size_t i = 0; i < length; i++)
        py_append_frame(py, frames, rest.items[i]);
    return true;
}

/* In 3.9, throw() through a `yield from` cuts the chain of frames. */
static bool is_cut(const struct python *py, const struct py_frames *frames)
{
    return frames->count > 0 && !py_is_evaluated(py, &frames->items[frames->count - 1]);
}

static void mend_cut_chain(struct python *py, struct py_thread *state)
{
    struct py_frames *frames = &state->frames;
    const struct pps_thread *thread = state->thread;
    if (!is_cut(py, frames))
        return;
    size_t start = 0;
    for (size_t i = 0; i < frames->count; i++)
        if (py_is_evaluated(py, &frames->items[i]))
            start = py_next_evaluator(py, thread, start) + 1;
    const size_t missing = count_evaluators(py, thread, start);
    const size_t caller = py_next_evaluator(py, thread, start);
    for (size_t i = start; missing > 0 && i <= caller; i++) {
        const struct pps_range stack = pps_frame_stack(thread->frames[i]);
        for (uint64_t slot = stack.start; slot < stack.end; slot += PPS_WORD)
            if (append_if_rest(py, frames, pps_word_at(py->host, slot), missing))
                return;
    }
}

static bool is_starting(const struct python *py, const struct pps_native_frame *frame,
                        uint64_t cframe)
{
    return is_in_prologue(py, frame) && pps_range_holds(pps_frame_stack(frame), cframe);
}

/* An evaluator makes its cframe current before it sets the frame in it, which until then is
 * whatever was on the C stack. */
static void mend_half_made_cframe(struct python *py, struct py_thread *state)
{
    const uint64_t cframe = pps_word(py, state->address, THREAD_CFRAME);
    const bool is_unlinked = state->frames.is_unlinked;
    if (!is_starting(py, state->thread->frames[0], cframe)) {
        state->frames.is_broken |= is_unlinked;
    } else if (is_unlinked ||
               py_frame_has_left(py, state->address, pps_word(py, cframe, CFRAME_FRAME))) {
        state->frames = py_read_cframe_frames(py, pps_word(py, cframe, CFRAME_PREVIOUS));
        /* If linked, it may have left just now: the code for that can lie next to the prologue. */
        state->frames.is_broken |= !is_unlinked;
    }
}

/* The compiler may put the stores that link a frame in or out in any order, and what is read
 * between two can pass for a whole stack. But then the next evaluator out has none of its frames.
 */
static bool leaves_out_caller(struct python *py, const struct pps_thread *thread)
{
    py_find_cold_part(py);
    const size_t caller = py_next_evaluator(py, thread, 1);
    if (caller == thread->frame_count)
        return false;
    const struct pps_range stack = {thread->frames[caller]->sp, thread->frames[caller]->stack_end};
    for (const struct py_thread *state = py_innermost_state(py, thread); state;
         state = state->outer)
        for (size_t i = 0; i < state->frames.count; i++)
            if (pps_range_holds(stack, state->frames.items[i].anchor))
                return false;
    return stack.start < stack.end;
}

static void mend_half_made_call(struct python *py, struct py_thread *state)
{
    const struct pps_thread *thread = state->thread;
    struct py_frames *frames = &state->frames;
    const bool is_evaluating = py_is_evaluator(py, thread->frames[0]);
    /* A yielding generator is unlinked while it is current. */
    if (is_evaluating && frames->count > 0 && frames->items[0].anchor == 0)
        frames->is_broken = true;
    else
        mend_half_made_cframe(py, state);
    /* A new frame may be made current while it still has the caller of the last at its address. */
    if (is_evaluating && pps_has(py, THREAD_CFRAME) && frames->count > 0)
        frames->is_broken |= py_frame_has_left(py, state->address, frames->items[0].address);
    if (is_evaluating && state == py_innermost_state(py, thread))
        frames->is_broken |= leaves_out_caller(py, thread);
}

void py_mend_stack(struct python *py, struct py_thread *state)
{
    const struct pps_thread *thread = state->thread;
    if (!thread || thread->frame_count == 0)
        return;
    if (state == py_innermost_state(py, thread))
        py_end_stack_at_greenlet(py, state);
    if (pairs_by_count(py))
        mend_cut_chain(py, state);
    else if (thread->syscall == PPS_NO_SYSCALL)
        mend_half_made_call(py, state);
}

bool py_stack_may_need_mending(const struct python *py, const struct py_thread *state)
{
    return state->thread->syscall == PPS_NO_SYSCALL || py_has_greenlet_frame(state->thread) ||
           (pairs_by_count(py) && is_cut(py, &state->frames));
}

bool py_stack_is_torn(const struct python *py, const struct pps_thread *thread)
{
    const struct py_thread *innermost = py_innermost_state(py, thread);
    if (!innermost || thread->syscall != PPS_NO_SYSCALL)
        return false;
    for (const struct py_thread *state = innermost; state; state = state->outer)
        if (state->frames.is_broken)
            return true;
    return pairs_by_count(py) && innermost->frames.count > 0 &&
           choose_pairing(py, innermost) == PAIR_NONE;
}

static void report_lost_frames(const struct python *py, const struct pps_thread *thread)
{
    struct pps_host *host = py->host;
    if (py_next_evaluator(py, thread, 0) == thread->frame_count)
        return;
    if (pps_word_at(py->host, py->variables.finalizing) != 0)
        host->note(host, "python-shutdown",
                   "Python is shutting down and has discarded the frames of its daemon threads");
    else
        host->warn(host, "python-thread",
                   "thread %d runs Python, but has no thread state on record", thread->tid);
}

void py_report_stack(struct python *py, const struct pps_thread *thread)
{
    const struct py_thread *innermost = py_innermost_state(py, thread);
    if (!innermost) {
        report_lost_frames(py, thread);
        return;
    }
    const bool by_count = pairs_by_count(py);
    const enum pairing pairing = by_count ? choose_pairing(py, innermost) : PAIR_NONE;
    size_t evaluator = by_count ? py_next_evaluator(py, thread, 0) : 0;
    if (pairing == PAIR_ALL_BUT_INNERMOST)
        evaluator = py_next_evaluator(py, thread, evaluator + 1);
    for (const struct py_thread *state = innermost; state; state = state->outer) {
        if (!(by_count ? report_paired(py, state, pairing, &evaluator)
                       : report_anchored(py, state)))
            return;
        if (state->frames.is_broken)
            py_report_unreadable(py, py->host->segment_unplaced(py->host, thread));
    }
}
