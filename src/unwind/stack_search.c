#include "unwind/stack_search.h"

#include "unwind/cpu.h"
#include "unwind/epilogue.h"

#define SEARCH_REACH (256 * KIB)

enum { WORD = sizeof(uint64_t), TRIAL_STEPS = 32, MOST_TRIALS = 64, CALL_ALIGNMENT = 4 };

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
        if (code->is_signal_return || code->is_context_start)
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

/* What speaks for a frame record; a greater sum is better. */
enum evidence { FOLLOWS_A_CALL = 1, CALLS_THIS_FUNCTION = 2, IS_IN_PLACE = 4 };
enum { PROOF = FOLLOWS_A_CALL | CALLS_THIS_FUNCTION | IS_IN_PLACE };

/* A buffer may hold any number of stale records, also from earlier calls of the same function. So
 * a record is proven only if such a call made it and it lies where the prologue puts it. */
bool search_frame_pointer(struct unwinder *unwinder, const struct code *code,
                          struct position *position, struct position *caller)
{
    const uint64_t sp = position->registers.value[PPS_REG_SP];
    const uint64_t end = search_end(unwinder, sp);
    const uint64_t function = code->rule.function_start;
    const struct stack_span place =
        function ? prologue_record_span(unwinder->modules, function) : (struct stack_span){0};
    struct position trial = *position;
    struct position best = *position;
    int best_evidence = 0;
    int trials[PROOF + 1] = {0};

    for (uint64_t record = roundup(sp, WORD); record + WORD < end && best_evidence < PROOF;
         record += WORD) {
        const bool is_past_place = record - sp > place.farthest;
        uint64_t return_address;
        if ((is_past_place && best_evidence > (function ? FOLLOWS_A_CALL : 0)) ||
            !read_word(unwinder, record + WORD, &return_address))
            break;
        return_address = cpu_strip_return_address(unwinder->modules, return_address);
        const struct call_site site = cpu_call_before(unwinder->modules, return_address);
        const int evidence =
            FOLLOWS_A_CALL | (function && site.callee == function ? CALLS_THIS_FUNCTION : 0) |
            (function && record - sp >= place.nearest && !is_past_place ? IS_IN_PLACE : 0);
        if (!site.is_call || evidence <= best_evidence || trials[evidence] == MOST_TRIALS)
            continue;

        struct position found;
        uint64_t fault;
        pps_register_set(&trial.registers, PPS_REG_FP, record);
        if (stepper_step(unwinder, code, &trial, &found, &fault) != STEP_DONE ||
            found.registers.value[PPS_REG_PC] != return_address)
            continue;
        trials[evidence]++;
        if (try_walk(unwinder, found) == REFUTED)
            continue;
        *caller = found;
        if (evidence != PROOF)
            caller->provenance = FOUND_BY_GUESS;
        best = trial;
        best_evidence = evidence;
    }
    *position = best;
    return best_evidence;
}

/* Counts the places where a function could be calling this one, if the record is that function's
 * own and returns to outer. The first is stored in caller. */
static int count_calls(struct unwinder *unwinder, const struct code *code,
                       const struct position *position, uint64_t record,
                       const struct position *outer, struct position *caller)
{
    const uint64_t return_address = outer->registers.value[PPS_REG_PC];
    const uint64_t function = cpu_call_before(unwinder->modules, return_address).callee;
    struct position trial = {.interrupted = true};
    pps_register_set(&trial.registers, PPS_REG_PC, function);
    const uint64_t size = MIN(stepper_code(unwinder, &trial)->rule.function_size, SEARCH_REACH);

    int count = 0;
    trial = *position;
    pps_register_set(&trial.registers, PPS_REG_FP, record);
    for (uint64_t link = function; link - function <= size; link += CALL_ALIGNMENT) {
        if (cpu_call_before(unwinder->modules, link).callee != code->rule.function_start)
            continue;
        struct position found;
        struct position next;
        uint64_t fault;
        pps_register_set(&trial.registers, cpu_link_register, link);
        if (stepper_step(unwinder, code, &trial, &found, &fault) == STEP_DONE &&
            stepper_step(unwinder, stepper_code(unwinder, &found), &found, &next, &fault) ==
                STEP_DONE &&
            next.registers.value[PPS_REG_PC] == return_address && count++ == 0)
            *caller = found;
    }
    return count;
}

