/* Who owes the result of a future. */
#ifndef JVM_FUTURES_H
#define JVM_FUTURES_H

#include "jvm/actors.h"

/* False if the actor is in no such wait. */
bool jvm_report_future_wait(struct jvm_scene *scene, struct jvm_actor *actor, uint64_t blocker);

/* To a wait for a ForkJoinTask, which does not record who runs it. The task may be 0. */
void jvm_add_fork_join_parties(struct jvm_scene *scene, struct jvm_actor *actor, uint64_t task);

#endif
