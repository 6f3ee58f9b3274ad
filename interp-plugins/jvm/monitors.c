#include "jvm/monitors.h"

#include "jvm/virtual.h"

uint64_t jvm_monitor_object(const struct jvm *jvm, uint64_t monitor)
{
    enum { FIRST_WITH_HANDLE = 16 };
    return jvm_root(jvm, jvm->release >= FIRST_WITH_HANDLE
                             ? jvm_get(jvm, monitor, "ObjectMonitor::_object")
                             : jvm_member(jvm, monitor, "ObjectMonitor::_object"));
}

/* The tables lack the ObjectWaiter, in which the monitor follows a handle of the thread. */
static uint64_t monitor_of_unmounted(const struct jvm *jvm, uint64_t object)
{
    uint64_t words[8];
    if (!PPS_READ(jvm->host, (uint64_t)jvm_number(jvm, object, "objectWaiter"), &words))
        return 0;
    for (size_t i = 1; i < PPS_COUNT(words); i++) {
        if (jvm_root(jvm, words[i - 1]) == object && jvm_monitor_object(jvm, words[i]))
            return words[i];
    }
    return 0;
}

uint64_t jvm_watched_monitor(const struct jvm_scene *scene, const struct jvm_actor *actor)
{
    return actor->thread ? actor->thread->watched_monitor
                         : monitor_of_unmounted(scene->jvm, actor->object);
}

uint64_t jvm_wanted_monitor(const struct jvm_scene *scene, const struct jvm_actor *actor)
{
    const uint64_t pending = actor->thread ? actor->thread->pending_monitor : 0;
    /* notify() moves a thread to the queue at the entry, and changes only its status. */
    return pending || !(actor->status & JVM_ENTERING_MONITOR) ? pending
                                                              : jvm_watched_monitor(scene, actor);
}

/* ---- Owners ---- */

static struct jvm_actor *owner_by_stack(const struct jvm_scene *scene, uint64_t address)
{
    JVM_EACH_PLATFORM (actor, scene) {
        if (pps_range_holds(actor->thread->stack_range, address))
            return actor;
    }
    return NULL;
}

static struct jvm_actor *owner_by_id(const struct jvm_scene *scene, uint64_t id)
{
    static const char listed, by_id;
    const struct jvm *jvm = scene->jvm;
    struct pps_host *host = scene->host;
    if (!pps_first_visit(host, &listed, 0))
        return *pps_cell(host, &by_id, id);
    for (struct jvm_actor *actor = scene->unmounted; actor; actor = actor->next)
        *pps_cell(host, &by_id, (uint64_t)jvm_number(jvm, actor->object, "tid")) = actor;
    /* A carrier goes by the id of its virtual thread. */
    JVM_EACH_PLATFORM (actor, scene) {
        *pps_cell(host, &by_id, (uint64_t)jvm_number(jvm, actor->thread->object, "tid")) = actor;
        *pps_cell(host, &by_id,
                  jvm_get(jvm, actor->thread->address, "JavaThread::_monitor_owner_id")) = actor;
    }
    return *pps_cell(host, &by_id, id);
}

static bool is_same(const struct jvm *jvm, uint64_t object, const void *sought)
{
    (void)jvm;
    return object == *(const uint64_t *)sought;
}

static struct pps_range lock_stack_of(const struct jvm *jvm, const struct jvm_actor *actor)
{
    if (!actor->thread)
        return jvm_frozen_lock_stack(jvm, actor->object);
    const uint64_t stack = jvm_member(jvm, actor->thread->address, "JavaThread::_lock_stack");
    return (struct pps_range){jvm_member(jvm, stack, "LockStack::_base[0]"),
                              actor->thread->address + jvm_get(jvm, stack, "LockStack::_top")};
}

struct lock_stack {
    struct jvm_actor *actor;
    struct pps_range words;
    struct lock_stack *next;
};

