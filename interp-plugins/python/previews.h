/*
 * Reading a sleeper's frames before the hold. They stay as they are, and keep their code objects
 * alive: Python refuses to clear or resume a frame that is executing. The thread's state may be
 * freed or lent to another thread, which the hold checks.
 */
#ifndef PYTHON_PREVIEWS_H
#define PYTHON_PREVIEWS_H

#include "threads.h"

/* NULL unless the thread has one state, whose frames are on its stack. */
struct py_thread *py_preview_state(struct python *py, const struct pps_thread *sleeper);

/* In the hold: when such a state is met in its interpreter's list, and when all are read. */
void py_confirm_preview(const struct python *py, struct py_thread *state,
                        const struct py_interpreter *interpreter);
bool py_previews_are_confirmed(const struct python *py);

#endif
