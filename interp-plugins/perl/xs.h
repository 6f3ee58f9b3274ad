/* XS subs have a native frame and no context, so their names come from the function's address. */
#ifndef PERL_XS_H
#define PERL_XS_H

#include "perl/thread.h"

/* Sets xs_name of the native frames that are XS subs. */
void perl_xs_find(struct perl_thread *thread);

#endif
