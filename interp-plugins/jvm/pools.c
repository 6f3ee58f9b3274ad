#include "jvm/pools.h"

#include "jvm/locks.h"

/* Tomcat has a copy of the class. */
#define EXECUTOR(member)                                                                           \
    JVM_CONCURRENT "ThreadPoolExecutor" member                                                     \
                   "|org.apache.tomcat.util.threads.ThreadPoolExecutor" member
#define FORK_JOIN_POOL JVM_CONCURRENT "ForkJoinPool"
#define COMPLETABLE JVM_CONCURRENT "CompletableFuture"

struct jvm_pool {
    uint64_t object;
    const char *name;
    uint32_t workers;
    bool has_carriers;
    bool has_idle_worker;
    struct pps_resource *resource; /* NULL unless it is exhausted */
    struct jvm_pool *next;
};

static const char by_object, by_queued;

/* ---- Workers ---- */

static bool runs_worker(const struct jvm_stack *stack)
{
    enum { MOST_WRAPPERS = 12 };
    for (size_t i = stack->count; i-- && i + MOST_WRAPPERS >= stack->count;) {
        if (jvm_is_among(stack->frames[i].method->function, EXECUTOR("$Worker.run")))
            return true;
    }
    return false;
}

static uint64_t pool_served_by(const struct jvm_scene *scene, struct jvm_actor *actor)
{
    const struct jvm *jvm = scene->jvm;
    const uint64_t thread = actor->platform_object;
    if (jvm_is_a(jvm, thread, JVM_CONCURRENT "ForkJoinWorkerThread"))
        return jvm_ref(jvm, thread, "pool");
    if (!runs_worker(jvm_actor_stack(scene, actor)))
        return 0;
    const uint64_t task = jvm_ref(jvm, jvm_thread_fields(jvm, thread), "task|target");
    const uint64_t worker = jvm_unwrap(jvm, task, EXECUTOR("$Worker"));
    return jvm_ref(jvm, worker, "thread") == thread ? jvm_ref(jvm, worker, "this$0") : 0;
}

static bool has_main_returned(const struct jvm_scene *scene)
{
    static const char searched, found;
    if (pps_first_visit(scene->host, &searched, 0)) {
        JVM_EACH_PLATFORM (actor, scene) {
            if (!jvm_actor_stack(scene, actor)->count &&
                jvm_actor_is_named(scene, actor, "DestroyJavaVM"))
                *pps_cell(scene->host, &found, 0) = actor;
        }
    }
    return *pps_cell(scene->host, &found, 0);
}

static bool looks_for_work(const struct jvm_scene *scene, struct jvm_actor *actor)
{
    const uint64_t blocker = jvm_ref(scene->jvm, actor->platform_object, "parkBlocker");
    return (actor->pool && blocker == actor->pool->object) ||
           jvm_waits_in(scene, actor, EXECUTOR(".getTask"));
}

static bool ends_with(const char *text, size_t length, const char *ending)
{
    return length >= strlen(ending) &&
           !memcmp(text + length - strlen(ending), ending, strlen(ending));
}

/* A pool has no name, but its threads have, with a number. */
static const char *pool_name(const struct jvm *jvm, const struct jvm_pool *pool, uint64_t thread)
{
    static const char *const endings[] = {"-worker", "-thread"};
    if (pool->has_carriers)
        return "the pool of carrier threads";
    const char *type = jvm_short_class_name(jvm, jvm_class_of(jvm, pool->object));
    const char *name = jvm_string(jvm, jvm_ref(jvm, thread, "name"));
    size_t length = name ? strlen(name) : 0;
    while (length && strchr("0123456789", name[length - 1]))
        length--;
    while (length && strchr("-_ #", name[length - 1]))
        length--;
    for (size_t i = 0; length && i < PPS_COUNT(endings); i++)
        length -= ends_with(name, length, endings[i]) ? strlen(endings[i]) : 0;
    return length ? pps_format(jvm->host, "the %s \"%.*s\"", type, (int)length, name)
                  : pps_format(jvm->host, "a %s", type);
}

