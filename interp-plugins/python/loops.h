/* The asyncio or uvloop loop that a thread runs, and the callback that it is in. */
#ifndef PYTHON_LOOPS_H
#define PYTHON_LOOPS_H

#include "threads.h"

struct py_loop {
    struct py_loop *next;
    const struct py_thread *state;
    uint64_t address;
    uint64_t main_task;       /* the one that it was started to complete, or 0 */
    uint64_t cancelled_tasks; /* a set, while asyncio.run() waits for them on its way out */
    struct pps_loop *report;
    struct pps_wait *rest; /* its thread's, while it is asleep */
    bool is_in_turn;
    bool is_asleep;  /* in its wait for events */
    bool has_timers; /* or may have */
    bool is_silent;  /* nothing is left that could wake it, other threads aside */
};

bool py_may_run_loop(const struct py_thread *state);
/* Reports the loop, but for its `held_up`. NULL if the thread runs none. */
struct py_loop *py_find_loop(struct python *py, const struct py_thread *state);

/* Whether the thread is blocked in a call by which a loop might wait for events. */
bool py_may_poll(const struct pps_thread *thread);
struct pps_wait *py_report_resting_loop(struct python *py, const struct pps_thread *thread,
                                        const char *name);
/* Adds the loop's turn, named after the call that the thread is in. */
struct pps_spell *py_add_turn(struct python *py, const struct py_thread *state,
                              struct pps_loop *loop);

#endif
