#include "jvm/frames.h"

enum { RECORD_SIZE = 2 * PPS_WORD, FIRST_CAPACITY = 8, MOST_FRAMES = 1 << 20 };

/* By their DWARF numbers. */
enum { RBX = 3, R12 = 12, R13, R14, R15 };

void jvm_stack_append(const struct jvm *jvm, struct jvm_stack *stack, const struct jvm_frame *frame)
{
    if (stack->count >= stack->capacity) {
        const struct jvm_frame *old = stack->frames;
        stack->capacity = stack->count ? 2 * stack->count : FIRST_CAPACITY;
        stack->frames = pps_allocate(jvm->host, stack->capacity, sizeof *old);
        if (old)
            memcpy(stack->frames, old, stack->count * sizeof *old);
    }
    stack->frames[stack->count++] = *frame;
}

static void add(const struct jvm *jvm, struct jvm_stack *stack, struct jvm_link link,
                struct jvm_frame frame)
{
    frame.pc = link.pc;
    frame.sp = link.sp;
    frame.fp = link.fp;
    frame.flags |= (frame.method->is_hidden ? PPS_FRAME_INTERNAL : 0) |
                   (frame.method->is_library ? PPS_FRAME_LIBRARY : 0);
    jvm_stack_append(jvm, stack, &frame);
}

struct jvm_link jvm_read_anchor(const struct jvm *jvm, uint64_t anchor)
{
    struct jvm_link link = {
        .pc = jvm_get(jvm, anchor, "JavaFrameAnchor::_last_Java_pc"),
        .sp = jvm_get(jvm, anchor, "JavaFrameAnchor::_last_Java_sp"),
        .fp = jvm_get(jvm, anchor, "JavaFrameAnchor::_last_Java_fp"),
    };
    if (link.sp && !link.pc)
        link.pc = jvm_slot(jvm, link.sp, -1);
    return link;
}

/* ---- Interpreted frames ---- */

/* Java 9 put the class's mirror before it. */
static int bytecode_slot(const struct jvm *jvm)
{
    enum { LAST_WITHOUT_MIRROR = 8, WITHOUT_MIRROR = -7, WITH_MIRROR = -8 };
    return jvm->release > LAST_WITHOUT_MIRROR ? WITH_MIRROR : WITHOUT_MIRROR;
}

uint64_t jvm_fixed_frame_size(const struct jvm *jvm)
{
    return (uint64_t)(1 - bytecode_slot(jvm)) * PPS_WORD;
}

static bool add_interpreted(const struct jvm *jvm, struct jvm_stack *stack, struct jvm_link link)
{
    if (link.fp < link.sp || link.fp % PPS_WORD)
        return false;
    const struct jvm_method *method = jvm_method_at(jvm, jvm_slot(jvm, link.fp, JVM_SLOT_METHOD));
    if (!method)
        return false;
    /* A collection in Java 8 turns the address into an index for a while. */
    const uint64_t stored = method->is_native ? 0 : jvm_slot(jvm, link.fp, bytecode_slot(jvm));
    const uint64_t bci = stored <= UINT16_MAX ? stored : stored - method->bytecodes;
    if (!method->is_native && bci >= method->code_size)
        return false;
    add(jvm, stack, link,
        (struct jvm_frame){.method = method,
                           .bci = (int32_t)bci,
                           .line = jvm_line_of(jvm, method, (int32_t)bci),
                           .tier = method->is_native ? "native" : "interpreted"});
    return true;
}

/* ---- Compiled frames ---- */

static void add_scopes(const struct jvm *jvm, struct jvm_stack *stack, struct jvm_link link,
                       const struct jvm_scope *scope, struct jvm_frame frame)
{
    const uint32_t flags = frame.flags;
    for (; scope; scope = scope->caller) {
        frame.method = scope->method;
        frame.bci = scope->bci;
        frame.line = scope->line;
        frame.scope = flags & PPS_FRAME_APPROXIMATE ? 0 : scope->offset;
        frame.flags = flags | (scope->caller ? PPS_FRAME_INLINED : 0);
        add(jvm, stack, link, frame);
    }
}

static struct jvm_frame frame_of(const struct jvm_code *code)
{
    return (struct jvm_frame){.method = code->method, .tier = code->tier, .nmethod = code->address};
}

