/* Parties that wait for each other. */
#include "diagnose/location.h"
#include "diagnose/rules.h"
#include "snapshot/verdicts.h"

enum { MOST_LINKS_IN_MESSAGE = 4, MOST_LINKS_IN_DETAIL = 16 };

/* It begins with a party of this process. */
static deadlock rotate(struct examination *exam, const deadlock *cycle)
{
    size_t first = 0;
    while (first < cycle->count && cycle->items[first].party.pid != exam->snapshot->pid)
        first++;
    deadlock rotated = {0};
    for (size_t i = 0; i < cycle->count; i++)
        *ARRAY_ADD(exam->graph->arena, &rotated) = cycle->items[(first + i) % cycle->count];
    return rotated;
}

/* Whether the link before it has just named its party. A process stands for its main thread. */
static bool was_named(const deadlock *cycle, size_t index)
{
    const struct wait *before = index ? cycle->items[index - 1].wait : NULL;
    const struct party *party = &cycle->items[index].party;
    return before && before->on.count &&
           (parties_match(before->on.items, party) || party->tid == party->pid);
}

/* The threads of another process are told apart only in that one's own words. */
static struct wording wording_for(const struct examination *exam, const struct snapshot *witness,
                                  const deadlock *cycle)
{
    bool is_among_its_threads = cycle->count > 1;
    ARRAY_EACH (link, cycle)
        is_among_its_threads &= link->party.pid == witness->pid;
    return is_among_its_threads ? (struct wording){exam->wording.arena, witness} : exam->wording;
}

static const char *cycle_words(const struct examination *exam, const struct wording *wording,
                               const deadlock *cycle)
{
    const struct party process = {.pid = wording->snapshot->pid};
    const char *words =
        process.pid == exam->snapshot->pid
            ? ""
            : arena_format(wording->arena, "in %s, ", party_words(&exam->wording, &process));
    for (size_t i = 0; i < MIN(cycle->count, MOST_LINKS_IN_MESSAGE); i++) {
        const struct deadlock_link *link = &cycle->items[i];
        words = arena_format(
            wording->arena, "%s%s%s waits for %s", words, i ? "; " : "",
            (was_named(cycle, i) ? party_short_words : party_words)(wording, &link->party),
            link->wait ? awaited_words(wording, &link->party, link->wait) : "the next");
    }
    return cycle->count > MOST_LINKS_IN_MESSAGE
               ? arena_format(wording->arena, "%s; and so on, round %zu of them", words,
                              cycle->count)
               : words;
}

static void add_link_detail(struct examination *exam, struct finding *finding,
                            const struct wording *wording, const struct deadlock_link *link)
{
    struct arena *scratch = exam->wording.arena;
    const char *at = location_words(scratch, &link->at);
    const char *evidence = link->wait ? owner_evidence_words(scratch, link->wait) : "";
    if (!at && !*evidence)
        return;
    add_detail(exam, finding, "%s waits%s%s%s%s%s", party_words(wording, &link->party),
               at ? " in " : "", at ? at : "", *evidence ? " for " : "",
               *evidence && link->wait->object ? link->wait->object : "", evidence);
}

static void add_doubts(struct examination *exam, struct finding *finding, const deadlock *cycle)
{
    bool shows_why = false;
    ARRAY_EACH (link, cycle) {
        const struct wait *wait = link->wait;
        if (!wait || !wait_is_in_doubt(wait))
            continue;
        finding->probable = true;
        if (same_text(wait->caveat, CAVEAT_INDIRECT))
            continue;
        shows_why = true;
        if (wait->caveat)
            add_detail(exam, finding, "but %s", wait->caveat);
    }
    if (finding->probable && !shows_why)
        add_detail(exam, finding, "but " CAVEAT_INDIRECT);
}

/* The one in the cycle that has work queued, or NULL. */
static const struct actor *pool_in(const struct examination *exam, const deadlock *cycle)
{
    ARRAY_EACH (link, cycle) {
        const struct actor *actor = wait_graph_find(exam->graph, &link->party);
        if (actor && is_pool(actor) && actor->resource->queued)
            return actor;
    }
    return NULL;
}

/* That of the first link in the user's own code, or else of the first that has one. */
static struct location place_of(const struct examination *exam, const deadlock *cycle)
{
    struct location first = {0};
    ARRAY_EACH (link, cycle) {
        const struct actor *actor = wait_graph_find(exam->graph, &link->party);
        if (link->at.function && actor && is_in_users_code(actor))
            return link->at;
        first = first.function ? first : link->at;
    }
    return first;
}

static void add_cycle(struct examination *exam, const struct snapshot *witness,
                      const deadlock *cycle)
{
    const struct wording wording = wording_for(exam, witness, cycle);
    const struct actor *pool = pool_in(exam, cycle);
    struct finding *finding = add_finding(exam, VERDICT_DEADLOCK, pool ? "pool" : "cycle",
                                          cycle_words(exam, &wording, cycle));
    finding->at = place_of(exam, cycle);
    ARRAY_EACH (link, cycle) {
        if (!link->party.resource)
            add_party(exam, finding, &link->party);
        if (finding->details.count < MOST_LINKS_IN_DETAIL)
            add_link_detail(exam, finding, &wording, link);
    }
    if (pool)
        add_detail(exam, finding,
                   "every worker of %s waits, so the work that they wait for cannot begin",
                   party_words(&exam->wording, &pool->party));
    ARRAY_EACH (link, cycle) {
        if (finding->details.count < MOST_LINKS_IN_DETAIL)
            add_hints(exam, finding, link->wait);
    }
    add_doubts(exam, finding, cycle);
}

void find_cycles(struct examination *exam)
{
    struct table reported = {0};
    ARRAY_EACH (process, &exam->processes) {
        ARRAY_EACH (recorded, &(*process)->snapshot->deadlocks) {
            const deadlock cycle = rotate(exam, recorded);
            uint64_t members = 0;
            ARRAY_EACH (link, &cycle)
                members += party_hash(&link->party);
            if (table_add(&reported, exam->graph->arena, 0, members))
                add_cycle(exam, (*process)->snapshot, &cycle);
        }
    }
}
