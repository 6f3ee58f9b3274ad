#include "jvm/running.h"

#include "jvm/follow.h"

enum {
    MOST_STUBS = 6,        /* that have called one another */
    SEARCHED_BYTES = 4096, /* a stub that saves all vector registers takes most of that */
    LARGEST_PUSHES = 256,  /* of code that has no frame of a known size */
    MOST_TRIALS = 16,
    MOST_THAWED_WORDS = 4096,
};

static struct jvm_link link_of(const struct machine *machine)
{
    return (struct jvm_link){machine->pc, machine->value[X86_RSP], machine->value[X86_RBP]};
}

/* ---- The interpreter ---- */

/* While a method is entered or left, the frame pointer may be that of any frame further out. But
 * all of those are in a call. */
static bool runs_own_frame(const struct jvm *jvm, struct jvm_link link)
{
    return link.fp >= link.sp + jvm_fixed_frame_size(jvm) &&
           jvm_slot(jvm, link.fp, JVM_SLOT_LAST_SP) == 0;
}

/* The frame has its position only as of the last call. */
static bool walk_from_interpreter(const struct jvm *jvm, struct jvm_run *run, struct jvm_link link,
                                  uint64_t bytecode)
{
    const size_t first = run->stack.count;
    if (!jvm_walk_run(jvm, run, link) || run->stack.count == first)
        return false;
    struct jvm_frame *frame = &run->stack.frames[first];
    if (bytecode - frame->method->bytecodes < frame->method->code_size) {
        frame->bci = (int32_t)(bytecode - frame->method->bytecodes);
        frame->line = jvm_line_of(jvm, frame->method, frame->bci);
    } else if (!frame->method->is_native && bytecode != link.sp + PPS_WORD) {
        frame->flags |= PPS_FRAME_APPROXIMATE;
    }
    return true;
}

static bool leave_unfinished_frame(const struct jvm *jvm, struct machine *machine)
{
    const struct jvm_link link = link_of(machine);
    if (link.fp <= link.sp || link.fp - link.sp >= jvm_fixed_frame_size(jvm))
        return false;
    machine->pc = jvm_slot(jvm, link.fp, JVM_SLOT_RETURN);
    machine->value[X86_RSP] = jvm_slot(jvm, link.fp, JVM_SLOT_CALLER_SP);
    machine->value[X86_RBP] = jvm_slot(jvm, link.fp, JVM_SLOT_LINK);
    return true;
}

/* ---- By following the code ---- */

/* The JVM's own code, and JNI's, also call a few stubs. */
static bool return_to_native(const struct jvm *jvm, struct jvm_run *run,
                             const struct machine *machine)
{
    struct pps_host *host = jvm->host;
    const struct pps_mapping *mapping = host->mapping_at(host, machine->pc);
    uint64_t callee;
    run->caller = machine_registers(machine);
    return run->is_whole = run->stack.count == 0 && mapping && mapping->module &&
                           machine->value[X86_RSP] > machine->real_sp &&
                           host->follows_call(host, machine->pc, &callee);
}

static bool is_at_call(const struct jvm *jvm, const struct jvm_code *code, uint64_t pc,
                       bool has_returned)
{
    if (!has_returned)
        return jvm_is_deoptimizer(code, pc);
    return code->kind == JVM_UPCALL || jvm_is_call_site(jvm, code, pc);
}

static bool is_in_method(const struct jvm_code *code, uint64_t pc)
{
    return code->kind == JVM_NATIVE_WRAPPER || (code->kind == JVM_COMPILED && pc < code->stubs);
}

