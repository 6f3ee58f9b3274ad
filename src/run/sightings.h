/*
 * Telling a new finding from one that has been seen before. Its words change as it ages and as
 * threads pile up, and each process that it involves has it. So two findings are the same if they
 * have one cause and any party in common.
 */
#ifndef RUN_SIGHTINGS_H
#define RUN_SIGHTINGS_H

#include "base/clock.h"
#include "base/table.h"
#include "snapshot/snapshot.h"

/* One party of a finding that --check counts. */
struct sighting {
    uint64_t key;
    nanoseconds since;
    bool is_reported;
    unsigned misses; /* the snapshots in a row that have lacked it */
};

/* Those of one process. Zeroed, there are none. */
struct sightings {
    struct sighting *items;
    size_t count;
};

/* Those of all processes, while one round's snapshots are judged. */
struct known_findings {
    struct arena *arena;
    struct table by_key;
};

void known_findings_add(struct known_findings *known, const struct sightings *sightings);

/* Whether the finding counts, has lasted, and has not been reported. If so, it now has been. */
bool known_findings_claim(struct known_findings *known, const struct snapshot *snapshot,
                          const struct finding *finding, nanoseconds taken_at);

/* Brings them up to date with a new snapshot of their process. */
void sightings_update(struct sightings *sightings, struct known_findings *known,
                      const struct snapshot *snapshot, nanoseconds taken_at);
void sightings_free(struct sightings *sightings);

/* Whether it takes another snapshot to tell if a finding lasts, or if one is over. */
bool sightings_need_confirming(const struct sightings *sightings);
bool sightings_are_fading(const struct sightings *sightings);

#endif
