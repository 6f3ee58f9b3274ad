#include "jvm/actors.h"

#include "jvm/names.h"
#include "jvm/virtual.h"

#include <kit/text.h>

static const char by_object, by_address;

uint64_t jvm_thread_fields(const struct jvm *jvm, uint64_t object)
{
    const uint64_t holder = jvm_ref(jvm, object, "holder");
    return jvm_is_a(jvm, holder, "java.lang.Thread$FieldHolder") ? holder : object;
}

static uint32_t status_of(const struct jvm *jvm, uint64_t object)
{
    return jvm_is_a(jvm, object, "java.lang.VirtualThread")
               ? jvm_virtual_status(jvm, object)
               : (uint32_t)jvm_number(jvm, jvm_thread_fields(jvm, object), "threadStatus");
}

static struct jvm_actor new_actor(const struct jvm *jvm, uint64_t object, uint32_t status)
{
    return (struct jvm_actor){
        .object = object, .blocker = jvm_ref(jvm, object, "parkBlocker"), .status = status};
}

struct jvm_scene jvm_scene_of(const struct jvm *jvm, const struct jvm_threads *threads)
{
    struct pps_host *host = jvm->host;
    struct jvm_scene scene = {.jvm = jvm, .host = host};
    scene.platform = pps_allocate(host, threads->count, sizeof *scene.platform);
    for (size_t i = 0; i < threads->count; i++) {
        struct jvm_thread *thread = &threads->items[i];
        if (!thread->native)
            continue;
        const uint64_t own = thread->object;
        struct jvm_actor *actor = &scene.platform[scene.platform_count++];
        *actor = new_actor(jvm, thread->mounted ? thread->mounted : own, status_of(jvm, own));
        actor->thread = thread;
        *pps_cell(host, &by_address, thread->address) = actor;
        *pps_cell(host, &by_object, own) = actor;
        *pps_cell(host, &by_object, actor->object) = actor;
        if (!scene.root_class)
            scene.root_class = jvm_root_class(jvm, jvm_class_of(jvm, own));
    }
    return scene;
}

struct jvm_actor *jvm_actor_of(struct jvm_scene *scene, uint64_t object)
{
    if (!object)
        return NULL;
    void **known = pps_cell(scene->host, &by_object, object);
    if (*known || !jvm_is_a(scene->jvm, object, "java.lang.VirtualThread"))
        return *known;
    const uint32_t status = status_of(scene->jvm, object);
    if (status & JVM_TERMINATED)
        return NULL;
    struct jvm_actor *actor = pps_allocate(scene->host, 1, sizeof *actor);
    *actor = new_actor(scene->jvm, object, status);
    *(scene->last_unmounted ? &scene->last_unmounted->next : &scene->unmounted) = actor;
    return *known = scene->last_unmounted = actor;
}

struct jvm_actor *jvm_actor_at(const struct jvm_scene *scene, uint64_t address)
{
    return *pps_cell(scene->host, &by_address, address);
}

bool jvm_actor_is_named(const struct jvm_scene *scene, const struct jvm_actor *actor,
                        const char *prefix)
{
    const char *name = actor->thread && !actor->thread->mounted
                           ? actor->thread->name
                           : jvm_string(scene->jvm, jvm_ref(scene->jvm, actor->object, "name"));
    return name && pps_starts_with(name, prefix);
}

bool jvm_actor_is_in(const struct jvm_scene *scene, const struct jvm_actor *actor,
                     const char *state)
{
    return jvm_thread_is_in(scene->jvm, actor->thread, state);
}

/* ---- Stacks ---- */

const struct jvm_stack *jvm_actor_stack(const struct jvm_scene *scene, struct jvm_actor *actor)
{
    if (!actor->stack && actor->thread) {
        actor->stack = jvm_stack_of(scene->jvm, actor->thread);
    } else if (!actor->stack) {
        struct jvm_stack *frozen = pps_allocate(scene->host, 1, sizeof *frozen);
        /* Without a status, it is being mounted or unmounted. */
        if (actor->status)
            jvm_add_frozen_frames(scene->jvm, actor->object, frozen);
        actor->stack = frozen;
    }
    return actor->stack;
}

