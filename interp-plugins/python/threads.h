/* Interpreters and thread states, and which of the kernel's threads each runs on. */
#ifndef PYTHON_THREADS_H
#define PYTHON_THREADS_H

#include "frame.h"

struct py_interpreter {
    struct py_interpreter *next; /* the main interpreter is last */
    uint64_t address;
    const char *label; /* NULL when it is the only one */
    bool has_unknown_collector;
};

struct py_thread {
    struct py_thread *next;
    struct py_thread *outer; /* the next state with frames on the same thread */
    const struct py_interpreter *interpreter;
    const struct pps_thread *thread; /* NULL when that is gone */
    uint64_t address;
    uint64_t ident;
    struct py_frames frames;

    /* Of a sleeper's state that was read before the hold. */
    uint64_t previewed_top; /* py_top_of() then; 0 once the hold has found the same */
    bool is_done;           /* its frames are reported, and it runs no loop */
};

/* In place of the address of a thread's state. */
enum { PY_SEVERAL_STATES = 1 };

/* Lets a state with a thread be found by both. */
void py_add_state(const struct python *py, struct py_thread *state);

/* Fills in py->interpreters and py->threads. False when a list breaks off, or belies a
 * preview. */
bool py_read_threads(struct python *py);

/* These return NULL when there is none. */
struct py_thread *py_state_at(const struct python *py, uint64_t address);
struct py_thread *py_innermost_state(const struct python *py, const struct pps_thread *thread);
const struct pps_thread *py_thread_with_ident(const struct python *py, uint64_t ident);

/* An entry of sys.modules, or 0. */
uint64_t py_find_module(struct python *py, const struct py_interpreter *interpreter,
                        const char *name);

/* One of the few outermost frames, where a thread's own function is, or NULL. */
const struct py_frame *py_base_frame(const struct py_thread *state, const char *file_ending,
                                     const char *function);

/* Whether the code uses the name, for a global or an attribute. The name must be a literal. */
bool py_code_mentions(struct python *py, const struct py_code *code, const char *name);

/* An attribute of a class in threading, which Python 2 names _Class__name. */
uint64_t py_private_attribute(struct python *py, uint64_t object, const char *class_name,
                              const char *name);

void py_name_threads(struct python *py);

#endif
