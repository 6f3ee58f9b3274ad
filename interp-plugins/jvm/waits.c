#include "jvm/waits.h"

#include "jvm/conditions.h"
#include "jvm/futures.h"
#include "jvm/helpers.h"
#include "jvm/initialisers.h"
#include "jvm/locks.h"
#include "jvm/monitors.h"
#include "jvm/names.h"
#include "jvm/pools.h"
#include "jvm/safepoints.h"
#include "jvm/virtual.h"

static void report_park(struct jvm_scene *scene, struct jvm_actor *actor)
{
    const uint64_t lock = jvm_wanted_lock(scene, actor);
    const uint64_t blocker = actor->blocker;
    if (lock) {
        jvm_report_lock_wait(scene, actor, lock);
        jvm_explain_idle_holder(scene, actor);
        return;
    }
    if (!jvm_report_future_wait(scene, actor, blocker) && !jvm_report_wait_for_work(scene, actor))
        jvm_report_condition_wait(scene, actor, blocker);
}

static void report_wait(struct jvm_scene *scene, struct jvm_actor *actor)
{
    const uint64_t monitor = jvm_wanted_monitor(scene, actor);
    if (monitor)
        jvm_report_monitor_wait(scene, actor, monitor);
    else if (actor->status & JVM_PARKED)
        report_park(scene, actor);
    else if (actor->status & JVM_IN_OBJECT_WAIT)
        jvm_report_condition_wait(
            scene, actor, jvm_monitor_object(scene->jvm, jvm_watched_monitor(scene, actor)));
    else if (actor->status & JVM_SLEEPING)
        jvm_begin_wait(scene, actor,
                       (struct pps_wait){.kind = "sleep",
                                         .object = "a sleep to end",
                                         .timed = true,
                                         .others = PPS_OTHERS_ANYONE});
    else if (actor->status & JVM_AWAITS_CARRIER)
        jvm_report_wait_for_carrier(scene, actor);
    else if (actor->thread && jvm_actor_stack(scene, actor)->count)
        jvm_report_initialiser_wait(scene, actor);
}

/* Once the wait has a name, the way in which the JVM sleeps tells nothing more. */
static void hide_means(const struct jvm *jvm, const struct pps_thread *native)
{
    for (size_t i = 0; i < native->frame_count && native->frames[i]->module; i++) {
        if (native->frames[i]->module == jvm->module)
            jvm->host->hide_native(jvm->host, native, i);
    }
}

static void report_platform_wait(struct jvm_scene *scene, struct jvm_actor *actor)
{
    const struct pps_thread *native = actor->thread->native;
    /* One that is on its way into a wait or out of it may have its status already, or still. */
    if (!jvm_actor_is_in(scene, actor, "_thread_blocked") ||
        (native->syscall == PPS_NO_SYSCALL && !jvm_wanted_monitor(scene, actor)))
        return;
    report_wait(scene, actor);
    if (!actor->wait)
        return;
    if (actor->wait->others == PPS_OTHERS_PROCESS && actor->thread->has_been_woken)
        actor->wait->others = PPS_OTHERS_ANYONE;
    hide_means(scene->jvm, native);
    if (jvm_waits_in(scene, actor, "java.lang.ApplicationShutdownHooks.runHooks"))
        scene->host->flag_thread(scene->host, native, "exiting");
}

/* ---- Virtual threads without a carrier ---- */

static const char reported;

static bool wants_lock(const struct jvm_scene *scene, const struct jvm_actor *actor)
{
    return (actor->status & JVM_ENTERING_MONITOR) ||
           ((actor->status & JVM_PARKED) && jvm_wanted_lock(scene, actor));
}

/* The next actor, whose wait is read if it has not been. */
static struct jvm_actor *follow(struct jvm_scene *scene, struct jvm_actor *actor)
{
    static const char examined;
    if (!actor->thread && pps_first_visit(scene->host, &examined, actor->object))
        report_wait(scene, actor);
    return actor->awaited;
}

/* Whether its wait leads round in a circle, or to an owner that has ended. */
static bool leads_nowhere(struct jvm_scene *scene, struct jvm_actor *actor)
{
    struct pps_cycle_guard guard = {0};
    for (struct jvm_actor *next; (next = follow(scene, actor)); actor = next) {
        if (pps_cycles(&guard, (uintptr_t)next))
            return true;
    }
    return actor->wait && actor->wait->owner_state == PPS_OWNER_EXITED;
}

static void report_task(struct jvm_scene *scene, struct jvm_actor *actor)
{
    struct pps_host *host = scene->host;
    struct pps_stack *task =
        host->add_task(host, actor->object, jvm_virtual_thread_name(scene->jvm, actor->object));
    const struct jvm_stack *stack = jvm_actor_stack(scene, actor);
    jvm_stack_report(scene->jvm, stack, 0, stack->count, task);
    if (stack->is_damaged)
        host->warn(host, "jvm-virtual-stack",
                   "the outer frames of a virtual thread are unreadable");
    if (actor->wait)
        host->set_task_wait(host, task, actor->wait);
}

static void report_unmounted(struct jvm_scene *scene)
{
    /* Thousands may be stuck behind one lock. */
    enum { MOST_UNASKED = 16 };
    const bool wants_all = scene->host->wants & PPS_WANT_TASKS;
    size_t stuck = 0;
    for (struct jvm_actor *actor = scene->unmounted; actor; actor = actor->next) {
        if (!wants_all && !actor->is_wanted &&
            !(stuck < MOST_UNASKED && wants_lock(scene, actor) && leads_nowhere(scene, actor) &&
              ++stuck))
            continue;
        for (struct jvm_actor *link = actor;
             link && !link->thread && pps_first_visit(scene->host, &reported, link->object);
             link = link->awaited) {
            follow(scene, link);
            report_task(scene, link);
        }
    }
}

static void mention_unreported(const struct jvm_scene *scene)
{
    const struct jvm_actor *actor = scene->unmounted;
    while (actor && !pps_first_visit(scene->host, &reported, actor->object))
        actor = actor->next;
    if (actor)
        scene->host->note(scene->host, "jvm-unmounted",
                          "virtual threads that have no carrier are left out; --tasks lists them");
}

void jvm_report_waits(const struct jvm *jvm, const struct jvm_threads *threads)
{
    const uint32_t wants = jvm->host->wants;
    struct jvm_scene scene = jvm_scene_of(jvm, threads);
    if (wants & PPS_WANT_ONE_THREAD) {
        jvm_report_helpers(&scene, true);
        return;
    }
    const bool is_judged = !(wants & PPS_WANT_STACKS_ONLY);
    jvm_enrol_workers(&scene);
    if (is_judged || (wants & PPS_WANT_TASKS)) {
        jvm_find_virtual_threads(&scene);
        jvm_report_pools(&scene);
    }
    JVM_EACH_PLATFORM (actor, &scene) {
        if (jvm_is_examined(jvm, actor->thread))
            report_platform_wait(&scene, actor);
    }
    report_unmounted(&scene);
    mention_unreported(&scene);
    const bool is_still = is_judged && !jvm_report_safepoint(&scene);
    jvm_report_helpers(&scene, !(is_still && jvm_discount_handlers(&scene)) || threads->is_damaged);
}
