/*
 * One handle for a live process and a core file. A snapshot goes
 *
 *     survey      list the mappings
 *     add_thread  until it fails; a blocked thread shows some registers without a stop
 *     hold        stop the other threads, do the job, release them
 *     verify      find the threads that were left alone and have moved since they were added
 *
 * For a core, which lists its threads when it is opened, all four are trivial.
 */
#ifndef TARGET_TARGET_H
#define TARGET_TARGET_H

#include "base/clock.h"
#include "base/error.h"
#include "snapshot/snapshot.h"
#include "target/mapping.h"
#include "target/page_cache.h"
#include "target/root.h"
#include "target/thread_sample.h"

struct target_thread {
    pid_t tid;
    pid_t inner_tid;   /* in its own pid namespace; see inner_ids_unknown */
    const char *name;  /* NULL in a core */
    const char *state; /* NULL in a core */
    struct pps_registers registers;
    uint64_t thread_pointer;
    int64_t syscall;
    uint64_t syscall_arguments[PPS_SYSCALL_ARGUMENTS];
    /* Its handler has passed the fatal signal on, and syscall is what that handler interrupted. */
    bool is_relaying;
    int64_t actual_syscall; /* if so */

    /* The same from one survey to the next only if it has not run; 0 unless it is blocked. */
    uint64_t sleep_id;
    uint64_t activity;        /* from procfs_read_activity(), when it was last observed */
    nanoseconds seen_blocked; /* the time of that; 0 if it was not blocked */

    bool will_stop; /* the hold is to stop it; until then its registers mean nothing */
    bool may_stop;  /* it would not notice, so will_stop may be set to get all registers */
    bool restless;  /* it wakes often but must not be stopped, so it is read during the hold */
    bool moved;     /* it ran while it was being read */
    bool gone;      /* it ended during the snapshot */
    const char *no_registers; /* why there are none */
    const struct kernel_stack *kernel_stack;
    bool may_sample;              /* set before the hold, if its stack is wanted */
    struct thread_sample *sample; /* if it ran, and was sampled */
    bool lacked_cpu;              /* so the wait for a sample was in vain */
};

/* Something about the target that the user should know. */
struct target_remark {
    const char *code;
    const char *message;
    bool incomplete;
};

/* How hard a survey tries to get a still picture. */
enum insistence {
    LEAVE_SLEEPERS, /* stop only threads that run */
    STOP_MOVERS,    /* and the sleepers that moved last time, if they would not notice */
    STOP_SLEEPERS,  /* and every sleeper that would not notice */
};

struct target;
typedef void target_job(void *context);

struct target_backend {
    bool reads_core; /* for the report; to decide what to do, ask for the operation */
    bool (*survey)(struct target *target, enum insistence insistence, struct error *error);
    bool (*add_thread)(struct target *target);
    bool (*hold)(struct target *target, target_job *job, void *context, struct error *error);
    void (*verify)(struct target *target);
    /* Optional: the very file behind a mapping, whatever became of its name, or -1. */
    int (*open_mapped)(struct target *target, const struct mapping *mapping);
    void (*close)(struct target *target);

    /* These are for a live target only. Its mappings can change after the survey. */
    bool (*still_maps)(struct target *target, const struct mapping *mapping);
    void (*survey_mappings)(struct target *target);
    string_array (*read_environment)(struct target *target);
    void (*close_files)(struct target *target); /* until the next survey */
};

/* All that it points to is valid until the next survey. */
struct target {
    const struct target_backend *backend;
    struct arena arena;
    struct page_cache *cache;

    pid_t pid;
    int process; /* /proc/PID, which goes on meaning this process when the pid is reused; or -1 */
    string_array command;
    time_t time;
    struct fatal_signal signal; /* it has no name if there was none */
    ARRAY(struct target_remark) remarks;
    ARRAY(struct target_thread *) threads;
    size_t listed_threads;    /* of a live target, also those that are yet to be added */
    bool inner_ids_unknown;   /* some thread's inner_tid is only its tid, for want of better */
    bool may_lack_threads;    /* one may have started, unseen, during the last hold */
    nanoseconds pause;        /* how long that kept threads stopped */
    string_array environment; /* use target_getenv() */
    struct sampling_wishes sampling;

    mapping_array mappings;
    const void *auxv;
    size_t auxv_size;
    uint64_t program_headers; /* where the main executable's are, or 0 */

    int root;                      /* its "/", or -1 */
    const char *root_prefix;       /* what the paths of its mappings have before its "/" */
    const char *working_directory; /* within its root; NULL when unknown */
    struct credentials user;
};

/* For a live target: gives back all that the next survey would make anew, and its descriptors. */
void target_set_aside(struct target *target);
void target_close(struct target *target);

static inline bool target_read(struct target *target, uint64_t address, void *buffer, size_t size)
{
    return page_cache_peek(target->cache, address, buffer, size) ||
           page_cache_read(target->cache, address, buffer, size);
}

/* Whether it goes on while it is read: it waits during a hold, and another look may differ. */
static inline bool target_runs_on(const struct target *target)
{
    return target->backend->survey_mappings;
}

/* Whether its descriptors, its children and its neighbours can be looked up in /proc. */
static inline bool target_is_in_procfs(const struct target *target)
{
    return target->process >= 0;
}

/* Whether its files are at hand, rather than to be sought among other builds. */
static inline bool target_has_own_files(const struct target *target)
{
    return target->backend->open_mapped;
}

/* Whether a thread's frames may be from different times. Script frames are no part of a sample, and
 * a thread that has none when they are read may have had some then. */
static inline bool target_thread_is_torn(const struct target *target,
                                         const struct target_thread *thread)
{
    return thread->sample ? thread->sample->fit == SAMPLE_APART && target->sampling.script_frames
                          : thread->moved;
}

/* After the verification. */
static inline bool target_thread_slept_through(const struct target_thread *thread)
{
    return thread->sleep_id && !thread->will_stop && !thread->restless && !thread->moved &&
           !thread->gone;
}

static inline bool target_still_maps(struct target *target, const struct mapping *mapping)
{
    return !target->backend->still_maps || target->backend->still_maps(target, mapping);
}

/* The value that a process was started with; NULL for none, and in a core. */
const char *target_getenv(struct target *target, const char *name);

/* A file that the target names and its user could read, NUL-terminated, or NULL. */
char *target_read_file(struct target *target, struct arena *arena, const char *path, size_t limit,
                       size_t *size);

/* For the back ends. */
void target_remark(struct target *target, const char *code, bool incomplete, const char *format,
                   ...) PRINTF_LIKE(4);
uint64_t auxv_value(const void *auxv, size_t size, uint64_t type);
/* Splits arguments that each end in a NUL, as does the text. */
string_array split_command(struct arena *arena, const char *text, size_t size);

#endif
