/* Which frames people are shown, and which of those repeat. */
#ifndef SNAPSHOT_VIEW_H
#define SNAPSHOT_VIEW_H

#include "snapshot/snapshot.h"

enum frame_view { VIEW_MERGED, VIEW_ALL, VIEW_SCRIPT, VIEW_NATIVE };

frame_array view_select(struct arena *arena, const frame_array *frames, enum frame_view view);

/* The first `period` frames occur `count` times in a row. */
struct recursion {
    size_t period;
    size_t count;
};

/* The recursion that starts at frames[0] and is worth folding; {1, 1} when there is none. */
struct recursion view_find_recursion(const struct frame *const *frames, size_t count);

#endif
