/* Greenlets: coroutines that take turns on one C stack. */
#ifndef PYTHON_GREENLETS_H
#define PYTHON_GREENLETS_H

#include "suspended.h"

/* The greenlets of one interpreter that have been found so far. */
struct py_greenlets {
    const struct py_interpreter *interpreter;
    struct py_task *suspended;
    bool is_partial;
};

/* Among that many of the newest objects, or all for SIZE_MAX. It may be called again for more. */
void py_find_greenlets(struct python *py, struct py_greenlets *found, size_t limit);
/* Its parent and its thread's main greenlet, which are among the oldest objects. */
void py_find_relatives(struct python *py, struct py_greenlets *found, uint64_t greenlet);
/* Warns if any may be missing. */
void py_find_all_greenlets(struct python *py, struct py_greenlets *found);
/* NULL unless it has been found. */
struct py_task *py_greenlet_at(const struct python *py, uint64_t greenlet);

bool py_greenlet_is_suspended(struct python *py, uint64_t greenlet);
bool py_greenlet_is_child(struct python *py, uint64_t greenlet, uint64_t parent);

bool py_has_greenlet_frame(const struct pps_thread *thread);
/* If the thread runs a greenlet, ends its native stack where that began. */
void py_end_stack_at_greenlet(struct python *py, const struct py_thread *innermost);

#endif
