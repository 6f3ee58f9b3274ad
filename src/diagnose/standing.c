#include "diagnose/standing.h"

#include "diagnose/location.h"

/* A saved snapshot may chain its resources, or its joins, in a circle. */
enum { LONGEST_CHAIN = 4 };
/* Work that sleeps for less is only slow. */
enum { LONG_TIMEOUT_MS = 10 * LASTING_MS };

bool awaits_signals(const struct snapshot *snapshot)
{
    /* A line editor handles that one unasked. */
    return snapshot->handled_signals.count > texts_hold(&snapshot->handled_signals, "SIGWINCH");
}

bool all_threads_sleep(const struct snapshot *snapshot)
{
    ARRAY_EACH (thread, &snapshot->threads) {
        if (!thread_is_asleep(thread) || same_text(thread->wait->kind, WAIT_GIL))
            return false;
    }
    return !snapshot->unselected.count;
}

bool is_halted(const struct thread *thread)
{
    return same_text(thread->state, STATE_STOPPED) || same_text(thread->state, STATE_TRACED);
}

static bool is_helper(const struct actor *actor)
{
    return thread_has_flag(actor->thread, THREAD_FLAG_HELPER);
}

const char *request_handled_by(const struct snapshot *snapshot)
{
    static const char *const requests[] = {"SIGHUP", "SIGUSR1", "SIGUSR2", "SIGTERM"};
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        if (texts_hold(&snapshot->handled_signals, requests[i]))
            return requests[i];
    }
    return NULL;
}

bool awaits_news(const struct actor *actor)
{
    const struct wait *wait = actor->wait;
    return !wait->owed && !wait->on.count && !wait->owner_state &&
           same_text(wait->others, OTHERS_PROCESS);
}

const char *signal_awaited_by(const struct actor *actor)
{
    const char *signal = awaits_news(actor) ? request_handled_by(actor->snapshot) : NULL;
    return signal && is_at_top_level(actor) ? signal : NULL;
}

/* From another process, through a queue or the like. */
static bool awaits_work(const struct wait *wait)
{
    return !wait->owed && (wait->shared || (same_text(wait->kind, WAIT_QUEUE) && wait->on.count &&
                                            wait->descriptors.count));
}

/* A master looks now and then into a pipe that it shares with its workers. */
static bool awaits_reports(const struct actor *actor)
{
    const struct wait *wait = actor->wait;
    const struct party process = {.pid = actor->party.pid};
    bool keeps_other_end = false;
    ARRAY_EACH (party, &wait->on)
        keeps_other_end |= parties_match(party, &process);
    return keeps_other_end && wait->timed && wait->on.count > 1 && !wait->owed;
}

static bool rests_by_itself(const struct actor *actor)
{
    const struct wait *wait = actor->wait;
    return wait && !wait->stuck &&
           (wait->idle || signal_awaited_by(actor) || awaits_reports(actor) || awaits_work(wait));
}

static bool process_rests(const struct actor *process)
{
    bool any = false;
    for (const struct actor *each = process - process->members; each < process; each++) {
        if (each->thread && !is_helper(each) && !rests_by_itself(each))
            return false;
        any |= each->thread != NULL;
    }
    return any;
}

/* A thread that serves one client ends only when that client leaves. */
static bool rests_for_good(const struct actor *thread)
{
    const struct wait *wait = thread->wait;
    return rests_by_itself(thread) &&
           !(wait->descriptors.count == 1 && same_text(wait->kind, WAIT_SOCKET) &&
             !same_text(wait->descriptors.items->state, SOCKET_LISTENING));
}

bool rests(const struct wait_graph *graph, const struct actor *actor)
{
    if (party_is_process(&actor->party))
        return process_rests(actor);
    const struct wait *wait = actor->wait;
    if (!wait || !wait->on.count || !wait_is_for_end(wait) || wait->stuck)
        return rests_by_itself(actor);
    ARRAY_EACH (party, &wait->on) {
        const struct actor *other = wait_graph_find(graph, party);
        if (other ? !(party_is_process(party) ? process_rests(other) : rests_for_good(other))
                  : !wait->idle)
            return false;
    }
    return true;
}

