/* The locks of java.util.concurrent, each given by its synchronizer. */
#ifndef JVM_LOCKS_H
#define JVM_LOCKS_H

#include "jvm/actors.h"

/* The lock that a parked thread wants, also to return from Condition.await(); or 0. */
uint64_t jvm_wanted_lock(const struct jvm_scene *scene, const struct jvm_actor *actor);

void jvm_report_lock_wait(struct jvm_scene *scene, struct jvm_actor *actor, uint64_t lock);

#endif
