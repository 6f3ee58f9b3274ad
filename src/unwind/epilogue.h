/*
 * Code with neither unwind tables nor frame pointers, as musl is, still knows how to return. This
 * follows it from the pc to a return instruction, keeping track of the stack.
 */
#ifndef UNWIND_EPILOGUE_H
#define UNWIND_EPILOGUE_H

#include "unwind/step.h"

/* Whether it found the caller. A path past a call is less sure, since that may never return. */
#ifdef __x86_64__
bool epilogue_step(struct step *step, bool past_calls);
#else
/* Elsewhere the ABI has functions keep frame records, so there is nothing for this to add. */
static inline bool epilogue_step(struct step *step, bool past_calls)
{
    (void)step, (void)past_calls;
    return false;
}
#endif

#endif
