/* What each thread of a target waits for, and who can end the wait. This runs in the worker. */
#ifndef WAITS_WAITS_H
#define WAITS_WAITS_H

#include "proc/clocks.h"
#include "proc/file_locks.h"
#include "proc/open_files.h"
#include "proc/sockets.h"
#include "snapshot/snapshot.h"
#include "unwind/unwind.h"
#include "waits/futexes.h"

/* Serves all the targets of a run. A zeroed one is ready for use. */
struct wait_reader {
    struct open_files open_files;
    struct sockets sockets;
    struct arena arena_for_run;
    struct table searched_networks; /* for descriptors in flight */
    struct table crowds;            /* the first thread that waited for each */
    struct table relatives;         /* the stat of each */
    nanoseconds file_locks_time;    /* 0 until they are read */
    file_lock_array file_locks;
    struct arena file_locks_arena;

    /* About the last hold. */
    const struct modules *modules;
    nanoseconds began;
    uint64_t discounted_handlers; /* a bit for each signal, from 1; set by the owner */
    struct process_clocks clocks;
    struct arena arena;
    struct futex_reader futexes;
    struct table blocked_calls;
    struct table stacks;
    ARRAY(struct resource) accepting_pools;
};

/* Frees what it has learnt, which leaves it zeroed. */
void waits_forget(struct wait_reader *reader);

/* Before each attempt. */
void waits_begin(struct wait_reader *reader, const struct modules *modules);
/* Optional, for a thread that the hold will leave as it is, while its stack is in the cache. */
void waits_observe_sleeper(struct wait_reader *reader, const struct target_thread *thread);
/* The stack must last until waits_read(). */
void waits_note_stack(struct wait_reader *reader, const struct target_thread *thread,
                      const struct native_stack *stack);
/* While the target is held: reads who owns the locks, since that changes once it runs again. */
void waits_observe(struct wait_reader *reader);

/* A pool of processes with one listener. If connections are waiting there, waits_read() counts them
 * as queued, and adds the pool to the snapshot if that lacks it. */
void waits_note_accepting_pool(struct wait_reader *reader, const struct resource *pool);

/* After its release: completes the waits that plugins have reported, and adds all others. Any
 * search of other processes ends at the deadline. */
void waits_read(struct wait_reader *reader, struct snapshot *snapshot, struct arena *arena,
                nanoseconds deadline);

#endif
