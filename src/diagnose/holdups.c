/* Parties that wait for somebody outside any cycle of their own. Equal waits make one finding. */
#include "diagnose/crowds.h"
#include "diagnose/location.h"
#include "snapshot/verdicts.h"

enum { LONGEST_CHAIN = 4, MOST_TOLD_IN_FULL = 2 };

#define FORK_DETAIL                                                                                \
    "the process was forked from one with threads, and fork() copies only its caller"

typedef bool actor_test(const struct examination *exam, const struct actor *actor);

/* A process is best told by a thread that has something to do. */
static const struct actor *representative_of(const struct wait_graph *graph,
                                             const struct actor *actor)
{
    if (!actor || !party_is_process(&actor->party))
        return actor;
    const struct actor *first = NULL;
    for (const struct actor *each = actor - actor->members; each < actor; each++) {
        if (!each->thread || thread_has_flag(each->thread, THREAD_FLAG_HELPER))
            continue;
        if (!rests(graph, each))
            return each;
        first = first ? first : each;
    }
    return first;
}

/* Its id is enough if the wait has just named it. */
static const char *holder_name(struct examination *exam, const struct party *named,
                               const struct actor *holder)
{
    const bool was_named = !party_is_process(named) || holder->party.tid == named->pid;
    return (was_named ? party_short_words : party_words)(&exam->wording, &holder->party);
}

/* What the one party that can end a wait is doing instead; "" if nothing is known. */
static const char *holder_words(struct examination *exam, const struct actor *waiter)
{
    if (waiter->wait->on.count != 1 || waiter->wait->stuck)
        return "";
    const struct wording *wording = &exam->wording;
    const struct party *party = waiter->wait->on.items;
    const struct actor *holder = representative_of(exam->graph, sole_party(exam->graph, waiter));
    const struct peer *peer = snapshot_peer(exam->snapshot, party->pid);
    const char *occupation = holder && holder != waiter ? occupation_words(exam, holder) : NULL;
    if (occupation)
        return arena_format(wording->arena, "; %s %s", holder_name(exam, party, holder),
                            occupation);
    return peer && peer->state && !same_text(peer->state, STATE_SLEEPING)
               ? arena_format(wording->arena, "; %d is %s", party->pid, peer->state)
               : "";
}

/* Where the holder is and, past any resources, who it is that can move. */
static void add_holders(struct examination *exam, struct finding *finding,
                        const struct actor *waiter)
{
    const struct actor *holder = representative_of(exam->graph, sole_party(exam->graph, waiter));
    if (holder && holder != waiter && !holder->resource) {
        const char *where = crowd_whereabouts(exam, &(actor_list){&holder, 1, 1});
        if (where && location_of(holder).function)
            add_detail(exam, finding, "%s is %s", party_short_words(&exam->wording, &holder->party),
                       where);
        add_hints(exam, finding, holder->wait);
        /* That was all there is to say of one that waits for nobody else. */
        if (holder->wait && !same_text(holder->wait->kind, WAIT_SOCKET) &&
            (!holder->wait->on.count ||
             representative_of(exam->graph, sole_party(exam->graph, holder)) == waiter))
            explain(exam, &holder->party);
        return;
    }
    for (int i = 0; i < LONGEST_CHAIN && holder && holder->resource && holder->wait; i++) {
        add_hints(exam, finding, holder->wait);
        waiter = holder;
        holder = sole_party(exam->graph, waiter);
    }
    actor_list holders = {0};
    ARRAY_EACH (party, &waiter->wait->on) {
        holder = representative_of(exam->graph, wait_graph_find(exam->graph, party));
        if (holder && !holder->resource && !is_explained(exam, holder))
            *ARRAY_ADD(exam->graph->arena, &holders) = holder;
    }
    add_occupations(exam, finding, &holders);
}

static bool is_alone_since_fork(const struct actor *actor)
{
    return actor->snapshot->forked && actor->snapshot->thread_count == 1;
}

