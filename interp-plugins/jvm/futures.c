#include "jvm/futures.h"

#include "jvm/pools.h"

#define COMPLETABLE JVM_CONCURRENT "CompletableFuture"
#define FORK_JOIN_TASK JVM_CONCURRENT "ForkJoinTask"

/* ---- ForkJoinTasks ---- */

static bool runs_fork_join_task(const struct jvm_scene *scene, struct jvm_actor *actor)
{
    const struct jvm_stack *stack = jvm_actor_stack(scene, actor);
    /* One that is between two tasks may be about to take the next. */
    bool does = stack->is_damaged ||
                (actor->pool && jvm_is_a(scene->jvm, actor->pool->object, JVM_FORK_JOIN_POOL) &&
                 !jvm_looks_for_work(scene, actor));
    for (size_t i = 0; !does && i < stack->count; i++)
        does = strcmp(stack->frames[i].method->function, FORK_JOIN_TASK ".doExec") == 0;
    return does;
}

struct runners {
    size_t count;
    struct jvm_actor *items[JVM_MOST_PARTIES];
};

/* None if they are too many, or a worker is about to join them. */
static struct runners find_runners(const struct jvm_scene *scene)
{
    for (const struct jvm_pool *pool = scene->pools; pool; pool = pool->next) {
        if (pool->has_idle_worker && jvm_is_a(scene->jvm, pool->object, JVM_FORK_JOIN_POOL) &&
            jvm_backlog_of(scene->jvm, pool))
            return (struct runners){0};
    }
    struct runners runners = {0};
    JVM_EACH_PLATFORM (actor, scene) {
        if (!runs_fork_join_task(scene, actor))
            continue;
        if (runners.count == JVM_MOST_PARTIES)
            return (struct runners){0};
        runners.items[runners.count++] = actor;
    }
    return runners;
}

static void add_runners(struct jvm_scene *scene, struct jvm_actor *actor)
{
    static const char table;
    void **known = pps_cell(scene->host, &table, 0);
    if (!*known) {
        const struct runners found = find_runners(scene);
        *known = pps_copy(scene->host, &found, sizeof found);
    }
    const struct runners *runners = *known;
    for (size_t i = 0; i < runners->count; i++) {
        if (runners->items[i] == actor)
            continue;
        actor->wait->others = PPS_OTHERS_UNSAID;
        actor->wait->relation = "run by";
        actor->wait->inferred = true;
        jvm_add_party(scene, actor, runners->items[i]);
    }
}

/* ---- Other futures ---- */

static const char by_blocker;

/* Who has the task that a thread is parked for: one of these two. */
struct debtor {
    const struct jvm *jvm;
    const struct jvm_pool *pool;
    struct jvm_actor *runner;
};

static bool has_timeout(const struct jvm *jvm, uint64_t future)
{
    struct jvm_chain stages = {.next = jvm_ref(jvm, future, "stack"), .link = "next"};
    while (jvm_chain_next(jvm, &stages)) {
        if (jvm_is_a(jvm, jvm_ref(jvm, stages.node, "fn"),
                     COMPLETABLE "$Canceller|" COMPLETABLE "$TimeoutCanceller"))
            return true;
    }
    return false;
}

/* A thread parks on a Signaller, which is among the stages that depend on its future. */
static void mark_dependents(struct debtor *debtor, uint64_t future, unsigned depth)
{
    enum { DEEPEST = 32 };
    static const char seen;
    const struct jvm *jvm = debtor->jvm;
    if (!future || depth == DEEPEST || !pps_first_visit(jvm->host, &seen, future) ||
        jvm_ref(jvm, future, "result") || has_timeout(jvm, future))
        return;
    struct jvm_chain stages = {.next = jvm_ref(jvm, future, "stack"), .link = "next"};
    while (jvm_chain_next(jvm, &stages)) {
        const uint64_t base = jvm_ref(jvm, stages.node, "base");
        const uint64_t stage = base ? base : stages.node;
        if (jvm_is_a(jvm, stage, COMPLETABLE "$Signaller"))
            *pps_cell(jvm->host, &by_blocker, stage) = debtor;
        else if (!jvm_is_a(jvm, stage,
                           COMPLETABLE "$AnyOf|" COMPLETABLE "$OrRelay|" COMPLETABLE
                                       "$OrApply|" COMPLETABLE "$OrAccept|" COMPLETABLE "$OrRun"))
            mark_dependents(debtor, jvm_ref(jvm, stage, "dep"), depth + 1);
    }
}

static bool mark_task(void *context, uint64_t task)
{
    struct debtor *debtor = context;
    const struct jvm *jvm = debtor->jvm;
    if (jvm_is_a(jvm, task, FORK_JOIN_TASK "$RunnableExecuteAction"))
        task = jvm_ref(jvm, task, "runnable");
    if (jvm_is_a(jvm, task, JVM_CONCURRENT "ExecutorCompletionService$QueueingFuture"))
        task = jvm_ref(jvm, task, "task");
    if (jvm_is_a(jvm, task,
                 COMPLETABLE "$AsyncSupply|" COMPLETABLE "$AsyncRun|" COMPLETABLE "$Completion"))
        mark_dependents(debtor, jvm_ref(jvm, task, "dep"), 0);
    else
        *pps_cell(jvm->host, &by_blocker, task) = debtor;
    /* Since Java 17, those who wait for a ForkJoinTask park with no blocker, and it lists them. */
    struct jvm_chain waiters = {
        .next = jvm_is_a(jvm, task, FORK_JOIN_TASK) ? jvm_ref(jvm, task, "aux") : 0,
        .link = "next"};
    while (jvm_chain_next(jvm, &waiters)) {
        const uint64_t thread = jvm_ref(jvm, waiters.node, "thread");
        if (thread)
            *pps_cell(jvm->host, &by_blocker, thread) = debtor;
    }
    return true;
}

