/* The JVM's list of the threads that can run Java. Those of the collector are not in it. */
#ifndef JVM_THREADS_H
#define JVM_THREADS_H

#include "jvm/frames.h"

struct jvm_thread {
    uint64_t address; /* of the JavaThread */
    uint64_t os_thread;
    struct pps_range stack_range;
    const struct jvm_run *last_run; /* that step() has crossed */

    /* For walk(). A crowd's pages outnumber the host's cache, so all this is read in one pass. */
    const struct pps_thread *native; /* NULL if the host has none such; then the rest is unread */
    int64_t state;
    struct jvm_link anchor;
    uint64_t pending_monitor, watched_monitor;
    uint64_t object;  /* its java.lang.Thread, or 0 */
    uint64_t mounted; /* the virtual thread that it carries, or 0 */
    const char *name; /* of the object, or NULL */
    bool has_been_woken;
    const struct jvm_stack *stack; /* see jvm_stack_of() */
};

struct jvm_threads {
    struct jvm_thread *items; /* oldest first */
    size_t count;
    bool is_damaged;
};

/* For walk(). With PPS_WANT_ONE_THREAD, the others may be left out. */
struct jvm_threads jvm_read_threads(const struct jvm *jvm);

/* For step(): by a frame of generated code. NULL if there is none. */
struct jvm_thread *jvm_thread_with_frame(const struct jvm *jvm,
                                         const struct pps_native_frame *frame);

/* Where it has last left Java. */
struct jvm_link jvm_anchor_of(const struct jvm *jvm, const struct jvm_thread *thread);

/* For walk(). The state is named as in the JVM's tables: "_thread_blocked". */
bool jvm_thread_is_in(const struct jvm *jvm, const struct jvm_thread *thread, const char *state);
/* Whether its wait matters. In a sample, most sleepers are not selected, and only repeated. */
bool jvm_is_examined(const struct jvm *jvm, const struct jvm_thread *thread);

#endif