static bool follow_out(const struct jvm *jvm, struct jvm_run *run,
                       const struct pps_native_frame *frame)
{
    struct machine machine = machine_from(frame->preserved);
    bool has_returned = !(frame->flags & PPS_NATIVE_INTERRUPTED);
    for (int stubs = 0; stubs < MOST_STUBS; stubs++, has_returned = true) {
        const struct jvm_link link = link_of(&machine);
        const struct jvm_code *code = jvm_code_at(jvm, link.pc);
        if (!code)
            return return_to_native(jvm, run, &machine);
        /* Only a Java method returns into the barrier. */
        if (is_at_call(jvm, code, link.pc, has_returned) ||
            (code->kind == JVM_CONTINUATION && stubs > 0))
            return jvm_walk_run(jvm, run, link);
        /* A virtual thread's frames are on their way from the heap, and whole in neither place. */
        if (code->kind == JVM_CONTINUATION)
            return jvm_walk_run(jvm, run, jvm_find_carrier(jvm, link.sp, MOST_THAWED_WORDS));
        if (code->kind == JVM_INTERPRETER && runs_own_frame(jvm, link))
            return walk_from_interpreter(jvm, run, link, machine.value[X86_R13]);

        const struct jvm_scope *scope = NULL;
        const enum jvm_outcome outcome = jvm_follow(jvm, code, &machine, &scope);
        if (outcome == JVM_INTERPRETS)
            return jvm_walk_run(jvm, run,
                                (struct jvm_link){machine.pc, link.sp, machine.value[X86_RBP]});
        if (outcome == JVM_LOST &&
            !(code->kind == JVM_INTERPRETER && leave_unfinished_frame(jvm, &machine)))
            return false;
        if (is_in_method(code, link.pc))
            jvm_add_running(jvm, &run->stack, code, link, scope);
    }
    return false;
}

/* ---- By a search ---- */

struct search {
    const struct jvm *jvm;
    struct jvm_run *run;
    const struct jvm_code *code;
    struct jvm_link top;
    int trials;
};

static bool try_link(struct search *search, struct jvm_link link)
{
    struct jvm_stack *stack = &search->run->stack;
    stack->count = 0;
    if (is_in_method(search->code, search->top.pc))
        jvm_add_running(search->jvm, stack, search->code, search->top, NULL);
    const size_t first = stack->count;
    const bool is_whole = jvm_walk_run(search->jvm, search->run, link);
    search->trials += stack->count > first;
    return is_whole;
}

static bool try_return_address(struct search *search, uint64_t slot)
{
    const struct jvm *jvm = search->jvm;
    struct jvm_link link = {jvm_slot(jvm, slot, 0), slot + PPS_WORD, jvm_slot(jvm, slot, -1)};
    const struct jvm_code *code = jvm_code_at(jvm, link.pc);
    if (!code || (code->kind != JVM_INTERPRETER && !is_at_call(jvm, code, link.pc, true)))
        return false;
    if (try_link(search, link))
        return true;
    link.fp = search->top.fp;
    return code->kind != JVM_COMPILED && try_link(search, link);
}

/* What earlier calls have left in the unknown frame may pass for frames of their own. */
static void mark_guesses(struct jvm_stack *stack, uint64_t end_of_doubt)
{
    for (size_t i = 0; i < stack->count; i++) {
        struct jvm_frame *frame = &stack->frames[i];
        if (frame->sp > end_of_doubt && frame->sp != stack->frames[0].sp)
            break;
        frame->flags |= PPS_FRAME_APPROXIMATE;
        frame->detail = "found by a search of the stack";
        frame->scope = 0;
    }
}

static bool search_stack(const struct jvm *jvm, struct jvm_run *run,
                         const struct pps_native_frame *frame)
{
    struct search search = {
        jvm, run, jvm_code_at(jvm, frame->pc), {frame->pc, frame->sp, frame->fp}, 0};
    if (!search.code || search.code->kind == JVM_CONTINUATION)
        return false;
    const uint64_t size = search.code->frame_size;
    uint64_t slot = frame->sp + size - PPS_WORD;
    bool is_found = size && try_return_address(&search, slot);
    for (uint64_t offset = 0; !is_found && offset < SEARCHED_BYTES && search.trials < MOST_TRIALS;
         offset += PPS_WORD) {
        slot = frame->sp + offset;
        is_found = try_return_address(&search, slot);
    }
    if (is_found)
        mark_guesses(&run->stack, slot + size + LARGEST_PUSHES);
    return run->is_guessed = is_found;
}

void jvm_read_running(const struct jvm *jvm, struct jvm_run *run,
                      const struct pps_native_frame *frame)
{
    if (follow_out(jvm, run, frame) || search_stack(jvm, run, frame))
        return;
    run->is_whole = false;
    run->stack.count = 0;
}