/* The innermost record is the caller's, and the call that it returns to names the caller. If that
 * calls this function in one place, the place is proven. If it cannot be named, it is skipped. */
bool search_link_register(struct unwinder *unwinder, const struct code *code,
                          const struct position *position, struct position *caller)
{
    const uint64_t sp = position->registers.value[PPS_REG_SP];
    const uint64_t end = search_end(unwinder, sp);
    int trials = 0;
    bool guessed = false;

    for (uint64_t record = roundup(sp, WORD); record + WORD < end && trials < MOST_TRIALS;
         record += WORD) {
        struct position outer;
        if (!stepper_leave_record(unwinder, record, &outer))
            continue;
        trials++;
        if (try_walk(unwinder, outer) == REFUTED)
            continue;
        const int calls = code->rule.function_start
                              ? count_calls(unwinder, code, position, record, &outer, caller)
                              : 0;
        if (calls > 1 || guessed)
            caller->provenance = FOUND_BY_GUESS;
        if (calls)
            return true;
        if (!guessed) {
            *caller = outer;
            caller->provenance = FOUND_BY_GUESS;
        }
        guessed = true;
    }
    return guessed;
}

bool search_caller(struct unwinder *unwinder, const struct code *code,
                   const struct position *position, uint64_t below, struct position *caller)
{
    const struct modules *modules = unwinder->modules;
    const uint64_t sp = position->registers.value[PPS_REG_SP];
    const uint64_t end = MIN(search_end(unwinder, sp), below);
    int trials = 0;

    for (uint64_t slot = roundup(sp, WORD); slot < end && trials < MOST_TRIALS; slot += WORD) {
        uint64_t word;
        if (!read_word(unwinder, slot, &word))
            break;
        word = cpu_strip_return_address(modules, word);
        const struct call_site site = cpu_call_before(modules, word);
        if (!site.callee || modules_locate(modules, site.callee).module != code->module)
            continue;
        struct position found = {0};
        pps_register_set(&found.registers, PPS_REG_PC, word);
        pps_register_set(&found.registers, PPS_REG_SP, slot + WORD);
        struct position callee = {.interrupted = true};
        pps_register_set(&callee.registers, PPS_REG_PC, site.callee);
        if (!code_has_tables(stepper_code(unwinder, &found)) ||
            code_has_tables(stepper_code(unwinder, &callee)) ||
            (!cpu_frames_end_in_record && !stepper_leave_record(unwinder, slot - WORD, &found)))
            continue;
        found.provenance = FOUND_BY_GUESS;
        trials++;
        if (try_walk(unwinder, found) == PLAUSIBLE) {
            *caller = found;
            return true;
        }
    }
    return false;
}

bool search_finds_end(struct unwinder *unwinder, const struct position *position)
{
    enum { MOST_START_UP_FRAMES = 2 };
    const uint64_t sp = position->registers.value[PPS_REG_SP];
    const uint64_t end = search_end(unwinder, sp);
    int calls = 0;
    for (uint64_t slot = roundup(sp, WORD); slot < end; slot += WORD) {
        struct position found = {.interrupted = true};
        uint64_t *word = &found.registers.value[PPS_REG_PC];
        if (!read_word(unwinder, slot, word))
            return false;
        if (!cpu_call_before(unwinder->modules, *word).is_call)
            continue;
        /* A pointer to a function may follow the last call of the function before it. */
        const struct code *code = stepper_code(unwinder, &found);
        if (code->rule.function_start != *word &&
            (++calls > MOST_START_UP_FRAMES || code_has_tables(code)))
            return false;
    }
    return !position->interrupted &&
           (end > sp || mapping_at(&unwinder->modules->target->mappings, sp - 1));
}
