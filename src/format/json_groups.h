#ifndef FORMAT_JSON_GROUPS_H
#define FORMAT_JSON_GROUPS_H

#include "aggregate/groups.h"

#include <stdio.h>

/* One object on one line, as pyperlstack-json(5) describes it. */
void json_print_groups(FILE *stream, const struct groups *groups);

#endif
