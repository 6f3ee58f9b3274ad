#include "unwind/stack_search.h"

#include "unwind/cpu.h"

#define SEARCH_REACH (256 * KIB)

enum { WORD = sizeof(uint64_t), TRIAL_STEPS = 32, MOST_TRIALS = 64 };

/* What a walk from a supposed caller says about it. */
enum verdict { REFUTED, PLAUSIBLE };

static bool read_word(const struct unwinder *unwinder, uint64_t address, uint64_t *word)
{
    return target_read(unwinder->modules->target, address, word, sizeof *word);
}

/* A stale return address leads, sooner or later, to a word that no call put there. */
static enum verdict try_walk(struct unwinder *unwinder, struct position position)
{
    for (int i = 0; i < TRIAL_STEPS; i++) {
        const struct code *code = stepper_code(unwinder, &position);
        if (code->is_signal_return)
            break;
        if (!cpu_call_before(unwinder->modules, position.registers.value[PPS_REG_PC]).is_call)
            return REFUTED;
        if (!code_has_tables(code))
            break;
        struct position caller;
        uint64_t fault;
        const enum step_result result = stepper_step(unwinder, code, &position, &caller, &fault);
        if (result == STEP_NEEDS_FRAME_POINTER || (result == STEP_OUTERMOST && i > 0))
            break;
        if (result != STEP_DONE)
            return REFUTED;
        position = caller;
    }
    return PLAUSIBLE;
}

static uint64_t search_end(const struct unwinder *unwinder, uint64_t sp)
{
    const struct mapping *stack = mapping_at(&unwinder->modules->target->mappings, sp);
    return stack ? sp + MIN(stack->range.end - sp, SEARCH_REACH) : sp;
}

/* A frame pointer points at a record of two words: the caller's frame pointer and the return
 * address. The search takes the first record that a call of this very function made, and failing
 * that the first made by a call whose callee cannot be told, which is a guess. */
bool search_frame_pointer(struct unwinder *unwinder, const struct code *code,
                          struct position *position, struct position *caller)
{
    const uint64_t sp = position->registers.value[PPS_REG_SP];
    const uint64_t end = search_end(unwinder, sp);
    const uint64_t function = code->rule.function_start;
    struct position trial = *position;
    struct position guess = {0};
    int trials = 0;

    for (uint64_t record = roundup(sp, WORD); record + WORD < end && trials < MOST_TRIALS;
         record += WORD) {
        uint64_t return_address;
        if (!read_word(unwinder, record + WORD, &return_address))
            break;
        return_address = cpu_strip_return_address(return_address);
        const struct call_site site = cpu_call_before(unwinder->modules, return_address);
        const bool is_proven = function && site.callee == function;
        if (!site.is_call || (!is_proven && guess.registers.known))
            continue;

        struct position found;
        uint64_t fault;
        pps_register_set(&trial.registers, PPS_REG_FP, record);
        if (stepper_step(unwinder, code, &trial, &found, &fault) != STEP_DONE ||
            found.registers.value[PPS_REG_PC] != return_address)
            continue;
        trials++;
        if (try_walk(unwinder, found) == REFUTED)
            continue;
        *caller = found;
        if (is_proven) {
            *position = trial;
            return true;
        }
        caller->provenance = FOUND_BY_GUESS;
        guess = trial;
    }
    if (guess.registers.known)
        *position = guess;
    return guess.registers.known;
}

bool search_caller(struct unwinder *unwinder, const struct code *code,
                   const struct position *position, struct position *caller)
{
    const struct modules *modules = unwinder->modules;
    const uint64_t sp = position->registers.value[PPS_REG_SP];
    const uint64_t end = search_end(unwinder, sp);
    int trials = 0;

    for (uint64_t slot = roundup(sp, WORD); slot < end && trials < MOST_TRIALS; slot += WORD) {
        uint64_t word;
        if (!read_word(unwinder, slot, &word))
            break;
        const struct call_site site = cpu_call_before(modules, word);
        if (!site.callee || modules_locate(modules, site.callee).module != code->module)
            continue;
        struct position found = {.provenance = FOUND_BY_GUESS};
        pps_register_set(&found.registers, PPS_REG_PC, word);
        pps_register_set(&found.registers, PPS_REG_SP, slot + WORD);
        if (!code_has_tables(stepper_code(unwinder, &found)))
            continue;
        trials++;
        if (try_walk(unwinder, found) == PLAUSIBLE) {
            *caller = found;
            return true;
        }
    }
    return false;
}
