/* The last resort: searching the stack for the way on, and trying each find by walking from it. */
#ifndef UNWIND_STACK_SEARCH_H
#define UNWIND_STACK_SEARCH_H

#include "unwind/stepper.h"

/* For a thread that was read without a stop, so that its frame pointer is not known. */
bool search_frame_pointer(struct unwinder *unwinder, const struct code *code,
                          struct position *position, struct position *caller);

/* For the same kind of thread, in a function that has not saved its return address. */
bool search_link_register(struct unwinder *unwinder, const struct code *code,
                          const struct position *position, struct position *caller);

/* For a library with neither unwind tables nor frame pointers, such as musl: finds the call into
 * it, at a stack address below the given one, and skips the frames in between. */
bool search_caller(struct unwinder *unwinder, const struct code *code,
                   const struct position *position, uint64_t below, struct position *caller);

/* Whether only such a library's own start-up code can lie beyond the position. */
bool search_finds_end(struct unwinder *unwinder, const struct position *position);

#endif
