/* Waits in words. */
#ifndef FORMAT_TEXT_WAITS_H
#define FORMAT_TEXT_WAITS_H

#include "format/pen.h"

/* NULL when the snapshot has none by that id. */
const struct thread *find_thread(const struct snapshot *snapshot, struct party party);
const struct peer *find_peer(const struct snapshot *snapshot, pid_t pid);

/* `thread 12 "name"`, `process 34 (sort)` */
void text_print_party(const struct pen *pen, const struct snapshot *snapshot, struct party party);

/* What follows "waits for". waiter may be zero. */
void text_print_awaited(const struct pen *pen, const struct snapshot *snapshot, struct party waiter,
                        const struct wait *wait);

/* "running", "sleeping in read"; false when neither the state nor the call is known. */
bool text_print_state(const struct pen *pen, const struct thread *thread);

/* The rest of a thread's heading, from the colon on, and a line for each socket or file that it
 * waits on. */
void text_print_activity(const struct pen *pen, const struct snapshot *snapshot,
                         const struct thread *thread);

#endif
