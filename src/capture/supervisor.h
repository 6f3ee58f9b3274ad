/* Takes snapshots through a worker, and makes the best of it when the worker dies. */
#ifndef CAPTURE_SUPERVISOR_H
#define CAPTURE_SUPERVISOR_H

#include "capture/request.h"
#include "snapshot/snapshot.h"

/* The options must outlive it. */
struct supervisor *supervisor_create(const struct capture_options *options);
/* For a program that will take no more snapshots and soon end: the worker ends meanwhile, and is
 * not waited for unless it might stay a zombie. */
void supervisor_dismiss_worker(struct supervisor *supervisor);
void supervisor_destroy(struct supervisor *supervisor);

/* Asking for the same process again reuses what was learnt about it. The snapshot lasts until
 * supervisor_drop_snapshots(), as does what the caller adds to it from supervisor_arena(). */
struct snapshot *supervisor_take(struct supervisor *supervisor,
                                 const struct capture_request *request, struct error *error);
struct arena *supervisor_arena(struct supervisor *supervisor);
void supervisor_drop_snapshots(struct supervisor *supervisor);

#endif
