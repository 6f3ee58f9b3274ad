/* Hands a thread's Perl frames to the host. */
#ifndef PERL_REPORT_H
#define PERL_REPORT_H

#include "perl/thread.h"

/* False when the host will take the snapshot again. */
bool perl_report_thread(struct perl_thread *thread);

#endif
