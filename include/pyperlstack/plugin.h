/*
 * The interface between pyperlstack and a runtime plugin; see also pyperlstack-plugin(3).
 *
 * A plugin is a shared object that defines one descriptor with PPS_PLUGIN(). It is loaded at the
 * start or, if it has PPS_LANDMARKS(), when a target first has one of them. For each target:
 *
 *     probe()    before the first snapshot, and whenever the target's libraries have changed, even
 *                while it is held; once more before the snapshot after either of those; and
 *                before each one while any runtime is unreadable. It starts afresh every time.
 *     step()     and step_first(), for native frames, as each thread is unwound: a sleeping thread
 *                while the target still runs, any other while it is held, some of them twice, and
 *                within any plugin's unwind_from() or unwind_task()
 *     preview()  for some sleeping threads, each once it is unwound, while the target still runs
 *     walk()     while the target is held, after all threads are unwound
 *     finish()   once per snapshot, after the target is released
 *
 * A snapshot takes up to four attempts, each with its steps and its walk(). All that a discarded
 * attempt has reported or allocated PPS_FOR_SNAPSHOT is gone, and only the last gets a finish().
 * Callbacks run one at a time, but not all on one thread, and those of several targets take turns.
 *
 * Each plugin has a share of the time, after which its reads fail. A probe(), walk() or finish()
 * gets half of what is left, or all of it if no plugin follows. A plugin's steps have one share
 * together, and a new, shorter one when the hold begins; to overrun either costs it its walk() too.
 *
 * A plugin only reads, and only through the host: it makes no system call, and cannot tell a
 * process from a core file. All that it reads is untrusted. It keeps no writable global state.
 *
 * Growth: structures gain members only at their end, and the host allocates all but the
 * descriptor, so a plugin keeps working with later hosts of the same PPS_ABI_VERSION.
 */
#ifndef PYPERLSTACK_PLUGIN_H
#define PYPERLSTACK_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PPS_ABI_VERSION 1

#define PPS_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* ---- What a plugin is shown ---- */

/* Registers go by their DWARF numbers. */
#if defined(__x86_64__)
enum { PPS_REG_FP = 6, PPS_REG_SP = 7, PPS_REG_PC = 16, PPS_REG_COUNT = 17 };
#elif defined(__aarch64__)
enum { PPS_REG_FP = 29, PPS_REG_LR = 30, PPS_REG_SP = 31, PPS_REG_PC = 32, PPS_REG_COUNT = 33 };
#else
#error "pyperlstack supports x86-64 and aarch64"
#endif

struct pps_registers {
    uint64_t known; /* bit N is set when value[N] is valid */
    uint64_t value[PPS_REG_COUNT];
};

static inline bool pps_register_known(const struct pps_registers *registers, unsigned number)
{
    return (registers->known >> number) & 1U;
}

static inline void pps_register_set(struct pps_registers *registers, unsigned number,
                                    uint64_t value)
{
    registers->value[number] = value;
    registers->known |= UINT64_C(1) << number;
}

/* A loaded ELF file. The pointer is valid until the next probe(). */
struct pps_module {
    const char *path; /* as the target names it */
    const char *name; /* the last component of the path */
    uint64_t start;   /* where its ELF header is mapped */
    uint64_t end;     /* the end of its last file-backed mapping */
    bool is_program;  /* the main executable */
};

enum { PPS_MAP_READ = 1, PPS_MAP_WRITE = 2, PPS_MAP_EXECUTE = 4 };

/* The pointer is valid until the callback that got it returns. */
struct pps_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    const struct pps_module *module; /* NULL unless it maps part of a module's file */
    uint32_t access;                 /* PPS_MAP_* */
};

struct pps_symbol {
    const char *name; /* not demangled */
    uint64_t address; /* in the target */
    uint64_t size;
};

enum {
    /* pc is the next instruction to run, not a return address: the innermost frame, or one that
     * a signal interrupted. */
    PPS_NATIVE_INTERRUPTED = 1,
    /* The kernel's return path from a signal handler. Its caller may be on another stack. */
    PPS_NATIVE_SIGNAL = 2,
};

