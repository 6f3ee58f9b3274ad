/* Why the JVM has ended itself. */
#ifndef JVM_DEATH_H
#define JVM_DEATH_H

#include "jvm/tables.h"

/* A fault is left to the host, which finds it under the JVM's handler. */
void jvm_report_death(const struct jvm *jvm);

#endif
