/* The samples of one process, summed up as one snapshot whose threads have counted stacks. */
#ifndef AGGREGATE_PROFILE_H
#define AGGREGATE_PROFILE_H

#include "snapshot/view.h"

struct profile *profile_create(enum frame_view view);
void profile_destroy(struct profile *profile);

void profile_add(struct profile *profile, const struct snapshot *sample);

/* Ends the adding, of which there has to have been some. The last sample may be NULL; it
 * contributes what only holds for a moment, such as waits, and has to last as long as the result.
 * The caller fills in `sampling`, but for its task_stacks, and may add from profile_arena(). */
struct snapshot *profile_finish(struct profile *profile, const struct snapshot *last);
struct arena *profile_arena(struct profile *profile);

/* Counts the stacks of a result again, in a view that may show less than it was made with.
 * The profile has to be new. */
struct snapshot profile_recount(struct profile *profile, const struct snapshot *result);

#endif