struct pps_native_frame {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp;                     /* 0 when unknown */
    uint64_t stack_end;              /* the frame owns [sp, stack_end); sp when unknown */
    uint64_t function_start;         /* from the unwind tables, stripped or not; 0 without them */
    const struct pps_module *module; /* NULL in generated code */
    const struct pps_registers *registers; /* NULL unless PPS_NATIVE_INTERRUPTED */
    uint32_t flags;                        /* PPS_NATIVE_* */
    const struct pps_registers *preserved; /* in any frame: those that unwinding recovered */
    uint64_t function_end;                 /* 0 when function_start is */
};

enum { PPS_NO_SYSCALL = -1, PPS_SYSCALL_ARGUMENTS = 6 };

/* In a core from aarch64, the first argument of a call that the dump made fail with EINTR. */
#define PPS_ARGUMENT_LOST UINT64_MAX

struct pps_thread {
    int32_t tid;             /* as pyperlstack sees it */
    int32_t inner_tid;       /* as the target sees it, in its own pid namespace */
    uint64_t thread_pointer; /* fs_base or tpidr_el0; 0 when unknown */
    int64_t syscall;         /* the call that it is blocked in, or PPS_NO_SYSCALL */
    uint64_t syscall_arguments[PPS_SYSCALL_ARGUMENTS];
    const struct pps_native_frame *const *frames; /* innermost first */
    size_t frame_count;
    bool complete; /* the native walk reached the outermost frame */
    bool selected; /* false: its stack is not wanted and not unwound, but it may own a lock */
    bool is_main;  /* the one that the process began with; never set by a host of release 0.1 */
};

/* ---- What a plugin reports ----
 * Strings are NUL-terminated, should be UTF-8 (other bytes are escaped), and must stay valid until
 * finish() returns: use literals or the host's memory. Members left zero do not apply. */

enum {
    PPS_FRAME_INTERNAL = 1,    /* plumbing, hidden by --frames merged */
    PPS_FRAME_INLINED = 2,     /* compiled into the frame that follows it */
    PPS_FRAME_APPROXIMATE = 4, /* the function is right; the position may be off */
    PPS_FRAME_UNDECODED = 8,   /* a frame is here but unreadable; makes the result incomplete */
    /* The line is enough to tell the place: the column splits no group, and is left out of text
     * that does not quote the line. */
    PPS_FRAME_BY_LINE = 16,
    PPS_FRAME_LIBRARY = 32, /* not the user's own code, so a finding points past it */
    /* It was called for the failure that add_death() reports, whose signature begins past it. */
    PPS_FRAME_HANDLER = 64,
};

struct pps_frame {
    const char *kind; /* preset to the plugin's name */
    const char *function;
    const char *file;
    uint32_t line;
    uint32_t column; /* from 1 */
    uint32_t flags;  /* PPS_FRAME_* */
    const char *tier;
    const char *detail;        /* a few words shown beside it: the current op, a pattern */
    const char *interpreter;   /* which one, when the process has several */
    const char *source_line;   /* for PPS_WANT_SOURCE; when NULL the host reads it from the file */
    const char *original_file; /* the position before transpiling, from a source map */
    uint32_t original_line;
    uint32_t original_column;
    const char *original_source_line; /* for PPS_WANT_SOURCE; when NULL the host reads the file */
    const char *qualified; /* what text shows in place of function: "Pool.acquire", "new Pool" */
};

enum pps_owner_state {
    PPS_OWNER_UNKNOWN, /* or there is no such thing, as for a queue */
    PPS_OWNER_THREAD,  /* owner is set */
    PPS_OWNER_EXITED,  /* on record, but no such thread runs any more */
    PPS_OWNER_FORKED,  /* a thread of the parent, which fork() did not copy */
};

/* Who can end a wait, besides its owner and its parties. */
enum pps_others {
    PPS_OTHERS_UNSAID,  /* nobody if it has any of those; else whoever can end the system call */
    PPS_OTHERS_PROCESS, /* any thread of this process */
    PPS_OTHERS_ANYONE,
};

