/* Whether a thread was caught in code that pushes or pops a context, going by its native frames. */
#ifndef PERL_MOMENTS_H
#define PERL_MOMENTS_H

#include "perl/thread.h"

bool perl_may_be_entering_eval(const struct perl_thread *thread);

/* An op that pushes a context of any type, as of 5.30. This searches the table of ops. */
bool perl_runs_pushing_op(const struct perl_thread *thread);

/* Whether the code that runs in that frame has thrown. False where ops point to their parents, and
 * so show which sub a statement is in. */
bool perl_may_be_unwinding(const struct perl_thread *thread, size_t anchor);

/* Old releases pop a context before they go back to the statement that it was called from. */
bool perl_may_have_stale_line(const struct perl_thread *thread,
                              const struct perl_interpreter *interpreter);

#endif