static bool is_in_lead(const struct jvm_stack *stack, size_t index)
{
    enum { DEEPEST = 16 };
    return index < stack->count && index < DEEPEST && stack->frames[index].method->is_library;
}

/* Thousands may wait in one way, so each answer is kept under a hash of the library's frames. */
const struct jvm_frame *jvm_waits_in(const struct jvm_scene *scene, struct jvm_actor *actor,
                                     const char *functions)
{
    const struct jvm_stack *stack = jvm_actor_stack(scene, actor);
    if (!actor->lead) {
        for (size_t i = 0; is_in_lead(stack, i); i++)
            actor->lead = pps_hash(actor->lead, stack->frames[i].method->address);
    }
    void **known = pps_cell(scene->host, functions, actor->lead);
    if (!*known) {
        size_t i = 0;
        while (is_in_lead(stack, i) && !jvm_is_among(stack->frames[i].method->function, functions))
            i++;
        *known = pps_copy(scene->host, &i, sizeof i);
    }
    const size_t index = *(const size_t *)*known;
    return is_in_lead(stack, index) ? &stack->frames[index] : NULL;
}

bool jvm_is_all_library(const struct jvm_scene *scene, struct jvm_actor *actor)
{
    const struct jvm_stack *stack = jvm_actor_stack(scene, actor);
    for (size_t i = 0; i < stack->count; i++) {
        if (!stack->frames[i].method->is_library && !stack->frames[i].method->is_hidden)
            return false;
    }
    return stack->count && !stack->is_damaged;
}

uint64_t jvm_search_frame(const struct jvm *jvm, const struct jvm_frame *frame,
                          jvm_object_test *test, const void *context)
{
    /* The interpreter has a method's arguments in its caller's part of the stack. */
    enum { REACH = 384 };
    return frame ? jvm_search_stack(jvm, (struct pps_range){frame->sp, frame->sp + REACH}, test,
                                    context)
                 : 0;
}

/* ---- Waits ---- */

struct pps_wait *jvm_begin_wait(struct jvm_scene *scene, struct jvm_actor *actor,
                                struct pps_wait wait)
{
    struct pps_host *host = scene->host;
    actor->wait =
        actor->thread ? host->add_wait(host, actor->thread->native) : host->new_wait(host);
    *actor->wait = wait;
    /* One of those who want a monitor looks again now and then. */
    actor->wait->flags |= wait.timed ? 0 : PPS_WAIT_SLICED;
    return actor->wait;
}

void jvm_add_party(struct jvm_scene *scene, struct jvm_actor *actor, struct jvm_actor *party)
{
    if (!party) {
        actor->wait->others = PPS_OTHERS_ANYONE;
        return;
    }
    const struct pps_party named = party->thread
                                       ? (struct pps_party){.thread = party->thread->native}
                                       : (struct pps_party){.task = party->object};
    scene->host->add_party(scene->host, actor->wait, &named);
    actor->awaited = party;
    party->is_wanted |= actor->thread != NULL;
}

void jvm_add_owner(struct jvm_scene *scene, struct jvm_actor *actor, uint64_t owner)
{
    const struct jvm *jvm = scene->jvm;
    struct jvm_actor *alive = jvm_actor_of(scene, owner);
    if (alive || !(status_of(jvm, owner) & JVM_TERMINATED)) {
        jvm_add_party(scene, actor, alive);
        return;
    }
    actor->wait->owner_state = PPS_OWNER_EXITED;
    const char *name = jvm_is_a(jvm, owner, "java.lang.VirtualThread")
                           ? jvm_virtual_thread_name(jvm, owner)
                           : jvm_string(jvm, jvm_ref(jvm, owner, "name"));
    if (name)
        scene->host->add_hint(scene->host, actor->wait,
                              "that was \"%s\"; look for an unlock() that is not in a finally",
                              name);
}

const char *jvm_class_words(const struct jvm *jvm, uint64_t klass)
{
    const char *name = jvm_short_class_name(jvm, klass);
    return pps_format(jvm->host, "%s %s", *name && strchr("AEIOaeio", *name) ? "an" : "a", name);
}

const char *jvm_instance_words(const struct jvm *jvm, uint64_t object)
{
    return object ? jvm_class_words(jvm, jvm_class_of(jvm, object)) : "an object";
}
