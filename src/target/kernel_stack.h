/* Where in the kernel the blocked threads of a live process are. */
#ifndef TARGET_KERNEL_STACK_H
#define TARGET_KERNEL_STACK_H

#include "target/target.h"

struct kernel_call {
    const char *function;
    const char *module; /* NULL for the kernel proper */
    bool has_offset;
    uint64_t offset;
};
typedef ARRAY(struct kernel_call) kernel_call_array;

/* Belongs between the survey and the hold, since a stop takes a thread out of its call. Leaves a
 * remark when the kernel shows less than whole stacks. */
void kernel_stacks_read(struct target *target);

/* Innermost first; none if the thread ran, or has gone elsewhere since. */
kernel_call_array kernel_stack_of(const struct target_thread *thread);

/* The text of /proc/PID/stack, which is cut up on the way. */
kernel_call_array kernel_stack_parse(struct arena *arena, char *text);

#endif