enum {
    PPS_WAIT_ALL = 1,  /* it takes all of the parties to end it, rather than any one */
    PPS_WAIT_IDLE = 2, /* this is where a worker or a loop rests when there is no work */
    /* Somebody owes it an end: it is for a result or a release, and not for news that may never
     * come, as a signal handler might bring. */
    PPS_WAIT_OWED = 4,
    PPS_WAIT_SLICED = 8,     /* the system call's timeout only makes it look again */
    PPS_WAIT_UNGUARDED = 16, /* a lock that others than its owner can release */
};

/* What a thread or a task waits for, in the runtime's terms. It overrides what the host makes of
 * the system call. A plugin reports what is there, and leaves the verdicts to the host. */
struct pps_wait {
    const char *kind;   /* for programs: "gil", "lock", "rlock", "join", "queue", ... */
    const char *object; /* for people, to follow "waits for": "the GIL", "an RLock" */
    uint64_t address;   /* of the object */
    enum pps_owner_state owner_state;
    const struct pps_thread *owner;
    const char *taken_file; /* where the owner took it */
    uint32_t taken_line;
    bool inferred; /* the owner was deduced, not read from a record */
    bool timed;    /* the wait ends by itself */

    const char *relation; /* of the parties to the object: "run by"; "held by" when NULL */
    /* Of the object: "empty, with 1 unfinished task". For a "file-lock" with no party it is the
     * file's path, and the host looks for the holders. */
    const char *contents;
    const char *caveat; /* why it might end although no party moves */
    enum pps_others others;
    uint32_t flags; /* PPS_WAIT_* */
};

/* Who can end a wait. Set one member. A task or a resource that is not reported counts as free. */
struct pps_party {
    const struct pps_thread *thread;
    uint64_t task;
    uint64_t resource;
    int32_t pid; /* another process, as the target knows it */
};

/* Something that parties wait for, with a life of its own: a pool, a future. */
struct pps_resource {
    const char *kind;      /* for programs. The parties of a "pool" are its workers or users. */
    const char *name;      /* for people: "the ThreadPoolExecutor \"render\"" */
    uint32_t size;         /* how many a pool serves at a time */
    uint32_t queued;       /* how many wait for it, counting work that has not begun */
    struct pps_wait *wait; /* what it takes to be had, from new_wait(); NULL if it can be had now */

    /* The parties are processes that accept from a listener which they have from their parent. If
     * that is a Unix socket, the host raises `queued` to the number of connections waiting there.
     */
    bool shares_listener;
    bool only_if_queued; /* otherwise it is left out, and its parties are not looked at */
};

/* One piece of work that has not returned: a call of a builtin, a turn of an event loop. It is of
 * interest if it lasts, which since_ns or a later look at its witnesses tells the host. */
struct pps_spell {
    const char *what;  /* for people, to follow "in": "re.Pattern.match" */
    uint64_t since_ns; /* by the target's CLOCK_MONOTONIC; 0 when unknown */
};

struct pps_loop {
    const char *name;  /* for people: "the asyncio loop" */
    const char *task;  /* the name of the one that is running */
    uint32_t held_up;  /* how many other tasks cannot run until that one yields */
    uint32_t queued;   /* requests that wait for the loop's pool of threads */
    uint32_t unlisted; /* handles beyond those that were added */

    bool may_block;   /* it serves nobody, so a long turn does no harm */
    bool hides_tasks; /* PPS_WANT_TASKS might show calls that it has suspended */
    /* In bytes, of a heap of its own. It runs out of memory when the old part is full. */
    uint64_t heap_used, heap_limit, old_used, old_limit;
};

/* Something that an event loop has open. */
struct pps_handle {
    const char *type; /* "tcp", "pipe", "timer", "process", ... */
    bool keeps_alive;
    int32_t fd;  /* preset to -1 */
    int32_t pid; /* as the target knows it */
    const char *callback;
    bool has_due;
    int64_t due_ms; /* from now; negative when it is overdue */

    uint64_t due_ns;      /* by the target's CLOCK_MONOTONIC; it corrects due_ms where it can */
    uint32_t interval_ms; /* of a timer that repeats */
    /* Its file and line are where the callback is defined. It may be filled in until finish()
     * returns. */
    const struct pps_frame *definition;
    const char *what; /* for people, where the type does not say it: "a worker thread" */
    const char *path;
    const char *operation; /* makes it a request, which ends by itself: "open", "connect" */
    bool is_queued;        /* a request that waits for a thread */
    bool is_listening;
    bool is_paused;     /* a stream that could be read, and is not */
    uint64_t unwritten; /* bytes that the kernel has not taken yet */
};

