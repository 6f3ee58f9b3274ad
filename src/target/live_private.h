/* What the parts of the live back end share. */
#ifndef TARGET_LIVE_PRIVATE_H
#define TARGET_LIVE_PRIVATE_H

#include "base/table.h"
#include "target/target.h"

enum tracing { UNTRACED, SEIZED, STOPPED };

struct live_thread {
    struct target_thread thread;
    uint64_t activity; /* when it was last observed */
    enum tracing tracing;
    int signal_in_flight; /* the one it stopped with, which it must still get */
};

struct live {
    struct target target;
    int process;  /* /proc/PID, which goes on meaning this process when the pid is reused */
    int memory;   /* its mem file */
    pid_t member; /* a thread that is alive, which the leader need not be */
    bool never_stop;
    bool cannot_stop; /* never_stop, or somebody else traces it */
    bool has_inner_ids;
    struct table threads_by_tid;

    /* How the threads that moved in earlier attempts at this snapshot were seen to behave. */
    struct arena habit_arena;
    struct table habits;
};

static inline struct live *live_of(struct target *target)
{
    return CONTAINER_OF(target, struct live, target);
}

static inline struct live_thread *live_thread_of(struct target_thread *thread)
{
    return CONTAINER_OF(thread, struct live_thread, thread);
}

/* live_threads.c: adds the threads that are not listed yet, and returns whether there were any. */
bool live_find_threads(struct live *live, enum insistence insistence);
/* Looks at a thread that is due to be stopped once more, and may decide to leave it alone. */
void live_reconsider(struct live *live, struct live_thread *thread);
/* Settles for what procfs shows of a thread that could not be stopped. */
void live_leave_alone(struct live *live, struct live_thread *thread, const char *reason);
void live_verify(struct target *target);

/* tracer.c */
bool live_hold(struct target *target, target_job *job, void *context, struct error *error);

#endif
