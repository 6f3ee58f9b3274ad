#include "jvm/locks.h"

#define READ_WRITE_LOCK JVM_LOCKS "ReentrantReadWriteLock"

static uint64_t thread_in(const struct jvm *jvm, uint64_t node)
{
    return jvm_ref(jvm, node, "waiter|thread");
}

/* signal() moves a thread to the lock's queue without waking it. */
static bool is_queued_for(const struct jvm *jvm, uint64_t lock, uint64_t thread)
{
    static const char walked, queued;
    struct jvm_chain nodes = {.link = "prev"};
    if (pps_first_visit(jvm->host, &walked, lock))
        nodes.next = jvm_ref(jvm, lock, "tail");
    while (jvm_chain_next(jvm, &nodes))
        *pps_cell(jvm->host, &queued, thread_in(jvm, nodes.node)) = (void *)lock;
    return *pps_cell(jvm->host, &queued, thread) == (void *)lock;
}

static bool is_lock(const struct jvm *jvm, uint64_t object)
{
    return jvm_is_a(jvm, object, JVM_LOCKS "ReentrantLock$Sync|" READ_WRITE_LOCK "$Sync") ||
           (jvm_is_a(jvm, object, JVM_LOCKS "AbstractOwnableSynchronizer") &&
            jvm_ref(jvm, object, "exclusiveOwnerThread"));
}

uint64_t jvm_wanted_lock(const struct jvm_scene *scene, const struct jvm_actor *actor)
{
    const struct jvm *jvm = scene->jvm;
    const uint64_t blocker = actor->blocker;
    if (!jvm_is_a(jvm, blocker, JVM_CONDITIONS))
        return is_lock(jvm, blocker) ? blocker : 0;
    const uint64_t lock = jvm_ref(jvm, blocker, "this$0");
    return is_lock(jvm, lock) && is_queued_for(jvm, lock, actor->object) ? lock : 0;
}

/* ---- Readers, whom only their own thread-local counts record, but for the first ---- */

struct reader {
    uint64_t thread;
    struct reader *next;
};

static uint64_t thread_local_value(const struct jvm *jvm, uint64_t thread, uint64_t variable)
{
    const struct jvm_array table =
        jvm_array(jvm, jvm_ref(jvm, jvm_ref(jvm, thread, "threadLocals"), "table"));
    const uint64_t hash = (uint64_t)jvm_number(jvm, variable, "threadLocalHashCode");
    for (uint64_t i = 0; i < table.length; i++) {
        const uint64_t entry = jvm_item(jvm, &table, (hash + i) & (table.length - 1));
        if (!entry || jvm_ref(jvm, entry, "referent") == variable)
            return jvm_ref(jvm, entry, "value");
    }
    return 0;
}

static void add_if_reader(const struct jvm *jvm, uint64_t lock, uint64_t thread,
                          struct reader **readers)
{
    const uint64_t counts = jvm_ref(jvm, lock, "readHolds");
    if (thread && counts && (!*readers || thread != jvm_ref(jvm, lock, "firstReader")) &&
        jvm_number(jvm, thread_local_value(jvm, thread, counts), "count") > 0)
        *readers = pps_copy(jvm->host, &(struct reader){thread, *readers}, sizeof **readers);
}

static const struct reader *readers_of(const struct jvm_scene *scene, uint64_t lock)
{
    static const char searched, found;
    const struct jvm *jvm = scene->jvm;
    void **known = pps_cell(scene->host, &found, lock);
    if (!pps_first_visit(scene->host, &searched, lock))
        return *known;
    const struct reader first = {.thread = jvm_ref(jvm, lock, "firstReader")};
    struct reader *readers = first.thread ? pps_copy(scene->host, &first, sizeof first) : NULL;
    JVM_EACH_PLATFORM (actor, scene)
        add_if_reader(jvm, lock, actor->object, &readers);
    for (const struct jvm_actor *actor = scene->unmounted; actor; actor = actor->next)
        add_if_reader(jvm, lock, actor->object, &readers);
    return *known = readers;
}

static void add_readers(struct jvm_scene *scene, struct jvm_actor *actor, uint64_t lock)
{
    actor->wait->relation = "held for reading by";
    actor->wait->flags |= PPS_WAIT_ALL;
    const struct reader *readers = readers_of(scene, lock);
    if (!readers)
        jvm_add_party(scene, actor, NULL);
    size_t count = 0;
    for (const struct reader *reader = readers; reader && count++ < JVM_MOST_PARTIES;
         reader = reader->next) {
        jvm_add_owner(scene, actor, reader->thread);
        if (reader->thread == actor->object)
            scene->host->add_hint(scene->host, actor->wait,
                                  "a read lock cannot be upgraded: release it first");
    }
}

/* ---- Waits ---- */

/* Only the first in line is woken, so the others wait for that one even when the lock is free. */
static void add_first_in_line(struct jvm_scene *scene, struct jvm_actor *actor, uint64_t lock)
{
    const struct jvm *jvm = scene->jvm;
    const uint64_t first = thread_in(jvm, jvm_ref(jvm, jvm_ref(jvm, lock, "head"), "next"));
    struct jvm_actor *ahead = first == actor->object ? NULL : jvm_actor_of(scene, first);
    if (ahead)
        actor->wait->relation = "in line behind";
    jvm_add_party(scene, actor, ahead);
}

static bool wants_to_read(const struct jvm_scene *scene, struct jvm_actor *actor)
{
    return jvm_waits_in(scene, actor,
                        READ_WRITE_LOCK "$ReadLock.lock|" READ_WRITE_LOCK
                                        "$ReadLock.tryLock|" READ_WRITE_LOCK
                                        "$ReadLock.lockInterruptibly");
}

void jvm_report_lock_wait(struct jvm_scene *scene, struct jvm_actor *actor, uint64_t lock)
{
    const struct jvm *jvm = scene->jvm;
    const bool returns = actor->blocker != lock;
    const bool is_shared = jvm_is_a(jvm, lock, READ_WRITE_LOCK "$Sync");
    const bool reads = is_shared && wants_to_read(scene, actor);
    const bool is_plain = jvm_is_a(jvm, lock, JVM_LOCKS "ReentrantLock$Sync");
    jvm_begin_wait(scene, actor,
                   (struct pps_wait){
                       .kind = is_shared ? "rwlock" : "lock",
                       .object = reads       ? "a read lock"
                                 : is_shared ? "a write lock"
                                 : is_plain  ? "a ReentrantLock"
                                             : jvm_instance_words(jvm, lock),
                       .address = lock,
                       .timed = !returns && (actor->status & JVM_TIMED),
                       .contents = returns ? "to return from await()" : NULL,
                       .relation = "held by",
                   });
    const uint64_t owner = jvm_ref(jvm, lock, "exclusiveOwnerThread");
    /* Where it counts, a thread that owns it has just got it. */
    if (owner == actor->object && (is_plain || is_shared))
        jvm_add_party(scene, actor, NULL);
    else if (owner)
        jvm_add_owner(scene, actor, owner);
    else if (is_shared && !reads && jvm_actor_stack(scene, actor)->count &&
             jvm_number(jvm, lock, "state"))
        add_readers(scene, actor, lock);
    else
        add_first_in_line(scene, actor, lock);
}
