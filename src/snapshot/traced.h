/* What a snapshot holds of traced system calls. */
#ifndef SNAPSHOT_TRACED_H
#define SNAPSHOT_TRACED_H

#include "snapshot/frames.h"

/* The system calls of one name that had one result and one stack. */
struct traced_calls {
    const char *syscall;
    const char *error;
    const char *socket_error; /* that they fetched: why a connect had failed, as a rule */
    bool unfinished;          /* the trace or their thread ended first */
    bool helper;              /* made by an idle thread of the runtime's own */
    uint64_t count;
    uint64_t time_us;
    uint64_t cpu_us;
    uint64_t bytes;
    string_array objects;          /* the commonest paths or addresses */
    ARRAY(uint64_t) object_counts; /* for each of those, at least */
    struct location at;
    frame_array frames;
    const char *truncated;
};
typedef ARRAY(struct traced_calls) traced_calls_array;

/* The values from a power of two up to the next. The one from 0 holds only that. */
struct bucket {
    uint64_t from;
    uint64_t count;
};
typedef ARRAY(struct bucket) histogram;

/* The system calls of one name. */
struct call_summary {
    const char *syscall;
    uint64_t count;
    uint64_t errors;
    uint64_t time_us;
    uint64_t cpu_us;
    uint64_t bytes;
    histogram latencies_us;
    histogram sizes;
};

struct counted_name {
    const char *name;
    uint64_t count; /* at least */
};

/* The commonest names of one kind of event. */
struct name_counts {
    uint64_t total;
    ARRAY(struct counted_name) names;
};

enum trace_event {
    EVENT_OPENED,
    EVENT_ACCEPTED,
    EVENT_CONNECTED,
    EVENT_NOT_CONNECTED,
    EVENT_EXECUTED,
    EVENT_ENDED,
    EVENT_SIGNALLED,
    EVENT_KINDS
};

struct trace {
    uint64_t processes; /* whose calls these are; 0 unless it was traced */
    uint64_t duration_us;
    const char *filter; /* the options that chose the calls */
    uint64_t stops;
    uint64_t stopped_us;    /* all its threads together */
    uint32_t lost_permille; /* of the time of the thread that was stopped longest */
    uint64_t dropped;       /* lines of --each */
    uint64_t forks;
    struct name_counts events[EVENT_KINDS];
    ARRAY(struct call_summary) summaries;
    traced_calls_array calls; /* the most telling first */
};

/* If the user's own code has only one frame in their stack, which may do no more than start a
 * framework: the library's innermost frame, and that one. Otherwise none. */
frame_array calls_outline(struct arena *arena, const struct traced_calls *calls);

#endif
