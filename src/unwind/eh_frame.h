/* Stepping by .eh_frame, with libunwind over accessors of our own. */
#ifndef UNWIND_EH_FRAME_H
#define UNWIND_EH_FRAME_H

#include "unwind/step.h"

struct eh_frame;

struct eh_frame_rule {
    void *state; /* libunwind's; NULL when it has no rule for the address */
    uint64_t function_start;
    uint64_t function_size;
};

struct eh_frame *eh_frame_create(const struct modules *modules);
void eh_frame_destroy(struct eh_frame *tables);

struct eh_frame_rule eh_frame_find_rule(struct eh_frame *tables, struct arena *arena,
                                        uint64_t address);
enum step_result eh_frame_step(struct eh_frame *tables, const struct eh_frame_rule *rule,
                               struct step *step);

#endif