static bool is_abandoned_lock(const struct actor *actor)
{
    return actor->plight == PLIGHT_ABANDONED && actor->wait->unguarded;
}

static const char *plight_words(const actor_list *waiters)
{
    const struct actor *first = waiters->items[0];
    if (first->plight == PLIGHT_ORPHANED)
        return ", and nobody seems left to end the wait";
    if (is_abandoned_lock(first))
        return ", and nobody who could release it can run: its holder may have been killed";
    if (first->plight != PLIGHT_NO_WAKER && first->plight != PLIGHT_ABANDONED)
        return first->wait->timed ? ", with a timeout" : "";
    return waiters->count == 1 ? ", and nobody is left to wake it"
                               : ", and nobody is left to wake them";
}

static struct finding *add_holdup(struct examination *exam, const actor_list *waiters,
                                  const char *verdict, const char *cause)
{
    const struct actor *first = waiters->items[0];
    const struct wait *wait = first->wait;
    struct finding *finding =
        add_finding(exam, verdict, cause,
                    arena_format(exam->wording.arena, "%s%s%s", crowd_wait_words(exam, waiters),
                                 plight_words(waiters), holder_words(exam, first)));
    const bool is_alarming = finding_is_alarming(finding);
    const char *where = crowd_whereabouts(exam, waiters);
    finding->probable = is_alarming && wait_is_in_doubt(wait);
    finding->at = location_of(first);
    ARRAY_EACH (waiter, waiters)
        add_party(exam, finding, &(*waiter)->party);
    if (where)
        add_detail(exam, finding, "%s", where);
    add_hints(exam, finding, wait);
    if (!wait->stuck && exam->snapshot->findings.count <= MOST_TOLD_IN_FULL)
        add_holders(exam, finding, first);
    if (wait->caveat && !same_text(wait->caveat, CAVEAT_INDIRECT) &&
        (is_alarming || same_text(wait->others, OTHERS_ANYONE)))
        add_detail(exam, finding, "but %s", wait->caveat);
    return finding;
}

static crowd_array find_crowds(struct examination *exam, actor_test *applies)
{
    actor_list waiters = {0};
    ARRAY_EACH (each, &exam->actors) {
        const struct actor *actor = *each;
        if (actor->wait && !is_explained(exam, actor) && !actor->resource && applies(exam, actor))
            *ARRAY_ADD(exam->graph->arena, &waiters) = actor;
    }
    return crowds_of(exam, &waiters);
}

static void add_holdups(struct examination *exam, actor_test *applies, const char *verdict,
                        const char *cause)
{
    const crowd_array crowds = find_crowds(exam, applies);
    ARRAY_EACH (waiters, &crowds) {
        if ((*waiters)->count > 1 || !is_explained(exam, (*waiters)->items[0]))
            add_holdup(exam, *waiters, verdict, cause);
    }
}

/* The wait that is the trouble: its own, or that of the resource that it needs. */
static const struct actor *troubled_one(const struct examination *exam, const struct actor *actor)
{
    const struct actor *other = actor;
    for (int i = 0; i < LONGEST_CHAIN && (other = sole_party(exam->graph, other)); i++) {
        if (!other->resource || !other->wait)
            break;
        if (other->wait->owner_state || other->plight)
            return other;
    }
    return actor;
}

static bool has_dead_owner(const struct examination *exam, const struct actor *actor)
{
    return (troubled_one(exam, actor)->wait->owner_state || is_abandoned_lock(actor)) &&
           !actor->wait->timed && !same_text(actor->wait->second_look, SECOND_LOOK_MOVED);
}

static bool has_owner_left_by_fork(const struct examination *exam, const struct actor *actor)
{
    return has_dead_owner(exam, actor) &&
           same_text(troubled_one(exam, actor)->wait->owner_state, OWNER_FORKED);
}

