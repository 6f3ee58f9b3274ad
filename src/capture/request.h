/* What to capture, and how. */
#ifndef CAPTURE_REQUEST_H
#define CAPTURE_REQUEST_H

#include "elf/modules.h"
#include "plugin/loader.h"

/* The same for every target of a run. */
struct capture_options {
    struct plugin_set plugins;
    struct file_search search;
    const char *sysroot;
    nanoseconds timeout;
    size_t max_frames;
    bool never_stop;
    bool locals;
    bool source;
    bool tasks;
    bool kernel;
    bool image;         /* for a saved core */
    bool walks_samples; /* for the findings that need a running thread's native frames */
};

struct thread_range {
    pid_t first, last;
};

/* No ranges means every thread. */
struct thread_selection {
    size_t count;
    const struct thread_range *ranges;
};

#define NO_SUCH_THREAD "no such thread; thread ids are the ones that pyperlstack prints"

struct capture_request {
    pid_t id;         /* of a process or a thread; 0 for a core */
    int core_fd;      /* an uncompressed core that can seek */
    uid_t core_owner; /* of the file that it was unpacked from, or 0 */
    gid_t core_group;
    struct thread_selection selection;
    bool is_followed;  /* nobody asked for it, so it is never stopped, and its variables stay unread
                        */
    bool is_screening; /* for findings alone: it is never stopped, and no image is made */
    /* In either case the worker keeps what it has learnt about the process. */
    bool more_follow;     /* if it succeeds; only the last snapshot has its waits decoded */
    bool may_be_repeated; /* if it fails */
};

static inline bool range_holds(const struct thread_range *range, pid_t tid, pid_t inner_tid)
{
    return (tid >= range->first && tid <= range->last) ||
           (inner_tid >= range->first && inner_tid <= range->last);
}

static inline bool selection_holds(const struct thread_selection *selection, pid_t tid,
                                   pid_t inner_tid)
{
    bool holds = selection->count == 0;
    for (size_t i = 0; i < selection->count; i++)
        holds |= range_holds(&selection->ranges[i], tid, inner_tid);
    return holds;
}

#endif