/* Why the process of a core died, as the runtime has it on record. */
struct pps_death {
    const char *kind; /* "exception", "fatal-error", "out-of-memory"; NULL leaves it to the host */
    const char *message;
    const char *context; /* a line for below it: "while handling KeyError: 'id'" */
    /* With a kind: what the signature has in place of the thread's frames, where those do not tell
     * one such death from another, or differ from run to run. */
    const char *origin;
};

/* A run of frames, innermost first: a segment of a thread's stack, or a suspended task. */
struct pps_stack;

/* ---- The host's services ---- */

/* The host frees all memory. */
enum pps_lifetime {
    PPS_FOR_SNAPSHOT, /* until finish() returns */
    PPS_FOR_TARGET,   /* until the next probe(), so across samples */
};

enum {
    PPS_WANT_LOCALS = 1,
    PPS_WANT_SOURCE = 2,
    PPS_WANT_TASKS = 4,
    PPS_WANT_STACKS_ONLY = 8, /* more samples follow, so no finding is made of this one */
    PPS_WANT_DEATH = 16,      /* a signal has killed the target, and thread 0 got it */
    /* A system call is being traced. Thread 0 makes it, the others are not shown and run on, and
     * only its frames and the flag "helper" are used. */
    PPS_WANT_ONE_THREAD = 32,
};

/* Return false to stop. */
typedef bool pps_symbol_visitor(void *context, const struct pps_symbol *symbol);

struct pps_host {
    uint32_t size;  /* of this structure, to tell whether a later member is there */
    uint32_t wants; /* PPS_WANT_* */

    /* Memory. Reads are cached by page and cheap. A read succeeds whole or fails: what is missing
     * never reads as zeros. Every read fails once the plugin's share of the time is spent. */
    bool (*read)(struct pps_host *host, uint64_t address, void *buffer, size_t size);
    /* NULL when unreadable or not terminated within limit bytes. Lives PPS_FOR_SNAPSHOT. */
    const char *(*read_string)(struct pps_host *host, uint64_t address, size_t limit);
    /* The mapping that holds the address, or NULL. */
    const struct pps_mapping *(*mapping_at)(struct pps_host *host, uint64_t address);
    /* In address order; NULL past the last. */
    const struct pps_mapping *(*mapping)(struct pps_host *host, size_t index);

    /* Modules and symbols. The program comes first; NULL past the last. */
    const struct pps_module *(*module)(struct pps_host *host, size_t index);
    /* Searches what every module exports, by hash. Returns the first that defines it, or NULL. */
    const struct pps_module *(*find_export)(struct pps_host *host, const char *name,
                                            struct pps_symbol *symbol);
    /* Searches one module: its exports, then (one linear pass) its local symbols. */
    bool (*find_symbol)(struct pps_host *host, const struct pps_module *module, const char *name,
                        struct pps_symbol *symbol);
    /* One pass over a module's exports, or over all its symbols, where a name may come twice. */
    void (*each_symbol)(struct pps_host *host, const struct pps_module *module, const char *prefix,
                        bool exports_only, pps_symbol_visitor *visit, void *context);
    /* The function that covers the address, also in a second mapping of a module's code. Each new
     * address costs a pass over the module's symbols, so prefer finish() to walk(): by then the
     * native frames' instructions (pc, less 1 for a return address) are already looked up. */
    bool (*symbol_at)(struct pps_host *host, uint64_t address, struct pps_symbol *symbol);
    /* Where a module has no section headers, as when it is read from memory, ".rodata",
     * ".data.rel.ro", ".data" and ".bss" give the part of a segment that includes that section. */
    bool (*find_section)(struct pps_host *host, const struct pps_module *module, const char *name,
                         struct pps_symbol *section);
    /* A regular file as the target sees it and its user may read it, NUL-terminated; NULL when it
     * cannot be had or exceeds limit bytes. Not for use while the target is held. */
    const char *(*read_file)(struct pps_host *host, const char *path, size_t limit, size_t *size);