static struct finding *add_dead_end(struct examination *exam, const actor_list *waiters,
                                    const char *cause)
{
    struct finding *finding = add_holdup(exam, waiters, VERDICT_STUCK, cause);
    const struct actor *troubled = troubled_one(exam, waiters->items[0]);
    if (troubled->resource)
        add_occupations(exam, finding, &(actor_list){&troubled, 1, 1});
    if (same_text(cause, "fork") || troubled->snapshot->forked)
        add_detail(exam, finding, FORK_DETAIL);
    return finding;
}

void find_owners_left_by_fork(struct examination *exam)
{
    const crowd_array crowds = find_crowds(exam, has_owner_left_by_fork);
    ARRAY_EACH (waiters, &crowds)
        add_dead_end(exam, *waiters, "fork");
}

void find_dead_owners(struct examination *exam)
{
    const crowd_array crowds = find_crowds(exam, has_dead_owner);
    ARRAY_EACH (waiters, &crowds)
        add_dead_end(exam, *waiters, "dead-owner");
}

static bool is_exiting(const struct examination *exam, const struct actor *actor)
{
    return actor->thread && thread_has_flag(actor->thread, THREAD_FLAG_EXITING) &&
           is_of_family(exam, actor);
}

void find_those_kept_from_exiting(struct examination *exam)
{
    const crowd_array crowds = find_crowds(exam, is_exiting);
    ARRAY_EACH (waiters, &crowds) {
        const struct actor *exiter = (*waiters)->items[0];
        /* Of a parent's many children, the first tells the story. */
        if (waiters > crowds.items && exiter->snapshot != exam->snapshot)
            continue;
        const struct actor *keeper =
            representative_of(exam->graph, sole_party(exam->graph, exiter));
        struct finding *finding = add_finding(
            exam, exiter->wait->stuck ? VERDICT_STUCK : VERDICT_WAITING, "exit",
            arena_format(exam->wording.arena, "%s has finished and is shutting down, but %s",
                         exiter->snapshot == exam->snapshot ? "the program" : "a child",
                         crowd_wait_words(exam, *waiters)));
        finding->probable = exiter->wait->stuck && wait_is_in_doubt(exiter->wait);
        finding->at = location_of(keeper ? keeper : exiter);
        const struct location call = location_of(exiter);
        if (keeper && !finding->at.place.file && call.place.file) {
            finding->at = call;
            add_detail(exam, finding, "%s", crowd_whereabouts(exam, *waiters));
        }
        ARRAY_EACH (waiter, *waiters)
            add_party(exam, finding, &(*waiter)->party);
        if (keeper && keeper->plight)
            explain(exam, &keeper->party);
        if (keeper)
            add_occupations(exam, finding, &(actor_list){&keeper, 1, 1});
        else
            add_holders(exam, finding, exiter);
        add_hints(exam, finding, exiter->wait);
    }
}

static bool has_no_waker(const struct examination *exam, const struct actor *actor)
{
    return troubled_one(exam, actor)->plight && actor->wait->stuck;
}

static bool is_bystander(const struct actor *actor, const struct actor *waiter)
{
    return actor->thread && actor->snapshot == waiter->snapshot && !actor->wait->stuck &&
           !thread_has_flag(actor->thread, THREAD_FLAG_HELPER);
}

void find_those_without_waker(struct examination *exam)
{
    const crowd_array crowds = find_crowds(exam, has_no_waker);
    ARRAY_EACH (waiters, &crowds) {
        const struct actor *first = (*waiters)->items[0];
        struct finding *finding =
            add_dead_end(exam, *waiters, is_alone_since_fork(first) ? "fork" : "no-waker");
        if (waiters > crowds.items || !first->thread)
            continue;
        actor_list bystanders = {0};
        ARRAY_EACH (each, &exam->actors) {
            if ((*each)->wait && is_bystander(*each, first))
                *ARRAY_ADD(exam->graph->arena, &bystanders) = *each;
        }
        add_occupations(exam, finding, &bystanders);
    }
}

static bool is_stuck_behind(const struct examination *exam, const struct actor *actor)
{
    return actor->wait->stuck && is_of_family(exam, actor) &&
           !(actor->thread && thread_has_flag(actor->thread, THREAD_FLAG_HELPER));
}

