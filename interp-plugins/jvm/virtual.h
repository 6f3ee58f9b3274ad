/* Virtual threads: where they are listed, their states, and the frames that they keep on the heap.
 */
#ifndef JVM_VIRTUAL_H
#define JVM_VIRTUAL_H

#include "jvm/actors.h"

/* Not among JVMTI's bits: it could run, if it had a carrier. */
enum { JVM_AWAITS_CARRIER = 1 << 30 };

/* Of one without a carrier, in the bits of a platform thread's status. */
uint32_t jvm_virtual_status(const struct jvm *jvm, uint64_t object);

/* Appends the frames in its chunks. A mounted one has only its outer frames there. */
void jvm_add_frozen_frames(const struct jvm *jvm, uint64_t object, struct jvm_stack *stack);
/* The words where one without a carrier keeps the objects that it has locked in passing. */
struct pps_range jvm_frozen_lock_stack(const struct jvm *jvm, uint64_t object);

/* Makes actors of those that the JDK lists: all for PPS_WANT_TASKS, else the first few thousand. */
void jvm_find_virtual_threads(struct jvm_scene *scene);

#endif
