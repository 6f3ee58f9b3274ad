/* The cores of a run that may save several: FILE, FILE.2, FILE.3 and so on. */
#ifndef RUN_CORES_H
#define RUN_CORES_H

#include "run/report.h"

/* Whether the directory takes them. */
bool cores_can_be_saved(const struct plan *plan, struct error *error);

/* Saves the next, unless --max-cores is reached, and says which in a note of the snapshot. A watch
 * replaces no file, so its limit holds across restarts too. Does nothing without an image. */
void cores_save(struct report *report, struct snapshot *snapshot, const struct image *image,
                struct arena *arena);

#endif
