/* Choosing threads from a snapshot that has been taken. */
#ifndef RUN_SELECTION_H
#define RUN_SELECTION_H

#include "capture/request.h"
#include "snapshot/snapshot.h"

/* Each gives the snapshot with only some threads, and without the warnings about the others. The
 * result refers to the original. With no patterns or ranges, every thread is kept. */
struct snapshot select_by_name(struct arena *arena, const struct snapshot *snapshot,
                               const string_array *patterns);
struct snapshot select_by_id(struct arena *arena, const struct snapshot *snapshot,
                             const struct thread_selection *selection);

#endif
