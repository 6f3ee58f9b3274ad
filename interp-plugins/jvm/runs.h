/* Each run of Java frames is one frame to the host's unwinder, which the plugin steps across. */
#ifndef JVM_RUNS_H
#define JVM_RUNS_H

#include "jvm/frames.h"
#include "jvm/threads.h"

enum pps_step_result jvm_step(struct pps_host *host, void *state,
                              const struct pps_native_frame *frame,
                              const struct pps_registers *registers, struct pps_registers *caller);

/* NULL unless the frame is in the JVM's generated code. The anchor is the one that the runs further
 * in have led to. */
const struct jvm_run *jvm_run_of(const struct jvm *jvm, const struct jvm_thread *thread,
                                 const struct pps_native_frame *frame, struct jvm_link anchor);
const struct jvm_run *jvm_run_from(const struct jvm *jvm, const struct jvm_thread *thread,
                                   struct jvm_link anchor);

#endif