static void add_lock_stack(const struct jvm *jvm, struct jvm_actor *actor, void **list)
{
    const struct lock_stack stack = {actor, lock_stack_of(jvm, actor), *list};
    if (stack.words.start < stack.words.end)
        *list = pps_copy(jvm->host, &stack, sizeof stack);
}

/* Those that are not empty. */
static const struct lock_stack *lock_stacks(const struct jvm_scene *scene)
{
    static const char listed, stacks;
    void **list = pps_cell(scene->host, &stacks, 0);
    if (!pps_first_visit(scene->host, &listed, 0))
        return *list;
    JVM_EACH_PLATFORM (actor, scene)
        add_lock_stack(scene->jvm, actor, list);
    for (struct jvm_actor *actor = scene->unmounted; actor; actor = actor->next)
        add_lock_stack(scene->jvm, actor, list);
    return *list;
}

/* Under ZGC a stale address can pass for the object's, so only a single match counts. */
static struct jvm_actor *owner_by_lock_stack(const struct jvm_scene *scene, uint64_t object)
{
    struct jvm_actor *owner = NULL;
    for (const struct lock_stack *stack = lock_stacks(scene); stack; stack = stack->next) {
        if (!jvm_search_stack(scene->jvm, stack->words, is_same, &object))
            continue;
        if (owner)
            return NULL;
        owner = stack->actor;
    }
    return owner;
}

static struct jvm_actor *find_owner(const struct jvm_scene *scene, uint64_t monitor)
{
    const struct jvm *jvm = scene->jvm;
    const uint64_t owner = jvm_get(jvm, monitor, "ObjectMonitor::_owner");
    if (!owner || (int64_t)owner == jvm_constant(jvm, "ObjectMonitor::DEFLATER_MARKER", 0))
        return NULL;
    /* The thread that inflated it could not tell whose it was. */
    if ((int64_t)owner == jvm_constant(jvm, "ObjectMonitor::ANONYMOUS_OWNER", 0)) {
        const uint64_t record = jvm_get(jvm, monitor, "ObjectMonitor::_stack_locker");
        return record ? owner_by_stack(scene, record)
                      : owner_by_lock_stack(scene, jvm_monitor_object(jvm, monitor));
    }
    if (jvm_has(jvm, "JavaThread::_monitor_owner_id"))
        return owner_by_id(scene, owner);
    struct jvm_actor *actor = jvm_actor_at(scene, owner);
    return actor ? actor : owner_by_stack(scene, owner);
}

static struct jvm_actor *owner_of(const struct jvm_scene *scene, uint64_t monitor)
{
    static const char searched, owners;
    void **known = pps_cell(scene->host, &owners, monitor);
    if (pps_first_visit(scene->host, &searched, monitor))
        *known = find_owner(scene, monitor);
    return *known;
}

const char *jvm_lock_object_words(const struct jvm *jvm, uint64_t object)
{
    const uint64_t klass = jvm_class_in_mirror(jvm, object);
    return klass ? pps_format(jvm->host, "the class %s", jvm_short_class_name(jvm, klass))
                 : jvm_instance_words(jvm, object);
}

void jvm_report_monitor_wait(struct jvm_scene *scene, struct jvm_actor *actor, uint64_t monitor)
{
    const struct jvm *jvm = scene->jvm;
    const uint64_t object = jvm_monitor_object(jvm, monitor);
    const bool returns = jvm_waits_in(scene, actor, "java.lang.Object.wait");
    jvm_begin_wait(scene, actor,
                   (struct pps_wait){
                       .kind = "monitor",
                       .object = pps_format(scene->host, "the monitor of %s",
                                            jvm_lock_object_words(jvm, object)),
                       .address = object ? object : monitor,
                       .contents = returns ? "to return from wait()" : NULL,
                       .relation = "held by",
                   });
    /* If it is its own, it has just got it. */
    struct jvm_actor *owner = owner_of(scene, monitor);
    jvm_add_party(scene, actor, owner == actor ? NULL : owner);
}
