/*
 * What the parts of the tracer share. All of it runs on one thread, which lets go of every tracee
 * by ending: PTRACE_DETACH would need a stop, and so cut short the calls that are under way.
 */
#ifndef TRACE_TRACER_H
#define TRACE_TRACER_H

#include "capture/capture.h"
#include "target/live_traced.h"
#include "trace/job.h"

#include <signal.h>
#include <sys/queue.h>

enum { TRACEE_BUCKETS = 4096, CLOCK_SLOTS = 64, PEER_SLOTS = 64, LONGEST_PEER = 112 };

/* Stands for the result of a call that has none yet. */
#define UNFINISHED INT64_MIN

#define REASON_TOO_LATE "its stack could no longer be read"

struct process {
    TAILQ_ENTRY(process) in_tracer; /* the one that was read last comes first */
    pid_t pid;
    struct account *account;
    struct thread_selection selection;
    size_t threads;
    size_t threads_waiting;
    bool awaits_exec; /* it is still a copy of pyperlstack */
    /* When a signal last reached any of its threads, by whether that does anything. */
    nanoseconds ignored_signal_at, heeded_signal_at;

    struct capture *capture;
    bool is_open; /* the capture has its descriptors */
    bool needs_survey;
    bool needs_probe;
    nanoseconds surveyed_at;
    nanoseconds next_probe; /* while a runtime is unreadable */
    struct arena arena;     /* ends when the modules change */
    struct table callers;
};

/* A system call, from its entry to its result, however often the kernel restarts it. */
struct open_call {
    bool is_open;
    bool is_wanted;
    bool is_foreign; /* of the 32-bit interface */
    struct target_thread thread;
    const struct call *call; /* NULL for one that the table lacks */
    nanoseconds began, ended;
    nanoseconds cpu_at_start, cpu_at_end;
    struct caller caller; /* it has a stack once that has been read */
    int socket_error;     /* that it has fetched */
    bool has_bytes;
    uint64_t bytes;
    bool is_named_early; /* its object would be gone by its end */
    bool has_object;
    char object[LONGEST_OBJECT];

    bool is_repeated;       /* by our doing, so that its timeout would start over */
    bool is_shortened;      /* its timeout's register has to be put back */
    bool is_in_handler;     /* a handler runs, whose return will tell its result */
    nanoseconds head_start; /* for how long it had waited before it began to be traced */
};

enum stop_kind {
    STOPPED_IN_CALL,
    STOPPED_BY_SIGNAL, /* which it is about to get */
    STOPPED_BY_JOB_CONTROL,
    STOPPED_ON_REQUEST, /* ours, or by SIGCONT, or as a new thread's first act */
    STOPPED_AT_BIRTH,   /* of a thread or a child */
    STOPPED_AT_EXEC,
    STOPPED_BY_EXIT,
    STOPPED_BY_DEATH,
};

struct stop {
    enum stop_kind kind;
    int number; /* of the signal, or the exit status */
    nanoseconds time;
};

static inline bool stop_is_end(const struct stop *stop)
{
    return stop->kind == STOPPED_BY_EXIT || stop->kind == STOPPED_BY_DEATH;
}

enum tracee_state {
    TRACEE_WAITING, /* for a moment at which a stop does it no harm */
    TRACEE_SEIZED,  /* its first stop is due */
    TRACEE_TRACED,
};

struct tracee {
    LIST_ENTRY(tracee) in_bucket;
    TAILQ_ENTRY(tracee) in_tracer;
    TAILQ_ENTRY(tracee) in_queue;
    bool is_queued;
    struct stop stop;

    pid_t tid;
    pid_t inner_tid;
    struct process *process;
    enum tracee_state state;
    struct outlook outlook;
    bool was_looked_at;
    bool has_run_unseen;
    nanoseconds slept; /* in the call that it was seized in */

