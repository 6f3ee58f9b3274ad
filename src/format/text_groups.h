#ifndef FORMAT_TEXT_GROUPS_H
#define FORMAT_TEXT_GROUPS_H

#include "aggregate/groups.h"
#include "format/pen.h"

void text_print_groups(const struct pen *pen, const struct groups *groups);

#endif