static void enrol(struct jvm_scene *scene, struct jvm_actor *actor)
{
    const struct jvm *jvm = scene->jvm;
    const uint64_t object = pool_served_by(scene, actor);
    if (!object)
        return;
    void **known = pps_cell(scene->host, &by_object, object);
    if (!*known) {
        struct jvm_pool pool = {.object = object, .next = scene->pools};
        pool.has_carriers =
            jvm_is_a(jvm, actor->platform_object, "jdk.internal.misc.CarrierThread");
        pool.name = pool_name(jvm, &pool, actor->platform_object);
        *known = scene->pools = pps_copy(scene->host, &pool, sizeof pool);
    }
    actor->pool = *known;
    actor->pool->workers++;
    actor->pool->has_idle_worker |= looks_for_work(scene, actor);
}

bool jvm_report_wait_for_work(struct jvm_scene *scene, struct jvm_actor *actor)
{
    if (!looks_for_work(scene, actor))
        return false;
    /* Any other timeout only ends the worker. */
    const bool has_schedule = jvm_waits_in(
        scene, actor,
        JVM_CONCURRENT "ScheduledThreadPoolExecutor$DelayedWorkQueue.take|" JVM_CONCURRENT
                       "ScheduledThreadPoolExecutor$DelayedWorkQueue.poll|" JVM_CONCURRENT
                       "DelayQueue.take|" JVM_CONCURRENT "DelayQueue.poll");
    jvm_begin_wait(scene, actor,
                   (struct pps_wait){
                       .kind = "queue",
                       .object = pps_format(scene->host, "work from %s",
                                            actor->pool ? actor->pool->name : "its executor"),
                       .timed = has_schedule && (actor->status & JVM_TIMED),
                       .others = PPS_OTHERS_PROCESS,
                       .flags = PPS_WAIT_IDLE,
                   });
    const uint64_t fields = jvm_thread_fields(scene->jvm, actor->platform_object);
    if (actor->pool && !(actor->status & JVM_TIMED) && !jvm_number(scene->jvm, fields, "daemon") &&
        has_main_returned(scene))
        scene->host->add_hint(
            scene->host, actor->wait,
            "main() has returned, and this pool keeps the JVM alive until its shutdown()");
    return true;
}

void jvm_explain_idle_holder(const struct jvm_scene *scene, struct jvm_actor *actor)
{
    struct jvm_actor *holder = actor->awaited;
    /* A worker also takes the lock of its queue. */
    if (!holder || !holder->pool || !(holder->status & JVM_PARKED) ||
        !looks_for_work(scene, holder) || jvm_wanted_lock(scene, holder) ||
        jvm_is_all_library(scene, actor))
        return;
    actor->wait->others = PPS_OTHERS_ANYONE;
    scene->host->add_hint(scene->host, actor->wait,
                          "a task has ended with the lock held; look for an unlock() that is not "
                          "in a finally");
}

/* ---- Pools ---- */

struct tally {
    const struct jvm *jvm;
    uint32_t tasks;
};

static bool count_tasks(void *context, uint64_t queue)
{
    struct tally *tally = context;
    const int32_t length = (int32_t)((uint32_t)jvm_number(tally->jvm, queue, "top") -
                                     (uint32_t)jvm_number(tally->jvm, queue, "base"));
    tally->tasks += length > 0 ? (uint32_t)length : 0;
    return true;
}

/* 0 as well if some of its workers were not found. */
static uint32_t backlog_of(const struct jvm *jvm, const struct jvm_pool *pool)
{
    if (jvm_is_a(jvm, pool->object, FORK_JOIN_POOL)) {
        struct tally tally = {.jvm = jvm};
        jvm_each_item(jvm, jvm_ref(jvm, pool->object, "queues|workQueues"), count_tasks, &tally);
        return tally.tasks;
    }
    const uint64_t workers = jvm_ref(jvm, jvm_ref(jvm, pool->object, "workers"), "map");
    return jvm_number(jvm, workers, "size") == pool->workers
               ? jvm_queue_length(jvm, jvm_ref(jvm, pool->object, "workQueue"))
               : 0;
}

