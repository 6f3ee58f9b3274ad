#include "jvm/virtual.h"

#define VM "jdk.internal.vm."

enum { MOST_UNASKED = 2000, DEEPEST_CLASS = 8 };

static uint32_t status_for(const struct jvm *jvm, uint64_t klass, int64_t state)
{
    /* The numbers differ between releases, and the class has them as constants. */
    static const struct {
        const char *name;
        uint32_t status;
    } states[] = {
        {"PARKED", JVM_PARKED},
        {"TIMED_PARKED", JVM_PARKED | JVM_TIMED},
        {"BLOCKED", JVM_ENTERING_MONITOR},
        {"WAIT", JVM_IN_OBJECT_WAIT},
        {"TIMED_WAIT", JVM_IN_OBJECT_WAIT | JVM_TIMED},
        {"STARTED", JVM_AWAITS_CARRIER},
        {"UNPARKED|RUNNABLE", JVM_AWAITS_CARRIER},
        {"YIELDED", JVM_AWAITS_CARRIER},
        {"UNBLOCKED", JVM_AWAITS_CARRIER},
        {"TERMINATED", JVM_TERMINATED},
    };
    for (size_t i = 0; i < PPS_COUNT(states); i++) {
        if (jvm_static_number(jvm, klass, states[i].name, -1) != state)
            continue;
        /* The first releases of Java 21 do not tell whether a park has a timeout. */
        const bool may_be_timed =
            states[i].status == JVM_PARKED && !jvm_find_field(jvm, klass, "TIMED_PARKED").type;
        return states[i].status | (may_be_timed ? JVM_TIMED : 0);
    }
    return 0;
}

uint32_t jvm_virtual_status(const struct jvm *jvm, uint64_t object)
{
    /* Above it is a debugger's bit. */
    enum { STATE_MASK = 0xff };
    static const char statuses;
    const int64_t state = jvm_number(jvm, object, "state") & STATE_MASK;
    void **known = pps_cell(jvm->host, &statuses, (uint64_t)state);
    if (!*known) {
        const uint32_t status = status_for(jvm, jvm_class_of(jvm, object), state);
        *known = pps_copy(jvm->host, &status, sizeof status);
    }
    return *(const uint32_t *)*known;
}

/* ---- Chunks ---- */

static uint64_t newest_chunk(const struct jvm *jvm, uint64_t object)
{
    return jvm_ref(jvm, jvm_ref(jvm, object, ".cont"), "tail");
}

static uint64_t word_of_chunk(const struct jvm *jvm, uint64_t chunk, int64_t index)
{
    return chunk + jvm_instance_size(jvm, chunk) + (uint64_t)index * PPS_WORD;
}

static bool is_whole(const struct jvm_stack *stack)
{
    return stack->count &&
           jvm_is_among(stack->frames[stack->count - 1].method->function, VM "Continuation.enter");
}

/* A link that cannot be read looks like the end, so the outermost frame has to tell. */
void jvm_add_frozen_frames(const struct jvm *jvm, uint64_t object, struct jvm_stack *stack)
{
    stack->is_damaged |= !jvm_ref(jvm, object, ".cont");
    struct jvm_chain chunks = {.next = newest_chunk(jvm, object), .link = "parent"};
    while (!stack->is_damaged && !is_whole(stack) && jvm_chain_next(jvm, &chunks)) {
        const int64_t sp = jvm_number(jvm, chunks.node, "sp");
        const int64_t bottom = jvm_number(jvm, chunks.node, "bottom");
        stack->is_damaged = sp < 0 || bottom <= 0 || bottom > jvm_number(jvm, chunks.node, "size");
        if (!stack->is_damaged && sp < bottom)
            jvm_stack_add_chunk(jvm, stack,
                                &(struct jvm_chunk){word_of_chunk(jvm, chunks.node, sp),
                                                    word_of_chunk(jvm, chunks.node, bottom),
                                                    (uint64_t)jvm_number(jvm, chunks.node, "pc")});
    }
    stack->is_damaged |= stack->count && !is_whole(stack);
}

struct pps_range jvm_frozen_lock_stack(const struct jvm *jvm, uint64_t object)
{
    const uint64_t chunk = newest_chunk(jvm, object);
    return (struct pps_range){word_of_chunk(jvm, chunk, 0),
                              word_of_chunk(jvm, chunk, jvm_number(jvm, chunk, "lockStackSize"))};
}

