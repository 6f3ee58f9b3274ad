/* The JVM stops all Java code for a collection, a thread dump and much else. It cannot go on until
 * each thread has come to a safepoint. */
#ifndef JVM_SAFEPOINTS_H
#define JVM_SAFEPOINTS_H

#include "jvm/actors.h"

/* For when all other waits are reported. False if none is pending or under way. */
bool jvm_report_safepoint(struct jvm_scene *scene);

#endif
