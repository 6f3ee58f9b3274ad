#include "run/roster.h"

#define LASTING (LASTING_MS * MILLISECOND)
/* Between routine snapshots, if the budget allows. A process that has not run can still have come
 * to hang, by what its peers did. */
#define ROUTINE_IF_RUNNING (5 * SECOND)
#define ROUTINE_IF_ASLEEP (30 * SECOND)

static void watched_free(struct watched *watched)
{
    motion_free(&watched->motion);
    sightings_free(&watched->sightings);
    arena_free(&watched->setbacks.arena);
    free(watched);
}

static void drop_unlisted(struct roster *roster)
{
    size_t kept = 0;
    ARRAY_EACH (each, &roster->members) {
        if ((*each)->is_listed)
            roster->members.items[kept++] = *each;
        else
            watched_free(*each);
    }
    roster->members.count = kept;
}

static struct watched *take_on(struct roster *roster, const struct found_target *target)
{
    const nanoseconds now = clock_now();
    struct watched *watched = allocate_or_die(sizeof *watched);
    *watched = (struct watched){
        .pid = target->process ? target->process : target->id,
        .start_time = target->start_time,
        .is_named = target->operand,
        .found_at = now,
        .owed_at = roster->has_begun ? 0 : now,
    };
    return *ARRAY_ADD(&roster->arena, &roster->members) = watched;
}

void roster_update(struct roster *roster, const found_array *found)
{
    AUTO_ARENA struct arena arena = {0};
    struct table known = {0};
    ARRAY_EACH (each, &roster->members) {
        (*each)->is_listed = false;
        *table_cell(&known, &arena, (*each)->start_time, (uint64_t)(*each)->pid) = *each;
    }
    ARRAY_EACH (target, found) {
        /* The first snapshot of a named one that is gone will say so. */
        const bool is_named_now = target->operand && !roster->has_begun;
        if (target->has_ended && !is_named_now)
            continue;
        const pid_t pid = target->process ? target->process : target->id;
        void **cell = table_cell(&known, &arena, target->start_time, (uint64_t)pid);
        if (!*cell && (is_named_now || !target->operand || target->fits_criteria))
            *cell = take_on(roster, target);
        if (*cell)
            ((struct watched *)*cell)->is_listed = true;
    }
    drop_unlisted(roster);
    roster->has_begun = true;
}

void roster_glance(struct roster *roster)
{
    ARRAY_EACH (each, &roster->members) {
        struct watched *watched = *each;
        /* Without counters, as in some sandboxes, routine snapshots are all that is left. */
        if (!watched->is_unreadable && !motion_glance(&watched->motion, watched->pid)) {
            watched->motion.latest_run = clock_now();
            watched->is_listed = watched->owed_at || getpgid(watched->pid) >= 0;
        }
    }
    drop_unlisted(roster);
}

/* In multiples of the time that it could be left alone. Below 1, it has no such need. */
static double urgency_of(const struct watched *watched, enum need need, nanoseconds now)
{
    const nanoseconds examined_at = watched->examined_at;
    if (watched->owed_at)
        return need == NEED_OWED && now >= watched->owed_at;
    if (need == NEED_SUSPECT && !watched->is_unreadable) {
        /* What is healthy soon moves again, so the longest standstill is the likeliest hang. */
        const nanoseconds since = motion_first_standstill(&watched->motion, examined_at);
        return since ? (double)(now - since) / LASTING : 0;
    }
    if (need != NEED_ROUTINE)
        return 0;
    if (!examined_at)
        return (double)(now - watched->found_at) / ROUTINE_IF_RUNNING;
    /* A snapshot does not name a hang that has only just set in. */
    const bool has_run = watched->motion.latest_run > examined_at - LASTING;
    const nanoseconds period = has_run ? ROUTINE_IF_RUNNING : ROUTINE_IF_ASLEEP;
    return (double)(now - examined_at) / (double)period;
}

static int compare_needs(const void *a, const void *b)
{
    const struct watched *first = *(struct watched *const *)a;
    const struct watched *second = *(struct watched *const *)b;
    if (first->need != second->need)
        return COMPARE(first->need, second->need);
    const int order = COMPARE(second->urgency, first->urgency);
    return order ? order : COMPARE(first->pid, second->pid);
}

watched_list roster_rank(const struct roster *roster, struct arena *arena)
{
    const nanoseconds now = clock_now();
    watched_list needy = {0};
    ARRAY_EACH (each, &roster->members) {
        struct watched *watched = *each;
        for (watched->need = NEED_OWED; watched->need < NEEDS; watched->need++) {
            if ((watched->urgency = urgency_of(watched, watched->need, now)) >= 1) {
                *ARRAY_ADD(arena, &needy) = watched;
                break;
            }
        }
    }
    ARRAY_SORT(&needy, compare_needs);
    return needy;
}

void roster_free(struct roster *roster)
{
    ARRAY_EACH (each, &roster->members)
        watched_free(*each);
    arena_free(&roster->arena);
}
