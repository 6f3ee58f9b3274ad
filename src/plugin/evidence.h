/* All that one attempt at a snapshot learns, before it is named and merged. */
#ifndef PLUGIN_EVIDENCE_H
#define PLUGIN_EVIDENCE_H

#include "snapshot/merge.h"
#include "snapshot/snapshot.h"
#include "unwind/unwind.h"

struct script_frame {
    struct pps_frame public;
    local_array locals;
    const struct frame *in_snapshot; /* once it has been put there */
};

/* Counts the script frames of one thread or task against the limit. */
struct frame_tally {
    size_t count;
    bool hit_limit;
};

struct wait_evidence {
    struct pps_wait public;
    ARRAY(struct pps_party) parties;
    string_array hints;
};

struct resource_evidence {
    struct pps_resource public;
    uint64_t id;
};

struct spell_evidence {
    struct pps_spell public;
    witness_array witnesses;
};

struct handle_evidence {
    struct pps_handle public;
    struct spell_evidence *stall;
};

struct loop_evidence {
    struct pps_loop public;
    pid_t tid;
    struct spell_evidence *turn;
    ARRAY(struct handle_evidence *) handles;
};

struct pps_stack {
    ARRAY(struct script_frame *) frames;
    struct frame_tally *tally;
    struct anchor anchor; /* of a segment */

    uint64_t task_id;
    const char *task_name;
    ARRAY(uint64_t) awaiters;
    struct pps_wait *wait;
    struct thread_evidence *own_stack; /* of a task that has native frames; it has no source */
};

struct thread_evidence {
    struct pps_thread public;
    struct target_thread *source;
    bool unwound;
    bool is_settled;               /* it sleeps, and the hold has nothing to add to its stack */
    bool was_previewed;            /* so the attempt stands only if it sleeps through */
    const struct kept_stack *kept; /* from an earlier sample, in place of all that follows */
    struct native_stack native;
    ARRAY(struct pps_stack *) segments;
    struct frame_tally tally;
    bool has_lent_stack; /* plugins have walked its sample */
    const char *name;
    string_array flags;
    struct pps_wait *wait;
    struct spell_evidence *busy;
    struct thread *in_snapshot; /* once it has been put there */
};

static inline struct wait_evidence *wait_evidence_of(const struct pps_wait *public)
{
    return (struct wait_evidence *)public;
}

/* Shows plugins the frames that it has now. */
static inline void thread_evidence_publish_frames(struct thread_evidence *thread)
{
    thread->public.frames = thread->native.frames.items;
    thread->public.frame_count = thread->native.frames.count;
    thread->public.complete =
        thread->unwound && !thread->native.truncated && !thread->native.hit_limit;
}

static inline struct thread_evidence *thread_evidence_of(const struct pps_thread *public)
{
    return (struct thread_evidence *)public;
}

struct remark_log {
    ARRAY(struct target_remark) remarks;
    struct table seen;
};

struct evidence {
    struct arena arena;
    ARRAY(struct thread_evidence *) threads;
    ARRAY(struct pps_stack *) tasks;
    ARRAY(struct resource_evidence *) resources;
    struct table resource_ids;
    ARRAY(struct loop_evidence *) loops;
    uint64_t discounted_handlers; /* a bit for each signal, from 1 */
    struct pps_death *death;
    struct remark_log log;
    bool may_retry;
    bool wants_retry;
};

#endif
