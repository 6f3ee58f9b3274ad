/*
 * A command that runs as it would without us, until it ends or its time is up:
 *
 *     this process -> the first worker -> the keeper -> the command
 *
 * The worker is an ancestor because Yama lets no other read the command's descendants. This process
 * stands in for the command: it takes its signals, stops when it stops, and ends as it ends.
 */
#ifndef RUN_GUARD_H
#define RUN_GUARD_H

#include "capture/supervisor.h"
#include "run/keeper.h"
#include "run/plan.h"

struct guard {
    int socket;
    int signals;
    nanoseconds deadline; /* 0 for none */
    nanoseconds time_for_report;
    struct news news; /* the latest */
    bool has_lost_keeper;
    int stop_signal; /* that we have had, if no SIGCONT has come since */
    bool has_mirrored_stop;
    bool is_overdue;
};

/* No worker may have been started. From here on, signals are for the command. */
bool guard_start(struct guard *guard, const struct plan *plan, struct supervisor *supervisor,
                 struct error *error);

/* Until that time; for 0, without end. False as soon as the command has ended or is overdue. */
bool guard_rest(struct guard *guard, nanoseconds until);

/* For a caller that may be stuck in a write when the time is up. Once the time for the report is
 * over too, the tree is killed and we exit. */
void guard_insure_deadline(struct guard *guard);

/* For an overdue command. Its tree will be killed, whatever becomes of us. If guard_finish() is not
 * reached in time, or we are asked to end, that is done at once and we exit. */
void guard_doom(struct guard *guard);

/* Kills a doomed tree, and destroys the supervisor. Gives the command's exit status or dies of the
 * signal that it died of, unless it was overdue. */
int guard_finish(struct guard *guard, struct supervisor *supervisor);

#endif
