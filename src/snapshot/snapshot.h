/*
 * The result: a plain value in an arena, which refers to nothing in the target. All its text is
 * valid UTF-8. A member that is zero or NULL does not apply. fields.c has a row for each that is
 * saved, and pyperlstack-json(5) describes it.
 */
#ifndef SNAPSHOT_SNAPSHOT_H
#define SNAPSHOT_SNAPSHOT_H

#include "base/array.h"
#include "base/clock.h"
#include "snapshot/frames.h"
#include "snapshot/traced.h"

#include <sys/types.h>

enum { SNAPSHOT_SCHEMA = 1 };

/* What has not moved for so long is lasting, and what has moved so lately is at work. */
enum { LASTING_MS = 1000, LIVELY_MS = 30 };

#define STATE_RUNNING "running"
#define STATE_SLEEPING "sleeping"
#define STATE_STOPPED "stopped"
#define STATE_TRACED "traced"
#define STATE_ZOMBIE "zombie"
#define THREAD_FLAG_TORN "torn"
#define THREAD_FLAG_GC "gc"
#define THREAD_FLAG_HELPER "helper"
#define THREAD_FLAG_EXITING "exiting"

/* A thread, a task or a resource of a process or, with no id of those, whichever of its threads. */
struct party {
    pid_t pid;
    pid_t tid;
    uint64_t task;
    uint64_t resource;
    const char *name; /* which a selection or a group may leave behind */
    bool has_fd;
    int fd; /* at which the process has the other end of a pipe or a socket */
};
typedef ARRAY(struct party) party_array;

struct descriptor {
    int fd;
    const char *type;
    const char *awaited; /* "read", "write" or "read or write" */
    const char *path;
    const char *local;
    const char *remote;
    const char *state;
    bool has_queues;
    uint32_t receive_queue;
    uint32_t send_queue;
};

#define AWAITED_READ "read"
#define AWAITED_WRITE "write"
#define SOCKET_LISTENING "listening"
#define WAIT_JOIN "join"
#define WAIT_CHILD "child"
#define WAIT_GIL "gil"
#define WAIT_HEAP "heap"
#define WAIT_PIPE "pipe"
#define WAIT_SAFEPOINT "safepoint"
#define WAIT_QUEUE "queue"
#define WAIT_SLEEP "sleep"
#define WAIT_SOCKET "socket"
#define RELATION_HELD_BY "held by"
#define OWNER_EXITED "exited"
#define OWNER_FORKED "forked"
#define OTHERS_PROCESS "process"
#define OTHERS_ANYONE "anyone"
#define SECOND_LOOK_DUE "due"
#define SECOND_LOOK_SAME "same"
#define SECOND_LOOK_MOVED "moved"

struct wait {
    const char *syscall;
    const char *kind;
    const char *object;
    const char *contents; /* of the object: "empty, with 1 unfinished task" */
    uint64_t address;
    ARRAY(struct descriptor) descriptors;
    uint32_t more_descriptors; /* awaited, but not listed */
    party_array on;            /* any one of them can end it, unless it needs_all */
    uint32_t more_parties;     /* left out of `on`, since an earlier wait of the run lists them */
    struct party listed_by;    /* the thread with that wait */
    const char *relation;      /* of these to the object: "held by", "read by", ... */
    const char *others;        /* who else can end it: OTHERS_* */
    const char *owner_state;   /* OWNER_* */
    struct source_place taken;
    const char *caveat;      /* why it might end although nobody in `on` moves */
    string_array hints;      /* lines for below a finding */
    const char *second_look; /* SECOND_LOOK_* */
    uint64_t timeout_ms;     /* of this one call */
    bool idle;               /* it is where a worker or a server rests when there is no work */
    bool owed;               /* it is for a result or a release, and not for news */
    bool momentary;          /* its thread ran while the snapshot was being taken */
    bool needs_all;
    bool shared; /* `on` lists all who could release it, and none is known to hold it */
    bool inferred;
    bool unguarded; /* the lock does not check that its owner is the one who releases it */
    bool timed;
    bool stuck; /* it cannot end, by way of a deadlock or of an owner that is gone */

    /* These are not saved. */
    uint64_t fingerprint; /* of the call, to tell whether the thread is still in it */
    bool is_sliced;       /* the call's timeout only makes the thread look again */
};

/* Memory that stays as it is for as long as a spell lasts. */
struct witness {
    uint64_t address;
    size_t size;
    uint64_t hash;
};
enum { LARGEST_WITNESS = 512 };
typedef ARRAY(struct witness) witness_array;

/* One piece of work that has not returned: a call of a builtin, a turn of an event loop. */
struct spell {
    const char *what;
    uint64_t lasted_ms;      /* at least */
    const char *second_look; /* SECOND_LOOK_* */

    /* These are not saved. */
    uint64_t since_ns; /* by the target's monotonic clock */
    uint64_t age_ms;   /* by that clock, just after the snapshot */
    witness_array witnesses;
};

