/* Reports frames, and says where a thread's belong among its native ones. */
#ifndef PYTHON_STACKS_H
#define PYTHON_STACKS_H

#include "threads.h"

/* False when the host wants no more. */
bool py_report_frame(struct python *py, struct pps_stack *stack, const struct py_frame *frame,
                     const struct py_interpreter *interpreter);
void py_report_unreadable(const struct python *py, struct pps_stack *stack);

/* Puts right, or marks as broken, a chain of frames that Python has left in pieces for a moment. */
void py_mend_stack(struct python *py, struct py_thread *state);
bool py_stack_may_need_mending(const struct python *py, const struct py_thread *state);

/* Whether the thread was caught between two states, so that another try may do better. */
bool py_stack_is_torn(const struct python *py, const struct pps_thread *thread);

void py_report_stack(struct python *py, const struct pps_thread *thread);

#endif
