/* What unwinding needs to know about the CPU and its calling convention. */
#ifndef UNWIND_CPU_H
#define UNWIND_CPU_H

#include "unwind/step.h"

/* One bit for each register that a call preserves, the stack pointer included. */
extern const uint64_t cpu_preserved_registers;

/* The register that a call puts its return address in, or PPS_REG_COUNT if there is none. */
extern const unsigned cpu_link_register;

/* A frame pointer points at a record of two words: the caller's frame pointer and the return
 * address. Whether the caller's stack pointer is always just past that record. */
extern const bool cpu_frames_end_in_record;

static inline enum step_result step_lacks_register(unsigned number)
{
    if (number == cpu_link_register)
        return STEP_NEEDS_LINK_REGISTER;
    return number == PPS_REG_FP ? STEP_NEEDS_FRAME_POINTER : STEP_FAILED;
}

/* A return address as it is stored, less any signature. */
uint64_t cpu_strip_return_address(const struct modules *modules, uint64_t address);

bool cpu_is_signal_return(const struct modules *modules, uint64_t pc);
/* Whether makecontext() put that return address at the end of a stack, and no tables say so. */
bool cpu_is_context_start(const struct modules *modules, uint64_t pc);
enum step_result cpu_step_signal_return(struct step *step);
/* Whether it is a new thread that has yet to run, where libc has no tables to say so. */
bool cpu_is_newborn(const struct step *step);

/* Steps out of a function that was called but has not touched the stack, such as one at NULL. */
enum step_result cpu_step_from_entry(struct step *step);
/* Steps interrupted code that is plainly outside its frame, or else gives STEP_NO_RULE. */
enum step_result cpu_step_frameless(struct step *step);

struct call_site {
    bool is_call;
    uint64_t callee; /* through any PLT entry; 0 when it cannot be told */
};

/* What the instruction before a supposed return address is. */
struct call_site cpu_call_before(const struct modules *modules, uint64_t return_address);

/* Without tables, a word counts as one only if a call or a signal could have put it there. */
static inline bool is_return_address(const struct modules *modules, uint64_t word)
{
    return cpu_call_before(modules, word).is_call || cpu_is_signal_return(modules, word);
}

#endif
