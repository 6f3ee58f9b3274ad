/* The JVM's list of the threads that can run Java. Those of the collector are not in it. */
#ifndef JVM_THREADS_H
#define JVM_THREADS_H

#include "jvm/stack.h"

struct jvm_thread {
    uint64_t address; /* of the JavaThread */
    uint64_t os_thread;
    int32_t inner_tid;
    struct pps_range stack_range;
    const struct pps_thread *native; /* NULL if the host has none such */
    const struct jvm_stack *stack;   /* see jvm_stack_of() */
    const struct jvm_run *last_run;  /* that step() has crossed */
};

struct jvm_threads {
    struct jvm_thread *items; /* oldest first */
    size_t count;
    bool is_damaged;
};

/* For walk(). With PPS_WANT_ONE_THREAD, the others may be left out. */
struct jvm_threads jvm_read_threads(const struct jvm *jvm);

/* For step(): by an address on its stack. NULL if there is none. */
struct jvm_thread *jvm_thread_with_stack(const struct jvm *jvm, uint64_t address);

/* The state is named as in the JVM's tables: "_thread_blocked". */
bool jvm_thread_is_in(const struct jvm *jvm, const struct jvm_thread *thread, const char *state);

#endif
