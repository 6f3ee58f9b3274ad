#include "jvm/pools.h"

#include "jvm/locks.h"

/* Tomcat has a copy of the class. */
#define EXECUTOR(member)                                                                           \
    JVM_CONCURRENT "ThreadPoolExecutor" member                                                     \
                   "|org.apache.tomcat.util.threads.ThreadPoolExecutor" member
#define SCHEDULER JVM_CONCURRENT "ScheduledThreadPoolExecutor"
#define JETTY "org.eclipse.jetty."
#define JETTY_POOL JETTY "util.thread.QueuedThreadPool"
#define JETTY_RESERVE JETTY "util.thread.ReservedThreadExecutor$ReservedThread"

static const char by_object;

/* ---- The kinds of pool ---- */

static uint32_t fork_join_backlog(const struct jvm *jvm, const struct jvm_pool *pool)
{
    return jvm_queue_length(jvm, jvm_queue_of(jvm, pool));
}

static uint32_t executor_backlog(const struct jvm *jvm, const struct jvm_pool *pool)
{
    const uint64_t workers = jvm_ref(jvm, jvm_ref(jvm, pool->object, "workers"), "map");
    const bool are_all_found = jvm_number(jvm, workers, "size") == pool->workers;
    return are_all_found ? jvm_queue_length(jvm, jvm_queue_of(jvm, pool)) : 0;
}

static uint32_t jetty_backlog(const struct jvm *jvm, const struct jvm_pool *pool)
{
    const int64_t most = jvm_number(jvm, pool->object, "_maxThreads");
    const bool is_full = most > 0 && pool->workers + pool->lent >= most;
    return is_full ? jvm_queue_length(jvm, jvm_queue_of(jvm, pool)) : 0;
}

struct tally {
    const struct jvm *jvm;
    uint64_t now; /* as System.nanoTime() */
    uint32_t tasks;
};

static bool count_if_due(void *context, uint64_t task)
{
    struct tally *tally = context;
    tally->tasks += jvm_is_a(tally->jvm, task, SCHEDULER "$ScheduledFutureTask") &&
                    !jvm_number(tally->jvm, task, "state") &&
                    (uint64_t)jvm_number(tally->jvm, task, "time") < tally->now;
    return true;
}

static void count_only_overdue(const struct jvm *jvm, const struct jvm_pool *pool)
{
    struct tally tally = {.jvm = jvm, .now = jvm->host->monotonic_now(jvm->host)};
    jvm_each_queued(jvm, jvm_queue_of(jvm, pool), count_if_due, &tally);
    pool->resource->queued = tally.tasks;
}

/* It starts threads beyond its core size only for work that the queue has no room for. */
static void allow_for_growth(const struct jvm *jvm, const struct jvm_pool *pool)
{
    struct pps_wait *wait = pool->resource->wait;
    if (jvm_number(jvm, pool->object, "maximumPoolSize") <= pool->workers)
        return;
    if (jvm_number(jvm, jvm_queue_of(jvm, pool), "capacity") == INT32_MAX)
        jvm->host->add_hint(jvm->host, wait,
                            "with a queue that has no bound, it never grows beyond its core size");
    else
        wait->caveat = "the pool would start another thread if its queue filled up";
}

/* The first row that fits counts. A subclass leaves its workers to the row of its superclass. */
static const struct jvm_pool_kind {
    const char *classes;
    const char *queue, *name; /* its fields; most have no name */
    uint32_t (*backlog)(const struct jvm *jvm, const struct jvm_pool *pool);
    void (*amend_resource)(const struct jvm *jvm, const struct jvm_pool *pool);
    struct {
        const char *classes;
        const char *pool, *thread; /* its fields; one that all threads share has no thread */
        const char *loop;          /* the function that it runs; NULL if it is itself the Thread */
        const char *rest;          /* those that it waits for work in, unless parked for the pool */
    } worker;
} kinds[] = {
    /* clang-format off */
    {JVM_FORK_JOIN_POOL, "queues|workQueues", NULL, fork_join_backlog, NULL,
     {JVM_CONCURRENT "ForkJoinWorkerThread", "pool", NULL, NULL, NULL}},
    {SCHEDULER, "workQueue", NULL, executor_backlog, count_only_overdue, {0}},
    {EXECUTOR(""), "workQueue", NULL, executor_backlog, allow_for_growth,
     {EXECUTOR("$Worker"), "this$0", "thread", EXECUTOR("$Worker.run"), EXECUTOR(".getTask")}},
    {JETTY_POOL, "_jobs", "_name", jetty_backlog, NULL,
     {JETTY_POOL "$Runner", "this$0", NULL, JETTY_POOL "$Runner.run",
      JETTY_POOL "$Runner.idleJobPoll|" JETTY_RESERVE ".reservedWait|" JETTY_RESERVE ".waitForTask"}},
    /* clang-format on */
};

