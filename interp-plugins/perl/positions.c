#include "perl/positions.h"

#include "perl/sv.h"

static uint64_t start_op(const struct perl *perl, uint64_t cv)
{
    struct perl_sv code;
    return perl_sv_read(perl, cv, &code) ? perl_pointer(perl, code.body + perl->layout.code.start)
                                         : 0;
}

/* Closures of one sub share their ops, so they count too. */
static bool is_recursive(const struct perl *perl, const struct perl_frame *frame)
{
    return start_op(perl, frame->cv) == start_op(perl, frame[-1].cv);
}

/* Until its first statement runs, the current statement is still that of a frame's caller. */
static uint64_t current_statement(const struct perl *perl, uint64_t interpreter,
                                  const struct perl_frame *top)
{
    const uint64_t op = perl_variable(perl, interpreter, PERL_OP);
    const uint64_t current = perl_variable(perl, interpreter, PERL_CURCOP);
    if (current != top->call_site)
        return current;
    if (top->kind == PERL_FRAME_SUB) {
        const uint64_t start = start_op(perl, top->cv);
        return !is_recursive(perl, top) && perl_op_is_statement(perl, start) ? start : current;
    }
    return perl_op_is_statement(perl, op) ? op : current;
}

/* An exception pops subs while the current statement is still the one that threw. */
static bool is_in_another_sub(const struct perl *perl, uint64_t statement,
                              const struct perl_frame *frame)
{
    const uint64_t root = perl_op_sub_root(perl, statement);
    struct perl_sv code;
    return root != 0 && perl_sv_read(perl, frame->cv, &code) &&
           root != perl_pointer(perl, code.body + perl->layout.code.function);
}

/* A pattern keeps its context after its code block has given the statement back. */
static bool is_still_the_callers(const struct perl *perl, uint64_t statement,
                                 const struct perl_frame *top)
{
    return top->kind == PERL_FRAME_SUB && statement == top->call_site && !is_recursive(perl, top);
}

/* A context records where it was called from, which is the position of the frame before it. */
void perl_find_positions(const struct perl *perl, uint64_t interpreter, struct perl_stack *stack)
{
    const struct perl_frame *top = &stack->frames[stack->count - 1];
    const uint64_t statement = current_statement(perl, interpreter, top);
    bool is_foreign =
        is_still_the_callers(perl, statement, top) || is_in_another_sub(perl, statement, top);
    struct perl_position position =
        perl_op_position(perl, statement, perl_variable(perl, interpreter, PERL_OP));
    for (size_t i = stack->count; i-- > 0;) {
        struct perl_frame *frame = &stack->frames[i];
        frame->position = position;
        frame->is_approximate = is_foreign;
        if (i == 0 || frame->kind == PERL_FRAME_HIDDEN)
            continue;
        position = perl_call_position(perl, frame->call_site, frame->return_op);
        /* Destructors run while an exception unwinds. */
        is_foreign = frame->entry == PERL_ENTRY_TRAPPED &&
                     is_in_another_sub(perl, frame->call_site, frame - 1);
    }
}
