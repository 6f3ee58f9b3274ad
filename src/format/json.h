#ifndef FORMAT_JSON_H
#define FORMAT_JSON_H

#include "snapshot/snapshot.h"

#include <stdio.h>

/* The flags of a frame that have a key of their own; the list ends with a NULL key. */
extern const struct frame_flag_key {
    const char *key;
    enum frame_flag flag;
} frame_flag_keys[];

/* One object on one line, as pyperlstack-json(5) describes it. */
void json_print_snapshot(FILE *stream, const struct snapshot *snapshot);

#endif
