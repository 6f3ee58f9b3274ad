/* A trace, as the supervisor orders it and a worker carries it out. It lies in shared memory. */
#ifndef TRACE_JOB_H
#define TRACE_JOB_H

#include "aggregate/ledger.h"
#include "capture/request.h"
#include "syscalls/classes.h"

struct trace_options {
    bool is_wanted;
    struct call_set calls;
    bool failed_only;
    nanoseconds slower; /* than which a call has to be; 0 for any */
    bool each;
    const char *filter; /* those in words, or NULL */
};

/* The calls of one process and, once there are very many accounts, of its later descendants. */
struct account {
    struct account *_Atomic next;
    struct snapshot outline;
    struct ledger ledger;
    nanoseconds opened;
    nanoseconds longest_stopped; /* of any of its threads */
    pid_t longest_tid;
    uint64_t runtimes_read, runtimes_missed; /* a bit for each plugin */
};

struct trace_target {
    pid_t id;
    struct thread_selection selection;
    const char *failure; /* why it was not traced at all */
};

enum { LONGEST_OBJECT = 512 };

/* One call, for --each. Its object follows it in the pipe, without a NUL. */
struct trace_line {
    pid_t pid, tid;
    struct call_event call;
    int64_t result;
    nanoseconds ended;
    size_t object_size;
};

struct trace_job {
    struct capture_options capture;
    struct trace_options options;
    ARRAY(struct trace_target) targets;
    bool with_descendants;
    nanoseconds duration; /* 0 for no limit */
    /* A socket at which the only target waits for a byte before it executes its program, or -1. */
    int gate;
    int lines; /* a pipe that never blocks; it is closed when the trace is over */
    _Atomic bool must_end;

    struct stack_store store; /* the supervisor gives it its view */
    struct account *_Atomic accounts;
    _Atomic uint64_t calls_counted;
    bool has_executed; /* any program at all */
};

/* An errand for a worker. */
void trace_carry_out(void *context, struct arena *shared);

#endif
