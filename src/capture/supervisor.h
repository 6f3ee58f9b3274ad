/* Takes snapshots through a few workers, and makes the best of it when one dies. */
#ifndef CAPTURE_SUPERVISOR_H
#define CAPTURE_SUPERVISOR_H

#include "capture/worker.h"

/* What has gone wrong with one target so far. Zeroed, nothing has. Its owner frees the arena. */
struct setbacks {
    struct exclusions exclusions;
    remark_array warnings;
    struct arena arena;
};

/* The options must outlive it. Workers are started when they are first needed. */
struct supervisor *supervisor_create(const struct capture_options *options, size_t most_targets);
/* For a program that will ask no more and soon end: the workers end meanwhile, and are not waited
 * for unless they might stay zombies. */
void supervisor_dismiss_workers(struct supervisor *supervisor);
void supervisor_destroy(struct supervisor *supervisor);

/* Starts the first worker now, and has it call the prelude before it changes anything that it has
 * inherited. What that starts is its descendant, which Yama lets it read. It will be waited for. */
bool supervisor_start_ancestor(struct supervisor *supervisor, void (*prelude)(void *context),
                               void *context, struct error *error);

/* With a single worker, which is not busy: ends one run and begins the next. All snapshots go, and
 * all that the worker knows of processes. */
void supervisor_forget(struct supervisor *supervisor);
bool supervisor_has_worker(const struct supervisor *supervisor, pid_t pid);
/* That the first worker has used. It starts again from 0 when that is replaced. */
nanoseconds supervisor_cpu_time(const struct supervisor *supervisor);

/* Settles how many workers it pays to have for so many targets. */
void supervisor_expect(struct supervisor *supervisor, size_t targets);
size_t supervisor_worker_count(const struct supervisor *supervisor);
/* Each in turn. */
size_t supervisor_next_worker(struct supervisor *supervisor);

/* A worker is busy from a request until its answer has been awaited, or it has been abandoned. */
bool supervisor_is_busy(const struct supervisor *supervisor, size_t worker);
void supervisor_ask(struct supervisor *supervisor, size_t worker,
                    const struct capture_request *request, struct setbacks *setbacks);
/* NULL if there is none after half a second. The answer lasts until that worker's next request; its
 * snapshot lasts as long as the supervisor, unless it is dropped before that request. */
const struct answer *supervisor_await(struct supervisor *supervisor, size_t worker);
void supervisor_drop_answer(struct supervisor *supervisor, size_t worker);
void supervisor_abandon(struct supervisor *supervisor, size_t worker);

/* An errand is any other reading of targets, done under the same deadline while no worker is busy.
 * Its context comes from the arena that begin gives, which lasts until end. It can also reach the
 * snapshots that were kept, and what has not changed since the supervisor was created. */
struct arena *supervisor_begin_errand(struct supervisor *supervisor);
bool supervisor_run_errand(struct supervisor *supervisor, const char *what, errand *job,
                           void *context, struct error *error);
/* The same in two steps, for an errand that renews its own deadline. Until its end, what it has
 * allocated can be read even if it has failed. */
void supervisor_start_errand(struct supervisor *supervisor, errand *job, void *context);
bool supervisor_errand_is_overdue(const struct supervisor *supervisor);
bool supervisor_await_errand(struct supervisor *supervisor, const char *what, struct error *error);
void supervisor_end_errand(struct supervisor *supervisor);

#endif
