/* The stacks of running threads that come from a sample rather than from a stop. */
#ifndef CAPTURE_SAMPLED_STACKS_H
#define CAPTURE_SAMPLED_STACKS_H

#include "capture/capture.h"

/* Before the hold: tells the target which threads may be sampled, and what for. */
void sampled_stacks_request(struct capture *capture);

/* In the hold, once plugins have been shown the thread: drops a sample that adds nothing to a
 * stop. */
void sampled_stacks_choose(const struct capture *capture, struct target_thread *thread);

/* After the hold: gives each sampled thread the native frames of its sample's moment. True if any
 * were unwound for that. */
bool sampled_stacks_adopt(struct capture *capture);
/* Takes those back, because the mappings that they were read by are no longer the target's. */
void sampled_stacks_disown(struct capture *capture);

/* Whether another attempt is likely to give samples that fit better. */
bool sampled_stacks_want_retry(const struct capture *capture);

/* Just before the walk: plugins are to see a thread that runs on as it was in its sample. All else
 * that they read is later, so it stays torn. If this returns true, the cache has an overlay. */
bool sampled_stacks_lend(struct capture *capture);

#endif
