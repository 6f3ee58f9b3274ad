/* Keeping parts of a snapshot beyond its life. */
#ifndef SNAPSHOT_COPY_H
#define SNAPSHOT_COPY_H

#include "base/table.h"
#include "snapshot/snapshot.h"

/* NULL stays NULL. */
struct wait *wait_copy(struct arena *arena, const struct wait *wait);

string_array texts_copy(struct arena *arena, const string_array *texts);

/* Copies once each frame that stacks share. */
struct frame_copier {
    struct arena *arena;
    struct arena *scratch;
    struct table copies;
};

frame_array frames_copy(struct frame_copier *copier, const frame_array *frames);

/* Adds those that it lacks, in whichever words. */
void findings_merge(struct arena *arena, finding_array *findings, const finding_array *more);

/* What it says about the process as a whole: all but its modules, threads and tasks. */
struct snapshot *snapshot_copy_outline(struct arena *arena, const struct snapshot *snapshot);

#endif