    /* Working memory: zeroed, and never NULL. */
    void *(*allocate)(struct pps_host *host, enum pps_lifetime lifetime, size_t size);
    const char *(*format)(struct pps_host *host, enum pps_lifetime lifetime, const char *format,
                          ...)PPS_PRINTF(3);
    /* A cell of a hash table, NULL until stored to, that stays where it is. Any address of the
     * plugin's own names the table. For caches, and to notice cycles. */
    void **(*cell)(struct pps_host *host, enum pps_lifetime lifetime, const void *table,
                   uint64_t key);

    /* Threads, in walk() and finish(); NULL past the last. */
    const struct pps_thread *(*thread)(struct pps_host *host, size_t index);
    void (*name_thread)(struct pps_host *host, const struct pps_thread *thread, const char *name);
    /* "holds-gil", "waits-gil", "gc", "idle", ...; the text spells out "holds-" and "waits-". */
    /* The host acts on "helper", for an idle thread of the runtime's own that text folds away, and
     * on "exiting", for one that has finished the program and is shutting it down. */
    void (*flag_thread)(struct pps_host *host, const struct pps_thread *thread, const char *flag);
    /* A zeroed record to fill in. */
    struct pps_wait *(*add_wait)(struct pps_host *host, const struct pps_thread *thread);

    /* Marks thread->frames[index] as the runtime's plumbing. */
    void (*hide_native)(struct pps_host *host, const struct pps_thread *thread, size_t index);
    /* Names thread->frames[index], where no symbol does. */
    void (*name_native)(struct pps_host *host, const struct pps_thread *thread, size_t index,
                        const char *function);

    /* Segments. Each is printed just above (as called by) the native frame it is anchored to, given
     * by its index or by an address in its part of the stack. Report them innermost first. One
     * whose address lies in no frame is printed apart and labelled, like an unplaced one. */
    struct pps_stack *(*segment_at_frame)(struct pps_host *host, const struct pps_thread *thread,
                                          size_t index);
    struct pps_stack *(*segment_at_address)(struct pps_host *host, const struct pps_thread *thread,
                                            uint64_t stack_address);
    struct pps_stack *(*segment_unplaced)(struct pps_host *host, const struct pps_thread *thread);
    /* A suspended task: each for PPS_WANT_TASKS, and otherwise those that a hang may be about. The
     * id, usually its address, tells it from others. */
    struct pps_stack *(*add_task)(struct pps_host *host, uint64_t id, const char *name);
    void (*add_awaiter)(struct pps_host *host, struct pps_stack *task, uint64_t awaiter_id);

    /* Appends the next outer frame, which may be filled in until finish() returns. NULL at the
     * frame limit, which the host reports: stop walking that thread or task. */
    struct pps_frame *(*add_frame)(struct pps_host *host, struct pps_stack *stack);
    void (*add_local)(struct pps_host *host, struct pps_frame *frame, const char *name,
                      const char *value, bool is_argument);

    /* Something is missing or in doubt: the exit status becomes 1. The code is for programs, such
     * as "python-layout". Repeats are dropped. */
    void (*warn)(struct pps_host *host, const char *code, const char *format, ...) PPS_PRINTF(3);
    /* A hint that leaves the result complete. */
    void (*note)(struct pps_host *host, const char *code, const char *format, ...) PPS_PRINTF(3);
    /* In walk(): the target was caught in mid-update. True when the host will discard this
     * snapshot and take another; false when it cannot, so report what can be had and flag it. */
    bool (*retry)(struct pps_host *host);

    /* A return address as a stack or the link register holds it, less any signature. */
    uint64_t (*return_address)(struct pps_host *host, uint64_t stored);

    /* Like add_frame(), but it appends a frame of this snapshot once more, to any stack, which is
     * far cheaper for a recursion or a pool of threads. False at the frame limit. */
    bool (*repeat_frame)(struct pps_host *host, struct pps_stack *stack, struct pps_frame *frame);