    bool is_in_call;
    bool is_prodded;    /* to stop, at the end of the trace; it may just have entered a call */
    bool is_free;       /* it stops at no more calls */
    bool is_due_repeat; /* at the stop that we have asked for */
    struct open_call call;
    struct open_call interrupted;

    nanoseconds since; /* it was found, and then since it is traced */
    nanoseconds resumed_at;
    nanoseconds left_kernel_at; /* with no signal pending */
    nanoseconds stopped_for;
    uint64_t stops;
    uint64_t settled_us; /* what its account has of that */
};

struct tracer {
    struct trace_job *job;
    pid_t tid;
    struct elf_cache files;
    struct arena scratch; /* for the length of one stop */
    struct arena arena;
    struct table given_up; /* the threads and processes that cannot be traced */

    LIST_HEAD(, tracee) buckets[TRACEE_BUCKETS];
    TAILQ_HEAD(, tracee) tracees;
    TAILQ_HEAD(, tracee) queue; /* those that are stopped, the first to stop first */
    TAILQ_HEAD(process_list, process) processes;
    struct tracee *next_in_pass; /* removing a tracee keeps this valid */
    size_t tracee_count;
    size_t waiting_count;
    size_t owed_count; /* of the stops that we have asked for, and must see to */
    size_t open_count; /* of the processes */
    size_t account_count;
    struct account *last_account;

    bool may_trace_privileged;
    unsigned waits_since_spin, waits_between_spins;
    bool is_ending;
    bool must_search;
    bool has_no_tracees;     /* says the kernel */
    nanoseconds switch_time; /* the least that a thread has taken from one stop to the next */

    struct cpu_clock {
        pid_t tid;
        int fd;
    } clocks[CLOCK_SLOTS];
    struct known_peer {
        uint64_t link_hash;
        uint64_t connects;
        bool is_lasting; /* it is the address that a stream was asked to connect to */
        char name[LONGEST_PEER];
    } peers[PEER_SLOTS];
    uint64_t connects; /* any of which may have given a socket a new peer */
};

/* tracees.c: who is traced. A process lasts as long as it has a tracee. */
struct tracee *tracee_find(struct tracer *tracer, pid_t tid);
struct process *process_find(struct tracer *tracer, pid_t pid);
/* NULL, with the error, if it cannot be read. parent is NULL for a target. */
struct process *process_add(struct tracer *tracer, pid_t id, const struct process *parent,
                            struct error *error);
void process_remove_if_empty(struct tracer *tracer, struct process *process);
struct tracee *tracee_add(struct tracer *tracer, struct process *process, pid_t tid,
                          enum tracee_state state);
void tracee_set_state(struct tracer *tracer, struct tracee *tracee, enum tracee_state state);
void tracee_set_due_repeat(struct tracer *tracer, struct tracee *tracee, bool is_due);
void tracee_remove(struct tracer *tracer, struct tracee *tracee);
/* With all its registers. False if it has been killed, or runs a 32-bit program. */
bool tracee_read(const struct tracee *tracee, struct target_thread *thread);
/* Lets it run to its next stop. */
void tracee_resume(struct tracer *tracer, struct tracee *tracee, int signal);

/* accounts.c */
struct account *account_open(struct tracer *tracer, pid_t pid, const struct process *parent);
void account_describe(const struct process *process, const struct snapshot *snapshot);
/* Only the first with each code is kept. */
void account_warn(struct account *account, const char *code, const char *format, ...)
    PRINTF_LIKE(3);
void account_note(struct account *account, const char *code, const char *format, ...)
    PRINTF_LIKE(3);
void account_take_remarks(const struct process *process, const struct snapshot *snapshot);
/* After an exec, whose runtimes are others than those that were read. */
void account_forget_runtimes(struct account *account);
/* Brings the cost and the length of the trace up to date. */
void account_settle(const struct tracer *tracer, struct tracee *tracee, nanoseconds now);