static bool is_other_pending(const struct jvm *jvm, uint64_t object, const void *known)
{
    return object != *(const uint64_t *)known && jvm_is_a(jvm, object, COMPLETABLE) &&
           !jvm_ref(jvm, object, "result");
}

/* A task that has begun keeps its future in a variable only. Code that is compiled into the same
 * frame may have other futures there, and then there is no telling which it is. */
static uint64_t future_in_hand(const struct jvm *jvm, const struct jvm_stack *stack)
{
    enum { MOST_WRAPPERS = 24 };
    for (size_t i = stack->count; i-- > 1 && i + MOST_WRAPPERS >= stack->count;) {
        const struct jvm_frame *frame = &stack->frames[i];
        if (!jvm_is_among(frame->method->function,
                          COMPLETABLE "$AsyncSupply.run|" COMPLETABLE "$AsyncRun.run"))
            continue;
        if (jvm_is_among(stack->frames[i - 1].method->class_name, COMPLETABLE))
            return 0;
        const uint64_t future = jvm_search_frame(jvm, frame, is_other_pending, &(uint64_t){0});
        return jvm_search_frame(jvm, frame, is_other_pending, &future) ? 0 : future;
    }
    return 0;
}

static struct debtor *kept(struct debtor debtor)
{
    return pps_copy(debtor.jvm->host, &debtor, sizeof debtor);
}

/* NULL unless the task is running, or queued on an exhausted pool. */
static const struct debtor *debtor_of(const struct jvm_scene *scene, uint64_t blocker)
{
    static const char searched;
    const struct jvm *jvm = scene->jvm;
    if (!pps_first_visit(scene->host, &searched, 0))
        return *pps_cell(scene->host, &by_blocker, blocker);
    for (const struct jvm_pool *pool = scene->pools; pool; pool = pool->next) {
        if (pool->resource)
            jvm_each_queued(jvm, jvm_queue_of(jvm, pool), mark_task,
                            kept((struct debtor){jvm, .pool = pool}));
    }
    JVM_EACH_PLATFORM (actor, scene) {
        const uint64_t future = future_in_hand(jvm, jvm_actor_stack(scene, actor));
        if (future)
            mark_dependents(kept((struct debtor){jvm, .runner = actor}), future, 0);
    }
    return *pps_cell(scene->host, &by_blocker, blocker);
}

void jvm_add_fork_join_parties(struct jvm_scene *scene, struct jvm_actor *actor, uint64_t task)
{
    const struct debtor *debtor = debtor_of(scene, task ? task : actor->object);
    if (!debtor || !debtor->pool) {
        add_runners(scene, actor);
        return;
    }
    if (actor->pool == debtor->pool)
        actor->wait->caveat = "the pool may start a spare thread for a worker that waits";
    jvm_add_pool_as_party(scene, actor->wait, debtor->pool, "queued on");
}

bool jvm_report_future_wait(struct jvm_scene *scene, struct jvm_actor *actor, uint64_t blocker)
{
    const struct jvm *jvm = scene->jvm;
    const bool is_task = jvm_is_a(jvm, blocker, JVM_CONCURRENT "FutureTask");
    if (!is_task && !jvm_is_a(jvm, blocker, COMPLETABLE "$Signaller"))
        return false;
    struct pps_wait *wait =
        jvm_begin_wait(scene, actor,
                       (struct pps_wait){.kind = "future",
                                         .object = is_task ? "a Future" : "a CompletableFuture",
                                         .address = is_task ? blocker : 0,
                                         .timed = actor->status & JVM_TIMED,
                                         .others = PPS_OTHERS_PROCESS,
                                         .flags = PPS_WAIT_OWED});
    if (is_task && jvm_number(jvm, blocker, "state")) {
        /* It is done, and the thread about to be woken. */
        wait->others = PPS_OTHERS_ANYONE;
        return true;
    }
    const uint64_t runner = is_task ? jvm_ref(jvm, blocker, "runner") : 0;
    const struct debtor *debtor = runner ? NULL : debtor_of(scene, blocker);
    if (debtor && !is_task)
        wait->caveat = "any thread could call complete() on the future";
    if (debtor && debtor->pool) {
        jvm_add_pool_as_party(scene, wait, debtor->pool, "queued on");
    } else if (runner || debtor) {
        wait->relation = "run by";
        wait->others = PPS_OTHERS_UNSAID;
        wait->inferred = !runner;
        jvm_add_party(scene, actor, runner ? jvm_actor_of(scene, runner) : debtor->runner);
    } else if (is_task) {
        wait->contents = "not begun";
    }
    return true;
}