void jvm_add_running(const struct jvm *jvm, struct jvm_stack *stack, const struct jvm_code *code,
                     struct jvm_link link, const struct jvm_scope *scope)
{
    const struct jvm_scope entry = {code->method, -1, jvm_line_of(jvm, code->method, -1), 0, NULL};
    struct jvm_frame frame = frame_of(code);
    frame.flags = code->kind == JVM_COMPILED ? PPS_FRAME_APPROXIMATE : 0;
    if (!scope)
        scope = jvm_scope_before(jvm, code, link.pc);
    add_scopes(jvm, stack, link, scope ? scope : &entry, frame);
}

static bool add_compiled(const struct jvm *jvm, struct jvm_stack *stack,
                         const struct jvm_code *code, struct jvm_link link)
{
    struct jvm_frame frame = frame_of(code);
    if (jvm_is_deoptimizer(code, link.pc)) {
        link.pc = pps_word_at(jvm->host,
                              link.sp + jvm_get(jvm, code->address, "nmethod::_orig_pc_offset"));
        frame.tier = "deoptimized";
    }
    const struct jvm_scope *scope =
        pps_range_holds(code->range, link.pc) ? jvm_scope_at(jvm, code, link.pc) : NULL;
    add_scopes(jvm, stack, link, scope, frame);
    return scope != NULL;
}

/* ---- Any frame ---- */

static struct jvm_link link_before(const struct jvm *jvm, uint64_t sp)
{
    const uint64_t record = sp - RECORD_SIZE;
    return (struct jvm_link){jvm_slot(jvm, record, JVM_SLOT_RETURN), sp,
                             jvm_slot(jvm, record, JVM_SLOT_LINK)};
}

/* Adds its methods, if any. Returns the address just past its return address, or 0. */
static uint64_t add_frame(const struct jvm *jvm, struct jvm_stack *stack,
                          const struct jvm_code *code, struct jvm_link link)
{
    if (stack->count >= MOST_FRAMES)
        return 0;
    if (code->kind == JVM_INTERPRETER)
        return add_interpreted(jvm, stack, link) ? link.fp + RECORD_SIZE : 0;
    if (!code->frame_size || (code->kind == JVM_COMPILED && !add_compiled(jvm, stack, code, link)))
        return 0;
    if (code->kind == JVM_NATIVE_WRAPPER)
        add(jvm, stack, link, frame_of(code));
    return link.sp + code->frame_size;
}

/* ---- The ends of a run ---- */

static bool leave_to_native(const struct jvm *jvm, struct jvm_run *run, struct jvm_link link,
                            uint64_t anchor)
{
    const struct jvm_link caller = link_before(jvm, link.fp + RECORD_SIZE);
    if (link.fp < link.sp || anchor < link.sp || anchor >= run->bounds.end || !caller.pc)
        return false;
    run->next = jvm_read_anchor(jvm, anchor);
    run->caller = (struct pps_registers){0};
    pps_register_set(&run->caller, PPS_REG_PC, caller.pc);
    pps_register_set(&run->caller, PPS_REG_SP, caller.sp);
    pps_register_set(&run->caller, PPS_REG_FP, caller.fp);
    return !run->next.sp || (run->next.sp > link.fp && run->next.sp < run->bounds.end);
}

static bool leave_call_stub(const struct jvm *jvm, struct jvm_run *run, struct jvm_link link)
{
    enum { WRAPPER_SLOT = -6 };
    static const unsigned saved_below_wrapper[] = {RBX, R12, R13, R14, R15};
    const uint64_t wrapper = jvm_slot(jvm, link.fp, WRAPPER_SLOT);
    const struct pps_range library = {jvm->module->start, jvm->module->end};
    if (wrapper < link.fp || !pps_range_holds(library, jvm_slot(jvm, link.fp, JVM_SLOT_RETURN)) ||
        !leave_to_native(jvm, run, link, jvm_member(jvm, wrapper, "JavaCallWrapper::_anchor")))
        return false;
    for (int i = 0; i < (int)PPS_COUNT(saved_below_wrapper); i++)
        pps_register_set(&run->caller, saved_below_wrapper[i],
                         jvm_slot(jvm, link.fp, WRAPPER_SLOT - 1 - i));
    return true;
}

static bool leave_upcall(const struct jvm *jvm, struct jvm_run *run, const struct jvm_code *code,
                         struct jvm_link link)
{
    /* Where the tables do not say, the field follows the receiver's handle, and in Java 21 the
     * offset of an exception handler. */
    enum { LAST_WITH_HANDLER = 21 };
    const uint64_t words = jvm->release <= LAST_WITH_HANDLER ? 2 : 1;
    uint64_t field = jvm_member(jvm, code->address, "UpcallStub::_frame_data_offset");
    if (!field)
        field = code->address + jvm_size(jvm, "RuntimeBlob") + words * PPS_WORD;
    return leave_to_native(jvm, run, link, link.sp + (uint32_t)pps_int_at(jvm->host, field));
}

