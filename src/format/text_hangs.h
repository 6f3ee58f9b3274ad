/* Why a process hangs: the conclusions at the top of the text. */
#ifndef FORMAT_TEXT_HANGS_H
#define FORMAT_TEXT_HANGS_H

#include "format/pen.h"

/* The deadlocks; then who else is held up, and by whom; then the processes to look at next. */
void text_print_hangs(const struct pen *pen, const struct snapshot *snapshot);

#endif
