#include "jvm/helpers.h"

#include <kit/threads.h>

#include <signal.h>

static const char java_threads;

/* ---- Those that run no Java ---- */

/* The launcher's first thread only waits for the one that runs main(). When that has returned, it
 * waits for the program's other threads under a new name. */
static bool is_native_helper(const struct jvm_scene *scene, const struct pps_thread *native)
{
    bool is_in_launcher = false;
    bool is_in_jvm = false;
    for (size_t i = 0; i < native->frame_count; i++) {
        const struct pps_module *module = native->frames[i]->module;
        if (!module)
            return false;
        if (module == scene->jvm->module)
            is_in_jvm = true;
        else if (strcmp(module->name, "libjli.so") == 0)
            is_in_launcher = true;
        else if (!pps_is_c_library(module) && !(is_in_launcher && module->is_program))
            return false;
    }
    if (!is_in_launcher || !is_in_jvm)
        return native->complete && (is_in_jvm || (is_in_launcher && native->is_main));
    const struct jvm_actor *actor = *pps_cell(scene->host, &java_threads, (uint32_t)native->tid);
    return actor && jvm_actor_is_named(scene, actor, "DestroyJavaVM");
}

/* ---- Those of the library ---- */

enum waker { PROGRAM, ANYONE, AS_REPORTED };

static const struct service {
    const char *loop; /* a function that tells which it is */
    const char *rest; /* and one that it rests in */
    enum waker waker;
} services[] = {
    /* clang-format off */
    {"java.lang.ref.Reference$ReferenceHandler.run",
     "java.lang.ref.Reference.waitForReferencePendingList|java.lang.Object.wait", PROGRAM},
    {"java.lang.ref.Finalizer$FinalizerThread.run|jdk.internal.ref.CleanerImpl.run",
     JVM_REFERENCE_QUEUE, PROGRAM},
    {"java.lang.VirtualThread.unblockVirtualThreads",
     "java.lang.VirtualThread.takeVirtualThreadListToUnblock", PROGRAM},
    {"sun.nio.ch.Poller.pollLoop|sun.nio.ch.Poller.pollerLoop", "sun.nio.ch.EPoll.wait", ANYONE},
    /* The process reaper. */
    {"java.lang.Thread.run",
     "java.lang.ProcessHandleImpl.waitForProcessExit0|java.lang.UNIXProcess.waitForProcessExit",
     AS_REPORTED},
    /* clang-format on */
};

static const struct service *service_of(const struct jvm_scene *scene, struct jvm_actor *actor)
{
    static const struct service idle_worker = {.waker = AS_REPORTED};
    if ((actor->status & JVM_ENTERING_MONITOR) || !jvm_is_all_library(scene, actor))
        return NULL;
    for (size_t i = 0; i < PPS_COUNT(services); i++) {
        if (jvm_waits_in(scene, actor, services[i].rest) &&
            jvm_waits_in(scene, actor, services[i].loop))
            return &services[i];
    }
    const bool is_idle = actor->wait && (actor->wait->flags & PPS_WAIT_IDLE);
    return is_idle && (jvm_actor_is_named(scene, actor, "process reaper") ||
                       jvm_actor_is_named(scene, actor, "VirtualThread-unparker") ||
                       jvm_is_a(scene->jvm, actor->object,
                                JVM_CONCURRENT "DelayScheduler|jdk.internal.misc.CarrierThread"))
               ? &idle_worker
               : NULL;
}

static void report_helper(struct pps_host *host, const struct pps_thread *native, enum waker waker)
{
    host->flag_thread(host, native, "helper");
    if (waker != AS_REPORTED)
        *host->add_wait(host, native) = (struct pps_wait){
            .kind = "condition",
            .object = "work for the JVM",
            .others = waker == ANYONE ? PPS_OTHERS_ANYONE : PPS_OTHERS_PROCESS,
            .flags = PPS_WAIT_IDLE | PPS_WAIT_SLICED,
        };
}

void jvm_report_helpers(struct jvm_scene *scene, bool may_wake)
{
    struct pps_host *host = scene->host;
    const enum waker usual = may_wake ? ANYONE : PROGRAM;
    JVM_EACH_PLATFORM (actor, scene) {
        const struct pps_thread *native = actor->thread->native;
        *pps_cell(host, &java_threads, (uint32_t)native->tid) = actor;
        const struct service *service =
            native->syscall != PPS_NO_SYSCALL && jvm_is_examined(scene->jvm, actor->thread)
                ? service_of(scene, actor)
                : NULL;
        if (service)
            report_helper(host, native, service->waker == PROGRAM ? usual : service->waker);
    }
    const struct pps_thread *native;
    for (size_t i = 0; (native = host->thread(host, i)); i++) {
        if (native->syscall != PPS_NO_SYSCALL && is_native_helper(scene, native))
            report_helper(host, native, usual);
    }
}

/* ---- Signals ---- */

struct handlers {
    const struct jvm *jvm;
    bool is_programs[NSIG];
    bool any_is_programs;
};

static bool note_handlers(void *context, uint64_t first_entry)
{
    struct handlers *handlers = context;
    const struct jvm *jvm = handlers->jvm;
    struct jvm_chain entries = {.next = first_entry, .link = "next"};
    while (jvm_chain_next(jvm, &entries)) {
        const int64_t signal = jvm_number(jvm, jvm_ref(jvm, entries.node, "key"), "number");
        if (signal <= 0 || signal >= NSIG)
            continue;
        if (jvm_is_a(jvm, jvm_ref(jvm, entries.node, "value"), "java.lang.Terminator$1"))
            jvm->host->discount_handler(jvm->host, (int)signal);
        else
            handlers->any_is_programs = handlers->is_programs[signal] = true;
    }
    return true;
}

bool jvm_discount_handlers(const struct jvm_scene *scene)
{
    /* These dump the threads, suspend one, and interrupt one whose descriptor is closed. */
    static const int signals[] = {SIGQUIT, SIGUSR2, NSIG - 3};
    const struct jvm *jvm = scene->jvm;
    const uint64_t klass = jvm_find_singleton(
        jvm, scene->root_class, jvm->release > 8 ? "jdk.internal.misc.Signal" : "sun.misc.Signal");
    struct handlers handlers = {.jvm = jvm};
    jvm_each_item(jvm, jvm_ref(jvm, jvm_static_ref(jvm, klass, "handlers"), "table"), note_handlers,
                  &handlers);
    for (size_t i = 0; i < PPS_COUNT(signals); i++) {
        if (!handlers.is_programs[signals[i]] &&
            (signals[i] != SIGQUIT || !jvm_flag_is_on(jvm, "ReduceSignalUsage")))
            scene->host->discount_handler(scene->host, signals[i]);
    }
    return !handlers.any_is_programs;
}
