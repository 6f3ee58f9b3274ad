/* Those who wait and hold locks: the platform threads, and the virtual ones without a carrier. */
#ifndef JVM_ACTORS_H
#define JVM_ACTORS_H

#include "jvm/collections.h"
#include "jvm/threads.h"

#define JVM_LOCKS JVM_CONCURRENT "locks."
#define JVM_CONDITIONS                                                                             \
    JVM_LOCKS "AbstractQueuedSynchronizer$ConditionObject|" JVM_LOCKS                              \
              "AbstractQueuedLongSynchronizer$ConditionObject"

#define JVM_REFERENCE_QUEUE                                                                        \
    "java.lang.ref.ReferenceQueue.remove|java.lang.ref.ReferenceQueue.remove0"

/* The bits of a Thread's status, as JVMTI defines them. */
enum {
    JVM_TERMINATED = 0x2,
    JVM_TIMED = 0x20,
    JVM_SLEEPING = 0x40,
    JVM_IN_OBJECT_WAIT = 0x100,
    JVM_PARKED = 0x200,
    JVM_ENTERING_MONITOR = 0x400,
};

struct jvm_actor {
    struct jvm_thread *thread; /* NULL for a virtual thread without a carrier */
    uint64_t object;           /* what Thread.currentThread() gives it */
    uint64_t blocker;          /* what that is parked for */
    uint32_t status;
    const struct jvm_stack *stack; /* see jvm_actor_stack() */
    uint64_t lead;                 /* a hash of the library's frames on top of that */
    struct jvm_pool *pool;         /* of which it is a worker */

    struct pps_wait *wait;
    struct jvm_actor *awaited; /* the last of the wait's parties */
    bool is_wanted;            /* a virtual thread that is to be reported */
    struct jvm_actor *next;
};

struct jvm_scene {
    const struct jvm *jvm;
    struct pps_host *host;
    struct jvm_actor *platform;
    size_t platform_count;
    struct jvm_actor *unmounted, *last_unmounted; /* those met so far */
    struct jvm_pool *pools;
    uint64_t root_class; /* java.lang.Object */
};

// NOLINTBEGIN(bugprone-macro-parentheses): actor is being declared
#define JVM_EACH_PLATFORM(actor, scene)                                                            \
    for (struct jvm_actor *actor = (scene)->platform;                                              \
         actor < (scene)->platform + (scene)->platform_count; actor++)
// NOLINTEND(bugprone-macro-parentheses)

struct jvm_scene jvm_scene_of(const struct jvm *jvm, const struct jvm_threads *threads);

/* NULL unless it is a Thread that is alive. */
struct jvm_actor *jvm_actor_of(struct jvm_scene *scene, uint64_t object);
/* By its JavaThread; NULL if there is none such. */
struct jvm_actor *jvm_actor_at(const struct jvm_scene *scene, uint64_t address);

bool jvm_actor_is_named(const struct jvm_scene *scene, const struct jvm_actor *actor,
                        const char *prefix);
/* A field that later releases have moved from a Thread to its holder. */
uint64_t jvm_thread_fields(const struct jvm *jvm, uint64_t object);
/* What the JVM knows it to be doing: "_thread_blocked", "_thread_in_Java", ... */
bool jvm_actor_is_in(const struct jvm_scene *scene, const struct jvm_actor *actor,
                     const char *state);

/* ---- Stacks ---- */

/* Never NULL. */
const struct jvm_stack *jvm_actor_stack(const struct jvm_scene *scene, struct jvm_actor *actor);
/* The innermost frame of one of these functions of a library, which "|" divides, with none of the
 * user's code on top of it; or NULL. */
const struct jvm_frame *jvm_waits_in(const struct jvm_scene *scene, struct jvm_actor *actor,
                                     const char *functions);
bool jvm_is_all_library(const struct jvm_scene *scene, struct jvm_actor *actor);
/* An object that the frame has at hand. */
uint64_t jvm_search_frame(const struct jvm *jvm, const struct jvm_frame *frame,
                          jvm_object_test *test, const void *context);

/* ---- Waits ---- */

enum { JVM_MOST_PARTIES = 64 };

struct pps_wait *jvm_begin_wait(struct jvm_scene *scene, struct jvm_actor *actor,
                                struct pps_wait wait);
/* With NULL, which stands for somebody unknown, anyone may end the wait. */
void jvm_add_party(struct jvm_scene *scene, struct jvm_actor *actor, struct jvm_actor *party);
/* By its Thread, which may have ended. */
void jvm_add_owner(struct jvm_scene *scene, struct jvm_actor *actor, uint64_t owner);

/* "an Account", "a Ledger" */
const char *jvm_class_words(const struct jvm *jvm, uint64_t klass);
/* The same for an object's class. */
const char *jvm_instance_words(const struct jvm *jvm, uint64_t object);

#endif