    /* In walk(): thread->frames[index] is the outermost frame, as at the base of a coroutine's own
     * stack. What was unwound beyond it is dropped, and the stack counts as complete. */
    void (*end_stack)(struct pps_host *host, const struct pps_thread *thread, size_t index);
    /* In walk(), before the thread has any segment: keeps its first `kept` frames, and unwinds the
     * rest from these registers, whose pc is a return address. */
    void (*unwind_from)(struct pps_host *host, const struct pps_thread *thread, size_t kept,
                        const struct pps_registers *registers);
    /* In walk(): gives a task that has a native stack of its own the frames that these registers
     * lead to. The result is no thread, but takes the task's segments as a thread would. */
    const struct pps_thread *(*unwind_task)(struct pps_host *host, struct pps_stack *task,
                                            const struct pps_registers *registers);
    /* Whether a call precedes the address. *callee is 0 unless the instruction tells it. */
    bool (*follows_call)(struct pps_host *host, uint64_t return_address, uint64_t *callee);

    /* A zeroed wait that is nobody's yet, for a task or a resource. */
    struct pps_wait *(*new_wait)(struct pps_host *host);
    void (*set_task_wait)(struct pps_host *host, struct pps_stack *task, struct pps_wait *wait);
    void (*add_party)(struct pps_host *host, struct pps_wait *wait, const struct pps_party *party);
    /* A line for below any finding about the wait: a suspect, or what to do next. */
    void (*add_hint)(struct pps_host *host, struct pps_wait *wait, const char *format, ...)
        PPS_PRINTF(3);
    /* A zeroed record to fill in; NULL if there is one with that id already. */
    struct pps_resource *(*add_resource)(struct pps_host *host, uint64_t id);

    struct pps_loop *(*add_loop)(struct pps_host *host, const struct pps_thread *thread);
    struct pps_handle *(*add_handle)(struct pps_host *host, struct pps_loop *loop);

    /* The callback that a loop is in or, without a loop, the call that a thread is running. */
    struct pps_spell *(*add_spell)(struct pps_host *host, const struct pps_thread *thread,
                                   struct pps_loop *loop);
    /* In walk(): up to 512 bytes that stay as they are for as long as the spell lasts. */
    void (*add_witness)(struct pps_host *host, struct pps_spell *spell, uint64_t address,
                        size_t size);

    /* The signal's handler is the runtime's own, and does no work for the program. */
    void (*discount_handler)(struct pps_host *host, int signal);
    /* In bytes; 0 when unknown. */
    void (*report_heap)(struct pps_host *host, uint64_t used, uint64_t limit);
    /* A zeroed record to fill in. It is dropped unless the target has died. */
    struct pps_death *(*add_death)(struct pps_host *host);

    /* The oldest write of a handle with unwritten bytes. Its witnesses change as it advances. */
    struct pps_spell *(*add_stall)(struct pps_host *host, struct pps_handle *handle);

    /* In finish(): drops the cached pages, so that reads show the target as it is by now. */
    void (*read_afresh)(struct pps_host *host);
    /* To be put around a search through a heap: what it reads stays out of a saved core. */
    void (*set_searching)(struct pps_host *host, bool is_searching);

    /* In walk(): the time, in seconds since 1970; 0 for a core. */
    uint64_t now;

    /* Like each_symbol() for exported variables of that size. The other names stay unread, which
     * in a large module is most of the time. */
    void (*each_variable)(struct pps_host *host, const struct pps_module *module,
                          const char *prefix, uint64_t size, pps_symbol_visitor *visit,
                          void *context);

    /* The target's CLOCK_MONOTONIC, in nanoseconds; 0 when unknown, as for a core. */
    uint64_t (*monotonic_now)(struct pps_host *host);
};

static inline bool pps_read_u64(struct pps_host *host, uint64_t address, uint64_t *value)
{
    return host->read(host, address, value, sizeof *value);
}

static inline bool pps_read_u32(struct pps_host *host, uint64_t address, uint32_t *value)
{
    return host->read(host, address, value, sizeof *value);
}

static inline bool pps_read_u16(struct pps_host *host, uint64_t address, uint16_t *value)
{
    return host->read(host, address, value, sizeof *value);
}

static inline bool pps_read_u8(struct pps_host *host, uint64_t address, uint8_t *value)
{
    return host->read(host, address, value, sizeof *value);
}

/* ---- The descriptor ---- */

enum pps_probe_result {
    PPS_ABSENT,
    PPS_READY,
    PPS_UNREADABLE, /* the runtime is there, but problem says why it cannot be walked */
};

