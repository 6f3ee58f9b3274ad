#include "format/text_hangs.h"

#include "base/table.h"
#include "format/text_waits.h"

enum { MOST_HOLDUPS = 10, MOST_LISTED = 4, MOST_SUGGESTED = 8 };

/* Threads that wait for the same thing. */
struct holdup {
    const struct wait *wait;
    ARRAY(pid_t) tids;
};
typedef ARRAY(struct holdup *) holdup_array;

static bool is_probable(const deadlock *cycle)
{
    bool probable = false;
    ARRAY_EACH (link, cycle)
        probable |= link->wait && wait_is_in_doubt(link->wait);
    return probable;
}

static void print_caveats(const struct pen *pen, const deadlock *cycle, size_t indent)
{
    AUTO_ARENA struct arena arena = {0};
    struct table told = {0};
    /* It goes without saying where the cycle itself shows why it is in doubt. */
    ARRAY_EACH (link, cycle) {
        if (link->wait && wait_is_in_doubt(link->wait) &&
            !same_text(link->wait->caveat, CAVEAT_INDIRECT))
            table_add(&told, &arena, 0, hash_text(CAVEAT_INDIRECT));
    }
    ARRAY_EACH (link, cycle) {
        const char *caveat = link->wait ? link->wait->caveat : NULL;
        if (!caveat || !table_add(&told, &arena, 0, hash_text(caveat)))
            continue;
        pen_spaces(pen, indent);
        pen_format(pen, INK_DOUBT, "but %s", caveat);
        pen_newline(pen);
    }
}

static void print_deadlock(const struct pen *pen, const struct snapshot *snapshot,
                           const deadlock *cycle)
{
    size_t first = 0;
    while (first < cycle->count && cycle->items[first].party.pid != snapshot->pid)
        first++;
    pen_newline(pen);
    const size_t indent =
        pen_text(pen, INK_ALARM, is_probable(cycle) ? "probable deadlock: " : "deadlock: ");
    for (size_t i = 0; i < cycle->count; i++) {
        const struct deadlock_link *link = &cycle->items[(first + i) % cycle->count];
        pen_spaces(pen, i ? indent : 0);
        text_print_party(pen, snapshot, link->party);
        if (link->wait) {
            pen_text(pen, INK_PLAIN, " waits for ");
            text_print_awaited(pen, snapshot, link->party, link->wait);
        }
        pen_newline(pen);
    }
    print_caveats(pen, cycle, indent);
}

static uint64_t key_of(const struct wait *wait)
{
    uint64_t key = hash_mix(wait->address, wait->object ? hash_text(wait->object) : 0);
    ARRAY_EACH (party, &wait->on)
        key = hash_mix(hash_mix(key, (uint64_t)party->pid), (uint64_t)party->tid);
    return hash_mix(key, wait->timed);
}

/* That a process could write to its own pipe says nothing about why it does not. */
static bool is_held_up(const struct snapshot *snapshot, const struct wait *wait)
{
    bool by_somebody = wait->owner_state || wait->stuck;
    ARRAY_EACH (party, &wait->on)
        by_somebody |= party->tid || party->pid != snapshot->pid;
    return by_somebody;
}

static int gravity_of(const struct wait *wait)
{
    enum { PASSING, BLOCKED, STUCK, ABANDONED };
    return wait->timed ? PASSING : wait->owner_state ? ABANDONED : wait->stuck ? STUCK : BLOCKED;
}

static int compare_holdups(const void *left, const void *right)
{
    const struct holdup *a = *(const struct holdup *const *)left;
    const struct holdup *b = *(const struct holdup *const *)right;
    if (gravity_of(a->wait) != gravity_of(b->wait))
        return COMPARE(gravity_of(b->wait), gravity_of(a->wait));
    return a->tids.count != b->tids.count ? COMPARE(b->tids.count, a->tids.count)
                                          : COMPARE(a->tids.items[0], b->tids.items[0]);
}

static holdup_array find_holdups(struct arena *arena, const struct snapshot *snapshot)
{
    struct table in_cycle = {0};
    ARRAY_EACH (cycle, &snapshot->deadlocks) {
        ARRAY_EACH (link, cycle)
            *table_cell(&in_cycle, arena, (uint64_t)link->party.pid, (uint64_t)link->party.tid) =
                link;
    }
    struct table by_key = {0};
    holdup_array holdups = {0};
    ARRAY_EACH (thread, &snapshot->threads) {
        if (!thread->wait || !is_held_up(snapshot, thread->wait) ||
            table_get(&in_cycle, (uint64_t)snapshot->pid, (uint64_t)thread->tid))
            continue;
        void **cell = table_cell(&by_key, arena, 0, key_of(thread->wait));
        if (!*cell)
            *cell = *ARRAY_ADD(arena, &holdups) = ARENA_NEW(arena, struct holdup);
        struct holdup *holdup = *cell;
        holdup->wait = thread->wait;
        *ARRAY_ADD(arena, &holdup->tids) = thread->tid;
    }
    ARRAY_SORT(&holdups, compare_holdups);
    return holdups;
}