struct handle {
    const char *type;
    bool keeps_alive;
    bool has_fd;
    bool has_due;
    bool library; /* the callback is not in the user's own code */
    int fd;
    const char *local;
    const char *remote;
    const char *callback;
    pid_t pid;
    int due_ms;
    uint32_t interval_ms;
    struct source_place place; /* of the callback's definition */
    const char *what;
    const char *path;
    const char *operation; /* of a request */
    bool queued;
    bool listening;
    bool accepted;
    uint32_t unread; /* of a stream that is paused */
    uint64_t unwritten;
    uint64_t unanswered_ms;
    struct spell *stall;
    string_array hints;

    /* These are not saved. */
    uint64_t due_ns;
    bool is_paused;
};
typedef ARRAY(struct handle) handle_array;

struct heap {
    uint64_t used, limit;
    uint64_t old_used, old_limit;
};

struct loop {
    pid_t tid;
    const char *name;
    struct spell *turn; /* NULL while it waits for events */
    const char *task;   /* the one that is running */
    uint32_t held_up;   /* other tasks */
    uint32_t queued;
    handle_array handles;
    uint32_t more_handles;
    handle_array requests;
    struct heap heap;
    bool may_block;
    bool hides_tasks;
};

#define RESOURCE_POOL "pool"

/* Something that parties wait for, such as a future or a pool's free slot. */
struct resource {
    uint64_t id;
    const char *kind;
    const char *name;
    uint32_t size;     /* how many a pool serves at a time */
    uint32_t queued;   /* how many wait for it, counting work that has not begun */
    struct wait *wait; /* what it takes for it to be had; NULL if it can be had now */
};

/* A party of any process, with a wait that the next link's party could end. */
struct deadlock_link {
    struct party party;
    struct wait *wait;
    struct location at;
};
typedef ARRAY(struct deadlock_link) deadlock;

struct finding {
    const char *verdict; /* VERDICT_* in verdicts.h */
    bool probable;
    const char *cause;
    const char *message;
    string_array details;
    party_array parties;
    struct location at;
};
typedef ARRAY(struct finding) finding_array;

/* Another process that a wait or a deadlock names. */
struct peer {
    pid_t pid;
    const char *name;
    const char *state;
    bool is_descendant;
    bool inspected; /* in the same run */

    /* These are not saved. */
    pid_t parent;
    bool is_worth_following;
};

struct thread {
    pid_t tid;
    pid_t inner_tid;
    const char *name;
    const char *state;
    string_array flags;
    uint64_t still_ms; /* it has not run for at least so long */
    struct spell *busy;
    struct wait *wait;
    struct wait *last_wait; /* instead, of a sampled thread that was not always in it */
    frame_array frames;     /* of a sampled thread, those that all its samples have */
    const char *truncated;
    counted_stack_array stacks; /* of a sampled thread, the commonest first */
    uint64_t left_out;          /* samples that are not among those */
    uint64_t wakeups;           /* at least, from its first sample to its last */

    /* These are not saved. */
    bool has_wakeup_counter;
    uint64_t wakeup_counter;  /* the kernel's, since the thread began */
    uint32_t wakeups_caused;  /* by this snapshot, at most */
    bool was_stopped;         /* by us, which the kernel counts as running */
    bool is_lively;           /* it has run a moment ago, and not because we stopped it */
    uint32_t stands_with;     /* the second look is to see if all with this number stay still */
    uint64_t activity;        /* it changes when the thread gets a CPU */
    nanoseconds seen_blocked; /* when, with that activity; 0 if it was not, or has run since */
};

struct task {
    uint64_t id;
    const char *name;
    struct wait *wait;
    frame_array frames;
    ARRAY(uint64_t) awaited_by;
    const char *truncated;
    uint64_t repeats; /* how many more times saved groups had seen it there */
};

struct runtime {
    const char *name;
    const char *version;
    struct heap heap;
};

#define FORKED_FROM_THREADS "from-threads"

struct loaded_module {
    const char *path;
    uint64_t base;
    const char *build_id;
};

struct fatal_signal {
    const char *name;
    const char *cause;
    pid_t tid;
    bool has_address;
    uint64_t address;
    bool has_sender;
    pid_t sender_pid;
    uid_t sender_uid;
    /* As the kernel has them. These are not saved. */
    int number;
    bool has_code;
    int code;
};

#define DEATH_ASSERTION "assertion"
#define DEATH_EXCEPTION "exception"
#define DEATH_FATAL_ERROR "fatal-error"
#define DEATH_FAULT "fault"
#define DEATH_HEAP_CORRUPTION "heap-corruption"
#define DEATH_OUT_OF_MEMORY "out-of-memory"
#define DEATH_SIGNAL "signal"
#define DEATH_STACK_OVERFLOW "stack-overflow"

struct death {
    const char *kind; /* DEATH_*, or a plugin's */
    const char *message;
    const char *signature;
    string_array details;
    struct location at;
    struct fatal_signal first_signal; /* a fault whose handler brought on the fatal signal */
};

