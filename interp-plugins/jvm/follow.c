#include "jvm/follow.h"

#include "jvm/frames.h"

enum { MOST_INSTRUCTIONS = 4000, MOST_BRANCHES = 24, SEEN_SLOTS = 1024, MOST_SEEN = 768 };

struct explorer {
    const struct jvm *jvm;
    const struct jvm_code *first_code;
    const struct jvm_scope *scope;
    unsigned instructions;
    struct machine branches[MOST_BRANCHES];
    size_t branch_count;
    uint64_t seen[SEEN_SLOTS]; /* the addresses past jumps and branches */
    size_t seen_count;
};

static bool is_new(struct explorer *explorer, uint64_t pc)
{
    size_t slot = pc % SEEN_SLOTS;
    while (explorer->seen[slot] && explorer->seen[slot] != pc)
        slot = (slot + 1) % SEEN_SLOTS;
    if (explorer->seen[slot] || !pc || explorer->seen_count == MOST_SEEN)
        return false;
    explorer->seen[slot] = pc;
    explorer->seen_count++;
    return true;
}

/* Leaves the frame whose saved frame pointer and return address are there. */
static enum jvm_outcome return_by_record(const struct explorer *explorer, struct machine *path,
                                         uint64_t record, uint64_t caller_sp)
{
    struct pps_host *host = explorer->jvm->host;
    path->pc = machine_load(host, path, record + PPS_WORD);
    path->value[X86_RBP] = machine_load(host, path, record);
    path->value[X86_RSP] = caller_sp;
    return JVM_RETURNS;
}

static enum jvm_outcome leave_if_safepoint(struct explorer *explorer, const struct jvm_code *code,
                                           struct machine *path)
{
    const struct jvm_scope *scope = jvm_scope_at(explorer->jvm, code, path->pc);
    if (!scope || !path->value[X86_RSP])
        return JVM_LOST;
    explorer->scope = code == explorer->first_code ? scope : NULL;
    const uint64_t end = path->value[X86_RSP] + code->frame_size;
    return return_by_record(explorer, path, end - PPS_WORD - PPS_WORD, end);
}

static enum jvm_outcome look_before(struct explorer *explorer, const struct jvm_code *code,
                                    struct machine *path, const struct x86_instruction *next)
{
    if (code->kind != JVM_INTERPRETER)
        return x86_is_poll(next) ? leave_if_safepoint(explorer, code, path) : JVM_LOST;
    /* A method's entry pushes the caller's stack pointer as the first word of the new frame. */
    const uint64_t fp = path->value[X86_RBP];
    if (x86_is_push_of(next, X86_R13) && fp && fp == path->value[X86_RSP])
        return return_by_record(explorer, path, fp, path->value[X86_R13]);
    return x86_clears_slot(next, (int64_t)JVM_SLOT_LAST_SP * PPS_WORD) ? JVM_INTERPRETS : JVM_LOST;
}

/* Whichever method it jumps to, that will return to the address on top of the stack. */
static enum jvm_outcome leave_if_tail_call(const struct explorer *explorer,
                                           const struct jvm_code *code, struct machine *path)
{
    const uint64_t sp = path->value[X86_RSP];
    path->pc = machine_load(explorer->jvm->host, path, sp);
    path->value[X86_RSP] = sp + PPS_WORD;
    if (code->kind == JVM_DISPATCHER || code->kind == JVM_NATIVE_WRAPPER)
        return JVM_RETURNS;
    /* An adapter may have moved the stack pointer, which only an interpreted caller gets over. */
    const struct jvm_code *caller = jvm_code_at(explorer->jvm, path->pc);
    return strstr(code->name, "adapters") && caller && caller->kind == JVM_INTERPRETER ? JVM_RETURNS
                                                                                       : JVM_LOST;
}

static void note_branch(struct explorer *explorer, const struct machine *path, int64_t distance)
{
    const uint64_t target = path->pc + (uint64_t)distance;
    if (explorer->branch_count < MOST_BRANCHES && is_new(explorer, target)) {
        struct machine *branch = &explorer->branches[explorer->branch_count++];
        *branch = *path;
        branch->pc = target;
    }
}

static bool fetch(struct explorer *explorer, const struct jvm_code **code, uint64_t pc,
                  struct x86_instruction *next)
{
    if (!*code || !pps_range_holds((*code)->range, pc))
        *code = jvm_code_at(explorer->jvm, pc);
    uint8_t bytes[X86_LONGEST];
    return *code && explorer->instructions++ < MOST_INSTRUCTIONS &&
           PPS_READ(explorer->jvm->host, pc, &bytes) && pps_x86_decode(bytes, next);
}

static bool has_jumped_back(const struct explorer *explorer, uint64_t pc)
{
    const struct jvm_code *code = jvm_code_at(explorer->jvm, pc);
    return code && (code->kind == JVM_UPCALL || code->kind == JVM_CONTINUATION ||
                    jvm_is_call_site(explorer->jvm, code, pc));
}

static enum jvm_outcome follow_path(struct explorer *explorer, struct machine *path)
{
    const struct jvm_code *code = NULL;
    struct x86_instruction next;
    enum jvm_outcome outcome = JVM_LOST;
    while (outcome == JVM_LOST && fetch(explorer, &code, path->pc, &next)) {
        outcome = look_before(explorer, code, path, &next);
        if (outcome != JVM_LOST)
            break;
        switch (machine_play(explorer->jvm->host, path, &next, code->kind != JVM_COMPILED)) {
        case MACHINE_GOES_ON:
            break;
        case MACHINE_MAY_BRANCH:
            note_branch(explorer, path, next.immediate);
            break;
        case MACHINE_CALLED:
            outcome = leave_if_safepoint(explorer, code, path);
            break;
        case MACHINE_JUMPED_INDIRECTLY:
            if (!path->pc)
                return leave_if_tail_call(explorer, code, path);
            if (has_jumped_back(explorer, path->pc))
                return JVM_RETURNS;
            break;
        case MACHINE_JUMPED:
            /* Marked by its complement, since a branch there may not have been taken yet. */
            if (!is_new(explorer, ~path->pc))
                return JVM_LOST;
            break;
        case MACHINE_RETURNED:
            return JVM_RETURNS;
        case MACHINE_GAVE_UP:
            return JVM_LOST;
        }
    }
    return outcome;
}

enum jvm_outcome jvm_follow(const struct jvm *jvm, const struct jvm_code *code,
                            struct machine *machine, const struct jvm_scope **scope)
{
    struct explorer explorer = {.jvm = jvm, .first_code = code, .branch_count = 1};
    explorer.branches[0] = *machine;
    while (explorer.branch_count) {
        struct machine path = explorer.branches[--explorer.branch_count];
        explorer.scope = NULL;
        const enum jvm_outcome outcome = follow_path(&explorer, &path);
        if (outcome == JVM_INTERPRETS ||
            (outcome == JVM_RETURNS && path.pc && path.value[X86_RSP] > PPS_WORD)) {
            *machine = path;
            *scope = explorer.scope;
            return outcome;
        }
    }
    return JVM_LOST;
}