/* These keep a thread of any pool for good. */
static const char lasting_jobs[] = JETTY "server.AbstractConnector$Acceptor.run|" JETTY
                                         "io.ManagedSelector$SelectorProducer.produce";

static const struct jvm_pool_kind *kind_of(const struct jvm *jvm, uint64_t pool)
{
    for (size_t i = 0; i < PPS_COUNT(kinds); i++) {
        if (jvm_is_a(jvm, pool, kinds[i].classes))
            return &kinds[i];
    }
    return NULL;
}

/* ---- Workers ---- */

static bool begins_with(const struct jvm_stack *stack, const char *functions)
{
    enum { MOST_WRAPPERS = 12 };
    for (size_t i = stack->count; i-- && i + MOST_WRAPPERS >= stack->count;) {
        if (jvm_is_among(stack->frames[i].method->function, functions))
            return true;
    }
    return false;
}

static uint64_t pool_served_by(const struct jvm_scene *scene, struct jvm_actor *actor)
{
    const struct jvm *jvm = scene->jvm;
    const uint64_t thread = actor->thread->object;
    for (const struct jvm_pool_kind *kind = kinds; kind < kinds + PPS_COUNT(kinds); kind++) {
        uint64_t worker = thread;
        if (kind->worker.loop && begins_with(jvm_actor_stack(scene, actor), kind->worker.loop))
            worker = jvm_unwrap(jvm, jvm_ref(jvm, jvm_thread_fields(jvm, thread), "task|target"),
                                kind->worker.classes);
        if (kind->worker.classes && jvm_is_a(jvm, worker, kind->worker.classes) &&
            (!kind->worker.thread || jvm_ref(jvm, worker, kind->worker.thread) == thread))
            return jvm_ref(jvm, worker, kind->worker.pool);
    }
    return 0;
}

static bool has_main_returned(const struct jvm_scene *scene)
{
    static const char searched, found;
    if (pps_first_visit(scene->host, &searched, 0)) {
        JVM_EACH_PLATFORM (actor, scene) {
            if (jvm_actor_is_named(scene, actor, "DestroyJavaVM") &&
                !jvm_actor_stack(scene, actor)->count)
                *pps_cell(scene->host, &found, 0) = actor;
        }
    }
    return *pps_cell(scene->host, &found, 0);
}

bool jvm_looks_for_work(const struct jvm_scene *scene, struct jvm_actor *actor)
{
    if (actor->pool &&
        jvm_ref(scene->jvm, actor->thread->object, "parkBlocker") == actor->pool->object)
        return true;
    for (size_t i = 0; i < PPS_COUNT(kinds); i++) {
        if (kinds[i].worker.rest && jvm_waits_in(scene, actor, kinds[i].worker.rest))
            return true;
    }
    return false;
}

static bool ends_with(const char *text, size_t length, const char *ending)
{
    return length >= strlen(ending) &&
           !memcmp(text + length - strlen(ending), ending, strlen(ending));
}

/* One without a name goes by that of its threads, less their number. */
static const char *pool_name(const struct jvm *jvm, const struct jvm_pool *pool, uint64_t thread)
{
    static const char *const endings[] = {"-worker", "-thread"};
    if (pool->has_carriers)
        return "the pool of carrier threads";
    const char *type = jvm_short_class_name(jvm, jvm_class_of(jvm, pool->object));
    const char *field = pool->kind->name;
    const char *own = field ? jvm_string(jvm, jvm_ref(jvm, pool->object, field)) : NULL;
    if (own)
        return pps_format(jvm->host, "the %s \"%s\"", type, own);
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
    const struct jvm_pool_kind *kind = kind_of(jvm, object);
    if (!kind)
        return;
    void **known = pps_cell(scene->host, &by_object, object);
    if (!*known) {
        struct jvm_pool pool = {.object = object, .kind = kind, .next = scene->pools};
        pool.has_carriers = jvm_is_a(jvm, actor->thread->object, "jdk.internal.misc.CarrierThread");
        pool.name = pool_name(jvm, &pool, actor->thread->object);
        *known = scene->pools = pps_copy(scene->host, &pool, sizeof pool);
    }
    struct jvm_pool *pool = *known;
    if (jvm_waits_in(scene, actor, lasting_jobs)) {
        pool->lent++;
        return;
    }
    actor->pool = pool;
    pool->workers++;
    pool->has_idle_worker |= jvm_looks_for_work(scene, actor);
}

