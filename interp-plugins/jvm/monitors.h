/* Waits in `synchronized` and Object.wait(). Only an inflated monitor is waited for, but its owner
 * may have taken it in any of the cheaper ways. */
#ifndef JVM_MONITORS_H
#define JVM_MONITORS_H

#include "jvm/actors.h"

/* The ObjectMonitor that it wants to enter, also to return from Object.wait(); or 0. */
uint64_t jvm_wanted_monitor(const struct jvm_scene *scene, const struct jvm_actor *actor);
/* The one on which it waits to be notified; or 0. */
uint64_t jvm_watched_monitor(const struct jvm_scene *scene, const struct jvm_actor *actor);

uint64_t jvm_monitor_object(const struct jvm *jvm, uint64_t monitor);
/* "an Account", "the class Ledger" */
const char *jvm_lock_object_words(const struct jvm *jvm, uint64_t object);

void jvm_report_monitor_wait(struct jvm_scene *scene, struct jvm_actor *actor, uint64_t monitor);

#endif