const struct actor *sole_party(const struct wait_graph *graph, const struct actor *actor)
{
    return actor->wait && actor->wait->on.count == 1 ? wait_graph_find(graph, actor->wait->on.items)
                                                     : NULL;
}

bool is_pool(const struct actor *actor)
{
    return actor->resource && same_text(actor->resource->kind, RESOURCE_POOL);
}

const struct actor *pool_awaited_by(const struct wait_graph *graph, const struct actor *actor)
{
    for (int i = 0; i < LONGEST_CHAIN && (actor = sole_party(graph, actor)) && actor->resource;
         i++) {
        if (is_pool(actor))
            return actor;
    }
    return NULL;
}

/* A task's work is done by whichever thread runs a loop. */
static bool works_for(const struct actor *thread, const struct actor *party)
{
    if (!party->party.task)
        return !is_helper(thread);
    return snapshot_loop(party->snapshot, thread->party.tid);
}

bool find_workers(const struct wait_graph *graph, const struct actor *pool, actor_list *workers)
{
    ARRAY_EACH (party, &pool->wait->on) {
        const struct actor *actor = wait_graph_find(graph, party);
        if (!actor || actor->resource)
            return false;
        if (actor->thread) {
            *ARRAY_ADD(graph->arena, workers) = actor;
            continue;
        }
        const struct actor *process = wait_graph_process(graph, party->pid);
        for (const struct actor *each = process - process->members; each < process; each++) {
            if (each->thread && works_for(each, actor))
                *ARRAY_ADD(graph->arena, workers) = each;
        }
    }
    return !pool->wait->more_parties;
}

bool are_held_up(const actor_list *threads)
{
    ARRAY_EACH (each, threads) {
        const struct thread *thread = (*each)->thread;
        if (!thread_is_asleep(thread) || is_halted(thread) ||
            (thread->wait->timeout_ms && thread->wait->timeout_ms < LONG_TIMEOUT_MS))
            return false;
    }
    return threads->count;
}

bool have_stood_still(const actor_list *threads)
{
    ARRAY_EACH (each, threads) {
        if ((*each)->thread->still_ms < LASTING_MS)
            return false;
    }
    return threads->count;
}

void note_if_pool_is_idle(const struct wait_graph *graph, struct actor *pool)
{
    actor_list workers = {0};
    if (!is_pool(pool) || !pool->wait || pool->resource->queued ||
        !find_workers(graph, pool, &workers))
        return;
    ARRAY_EACH (worker, &workers) {
        if (!(*worker)->wait || !(*worker)->wait->idle || is_halted((*worker)->thread))
            return;
    }
    pool->idle_workers = workers;
    pool->has_stood_still = have_stood_still(&workers);
}

const struct actor *idle_pool_owing(const struct wait_graph *graph, const struct actor *actor)
{
    const struct actor *pool =
        actor->thread && actor->wait && actor->wait->owed ? pool_awaited_by(graph, actor) : NULL;
    return pool && pool->idle_workers.count ? pool : NULL;
}

actor_list threads_that_starve(const struct wait_graph *graph, const struct actor *pool)
{
    actor_list threads = {0};
    if (!is_pool(pool) || !pool->wait || !pool->resource->queued ||
        graph->judgement.is_stuck[node_of(graph, pool)] || !find_workers(graph, pool, &threads))
        return (actor_list){0};
    if (threads.count)
        return are_held_up(&threads) ? threads : (actor_list){0};
    /* Where its users are not known, one who has long been waiting shows that it stays empty. */
    const struct actor *process = wait_graph_process(graph, pool->party.pid);
    const struct actor *eldest = NULL;
    for (const struct actor *each = process - process->members; each < process; each++) {
        if (each->thread && pool_awaited_by(graph, each) == pool &&
            (!eldest || each->thread->still_ms > eldest->thread->still_ms))
            eldest = each;
    }
    if (eldest && !is_halted(eldest->thread))
        *ARRAY_ADD(graph->arena, &threads) = eldest;
    return threads;
}
