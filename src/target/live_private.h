/* What the parts of the live back end share. */
#ifndef TARGET_LIVE_PRIVATE_H
#define TARGET_LIVE_PRIVATE_H

#include "base/table.h"
#include "proc/procfs_thread.h"
#include "target/prefetch.h"
#include "target/ptrace_stop.h"
#include "target/stop_effect.h"

#define REASON_DELICATE "it is busy in calls that a stop would cut short"
#define REASON_HIDDEN "it sleeps in a call that the kernel does not show, so it was not stopped"

enum attachment { DETACHED, SEIZED, STOPPED };

/* What a thread has shown of calls that a stop may disturb, from the least to the worst. */
enum delicacy {
    SEEMS_ROBUST,
    SEEN_IN_UNKNOWN_CALL, /* lately */
    SEEN_IN_CUTTABLE_CALL,
    WAS_CUT_SHORT, /* by us, or it looked so */
};

/* All of this holds until the thread next gets a CPU, which changes its activity. */
struct sleep {
    uint64_t id;
    uint64_t start_time; /* of the thread, whose tid may go to another */
    uint64_t activity;
    struct pps_registers registers;
    uint64_t thread_pointer;
    int64_t syscall;
    uint64_t syscall_arguments[PPS_SYSCALL_ARGUMENTS];
};

/* What is remembered of a thread from one attempt or sample to the next. */
struct habit {
    bool seen_blocked;
    enum delicacy delicacy;
    unsigned harmless_runs; /* that were followed to their end since its last unknown call */

    /* The last close look at its call, which holds for as long as it sleeps on. */
    enum stop_effect effect;
    uint64_t effect_activity;

    struct sleep sleep; /* the last that it was listed in */

    uint64_t moved_in;           /* the last snapshot that it did not sleep through */
    struct procfs_effort effort; /* at the start of its current run, as far as we know */
    uint64_t hidden_sleeps;      /* that we saw, where the kernel counts none */
    uint64_t stops;              /* by us, each of which the kernel counts as a sleep */
    uint64_t woken_in;           /* the last snapshot that stopped it in its sleep */
    uint64_t woken_sp, woken_pc; /* where it slept */
    uint64_t missed_in;          /* the last snapshot in which it ran where it may not be sampled */
};

struct live_thread {
    struct target_thread thread;
    bool needs_vetting; /* it ran at the survey, and it is not yet known where */

    /* When it was last observed, and when that was verified. */
    enum procfs_sight sight;
    uint64_t later_activity;
    int later_failure;               /* an errno */
    struct kept_file *activity_file; /* or NULL */

    struct procfs_transfers transfers; /* just before its sample */

    enum attachment attachment;
    struct ptrace_stop stop;
};

/* A call that may have returned early because of a stop. */
struct disturbance {
    uint64_t snapshot_number;
    pid_t tid;
    int64_t syscall;
};

struct live {
    struct target target;
    int memory;          /* its mem file */
    pid_t member;        /* a thread that is alive, which the leader need not be */
    uint64_t start_time; /* tells it from a successor once /proc/PID has been opened again */
    uint64_t vdso;
    bool never_stop;
    bool cannot_stop; /* never_stop, or somebody else traces it */
    bool has_inner_ids;

    /* Of the current attempt. */
    enum insistence insistence;
    struct table listed_tids;
    struct kept_files activity_files;
    struct thread_listing *listing; /* NULL unless one is under way */
    bool only_counted_threads;      /* the hold did not list them again */

    struct prefetch prefetch;
    uint64_t snapshot_number; /* from 1 */
    uint64_t last_sleep_id;
    size_t runners; /* how many of its threads ran at the last look; each needs a CPU */
    struct disturbance last_disturbance;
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

/* Whether the scheduler's counters are to show that it did not run. */
static inline bool live_is_verified(const struct target_thread *thread)
{
    return !thread->will_stop && !thread->gone && !thread->no_registers;
}

/* live_listing.c: true if there are threads that are not listed yet, else errno tells why not.
 * live_add_thread() must then be called until it fails, or the listing be ended. */
bool live_begin_listing(struct live *live, enum insistence insistence);
bool live_add_thread(struct target *target);
void live_end_listing(struct live *live);
/* Adds those that have started since the survey, and returns whether there were any. */
bool live_find_new_threads(struct live *live, enum insistence insistence);
/* A far cheaper way to see that there are none. */
bool live_count_is_unchanged(struct live *live);

/* live_threads.c: reads what procfs shows of a thread, and nothing else. */
void live_observe(const struct live *live, struct live_thread *subject);
/* The same, but one that is still in an earlier sleep, if any is given, takes less reading. */
void live_observe_since(const struct live *live, struct live_thread *subject,
                        const struct sleep *earlier);
/* Decides whether to stop a thread that has just been observed. */
void live_plan(struct live *live, struct live_thread *subject, const struct procfs_stat *stat,
               enum insistence insistence);
/* After the plan. */
void live_note_sleep(struct live *live, struct live_thread *subject,
                     const struct procfs_stat *stat);
/* Looks at a thread that is due to be stopped once more, and may decide to leave it alone. True if
 * it is blocked. */
bool live_reconsider(struct live *live, struct live_thread *subject);
struct habit *live_habit(struct live *live, pid_t tid);
/* Settles for what procfs shows of a thread that is not to be stopped, or could not be. */
void live_leave_alone(struct live *live, struct live_thread *subject, const char *reason);
/* After the release: allows for what our own stops do to a thread's counters and state. */
void live_account_for_stops(struct live *live);

/* live_verify.c: the restless threads are observed and checked as close around the job as can be.
 */
void live_observe_restless(struct live *live);
void live_find_movers(struct live *live, bool restless);
void live_verify(struct target *target);

/* live_runners.c: gives the threads that seem to run the time to show whether they really do. */
void live_vet_runners(struct live *live);
/* One such look. False also when it is too early to tell. */
bool live_is_computing(struct live *live, const struct live_thread *subject);

/* live_sampling.c: before the hold, and again after it for threads that could not be held. */
void live_sample(struct live *live, bool before_hold);

/* live_sample_fit.c: just before the job, and just after it. */
void live_fit_samples(struct live *live);
void live_confirm_samples(struct live *live);

/* live.c: reading a device's registers can change its state. */
bool live_is_device(const struct mapping *mapping);

/* live_hold.c */
bool live_hold(struct target *target, target_job *job, void *context, struct error *error);

#endif
