#include "jvm/conditions.h"

#include "jvm/futures.h"
#include "jvm/monitors.h"

#include <inttypes.h>

#define PROCESSES "java.lang.ProcessImpl|java.lang.UNIXProcess"
#define QUEUES                                                                                     \
    JVM_CONCURRENT "LinkedBlockingQueue|" JVM_CONCURRENT "ArrayBlockingQueue|" JVM_CONCURRENT      \
                   "LinkedBlockingDeque|" JVM_CONCURRENT "PriorityBlockingQueue|" JVM_CONCURRENT   \
                   "SynchronousQueue|" JVM_CONCURRENT "LinkedTransferQueue|" JVM_CONCURRENT        \
                   "DelayQueue"

/* ---- The end of a thread or a process ---- */

static bool ends_with_latch(const struct jvm *jvm, uint64_t thread, const void *blocker)
{
    return jvm_is_a(jvm, thread, "java.lang.VirtualThread") &&
           jvm_ref(jvm, jvm_ref(jvm, thread, "termination"), "sync") == *(const uint64_t *)blocker;
}

static bool report_join(struct jvm_scene *scene, struct jvm_actor *actor, uint64_t object)
{
    const struct jvm *jvm = scene->jvm;
    if (!object || !jvm_waits_in(scene, actor, "java.lang.Thread.join"))
        return false;
    const uint64_t thread =
        jvm_is_a(jvm, object, "java.lang.Thread")
            ? object
            : jvm_search_frame(jvm, jvm_waits_in(scene, actor, "java.lang.VirtualThread.joinNanos"),
                               ends_with_latch, &object);
    /* That is how a main() waits to be stopped. */
    if (thread == actor->object) {
        jvm_begin_wait(scene, actor,
                       (struct pps_wait){.kind = "sleep",
                                         .object = "an interrupt",
                                         .timed = actor->status & JVM_TIMED,
                                         .others = PPS_OTHERS_ANYONE,
                                         .flags = PPS_WAIT_IDLE});
        return true;
    }
    jvm_begin_wait(scene, actor,
                   (struct pps_wait){.kind = "join",
                                     .object = "the end of a thread",
                                     .address = thread,
                                     .timed = actor->status & JVM_TIMED});
    jvm_add_party(scene, actor, jvm_actor_of(scene, thread));
    return true;
}

static bool ends_with_condition(const struct jvm *jvm, uint64_t process, const void *blocker)
{
    return jvm_is_a(jvm, process, PROCESSES) &&
           jvm_ref(jvm, process, "condition") == *(const uint64_t *)blocker;
}

static bool report_child_wait(struct jvm_scene *scene, struct jvm_actor *actor, uint64_t object)
{
    const struct jvm *jvm = scene->jvm;
    const struct jvm_frame *frame =
        jvm_waits_in(scene, actor, "java.lang.ProcessImpl.waitFor|java.lang.UNIXProcess.waitFor");
    if (!frame)
        return false;
    const uint64_t process = jvm_is_a(jvm, object, PROCESSES)
                                 ? object
                                 : jvm_search_frame(jvm, frame, ends_with_condition, &object);
    struct pps_wait *wait = jvm_begin_wait(scene, actor,
                                           (struct pps_wait){.kind = "child",
                                                             .object = "a process to end",
                                                             .timed = actor->status & JVM_TIMED});
    const int32_t pid = (int32_t)jvm_number(jvm, process, "pid");
    if (pid > 0 && !jvm_number(jvm, process, "hasExited"))
        scene->host->add_party(scene->host, wait, &(struct pps_party){.pid = pid});
    else
        wait->others = PPS_OTHERS_ANYONE;
    return true;
}

/* ---- The library's other classes ---- */

static const char fork_join_task[] = "a ForkJoinTask";

