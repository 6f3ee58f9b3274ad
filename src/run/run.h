/*
 * The one loop of every run:
 *
 *     choose targets -> a round of snapshots -> diagnose -> report, and read the files in turn
 *                       ^-- rest, if sampling --'
 *
 * A trace is a single long round, which one worker carries out (tracing.h). A watch has a loop
 * of its own (watch.h). For --after, the one round is taken when the time is up (guard.h).
 */
#ifndef RUN_RUN_H
#define RUN_RUN_H

#include "run/plan.h"

/* Returns an exit_status, or that of the command if there is one. */
int run_plan(const struct plan *given);

#endif
