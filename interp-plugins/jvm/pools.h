/* Executors, and the futures of their work. */
#ifndef JVM_POOLS_H
#define JVM_POOLS_H

#include "jvm/actors.h"

/* Gives each worker its pool, and reports the pools that have work queued and nobody to do it. */
void jvm_report_pools(struct jvm_scene *scene);

/* Each is false if the actor is in no such wait. */
bool jvm_report_wait_for_work(struct jvm_scene *scene, struct jvm_actor *actor);
bool jvm_report_future_wait(struct jvm_scene *scene, struct jvm_actor *actor, uint64_t blocker);

/* To a wait for a ForkJoinTask, which does not record who runs it. */
void jvm_add_fork_join_runners(struct jvm_scene *scene, struct jvm_actor *actor);
/* To a wait for a lock: it says so if the holder has gone back to its pool. */
void jvm_explain_idle_holder(const struct jvm_scene *scene, struct jvm_actor *actor);

/* Of a virtual thread that could run. */
void jvm_report_wait_for_carrier(struct jvm_scene *scene, struct jvm_actor *actor);

#endif
