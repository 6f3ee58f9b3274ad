/* Whether a thread was caught in code that pushes or pops a context, going by its native frames. */
#ifndef PERL_MOMENTS_H
#define PERL_MOMENTS_H

#include "perl/thread.h"

bool perl_may_be_entering_eval(const struct perl_thread *thread);

/* An op that pushes a context of any type, as of 5.30. This searches the table of ops. */
bool perl_runs_pushing_op(const struct perl_thread *thread);

/* Old releases pop a context before they go back to the statement that it was called from. */
bool perl_may_have_stale_line(const struct perl_thread *thread,
                              const struct perl_interpreter *interpreter);

#endif
