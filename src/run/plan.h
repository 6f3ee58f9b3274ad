/* What a run is to do. It does not change once the run has begun, so workers can read it too. */
#ifndef RUN_PLAN_H
#define RUN_PLAN_H

#include "aggregate/focus.h"
#include "capture/request.h"
#include "format/formats.h"
#include "run/criteria.h"
#include "trace/job.h"

/* A target that the user has named. */
struct operand {
    const char *text; /* as given */
    pid_t id;         /* of a process or thread, or else 0 and */
    const char *path; /* a file or "-" */
    struct thread_selection selection;
};

enum colour_choice { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER };

#define SAMPLES_WITHOUT_END SIZE_MAX

struct plan {
    /* Which targets. */
    ARRAY(struct operand) operands;
    struct criteria criteria;
    char **command; /* to start, as the only operand; or NULL */
    pid_t keeper;   /* of a guarded command, once that runs; workers do not see this change */
    bool with_descendants;
    bool never_follow; /* a wait into another process */

    /* How to read them, and how often. */
    struct capture_options capture;
    uint64_t max_unpacked;
    bool reread;    /* a saved core's memory, in place of its record */
    size_t samples; /* 0 for a plain snapshot; otherwise all operands are processes */
    double rate;
    struct trace_options trace;
    bool watch;
    size_t rounds;        /* of a watch; 0 for no limit */
    nanoseconds duration; /* of sampling, tracing or watching; 0 for no limit */
    nanoseconds after;    /* which the command is reported on and killed; 0 for never */

    /* What to make of them. */
    string_array thread_patterns;
    bool group;
    bool brief;
    bool all_threads;
    enum cpu_choice cpu;
    enum weight weight;
    bool check; /* an alarming finding decides the exit status */
    const struct format *format;
    enum frame_view view;
    enum colour_choice colour;
    const char *output_path; /* NULL for standard output... */
    bool writes_to_stderr;   /* ...unless that is the command's */
    const char *core_path;   /* where to save a core, or NULL */
    size_t max_cores;        /* 0 if that is of the only target */
};

static inline bool plan_guards_command(const struct plan *plan)
{
    return plan->command && (plan->after || plan->watch);
}

#endif
