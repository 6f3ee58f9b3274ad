/* What one look cannot settle. */
#include "diagnose/diagnose.h"
#include "diagnose/standing.h"

/* Snapshots are taken one after the other, so two processes that take turns can each be seen
 * waiting for the other. And an owner that is only inferred may be about to hand its lock on. */
static bool has_doubtful_hang(const struct wait_graph *graph)
{
    const struct judgement *judgement = &graph->judgement;
    ARRAY_EACH (edge, &graph->graph.edges) {
        const struct actor *waiter = &graph->actors.items[edge->from];
        const struct party *to = &graph->actors.items[edge->to].party;
        if (!judgement->is_stuck[edge->from] || party_is_process(&waiter->party))
            continue;
        if (waiter->plight == PLIGHT_NO_WAKER || waiter->plight == PLIGHT_ABANDONED ||
            (edge->kind == EDGE_LINK && (party_is_process(to) || to->pid != waiter->party.pid ||
                                         !judgement->is_certain[edge->from])))
            return true;
    }
    return false;
}

static bool mark_blocked_waits(const struct wait_graph *graph)
{
    if (!has_doubtful_hang(graph))
        return false;
    ARRAY_EACH (actor, &graph->actors) {
        if (graph->judgement.is_blocked[node_of(graph, actor)] && actor->wait &&
            actor->wait->fingerprint)
            actor->wait->second_look = SECOND_LOOK_DUE;
    }
    return true;
}

static bool mark_together(const actor_list *threads, uint32_t number)
{
    ARRAY_EACH (each, threads)
        (*each)->thread->stands_with = number;
    return threads->count;
}

static bool mark_together_if_all_rest(const actor_list *threads, uint32_t number)
{
    ARRAY_EACH (each, threads) {
        if ((*each)->thread->is_lively)
            return false;
    }
    return mark_together(threads, number);
}

static bool mark_if_task_seems_lost(const struct wait_graph *graph, const struct actor *actor)
{
    const struct actor *pool = idle_pool_owing(graph, actor);
    if (!pool || actor->thread->is_lively)
        return false;
    const uint32_t number = (uint32_t)node_of(graph, pool) + 1;
    if (pool->idle_workers.items[0]->thread->stands_with != number &&
        !mark_together_if_all_rest(&pool->idle_workers, number))
        return false;
    actor->thread->stands_with = number;
    return true;
}

/* A pool that could grow may be about to: a master starts or replaces its workers one by one. */
static bool mark_if_pool_could_grow(const struct wait_graph *graph, const struct actor *pool)
{
    const size_t node = node_of(graph, pool);
    actor_list workers = {0};
    if (!is_pool(pool) || !pool->wait || !pool->wait->caveat || !graph->judgement.is_stuck[node] ||
        !find_workers(graph, pool, &workers))
        return false;
    return mark_together(&workers, (uint32_t)node + 1);
}

/* An owner that only seems gone may be a thread that is just starting or ending. */
static bool mark_if_owner_in_doubt(const struct wait_graph *graph, const struct actor *actor)
{
    struct wait *wait = actor->wait;
    if (!actor->thread || !wait || !wait->owner_state || !wait->inferred || !wait->fingerprint)
        return false;
    wait->second_look = SECOND_LOOK_DUE;
    if (!all_threads_sleep(actor->snapshot))
        actor->thread->stands_with = (uint32_t)node_of(graph, actor) + 1;
    return true;
}

static bool mark_spell(struct spell *spell, const struct thread *thread)
{
    if (!spell || !thread || is_halted(thread) || (spell->since_ns && spell->age_ms < LIVELY_MS))
        return false;
    spell->second_look = SECOND_LOOK_DUE;
    return true;
}

bool diagnose_needs_second_look(struct snapshot *const *snapshots, size_t count)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct wait_graph graph = wait_graph_build(&scratch, snapshots, count);
    bool any = mark_blocked_waits(&graph);
    ARRAY_EACH (actor, &graph.actors) {
        const actor_list starvers = threads_that_starve(&graph, actor);
        any |= mark_together(&starvers, (uint32_t)node_of(&graph, actor) + 1);
        any |= mark_if_task_seems_lost(&graph, actor);
        any |= mark_if_pool_could_grow(&graph, actor);
        any |= mark_if_owner_in_doubt(&graph, actor);
        if (actor->thread)
            any |= mark_spell(actor->thread->busy, actor->thread);
        if (!party_is_process(&actor->party))
            continue;
        ARRAY_EACH (loop, &actor->snapshot->loops) {
            const struct thread *runner = snapshot_thread(actor->snapshot, loop->tid);
            any |= mark_spell(loop->turn, runner);
            ARRAY_EACH (handle, &loop->handles)
                any |= mark_spell(handle->stall, runner);
        }
    }
    return any;
}