/* It starts threads beyond its core size only for work that the queue has no room for. */
static void allow_for_growth(const struct jvm *jvm, const struct jvm_pool *pool)
{
    struct pps_wait *wait = pool->resource->wait;
    const uint64_t queue = jvm_ref(jvm, pool->object, "workQueue");
    if (jvm_number(jvm, pool->object, "maximumPoolSize") <= pool->workers)
        return;
    if (jvm_number(jvm, queue, "capacity") == INT32_MAX)
        jvm->host->add_hint(jvm->host, wait,
                            "with a queue that has no bound, it never grows beyond its core size");
    else
        wait->caveat = "the pool would start another thread if its queue filled up";
}

static void report_pool(const struct jvm_scene *scene, struct jvm_pool *pool)
{
    struct pps_host *host = scene->host;
    const uint32_t backlog = pool->has_idle_worker ? 0 : backlog_of(scene->jvm, pool);
    pool->resource = backlog ? host->add_resource(host, pool->object) : NULL;
    if (!pool->resource)
        return;
    struct pps_wait *wait = host->new_wait(host);
    *wait = (struct pps_wait){.kind = "pool", .object = "a free worker", .relation = "among"};
    *pool->resource =
        (struct pps_resource){"pool", pool->name, pool->workers, backlog, .wait = wait};
    allow_for_growth(scene->jvm, pool);
    enum { FIRST_FREE_IN_MONITORS = 24 };
    if (pool->has_carriers)
        host->add_hint(host, wait, "a virtual thread is pinned to its carrier %s",
                       scene->jvm->release < FIRST_FREE_IN_MONITORS
                           ? "inside `synchronized` and under native code; use a ReentrantLock"
                           : "under native code and in a class's initialiser");
}

void jvm_report_pools(struct jvm_scene *scene)
{
    JVM_EACH_PLATFORM (actor, scene)
        enrol(scene, actor);
    for (struct jvm_pool *pool = scene->pools; pool; pool = pool->next)
        report_pool(scene, pool);
    JVM_EACH_PLATFORM (actor, scene) {
        if (actor->pool && actor->pool->resource)
            scene->host->add_party(scene->host, actor->pool->resource->wait,
                                   &(struct pps_party){.thread = actor->thread->native});
    }
}

static void add_pool_as_party(const struct jvm_scene *scene, struct pps_wait *wait,
                              const struct jvm_pool *pool, const char *relation)
{
    wait->relation = relation;
    wait->others = PPS_OTHERS_UNSAID;
    scene->host->add_party(scene->host, wait, &(struct pps_party){.resource = pool->object});
}

void jvm_report_wait_for_carrier(struct jvm_scene *scene, struct jvm_actor *actor)
{
    const uint64_t scheduler = jvm_ref(scene->jvm, actor->object, "scheduler");
    const struct jvm_pool *pool = *pps_cell(scene->host, &by_object, scheduler);
    struct pps_wait *wait = jvm_begin_wait(
        scene, actor,
        (struct pps_wait){.kind = "pool", .object = "a carrier", .others = PPS_OTHERS_ANYONE});
    if (pool && pool->resource)
        add_pool_as_party(scene, wait, pool, "from");
}

/* ---- Futures ---- */

static bool runs_fork_join_task(const struct jvm_scene *scene, struct jvm_actor *actor)
{
    static const char searched, found;
    void **known = pps_cell(scene->host, &found, actor->thread->address);
    const struct jvm_stack *stack = jvm_actor_stack(scene, actor);
    if (!pps_first_visit(scene->host, &searched, actor->thread->address))
        return *known;
    /* One that is between two tasks may be about to take the next. */
    bool does = stack->is_damaged ||
                (actor->pool && jvm_is_a(scene->jvm, actor->pool->object, FORK_JOIN_POOL) &&
                 !looks_for_work(scene, actor));
    for (size_t i = 0; !does && i < stack->count; i++)
        does = strcmp(stack->frames[i].method->function, JVM_CONCURRENT "ForkJoinTask.doExec") == 0;
    return (*known = does ? actor : NULL);
}

