#include "run/sightings.h"

#include "base/error.h"
#include "snapshot/verdicts.h"

/* One snapshot can miss a hang that goes on, for instance if a thread was torn. */
enum { MISSES_TO_FORGET = 2 };

static size_t key_count(const struct finding *finding)
{
    return finding_is_alarming(finding) ? MAX(finding->parties.count, 1) : 0;
}

static uint64_t key_of(const struct snapshot *snapshot, const struct finding *finding, size_t index)
{
    const struct party process = {.pid = snapshot->pid};
    return hash_mix_text(
        party_hash(finding->parties.count ? &finding->parties.items[index] : &process),
        finding->cause);
}

static void merge(struct sighting *into, const struct sighting *other)
{
    into->since = MIN(into->since, other->since);
    into->is_reported |= other->is_reported;
}

static void add(struct known_findings *known, struct sighting sighting)
{
    void **cell = table_cell(&known->by_key, known->arena, 0, sighting.key);
    if (*cell)
        merge(*cell, &sighting);
    else
        *(struct sighting *)(*cell = ARENA_NEW(known->arena, struct sighting)) = sighting;
}

void known_findings_add(struct known_findings *known, const struct sightings *sightings)
{
    for (size_t i = 0; i < sightings->count; i++)
        add(known, sightings->items[i]);
}

static struct sighting history_of(const struct known_findings *known,
                                  const struct snapshot *snapshot, const struct finding *finding,
                                  nanoseconds taken_at)
{
    struct sighting history = {.since = taken_at};
    for (size_t i = 0; i < key_count(finding); i++) {
        const struct sighting *earlier = table_get(&known->by_key, 0, key_of(snapshot, finding, i));
        if (earlier)
            merge(&history, earlier);
    }
    return history;
}

bool known_findings_claim(struct known_findings *known, const struct snapshot *snapshot,
                          const struct finding *finding, nanoseconds taken_at)
{
    struct sighting history = history_of(known, snapshot, finding, taken_at);
    if (history.is_reported || taken_at - history.since < LASTING_MS * MILLISECOND)
        return false;
    history.is_reported = true;
    for (size_t i = 0; i < key_count(finding); i++) {
        history.key = key_of(snapshot, finding, i);
        add(known, history);
    }
    return true;
}

/* A sample can fail or come too late, and then the snapshot says nothing of what that thread does.
 */
static bool lacks_running_thread(const struct snapshot *snapshot)
{
    ARRAY_EACH (thread, &snapshot->threads) {
        if (thread->truncated && same_text(thread->state, STATE_RUNNING))
            return true;
    }
    return false;
}

/* A thread that still spins keeps nobody waiting in a snapshot that has met its victims awake. */
static bool lingers(const struct snapshot *snapshot, uint64_t key)
{
    ARRAY_EACH (finding, &snapshot->findings) {
        if (!finding_is_alarming(finding) && key_of(snapshot, finding, 0) == key)
            return true;
    }
    return false;
}

void sightings_update(struct sightings *sightings, struct known_findings *known,
                      const struct snapshot *snapshot, nanoseconds taken_at)
{
    ARRAY(struct sighting) next = {0};
    struct table present = {0};
    ARRAY_EACH (finding, &snapshot->findings) {
        struct sighting history = history_of(known, snapshot, finding, taken_at);
        for (size_t i = 0; i < key_count(finding); i++) {
            history.key = key_of(snapshot, finding, i);
            if (table_add(&present, known->arena, 0, history.key))
                *ARRAY_ADD(known->arena, &next) = history;
        }
    }
    const bool is_telling = !lacks_running_thread(snapshot);
    for (size_t i = 0; i < sightings->count; i++) {
        struct sighting old = sightings->items[i];
        old.misses = is_telling && !lingers(snapshot, old.key) ? old.misses + 1 : 0;
        if (!table_get(&present, 0, old.key) && old.is_reported && old.misses < MISSES_TO_FORGET)
            *ARRAY_ADD(known->arena, &next) = old;
    }
    sightings_free(sightings);
    if (next.count)
        *sightings = (struct sightings){memcpy(allocate_or_die(next.count * sizeof *next.items),
                                               next.items, next.count * sizeof *next.items),
                                        next.count};
}

void sightings_free(struct sightings *sightings)
{
    free(sightings->items);
    *sightings = (struct sightings){0};
}

bool sightings_need_confirming(const struct sightings *sightings)
{
    for (size_t i = 0; i < sightings->count; i++) {
        if (!sightings->items[i].is_reported)
            return true;
    }
    return false;
}

bool sightings_are_fading(const struct sightings *sightings)
{
    for (size_t i = 0; i < sightings->count; i++) {
        if (sightings->items[i].misses)
            return true;
    }
    return false;
}