/* What the one party that can end a wait is doing instead. */
static void print_occupation(const struct pen *pen, const struct snapshot *snapshot,
                             struct party party)
{
    const struct thread *thread = find_thread(snapshot, party);
    const struct peer *peer = find_peer(snapshot, party.pid);
    if (thread && thread->wait && thread->wait->object) {
        pen_format(pen, INK_PLAIN, "; %d waits for ", party.tid);
        text_print_awaited(pen, snapshot, party, thread->wait);
    } else if (thread && text_print_state(&(struct pen){0}, thread)) {
        pen_format(pen, INK_PLAIN, "; %d is ", party.tid);
        text_print_state(pen, thread);
    } else if (peer && peer->state && !same_text(peer->state, "sleeping")) {
        pen_format(pen, INK_PLAIN, "; %d is %s", party.pid, peer->state);
    }
}

static void print_holdup(const struct pen *pen, const struct snapshot *snapshot,
                         const struct holdup *holdup)
{
    const struct wait *wait = holdup->wait;
    const size_t count = holdup->tids.count;
    const struct party first = {.pid = snapshot->pid, .tid = holdup->tids.items[0]};
    if (!wait->timed && (wait->owner_state || wait->stuck))
        pen_text(pen, INK_ALARM, wait_is_in_doubt(wait) ? "probably stuck: " : "stuck: ");
    else
        pen_text(pen, INK_HEADING, "waiting: ");
    if (count == 1) {
        text_print_party(pen, snapshot, first);
        pen_text(pen, INK_PLAIN, " waits for ");
    } else {
        pen_format(pen, INK_PLAIN, "%zu threads (", count);
        for (size_t i = 0; i < MIN(count, MOST_LISTED); i++)
            pen_format(pen, INK_PLAIN, "%s%d", i ? ", " : "", holdup->tids.items[i]);
        pen_format(pen, INK_PLAIN, "%s) wait for ", count > MOST_LISTED ? ", ..." : "");
    }
    text_print_awaited(pen, snapshot, count == 1 ? first : (struct party){0}, wait);
    if (wait->timed)
        pen_text(pen, INK_PLAIN, ", with a timeout");
    if (wait->on.count == 1 && !wait->stuck)
        print_occupation(pen, snapshot, wait->on.items[0]);
    if (wait->caveat && same_text(wait->others, OTHERS_ANYONE))
        pen_format(pen, INK_DOUBT, "; %s", wait->caveat);
    pen_newline(pen);
}

static void print_suggestion(const struct pen *pen, const struct snapshot *snapshot)
{
    bool any_descendant = false;
    size_t others = 0;
    ARRAY_EACH (peer, &snapshot->peers) {
        any_descendant |= !peer->inspected && peer->is_descendant;
        others += !peer->inspected && !peer->is_descendant;
    }
    if (!any_descendant && !others)
        return;
    pen_format(pen, INK_FAINT, "to see the other side too: pyperlstack %s%d",
               any_descendant ? "--tree " : "", snapshot->pid);
    others = 0;
    ARRAY_EACH (peer, &snapshot->peers) {
        if (!peer->inspected && !peer->is_descendant && ++others <= MOST_SUGGESTED)
            pen_format(pen, INK_FAINT, " %d", peer->pid);
    }
    pen_newline(pen);
}

void text_print_hangs(const struct pen *pen, const struct snapshot *snapshot)
{
    ARRAY_EACH (cycle, &snapshot->deadlocks)
        print_deadlock(pen, snapshot, cycle);

    AUTO_ARENA struct arena arena = {0};
    const holdup_array holdups = find_holdups(&arena, snapshot);
    if (!holdups.count)
        return;
    pen_newline(pen);
    for (size_t i = 0; i < MIN(holdups.count, MOST_HOLDUPS); i++)
        print_holdup(pen, snapshot, holdups.items[i]);
    if (holdups.count > MOST_HOLDUPS) {
        pen_format(pen, INK_PLAIN, "... and %zu more such waits", holdups.count - MOST_HOLDUPS);
        pen_newline(pen);
    }
    print_suggestion(pen, snapshot);
}