/* ---- Containers ---- */

struct census {
    struct jvm_scene *scene;
    uint64_t room;
};

static bool add_thread(void *context, uint64_t object)
{
    struct census *census = context;
    jvm_actor_of(census->scene, object);
    return --census->room > 0;
}

/* An executor, a pool or the scope of a StructuredTaskScope. */
static bool add_container(struct census *census, uint64_t container)
{
    const struct jvm *jvm = census->scene->jvm;
    const uint64_t flock = jvm_ref(jvm, container, "flock");
    return jvm_each_key(jvm, jvm_ref(jvm, flock ? flock : container, "threads|virtualThreads"),
                        add_thread, census);
}

static bool add_registered(void *context, uint64_t reference)
{
    struct census *census = context;
    return add_container(census, jvm_ref(census->scene->jvm, reference, "referent"));
}

/* A container that has an owner is not registered. */
static bool add_scopes(struct census *census, const struct jvm_actor *owner)
{
    const struct jvm *jvm = census->scene->jvm;
    struct jvm_chain scopes = {.next = jvm_ref(jvm, owner->object, "headStackableScopes"),
                               .link = "previous"};
    while (jvm_chain_next(jvm, &scopes)) {
        if (!add_container(census, scopes.node))
            return false;
    }
    return true;
}

static bool add_all(struct census *census)
{
    struct jvm_scene *scene = census->scene;
    const struct jvm *jvm = scene->jvm;
    const uint64_t containers = jvm_find_singleton(jvm, scene->root_class, VM "ThreadContainers");
    const uint64_t root = jvm_static_ref(jvm, containers, "ROOT_CONTAINER");
    const uint64_t listed = jvm_static_ref(jvm, jvm_class_of(jvm, root), "VTHREADS");
    if (root && !listed && (scene->host->wants & PPS_WANT_TASKS))
        scene->host->note(scene->host, "jvm-untracked",
                          "with jdk.trackAllThreads off, the JDK lists only the virtual threads "
                          "of executors");
    if (!jvm_each_key(jvm, listed, add_thread, census) ||
        !jvm_each_key(jvm, jvm_static_ref(jvm, containers, "CONTAINER_REGISTRY"), add_registered,
                      census))
        return false;
    JVM_EACH_PLATFORM (actor, scene) {
        if (!add_scopes(census, actor))
            return false;
    }
    for (const struct jvm_actor *actor = scene->unmounted; actor; actor = actor->next) {
        if (!add_scopes(census, actor))
            return false;
    }
    return true;
}

/* Thread has far fewer subclasses to look through than Object. */
static bool has_had_any(const struct jvm_scene *scene)
{
    const struct jvm *jvm = scene->jvm;
    uint64_t klass = scene->platform_count ? jvm_class_of(jvm, scene->platform->thread->object) : 0;
    for (int i = 0; i < DEEPEST_CLASS && jvm_get(jvm, klass, "Klass::_super") != scene->root_class;
         i++)
        klass = jvm_get(jvm, klass, "Klass::_super");
    const uint64_t base = jvm_find_subclass(jvm, klass, "java.lang.BaseVirtualThread");
    return jvm_get(jvm, jvm_find_subclass(jvm, base, "java.lang.VirtualThread"),
                   "InstanceKlass::_init_state") ==
           (uint64_t)jvm_constant(jvm, "InstanceKlass::fully_initialized", -1);
}

void jvm_find_virtual_threads(struct jvm_scene *scene)
{
    struct pps_host *host = scene->host;
    const bool wants_all = host->wants & PPS_WANT_TASKS;
    if (!jvm_has(scene->jvm, "JavaThread::_vthread"))
        return;
    if (wants_all && jvm_is_moving_objects(scene->jvm))
        host->warn(host, "jvm-collecting", "virtual threads cannot be listed during a collection");
    if (has_had_any(scene) &&
        !add_all(&(struct census){scene, wants_all ? UINT64_MAX : MOST_UNASKED}))
        host->note(host, "jvm-virtual-threads",
                   "only %d virtual threads were checked for hangs; --tasks takes all",
                   MOST_UNASKED);
}
