/* What is in the library's queues and sets. */
#ifndef JVM_COLLECTIONS_H
#define JVM_COLLECTIONS_H

#include "jvm/objects.h"

#include <kit/lists.h>

#define JVM_CONCURRENT "java.util.concurrent."

/* Return false to stop, which the walks then return. */
typedef bool jvm_item_visitor(void *context, uint64_t item);

/* Of one of the JDK's BlockingQueues that keep a count, Jetty's, or a ForkJoinPool's array of
 * deques; 0 for any other. */
uint32_t jvm_queue_length(const struct jvm *jvm, uint64_t queue);
bool jvm_each_queued(const struct jvm *jvm, uint64_t queue, jvm_item_visitor *visit, void *context);

/* Of a set that ConcurrentHashMap.newKeySet() has made. While it grows, a key may come twice. */
bool jvm_each_key(const struct jvm *jvm, uint64_t set, jvm_item_visitor *visit, void *context);

/* Those of an array that are not null. */
bool jvm_each_item(const struct jvm *jvm, uint64_t array, jvm_item_visitor *visit, void *context);

/*
 *     struct jvm_chain chain = {.next = first, .link = "next"};
 *     while (jvm_chain_next(jvm, &chain))
 *         use(chain.node);
 */
struct jvm_chain {
    uint64_t next;
    const char *link;
    uint64_t node;
    struct pps_cycle_guard guard;
};

static inline bool jvm_chain_next(const struct jvm *jvm, struct jvm_chain *chain)
{
    chain->node = chain->next;
    if (!chain->node || pps_cycles(&chain->guard, chain->node))
        return false;
    chain->next = jvm_ref(jvm, chain->node, chain->link);
    return true;
}

#endif
