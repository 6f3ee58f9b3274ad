/* The worker's deadline. The kernel enforces it, so it holds whatever the worker is stuck in. */
#ifndef CAPTURE_WATCHDOG_H
#define CAPTURE_WATCHDOG_H

#include "base/clock.h"

#include <stdbool.h>

/* In memory that the supervisor can read after the worker's death. */
struct vital_signs {
    _Atomic nanoseconds deadline;
    _Atomic int running_plugin;
    _Atomic bool reading_debug_files;
    _Atomic bool holding;
    _Atomic bool explaining;
};

void watchdog_start(struct vital_signs *signs);
struct vital_signs *watchdog_signs(void);

/* The process is killed at that time on clock_now(); 0 means never. */
void watchdog_set(nanoseconds deadline);

#endif
