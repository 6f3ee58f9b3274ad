#ifndef FORMAT_TEXT_H
#define FORMAT_TEXT_H

#include "format/pen.h"

void text_print_snapshot(const struct pen *pen, const struct snapshot *snapshot);

#endif
