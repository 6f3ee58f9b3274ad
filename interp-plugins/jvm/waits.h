/* What Java's threads wait for, and who can end that. */
#ifndef JVM_WAITS_H
#define JVM_WAITS_H

#include "jvm/threads.h"

/* With the virtual threads that are asked for or that a hang is about, and the JVM's own helpers.
 */
void jvm_report_waits(const struct jvm *jvm, const struct jvm_threads *threads);

#endif