/* The first row that fits counts. One of its first two members is NULL. */
static const struct purpose {
    const char *functions; /* that the thread waits in */
    const char *classes;   /* of what it waits on */
    const char *kind, *object;
    uint32_t flags;
    enum pps_others others;
} purposes[] = {
    /* clang-format off */
    {JVM_CONCURRENT "ExecutorCompletionService.take|" JVM_CONCURRENT "ExecutorCompletionService.poll",
     NULL, "future", "the next result of a CompletionService", PPS_WAIT_OWED, PPS_OTHERS_PROCESS},
    {JVM_CONCURRENT "ExecutorService.close|" JVM_CONCURRENT "ThreadPerTaskExecutor.close",
     NULL, "future", "the tasks of an executor that it closes", PPS_WAIT_OWED, PPS_OTHERS_PROCESS},
    {JVM_CONCURRENT "ThreadPoolExecutor.awaitTermination|"
     JVM_CONCURRENT "ThreadPerTaskExecutor.awaitTermination|"
     JVM_CONCURRENT "ForkJoinPool.awaitTermination",
     NULL, "condition", "an executor to terminate", 0, PPS_OTHERS_PROCESS},
    {"jdk.internal.misc.ThreadFlock.awaitAll",
     NULL, "future", "the subtasks of a scope", PPS_WAIT_OWED, PPS_OTHERS_PROCESS},
    {NULL, JVM_CONCURRENT "ForkJoinTask",
     "future", fork_join_task, PPS_WAIT_OWED, PPS_OTHERS_PROCESS},
    {JVM_CONCURRENT "ForkJoinTask.awaitDone",
     NULL, "future", fork_join_task, PPS_WAIT_OWED, PPS_OTHERS_PROCESS},
    {NULL, JVM_CONCURRENT "CountDownLatch$Sync",
     "latch", "a CountDownLatch", PPS_WAIT_OWED, PPS_OTHERS_PROCESS},
    {NULL, JVM_CONCURRENT "Semaphore$Sync",
     "semaphore", "a permit of a Semaphore", PPS_WAIT_OWED, PPS_OTHERS_PROCESS},
    {JVM_CONCURRENT "CyclicBarrier.dowait",
     NULL, "barrier", "the others at a CyclicBarrier", PPS_WAIT_OWED, PPS_OTHERS_PROCESS},
    {NULL, JVM_CONCURRENT "Phaser$QNode",
     "barrier", "the others at a Phaser", PPS_WAIT_OWED, PPS_OTHERS_PROCESS},
    {NULL, JVM_LOCKS "StampedLock",
     "rwlock", "a StampedLock", PPS_WAIT_OWED, PPS_OTHERS_PROCESS},
    {"java.io.PipedInputStream.awaitSpace",
     NULL, "queue", "room in a PipedInputStream", PPS_WAIT_OWED, PPS_OTHERS_PROCESS},
    {"java.util.TimerThread.mainLoop",
     NULL, "queue", "a task of a Timer", PPS_WAIT_IDLE, PPS_OTHERS_PROCESS},
    {JVM_REFERENCE_QUEUE,
     NULL, "queue", "a reference from the collector", PPS_WAIT_IDLE, PPS_OTHERS_PROCESS},
    {"java.lang.VirtualThread.sleepNanos",
     NULL, "sleep", "a sleep to end", 0, PPS_OTHERS_ANYONE},
    {"sun.nio.ch.Poller.poll|sun.nio.ch.Poller.pollIndirect|sun.nio.ch.Poller.pollSelector",
     NULL, "poll", "a socket or a pipe", 0, PPS_OTHERS_ANYONE},
    /* clang-format on */
};

static bool find_purpose(const struct jvm_scene *scene, struct jvm_actor *actor, uint64_t object,
                         struct pps_wait *wait)
{
    for (const struct purpose *row = purposes; row < purposes + PPS_COUNT(purposes); row++) {
        if (row->classes ? !jvm_is_a(scene->jvm, object, row->classes)
                         : !jvm_waits_in(scene, actor, row->functions))
            continue;
        *wait = (struct pps_wait){
            .kind = row->kind, .object = row->object, .others = row->others, .flags = row->flags};
        return true;
    }
    return false;
}