void jvm_enrol_workers(struct jvm_scene *scene)
{
    JVM_EACH_PLATFORM (actor, scene) {
        if (jvm_is_examined(scene->jvm, actor->thread))
            enrol(scene, actor);
    }
}

bool jvm_report_wait_for_work(struct jvm_scene *scene, struct jvm_actor *actor)
{
    if (!jvm_looks_for_work(scene, actor))
        return false;
    const bool has_schedule = jvm_waits_in(
        scene, actor,
        SCHEDULER "$DelayedWorkQueue.take|" SCHEDULER "$DelayedWorkQueue.poll|" JVM_CONCURRENT
                  "DelayQueue.take|" JVM_CONCURRENT "DelayQueue.poll");
    const uint64_t fields =
        jvm_thread_fields(scene->jvm, actor->thread ? actor->thread->object : 0);
    const bool delays_exit = !jvm_number(scene->jvm, fields, "daemon") && has_main_returned(scene);
    /* Any other timeout only ends the worker, which nobody is waiting for. */
    const bool timed = (actor->status & JVM_TIMED) && (has_schedule || delays_exit);
    jvm_begin_wait(scene, actor,
                   (struct pps_wait){
                       .kind = "queue",
                       .object = pps_format(scene->host, "work from %s",
                                            actor->pool ? actor->pool->name : "its executor"),
                       .timed = timed,
                       .others = PPS_OTHERS_PROCESS,
                       .flags = PPS_WAIT_IDLE,
                   });
    if (actor->pool && delays_exit && !timed)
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
        !jvm_looks_for_work(scene, holder) || jvm_wanted_lock(scene, holder) ||
        jvm_is_all_library(scene, actor))
        return;
    actor->wait->others = PPS_OTHERS_ANYONE;
    scene->host->add_hint(scene->host, actor->wait,
                          "a task has ended with the lock held; look for an unlock() that is not "
                          "in a finally");
}

/* ---- Pools ---- */

uint64_t jvm_queue_of(const struct jvm *jvm, const struct jvm_pool *pool)
{
    return jvm_ref(jvm, pool->object, pool->kind->queue);
}

uint32_t jvm_backlog_of(const struct jvm *jvm, const struct jvm_pool *pool)
{
    return pool->kind->backlog(jvm, pool);
}

static void report_pool(const struct jvm_scene *scene, struct jvm_pool *pool)
{
    struct pps_host *host = scene->host;
    const uint32_t backlog =
        pool->has_idle_worker || !pool->workers ? 0 : jvm_backlog_of(scene->jvm, pool);
    pool->resource = backlog ? host->add_resource(host, pool->object) : NULL;
    if (!pool->resource)
        return;
    struct pps_wait *wait = host->new_wait(host);
    *wait = (struct pps_wait){.kind = "pool", .object = "a free worker", .relation = "among"};
    *pool->resource =
        (struct pps_resource){"pool", pool->name, pool->workers, backlog, .wait = wait};
    if (pool->kind->amend_resource)
        pool->kind->amend_resource(scene->jvm, pool);
    enum { FIRST_FREE_IN_MONITORS = 24 };
    if (pool->has_carriers)
        host->add_hint(host, wait, "a virtual thread is pinned to its carrier %s",
                       scene->jvm->release < FIRST_FREE_IN_MONITORS
                           ? "inside `synchronized` and under native code; use a ReentrantLock"
                           : "under native code and in a class's initialiser");
}

void jvm_report_pools(struct jvm_scene *scene)
{
    for (struct jvm_pool *pool = scene->pools; pool; pool = pool->next)
        report_pool(scene, pool);
    JVM_EACH_PLATFORM (actor, scene) {
        if (actor->pool && actor->pool->resource)
            scene->host->add_party(scene->host, actor->pool->resource->wait,
                                   &(struct pps_party){.thread = actor->thread->native});
    }
}

void jvm_add_pool_as_party(const struct jvm_scene *scene, struct pps_wait *wait,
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
        jvm_add_pool_as_party(scene, wait, pool, "from");
}
