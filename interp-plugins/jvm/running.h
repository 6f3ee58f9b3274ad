/* The frames of a thread that was caught in generated code, with no anchor to start from. */
#ifndef JVM_RUNNING_H
#define JVM_RUNNING_H

#include "jvm/frames.h"

/* Fills in a run that has only its bounds. If it does not come out whole, it has no frames. */
void jvm_read_running(const struct jvm *jvm, struct jvm_run *run,
                      const struct pps_native_frame *frame);

#endif