static bool find_queue(const struct jvm_scene *scene, struct jvm_actor *actor,
                       struct pps_wait *wait)
{
    enum { DEEPEST = 12 };
    const struct jvm_stack *stack = jvm_actor_stack(scene, actor);
    for (size_t i = 0; i < stack->count && i < DEEPEST && stack->frames[i].method->is_library;
         i++) {
        const struct jvm_method *method = stack->frames[i].method;
        const bool takes =
            jvm_is_among(method->name, "take|poll|takeFirst|pollFirst|takeLast|pollLast");
        if (!jvm_is_among(method->class_name, QUEUES) ||
            !(takes || jvm_is_among(method->name, "put|offer|putFirst|offerFirst|putLast|"
                                                  "offerLast|transfer|tryTransfer")))
            continue;
        *wait = (struct pps_wait){
            .kind = "queue",
            .object = pps_format(scene->host, "%s in %s", takes ? "an item" : "room",
                                 jvm_class_words(scene->jvm, method->klass)),
            .others = PPS_OTHERS_PROCESS,
            .flags = takes ? PPS_WAIT_IDLE : PPS_WAIT_OWED,
        };
        return true;
    }
    return false;
}

static struct pps_wait plain_wait(const struct jvm_scene *scene, const struct jvm_actor *actor,
                                  uint64_t object)
{
    const struct jvm *jvm = scene->jvm;
    const char *words = "a call of unpark()";
    if (actor->status & JVM_IN_OBJECT_WAIT)
        words = pps_format(scene->host, "a notify() on %s", jvm_lock_object_words(jvm, object));
    else if (jvm_is_a(jvm, object, JVM_CONDITIONS))
        words = "a signal() on a Condition";
    else if (object)
        words = jvm_instance_words(jvm, object);
    return (struct pps_wait){.kind = "condition", .object = words, .others = PPS_OTHERS_PROCESS};
}

/* ---- Who rests, and who expects something ---- */

static bool is_no_programs_hook(void *context, uint64_t thread)
{
    return jvm_is_a(context, thread, "java.util.logging.LogManager$Cleaner");
}

static bool has_shutdown_hook(const struct jvm_scene *scene)
{
    const struct jvm *jvm = scene->jvm;
    const uint64_t klass =
        jvm_find_singleton(jvm, scene->root_class, "java.lang.ApplicationShutdownHooks");
    return !jvm_each_item(jvm, jvm_ref(jvm, jvm_static_ref(jvm, klass, "hooks"), "table"),
                          is_no_programs_hook, (void *)jvm);
}

static bool runs_main(const struct jvm_scene *scene, struct jvm_actor *actor)
{
    const struct jvm_stack *stack = jvm_actor_stack(scene, actor);
    return stack->count && jvm_is_among(stack->frames[stack->count - 1].method->name, "main");
}

/* A server's main() often rests on a latch of one, a condition or a future, until it is stopped. */
static void judge_expectation(const struct jvm_scene *scene, struct jvm_actor *actor,
                              bool is_for_news)
{
    struct pps_wait *wait = actor->wait;
    if (!runs_main(scene, actor)) {
        if (is_for_news && jvm_is_all_library(scene, actor))
            wait->flags = (wait->flags & ~(uint32_t)PPS_WAIT_OWED) | PPS_WAIT_IDLE;
        return;
    }
    /* What it takes from a queue is more often results than work. */
    wait->flags &= ~(uint32_t)(PPS_WAIT_IDLE | (is_for_news ? PPS_WAIT_OWED : 0));
    if (is_for_news && !wait->timed && has_shutdown_hook(scene)) {
        wait->others = PPS_OTHERS_ANYONE;
        wait->flags |= PPS_WAIT_IDLE;
    }
}

void jvm_report_condition_wait(struct jvm_scene *scene, struct jvm_actor *actor, uint64_t object)
{
    if (report_join(scene, actor, object) || report_child_wait(scene, actor, object))
        return;
    struct pps_wait wait;
    bool is_for_news = false;
    if (!find_purpose(scene, actor, object, &wait) && !find_queue(scene, actor, &wait)) {
        wait = plain_wait(scene, actor, object);
        is_for_news = true;
    } else if (strcmp(wait.kind, "latch") == 0) {
        const int64_t count = jvm_number(scene->jvm, object, "state");
        wait.contents = pps_format(scene->host, "at %" PRId64, count);
        is_for_news = count == 1;
    }
    wait.address = object;
    wait.timed = actor->status & JVM_TIMED;
    jvm_begin_wait(scene, actor, wait);
    judge_expectation(scene, actor, is_for_news);
    if (wait.object == fork_join_task)
        jvm_add_fork_join_parties(scene, actor, object);
}