void jvm_add_fork_join_runners(struct jvm_scene *scene, struct jvm_actor *actor)
{
    for (const struct jvm_pool *pool = scene->pools; pool; pool = pool->next) {
        if (pool->has_idle_worker && jvm_is_a(scene->jvm, pool->object, FORK_JOIN_POOL) &&
            backlog_of(scene->jvm, pool))
            return;
    }
    size_t count = 0;
    JVM_EACH_PLATFORM (runner, scene)
        count += runs_fork_join_task(scene, runner);
    if (count > JVM_MOST_PARTIES)
        return;
    JVM_EACH_PLATFORM (runner, scene) {
        if (runner == actor || !runs_fork_join_task(scene, runner))
            continue;
        actor->wait->others = PPS_OTHERS_UNSAID;
        actor->wait->relation = "run by";
        actor->wait->inferred = true;
        jvm_add_party(scene, actor, runner);
    }
}

struct queue_walk {
    const struct jvm *jvm;
    struct jvm_pool *pool;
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
static void mark_dependents(const struct queue_walk *walk, uint64_t future, unsigned depth)
{
    enum { DEEPEST = 32 };
    static const char seen;
    const struct jvm *jvm = walk->jvm;
    if (!future || depth == DEEPEST || !pps_first_visit(jvm->host, &seen, future) ||
        jvm_ref(jvm, future, "result") || has_timeout(jvm, future))
        return;
    struct jvm_chain stages = {.next = jvm_ref(jvm, future, "stack"), .link = "next"};
    while (jvm_chain_next(jvm, &stages)) {
        const uint64_t base = jvm_ref(jvm, stages.node, "base");
        const uint64_t stage = base ? base : stages.node;
        if (jvm_is_a(jvm, stage, COMPLETABLE "$Signaller"))
            *pps_cell(jvm->host, &by_queued, stage) = walk->pool;
        else if (!jvm_is_a(jvm, stage,
                           COMPLETABLE "$AnyOf|" COMPLETABLE "$OrRelay|" COMPLETABLE
                                       "$OrApply|" COMPLETABLE "$OrAccept|" COMPLETABLE "$OrRun"))
            mark_dependents(walk, jvm_ref(jvm, stage, "dep"), depth + 1);
    }
}

static bool mark_task(void *context, uint64_t task)
{
    const struct queue_walk *walk = context;
    const struct jvm *jvm = walk->jvm;
    if (jvm_is_a(jvm, task, JVM_CONCURRENT "ExecutorCompletionService$QueueingFuture"))
        task = jvm_ref(jvm, task, "task");
    if (jvm_is_a(jvm, task,
                 COMPLETABLE "$AsyncSupply|" COMPLETABLE "$AsyncRun|" COMPLETABLE "$Completion"))
        mark_dependents(walk, jvm_ref(jvm, task, "dep"), 0);
    else
        *pps_cell(jvm->host, &by_queued, task) = walk->pool;
    return true;
}

/* The exhausted pool whose queued work would wake a thread that is parked on this; or NULL. */
static const struct jvm_pool *pool_owing(const struct jvm_scene *scene, uint64_t blocker)
{
    static const char searched;
    const struct jvm *jvm = scene->jvm;
    if (pps_first_visit(scene->host, &searched, 0)) {
        for (struct jvm_pool *pool = scene->pools; pool; pool = pool->next) {
            if (pool->resource)
                jvm_each_queued(jvm, jvm_ref(jvm, pool->object, "workQueue"), mark_task,
                                &(struct queue_walk){jvm, pool});
        }
    }
    return *pps_cell(scene->host, &by_queued, blocker);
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
    struct jvm_actor *runner = jvm_actor_of(scene, is_task ? jvm_ref(jvm, blocker, "runner") : 0);
    const struct jvm_pool *pool = runner ? NULL : pool_owing(scene, blocker);
    if (runner) {
        wait->relation = "run by";
        wait->others = PPS_OTHERS_UNSAID;
        jvm_add_party(scene, actor, runner);
    } else if (pool) {
        add_pool_as_party(scene, wait, pool, "queued on");
        wait->caveat = is_task ? NULL : "any thread could call complete() on the future";
    } else if (is_task) {
        wait->contents = "not begun";
    }
    return true;
}
