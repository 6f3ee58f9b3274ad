/* Executors and their workers. */
#ifndef JVM_POOLS_H
#define JVM_POOLS_H

#include "jvm/actors.h"

#define JVM_FORK_JOIN_POOL JVM_CONCURRENT "ForkJoinPool"

struct jvm_pool {
    uint64_t object;
    const struct jvm_pool_kind *kind;
    const char *name;
    uint32_t workers;
    uint32_t lent; /* its other threads, which take no work from the queue */
    bool has_carriers;
    bool has_idle_worker;
    struct pps_resource *resource; /* NULL unless it is exhausted */
    struct jvm_pool *next;
};

/* Gives each worker its pool. */
void jvm_enrol_workers(struct jvm_scene *scene);
/* After that: those that have work queued and nobody to do it. */
void jvm_report_pools(struct jvm_scene *scene);

bool jvm_looks_for_work(const struct jvm_scene *scene, struct jvm_actor *actor);
/* Of a ForkJoinPool, an array of them. */
uint64_t jvm_queue_of(const struct jvm *jvm, const struct jvm_pool *pool);
/* The length of its queues; 0 as well if some of its workers were not found. */
uint32_t jvm_backlog_of(const struct jvm *jvm, const struct jvm_pool *pool);
/* The pool must have a resource. */
void jvm_add_pool_as_party(const struct jvm_scene *scene, struct pps_wait *wait,
                           const struct jvm_pool *pool, const char *relation);

/* False if the actor is in no such wait. */
bool jvm_report_wait_for_work(struct jvm_scene *scene, struct jvm_actor *actor);
/* To a wait for a lock: it says so if the holder has gone back to its pool. */
void jvm_explain_idle_holder(const struct jvm_scene *scene, struct jvm_actor *actor);
/* Of a virtual thread that could run. */
void jvm_report_wait_for_carrier(struct jvm_scene *scene, struct jvm_actor *actor);

#endif
