/*
 * Code with neither unwind tables nor frame pointers, as musl is, still knows how to return. This
 * follows it from the pc to a return instruction, keeping track of the stack.
 */
#ifndef UNWIND_EPILOGUE_H
#define UNWIND_EPILOGUE_H

#include "unwind/step.h"

/* Distances from the stack pointer, both included. */
struct stack_span {
    uint64_t nearest, farthest;
};

#ifdef __x86_64__
/* Whether it found the caller. A path past a call is less sure, since that may never return. */
bool epilogue_step(struct step *step, bool past_calls);

/* The same following, from a function's entry: where its frame record is while it makes a call,
 * unless it grows its frame later. */
struct stack_span prologue_record_span(const struct modules *modules, uint64_t function);
#else
/* Elsewhere the ABI has functions keep frame records, so there is nothing for this to add. */
static inline bool epilogue_step(struct step *step, bool past_calls)
{
    (void)step, (void)past_calls;
    return false;
}

static inline struct stack_span prologue_record_span(const struct modules *modules,
                                                     uint64_t function)
{
    (void)modules, (void)function;
    return (struct stack_span){0, UINT64_MAX};
}
#endif

#endif