/* admission.c: finding threads, and stopping each for the first time. */
void admit_target(struct tracer *tracer, struct trace_target *target);
/* Of a thread that the kernel has attached by itself. NULL if it is not to be traced. */
struct tracee *admit_newborn(struct tracer *tracer, pid_t tid);
void admission_search(struct tracer *tracer);
/* Seizes it if it is waiting, and the moment has come. */
void admission_try(struct tracer *tracer, struct tracee *tracee);
/* At its first stop. */
void admission_complete(struct tracer *tracer, struct tracee *tracee);
void admission_report_left_out(const struct tracee *tracee);
/* Lets go of a stopped thread for good. */
void admission_release(struct tracer *tracer, struct tracee *tracee, int signal);

/* stops.c: queues the tracees that have stopped, but passes any signal on at once. */
bool stops_can_be_awaited(struct error *error);
void stops_collect(struct tracer *tracer);
void stops_await(struct tracer *tracer, nanoseconds until);
bool stops_told_to_end(void);
/* Those that every thread of the worker has to block. */
sigset_t stops_signals(void);
struct tracee *stops_next(struct tracer *tracer);

/* events.c: sees to the stop that it was queued with. That may remove it. */
void events_handle(struct tracer *tracer, struct tracee *tracee);

/* calls.c: the first resumes the thread, or releases it. */
void calls_pass_stop(struct tracer *tracer, struct tracee *tracee);
/* The call that a thread's first stop has interrupted. */
void calls_inherit(struct tracer *tracer, struct tracee *tracee, const struct target_thread *thread,
                   bool is_repeated);
/* Reads the stack of a call that lasts, since the thread may be killed in it. */
void calls_visit(struct tracer *tracer, struct tracee *tracee, nanoseconds least_age);
/* Counts those that will not be seen to end. */
void calls_count_unfinished(struct tracer *tracer, struct tracee *tracee);

/* amends.c: undoing what tracing does to calls. */
void amends_pass_signal(struct tracer *tracer, struct tracee *tracee);
/* As a call ends: gives the result that it has after all. */
int64_t amends_after_call(struct tracer *tracer, struct tracee *tracee,
                          const struct target_thread *thread);
bool amends_can_shorten(const struct process *process, const struct target_thread *thread);
/* As a call that we have made repeat begins again. */
void amends_shorten(struct tracee *tracee);
/* For a thread that has just stopped in get_signal(). True if its call will be repeated. */
bool amends_after_stop(struct tracer *tracer, struct tracee *tracee,
                       const struct target_thread *thread);

/* callers.c: the stack of a call. */
bool callers_prepare(struct tracer *tracer, struct process *process, struct error *error);
/* For reading its memory and its files. NULL if it has none any more. */
struct target *callers_target(struct tracer *tracer, struct process *process);
void callers_note_call(struct process *process, const struct target_thread *thread);
/* The first needs the thread to be in its call; the second should come after it has been resumed.
 */
const struct thread_evidence *callers_walk(struct tracer *tracer, struct process *process,
                                           struct open_call *open);
struct caller callers_name(struct tracer *tracer, struct process *process,
                           const struct thread_evidence *walked);
struct caller callers_unknown(struct tracer *tracer, const char *reason);

/* objects.c: what a call works on. None of the data that it transfers is read. */
void objects_name(struct tracer *tracer, struct process *process, struct open_call *open,
                  int64_t result);
/* The error that a getsockopt() has fetched, or 0. */
int objects_read_socket_error(struct tracer *tracer, struct process *process,
                              const struct open_call *open, int64_t result);
/* Of a call that opens, accepts or connects. */
void objects_count_event(struct ledger *ledger, const struct open_call *open, int64_t result,
                         struct arena *arena);
uint64_t objects_count_bytes(struct target *target, const struct open_call *open, int64_t result,
                             bool *has_bytes);
/* For execve() and execveat(). */
bool objects_program_is_privileged(struct tracer *tracer, struct process *process,
                                   const struct open_call *open);
/* Cut with "..." if it is long. NULL if it cannot be read. */
const char *objects_read_path(struct target *target, struct arena *arena, uint64_t address);

#endif