struct pps_runtime {
    void *state;         /* handed to the other callbacks */
    const char *version; /* PPS_FOR_TARGET, like problem */
    const char *problem;
};

enum pps_step_result {
    PPS_STEP_DECLINED, /* not this runtime's code; the host tries the frame pointer */
    PPS_STEP_DONE,     /* caller holds at least PPS_REG_PC and PPS_REG_SP */
    PPS_STEP_LOST,     /* this runtime's code, with no way to its caller */
};

/* Spares C++ that lists only the earlier members a warning about a missing initializer. */
#if defined __cplusplus && __cplusplus >= 201402L
#define PPS_MAY_BE_LEFT_OUT = {}
#else
#define PPS_MAY_BE_LEFT_OUT
#endif

struct pps_plugin {
    uint32_t abi_version; /* PPS_ABI_VERSION */
    uint32_t size;        /* sizeof(struct pps_plugin) */
    const char *name;
    const char *versions; /* what it reads, for --list-plugins; may have several lines */

    enum pps_probe_result (*probe)(struct pps_host *host, struct pps_runtime *runtime);
    /* Optional. caller starts as a copy of the callee-saved registers. */
    enum pps_step_result (*step)(struct pps_host *host, void *state,
                                 const struct pps_native_frame *frame,
                                 const struct pps_registers *registers,
                                 struct pps_registers *caller);
    void (*walk)(struct pps_host *host, void *state);
    /* Optional: slow work on data that does not change, kept out of the target's pause. Reads
     * still work, but the target may have moved on. Every reporting service still works. */
    void (*finish)(struct pps_host *host, void *state);

    /* Optional: like step(), but offered every frame, before its unwind tables. */
    enum pps_step_result (*step_first)(struct pps_host *host, void *state,
                                       const struct pps_native_frame *frame,
                                       const struct pps_registers *registers,
                                       struct pps_registers *caller) PPS_MAY_BE_LEFT_OUT;

    /* PPS_WANT_LOCALS and PPS_WANT_TASKS, if it has nothing for them. The host tells the user. */
    uint32_t unanswered PPS_MAY_BE_LEFT_OUT;

    /* Optional: keeps work on a sleeping thread out of the pause. Other threads still run, so read
     * only what none of them can change or free, and report only this thread's segments. The host
     * discards the attempt if this thread runs before walk() is done, and retry() is sure to work
     * in that walk(). If cells are found empty there, the host has dropped the segments too. */
    void (*preview)(struct pps_host *host, void *state,
                    const struct pps_thread *sleeper) PPS_MAY_BE_LEFT_OUT;
};

/*
 * PPS_LANDMARKS(lua, "lua_newstate"); spares other targets the loading of the plugin. The host
 * reads these names, which spaces divide, from the file. It loads the plugin only for a target in
 * which any module exports one, or whose program has that ".section" or that "/part" in its name.
 * The first argument must be the name in the descriptor.
 */
#define PPS_NOTE_OWNER "pyperlstack"
#ifdef PPS_BUILT_IN
#define PPS_LANDMARKS(id, names) struct pps_landmarks_##id
#else
#define PPS_LANDMARKS(id, names)                                                                   \
    __attribute__((section(".note.pyperlstack"), used, aligned(4))) static const struct {          \
        uint32_t owner_size, text_size, abi_version;                                               \
        char owner[sizeof PPS_NOTE_OWNER], text[sizeof #id " " names];                             \
    } pps_landmarks = {sizeof PPS_NOTE_OWNER, sizeof #id " " names, PPS_ABI_VERSION,               \
                       PPS_NOTE_OWNER, #id " " names}
#endif

/* PPS_PLUGIN(lua) = {.abi_version = PPS_ABI_VERSION, ...}; */
#ifdef PPS_BUILT_IN
#define PPS_PLUGIN(id) const struct pps_plugin pps_plugin_##id
#else
/* Declared here so that it is exported from C++ too, and whatever the default visibility. */
extern __attribute__((visibility("default"))) const struct pps_plugin pps_plugin;
#define PPS_PLUGIN(id) const struct pps_plugin pps_plugin
#endif

#ifdef __cplusplus
}
#endif

#endif
