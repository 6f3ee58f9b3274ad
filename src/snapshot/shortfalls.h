#ifndef SNAPSHOT_SHORTFALLS_H
#define SNAPSHOT_SHORTFALLS_H

#include "snapshot/snapshot.h"

/* Adds one warning or note for each way in which the stacks are incomplete or in doubt. */
void snapshot_report_shortfalls(struct snapshot *snapshot, struct arena *arena);

/* The same again, in place of the earlier ones, after threads were taken out of a copy. */
void snapshot_revise_shortfalls(struct snapshot *snapshot, struct arena *arena);

#endif
