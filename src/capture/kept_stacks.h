/*
 * A thread's calls cannot change unless it runs. So while it stays in one sleep, a sample repeats
 * its frames from an earlier one, and shows it to the plugins as not selected. The frames are kept
 * as names and lines, which a collector that moves objects cannot spoil. Other threads can change
 * its variables and its wait, so those are not kept. The last sample reads every thread anew.
 */
#ifndef CAPTURE_KEPT_STACKS_H
#define CAPTURE_KEPT_STACKS_H

#include "plugin/evidence.h"

/* A zeroed one is empty. */
struct kept_stacks {
    struct arena arena;
    struct table by_tid;
    size_t additions;
};

struct kept_stack {
    uint64_t sleep_id;
    frame_array frames; /* none until a second sample has found it in that sleep */
    string_array flags;
    const char *name; /* that a plugin gave it */
};

/* NULL unless the thread has not run since. */
const struct kept_stack *kept_stacks_find(const struct kept_stacks *kept,
                                          const struct target_thread *thread);
void kept_stacks_learn(struct kept_stacks *kept, const struct evidence *evidence,
                       const struct snapshot *sample);
void kept_stacks_forget(struct kept_stacks *kept);

#endif
