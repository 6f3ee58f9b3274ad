#ifndef CAPTURE_BUILD_SNAPSHOT_H
#define CAPTURE_BUILD_SNAPSHOT_H

#include "capture/capture.h"

#define WARNING_RUNTIME_UNREADABLE "runtime-unreadable"

/* Names and merges the evidence into a snapshot that needs nothing outside the arena. */
struct snapshot *build_snapshot(struct capture *capture, struct arena *arena, struct error *error);
/* The process, its modules and its runtimes, without threads. */
struct snapshot *build_outline(struct capture *capture, struct arena *arena);

#endif
