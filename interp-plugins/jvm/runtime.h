/* Finding HotSpot in a target. */
#ifndef JVM_RUNTIME_H
#define JVM_RUNTIME_H

#include "jvm/tables.h"

enum pps_probe_result jvm_probe(struct pps_host *host, struct pps_runtime *runtime);

/* The state that a callback was given. A JVM may have started since the probe. */
struct jvm *jvm_resume(struct pps_host *host, void *state);

#endif
