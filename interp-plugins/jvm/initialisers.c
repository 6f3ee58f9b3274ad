/* The JVM lists no such wait, and calls the thread runnable. But the class is at hand in its native
 * frames, and the lock that it sleeps on tells it from any other there. */
#include "jvm/initialisers.h"

#include "jvm/monitors.h"

#include <kit/threads.h>

#include <sys/syscall.h>

struct search {
    struct jvm_scene *scene;
    const struct jvm_actor *waiter;
    uint64_t lock; /* the array that stands for the class, or 0 */
    uint64_t klass;
    struct jvm_actor *runner;
};

/* Java 19 to 22 have a native lock, next to the record of who runs the initialiser. */
static bool sleeps_on_native_lock(const struct search *search, uint64_t klass)
{
    enum { LARGEST_LOCK = 128 };
    const struct pps_thread *native = search->waiter->thread->native;
    const uint64_t runner = jvm_member(search->scene->jvm, klass, "InstanceKlass::_init_thread");
    const uint64_t lock = pps_word_at(search->scene->host, runner - PPS_WORD);
    return native->syscall == SYS_futex && native->syscall_arguments[0] - lock < LARGEST_LOCK;
}

static bool consider(void *context, uint64_t word)
{
    struct search *search = context;
    const struct jvm *jvm = search->scene->jvm;
    if (word % PPS_WORD || (int64_t)jvm_get(jvm, word, "InstanceKlass::_init_state") !=
                               jvm_constant(jvm, "InstanceKlass::being_initialized", -1))
        return true;
    struct jvm_actor *runner =
        jvm_actor_at(search->scene, jvm_get(jvm, word, "InstanceKlass::_init_thread"));
    if (!runner || runner == search->waiter || !jvm_is_class(jvm, word) ||
        !(search->lock ? jvm_mirror_holds(jvm, word, search->lock)
                       : sleeps_on_native_lock(search, word)))
        return true;
    search->klass = word;
    search->runner = runner;
    return false;
}

bool jvm_report_initialiser_wait(struct jvm_scene *scene, struct jvm_actor *actor)
{
    enum { DEEPEST = 12 };
    const struct jvm *jvm = scene->jvm;
    const struct pps_thread *native = actor->thread->native;
    struct search search = {scene, actor,
                            .lock = jvm_monitor_object(jvm, jvm_watched_monitor(scene, actor))};
    for (size_t i = 0; i < native->frame_count && i < DEEPEST && !search.klass; i++) {
        if (native->frames[i]->module == jvm->module)
            pps_frame_each_word(scene->host, native->frames[i], consider, &search);
    }
    if (!search.klass)
        return false;
    jvm_begin_wait(scene, actor,
                   (struct pps_wait){
                       .kind = "once",
                       .object = pps_format(scene->host, "the initialisation of the class %s",
                                            jvm_short_class_name(jvm, search.klass)),
                       .address = search.klass,
                       .relation = "run by",
                   });
    jvm_add_party(scene, actor, search.runner);
    return true;
}