struct remark {
    const char *code;
    const char *message;
};
typedef ARRAY(struct remark) remark_array;

#define ONLY_ON_CPU "on-cpu"
#define ONLY_OFF_CPU "off-cpu"

/* How the samples were taken that a snapshot sums up. */
struct sampling {
    uint64_t samples;
    uint64_t missed; /* their time went by while an earlier one was taken or awaited a CPU */
    uint64_t failed;
    double rate;          /* as asked for */
    uint64_t duration_us; /* from the first to the last */
    const char *only;     /* ONLY_*, if the other samples are left out */
    counted_stack_array task_stacks;
};

struct snapshot {
    pid_t pid;
    const char *host;
    const char *label; /* what a launcher put before the saved snapshot */
    bool has_rank;
    int rank;
    const char *time;
    const char *run; /* the same for the processes of one run, if any waits for another */
    bool from_core;
    bool was_grouped; /* it is what saved groups hold of a process, and is only fit to regroup */
    const char *core_file;
    string_array command;
    ARRAY(struct runtime) runtimes;
    ARRAY(struct loaded_module) modules;
    ARRAY(struct thread) threads;
    ARRAY(struct thread) unselected; /* without frames, to judge the others' waits by */
    uint32_t thread_count;           /* of both kinds; 0 when unknown */
    ARRAY(struct task) tasks;
    ARRAY(struct resource) resources;
    ARRAY(struct loop) loops;
    string_array handled_signals; /* of those that are sent to ask something of a program */
    const char *forked;           /* FORKED_*, if it has not executed a program since */
    uint32_t child_count;
    ARRAY(struct snapshot *) followed; /* the processes that its waits led to */
    finding_array findings;            /* the weightiest first */
    ARRAY(deadlock) deadlocks;
    ARRAY(struct peer) peers;
    struct fatal_signal signal;
    struct death death;
    uint64_t pause_us;
    struct sampling sampling;
    struct trace trace;
    remark_array warnings; /* any of these means that something is missing */
    remark_array notes;
};

typedef ARRAY(struct snapshot) snapshot_array;
typedef ARRAY(struct snapshot *) snapshot_list;

static inline bool wait_is_in_doubt(const struct wait *wait)
{
    return wait->inferred || wait->caveat;
}

static inline bool wait_is_for_end(const struct wait *wait)
{
    return same_text(wait->kind, WAIT_JOIN) || same_text(wait->kind, WAIT_CHILD);
}

static inline bool party_is_process(const struct party *party)
{
    return !party->tid && !party->task && !party->resource;
}

static inline bool parties_match(const struct party *a, const struct party *b)
{
    return a->pid == b->pid && a->tid == b->tid && a->task == b->task && a->resource == b->resource;
}

/* It died by its own doing, and was not killed. */
static inline bool snapshot_has_crashed(const struct snapshot *snapshot)
{
    return snapshot->death.kind && !same_text(snapshot->death.kind, DEATH_SIGNAL);
}

static inline bool signal_is_null_pointer(const struct fatal_signal *signal)
{
    enum { FIRST_PAGE = 4096 };
    return signal->has_address && signal->address < FIRST_PAGE &&
           same_text(signal->name, "SIGSEGV");
}

static inline bool thread_is_asleep(const struct thread *thread)
{
    return thread->wait && !same_text(thread->state, STATE_RUNNING);
}

bool party_lists_match(const party_array *a, const party_array *b);
uint64_t party_hash(const struct party *party);

bool thread_has_flag(const struct thread *thread, const char *flag);
/* In a plain snapshot: it is a runtime's or a library's own, and has nothing to tell. */
bool thread_is_idle_helper(const struct snapshot *snapshot, const struct thread *thread);
/* Of a sampled thread: it was on CPU in more than a few samples. */
bool thread_was_at_work(const struct thread *thread);
/* Of a sampled thread: it was on CPU in all but a few of several samples. */
bool thread_is_spinning(const struct thread *thread);
/* Of a sampled thread: it had one stack in several samples, and is not known to have left it. */
bool thread_is_stuck(const struct thread *thread);
/* What is kept of one that is not selected. */
struct thread thread_without_frames(const struct thread *thread);

/* These snapshots, and then each other process that any of them has followed, once. */
snapshot_list snapshots_with_followed(struct arena *arena, struct snapshot *const *snapshots,
                                      size_t count);

/* NULL when it has no such thread, selected or not. */
struct thread *snapshot_thread(const struct snapshot *snapshot, pid_t tid);

/* NULL when that thread runs no event loop. */
const struct loop *snapshot_loop(const struct snapshot *snapshot, pid_t tid);

/* NULL when it names no such process. */
const struct peer *snapshot_peer(const struct snapshot *snapshot, pid_t pid);

/* 0 until there are two samples. */
double sampling_achieved_rate(const struct sampling *sampling);

void snapshot_remark(remark_array *remarks, struct arena *arena, const char *code,
                     const char *format, ...) PRINTF_LIKE(4);

#endif
