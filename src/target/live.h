/* A running process as a target. */
#ifndef TARGET_LIVE_H
#define TARGET_LIVE_H

#include "target/target.h"

/* id is that of the process or of any of its threads. */
struct target *live_open(pid_t id, bool never_stop, struct error *error);

#endif
