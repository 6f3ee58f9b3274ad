/* Waits that record no owner, in Object.wait() or parked. The library's frames tell their purpose.
 */
#ifndef JVM_CONDITIONS_H
#define JVM_CONDITIONS_H

#include "jvm/actors.h"

/* The object is the one whose wait() was called, or the blocker of a park; it may be 0. */
void jvm_report_condition_wait(struct jvm_scene *scene, struct jvm_actor *actor, uint64_t object);

#endif