static bool is_carrier_frame(const struct jvm *jvm, struct jvm_link link)
{
    const struct jvm_code *code = jvm_code_at(jvm, link.pc);
    struct jvm_stack found = {0};
    return code && add_frame(jvm, &found, code, link) && found.count &&
           strcmp(found.frames[0].method->function, "jdk.internal.vm.Continuation.run") == 0;
}

struct jvm_link jvm_find_carrier(const struct jvm *jvm, uint64_t sp, uint64_t most_words)
{
    for (uint64_t words = 1; words < most_words; words++) {
        const struct jvm_link carrier = link_before(jvm, sp + words * PPS_WORD);
        if (is_carrier_frame(jvm, carrier))
            return carrier;
    }
    return (struct jvm_link){0};
}

static bool walk(const struct jvm *jvm, struct jvm_run *run, struct jvm_link link)
{
    const uint64_t call_stub = jvm_call_stub_return(jvm);
    struct jvm_stack *stack = &run->stack;
    bool is_past_barrier = false;
    for (uint64_t lowest = run->bounds.start; link.sp >= lowest && link.sp < run->bounds.end;) {
        lowest = link.sp + PPS_WORD;
        const struct jvm_code *code = jvm_code_at(jvm, link.pc);
        if (!code)
            return false;
        if (link.pc == call_stub)
            return leave_call_stub(jvm, run, link);
        if (code->kind == JVM_UPCALL)
            return leave_upcall(jvm, run, code, link);
        if (code->kind == JVM_CONTINUATION) {
            /* The tables do not lead to the ContinuationEntry, but only that and the last frame's
             * arguments lie in between. */
            enum { MOST_WORDS = 300 };
            link = jvm_find_carrier(jvm, link.sp, MOST_WORDS);
            is_past_barrier = true;
            continue;
        }
        const size_t first = stack->count;
        const uint64_t end = add_frame(jvm, stack, code, link);
        if (!end)
            return false;
        if (is_past_barrier && stack->count > first)
            stack->frames[first].follows_barrier = true;
        is_past_barrier = false;
        const uint64_t fp = link.fp;
        link = link_before(jvm, end);
        /* The interpreter makes room for its locals in the caller's frame. */
        if (code->kind == JVM_INTERPRETER)
            link.sp = jvm_slot(jvm, fp, JVM_SLOT_CALLER_SP);
    }
    return false;
}

bool jvm_walk_run(const struct jvm *jvm, struct jvm_run *run, struct jvm_link link)
{
    return run->is_whole = walk(jvm, run, link);
}

/* ---- Frames on the heap, whose links count words from the frame pointer ---- */

void jvm_stack_add_chunk(const struct jvm *jvm, struct jvm_stack *stack,
                         const struct jvm_chunk *chunk)
{
    const size_t first = stack->count;
    struct jvm_link link = {.pc = chunk->pc, .sp = chunk->sp};
    uint64_t record = chunk->sp - RECORD_SIZE;
    while (link.sp < chunk->bottom - RECORD_SIZE) {
        const struct jvm_code *code = jvm_code_at(jvm, link.pc);
        const bool is_interpreted = code && code->kind == JVM_INTERPRETER;
        link.fp = is_interpreted ? record + jvm_slot(jvm, record, JVM_SLOT_LINK) * PPS_WORD : 0;
        if (is_interpreted)
            link.sp = record + RECORD_SIZE;
        const uint64_t end = code ? add_frame(jvm, stack, code, link) : 0;
        if (end <= record + RECORD_SIZE) {
            stack->is_damaged = true;
            break;
        }
        record = end - RECORD_SIZE;
        link.pc = jvm_slot(jvm, record, JVM_SLOT_RETURN);
        link.sp = end;
        if (!is_interpreted)
            continue;
        const uint64_t locals = link.fp + jvm_slot(jvm, link.fp, bytecode_slot(jvm) + 1) * PPS_WORD;
        if (locals + PPS_WORD >= chunk->bottom)
            break;
        link.sp = link.fp + jvm_slot(jvm, link.fp, JVM_SLOT_CALLER_SP) * PPS_WORD;
    }
    for (size_t i = first; i < stack->count; i++)
        stack->frames[i].is_frozen = true;
}