void find_those_stuck_behind(struct examination *exam)
{
    finding_array *findings = &exam->snapshot->findings;
    const size_t causes = findings->count;
    add_holdups(exam, is_stuck_behind, VERDICT_STUCK, CAUSE_BEHIND);
    size_t count = 0;
    for (size_t i = causes; i < findings->count; i++)
        count += findings->items[i].parties.count;
    /* A single line of them speaks for itself. */
    if (causes == 1 && findings->count > causes + 1)
        add_detail(exam, findings->items, "%zu more are stuck behind it", count);
}

/* It has asked somebody, and has had no answer for a while. */
static bool awaits_peer(const struct examination *exam, const struct actor *actor)
{
    const struct wait *wait = actor->wait;
    const struct descriptor *socket = wait->descriptors.count ? wait->descriptors.items : NULL;
    if (wait->idle || wait->momentary || !same_text(wait->kind, WAIT_SOCKET) ||
        !is_of_family(exam, actor))
        return false;
    if (!actor->thread)
        return wait->owed && !wait->timed;
    return socket && !same_text(socket->state, SOCKET_LISTENING) &&
           (!wait->timed || wait->on.count || actor->thread->still_ms >= LASTING_MS) &&
           (socket->state || wait->on.count);
}

void find_those_who_await_peers(struct examination *exam)
{
    const crowd_array crowds = find_crowds(exam, awaits_peer);
    ARRAY_EACH (waiters, &crowds) {
        const struct wait *wait = (*waiters)->items[0]->wait;
        const char *remote = wait->descriptors.count ? wait->descriptors.items->remote : NULL;
        struct finding *finding = add_holdup(exam, *waiters, VERDICT_WAITING, "peer");
        exam->has_peer_in_library |= !is_in_users_code((*waiters)->items[0]);
        if (remote && !strstr(finding->message, remote))
            add_detail(exam, finding, "the peer is at %s", remote);
    }
}

/* No thread is named that it depends on, but the circumstances make its wait worth telling: either
 * a library's thread awaits a peer on its behalf, or nothing runs and it is deep in some work. */
static bool awaits_news_in_vain(const struct examination *exam, const struct actor *actor)
{
    if (!actor->thread || actor->snapshot != exam->snapshot || actor->wait->timed ||
        !awaits_news(actor))
        return false;
    return (exam->has_peer_in_library && actor->party.tid == actor->party.pid) ||
           (exam->is_asleep && is_in_users_code(actor) && !is_at_top_level(actor));
}

/* Threads take turns with it all the time. */
static bool awaits_its_turn(const struct examination *exam, const struct actor *actor)
{
    const struct actor *holder = sole_party(exam->graph, actor);
    return (same_text(actor->wait->kind, WAIT_GIL) ||
            same_text(actor->wait->kind, WAIT_SAFEPOINT)) &&
           holder && holder->thread && same_text(holder->thread->state, STATE_RUNNING);
}

/* That a process could write to its own pipe says nothing about why it does not. */
static bool is_held_up(const struct examination *exam, const struct actor *actor)
{
    const struct party process = {.pid = actor->party.pid};
    const struct wait *wait = actor->wait;
    bool by_somebody = wait->owner_state || wait->hints.count ||
                       (wait->owed && actor->thread && actor->thread->still_ms >= LASTING_MS) ||
                       awaits_news_in_vain(exam, actor);
    ARRAY_EACH (party, &wait->on)
        by_somebody |= !parties_match(party, &process);
    return by_somebody && !wait->momentary && !awaits_its_turn(exam, actor) &&
           !rests(exam->graph, actor) && is_of_family(exam, actor) &&
           !(actor->thread && thread_has_flag(actor->thread, THREAD_FLAG_HELPER));
}

void find_those_held_up(struct examination *exam)
{
    add_holdups(exam, is_held_up, VERDICT_WAITING, "holder");
}
