/* The JVM's own threads and signal handlers, which do no work for the program. */
#ifndef JVM_HELPERS_H
#define JVM_HELPERS_H

#include "jvm/actors.h"

/* Flags those that are at rest. If may_wake is false, only the program can give them work. */
void jvm_report_helpers(struct jvm_scene *scene, bool may_wake);

/* False if the program has a handler of its own in Java. */
bool jvm_discount_handlers(const struct jvm_scene *scene);

#endif
