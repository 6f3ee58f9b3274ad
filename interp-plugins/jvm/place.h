/* Puts a thread's Java frames among its native ones. */
#ifndef JVM_PLACE_H
#define JVM_PLACE_H

#include "jvm/threads.h"

/* Reports the frames of all selected threads. False if the snapshot is to be taken again. */
bool jvm_report_stacks(const struct jvm *jvm, const struct jvm_threads *threads);

#endif
