#include "jvm/safepoints.h"

#include "jvm/heap_size.h"

#include <kit/text.h>

enum { NOT_SYNCHRONIZED, SYNCHRONIZING, SYNCHRONIZED };

/* The tables lack these, so they take libjvm.so's local symbols. */
struct variables {
    uint64_t state, counter;
};

#define PREFIX "_ZN20SafepointSynchronize"

static bool note_variable(void *context, const struct pps_symbol *symbol)
{
    struct variables *variables = context;
    if (strcmp(symbol->name, PREFIX "6_stateE") == 0)
        variables->state = symbol->address;
    else if (strcmp(symbol->name, PREFIX "18_safepoint_counterE") == 0)
        variables->counter = symbol->address;
    return !variables->state || !variables->counter;
}

static const struct variables *variables_of(const struct jvm *jvm)
{
    static const char table;
    struct pps_host *host = jvm->host;
    void **known = host->cell(host, PPS_FOR_TARGET, &table, 0);
    if (!*known) {
        *known = host->allocate(host, PPS_FOR_TARGET, sizeof(struct variables));
        host->each_symbol(host, jvm->module, PREFIX, false, note_variable, *known);
    }
    return *known;
}

/* Native code and sleepers count as stopped. */
static bool is_late(const struct jvm_scene *scene, const struct jvm_actor *actor)
{
    return jvm_actor_is_in(scene, actor, "_thread_in_Java") ||
           jvm_actor_is_in(scene, actor, "_thread_in_vm");
}

/* It sleeps in the JVM, and not for any reason of the program's. */
static bool is_held_back(const struct jvm_scene *scene, struct jvm_actor *actor)
{
    return !actor->wait && actor->thread->native->syscall != PPS_NO_SYSCALL &&
           !is_late(scene, actor) && !jvm_actor_is_in(scene, actor, "_thread_in_native") &&
           jvm_actor_stack(scene, actor)->count;
}

static void report_latecomer(const struct jvm_scene *scene, const struct jvm_actor *actor,
                             const struct variables *variables)
{
    struct pps_host *host = scene->host;
    host->flag_thread(host, actor->thread->native, "delays-safepoint");
    struct pps_spell *spell = host->add_spell(host, actor->thread->native, NULL);
    spell->what = jvm_actor_is_in(scene, actor, "_thread_in_Java")
                      ? "compiled code that does not stop for the pending safepoint"
                      : "a call of the JVM that does not stop for the pending safepoint";
    host->add_witness(host, spell, variables->state, sizeof(int32_t));
    host->add_witness(host, spell, variables->counter, sizeof(int32_t));
    host->add_witness(host, spell,
                      jvm_member(scene->jvm, actor->thread->address, "JavaThread::_thread_state"),
                      sizeof(int32_t));
}

static void report_pending(struct jvm_scene *scene, const struct variables *variables)
{
    enum { MOST_NAMED = 8 };
    struct jvm_actor *late[MOST_NAMED];
    size_t count = 0;
    JVM_EACH_PLATFORM (actor, scene) {
        if (count < MOST_NAMED && is_late(scene, actor))
            report_latecomer(scene, late[count++] = actor, variables);
    }
    JVM_EACH_PLATFORM (actor, scene) {
        if (!is_held_back(scene, actor))
            continue;
        jvm_begin_wait(scene, actor,
                       (struct pps_wait){.kind = "safepoint",
                                         .object = "a safepoint",
                                         .relation = count ? "held up by" : NULL,
                                         .others = count ? PPS_OTHERS_UNSAID : PPS_OTHERS_ANYONE,
                                         .flags = PPS_WAIT_ALL});
        for (size_t i = 0; i < count; i++)
            jvm_add_party(scene, actor, late[i]);
        if (count && jvm_actor_is_in(scene, late[0], "_thread_in_Java") &&
            !jvm_flag_is_on(scene->jvm, "UseCountedLoopSafepoints"))
            scene->host->add_hint(scene->host, actor->wait,
                                  "-XX:+UseCountedLoopSafepoints makes counted loops stop for it");
    }
}

static void report_pause(struct jvm_scene *scene, const char *kind, const char *what)
{
    JVM_EACH_PLATFORM (actor, scene) {
        if (is_held_back(scene, actor))
            jvm_begin_wait(
                scene, actor,
                (struct pps_wait){.kind = kind, .object = what, .others = PPS_OTHERS_ANYONE});
    }
}

bool jvm_report_safepoint(struct jvm_scene *scene)
{
    struct pps_host *host = scene->host;
    if (jvm_is_moving_objects(scene->jvm)) {
        host->note(host, "jvm-collecting",
                   "a collection is moving the objects, so Java's names of threads and most of "
                   "their waits are unknown");
        report_pause(scene, jvm_is_short_of_heap(scene->jvm) ? "heap" : "safepoint",
                     "the end of a garbage collection");
        return true;
    }
    bool any_awake = false;
    JVM_EACH_PLATFORM (actor, scene)
        any_awake = any_awake || is_late(scene, actor) || is_held_back(scene, actor);
    const struct variables *variables = any_awake ? variables_of(scene->jvm) : NULL;
    const int32_t state = variables ? pps_int_at(host, variables->state) : NOT_SYNCHRONIZED;
    if (state == SYNCHRONIZING)
        report_pending(scene, variables);
    else if (state == SYNCHRONIZED)
        report_pause(scene, "safepoint", "the end of a pause of the JVM");
    return state != NOT_SYNCHRONIZED;
}
