#include "jvm/collections.h"

/* Beyond these, reading would keep the target from running for too long. */
enum { MOST_QUEUED = 1 << 13, LONGEST_ARRAY = 1 << 24 };

static const struct queue_class {
    const char *name;
    const char *length; /* an int, or an AtomicInteger */
    const char *first_node;
    const char *array;
} queue_classes[] = {
    {JVM_CONCURRENT "LinkedBlockingQueue", "count", "head", NULL},
    {JVM_CONCURRENT "LinkedBlockingDeque", "count", "first", NULL},
    {JVM_CONCURRENT "ArrayBlockingQueue", "count", NULL, "items"},
    {JVM_CONCURRENT "PriorityBlockingQueue", "size", NULL, "queue"},
    {JVM_CONCURRENT "ScheduledThreadPoolExecutor$DelayedWorkQueue", "size", NULL, "queue"},
    {"org.eclipse.jetty.util.BlockingArrayQueue", "_size", NULL, "_elements"},
};

static const struct queue_class *class_of_queue(const struct jvm *jvm, uint64_t queue)
{
    for (size_t i = 0; i < PPS_COUNT(queue_classes); i++) {
        if (jvm_is_a(jvm, queue, queue_classes[i].name))
            return &queue_classes[i];
    }
    return NULL;
}

/* Its two ends count on for ever, and wrap around. */
static uint32_t length_of_deque(const struct jvm *jvm, uint64_t deque)
{
    const int32_t length = (int32_t)((uint32_t)jvm_number(jvm, deque, "top") -
                                     (uint32_t)jvm_number(jvm, deque, "base"));
    return length > 0 ? (uint32_t)length : 0;
}

struct deque_walk {
    const struct jvm *jvm;
    jvm_item_visitor *visit;
    void *context;
    uint32_t count;
};

static bool count_deque(void *context, uint64_t deque)
{
    struct deque_walk *walk = context;
    walk->count += length_of_deque(walk->jvm, deque);
    return true;
}

static bool visit_deque(void *context, uint64_t deque)
{
    struct deque_walk *walk = context;
    const struct jvm *jvm = walk->jvm;
    const struct jvm_array ring = jvm_array(jvm, jvm_ref(jvm, deque, "array"));
    const uint32_t base = (uint32_t)jvm_number(jvm, deque, "base");
    const uint32_t length = ring.has_objects && ring.length ? length_of_deque(jvm, deque) : 0;
    for (uint32_t i = 0; i < length && walk->count < MOST_QUEUED; i++, walk->count++) {
        const uint64_t item = jvm_item(jvm, &ring, (base + i) % ring.length);
        if (item && !walk->visit(walk->context, item))
            return false;
    }
    return true;
}

uint32_t jvm_queue_length(const struct jvm *jvm, uint64_t queue)
{
    const struct queue_class *known = class_of_queue(jvm, queue);
    if (!known) {
        struct deque_walk walk = {.jvm = jvm};
        jvm_each_item(jvm, queue, count_deque, &walk);
        return walk.count;
    }
    const uint64_t atomic = jvm_ref(jvm, queue, known->length);
    const int64_t length =
        atomic ? jvm_number(jvm, atomic, "value") : jvm_number(jvm, queue, known->length);
    return length > 0 ? (uint32_t)length : 0;
}

static bool each_of_first(const struct jvm *jvm, uint64_t object, uint32_t most,
                          jvm_item_visitor *visit, void *context)
{
    const struct jvm_array array = jvm_array(jvm, object);
    uint8_t readable;
    for (uint64_t i = 0; array.has_objects && i < array.length && i < most &&
                         PPS_READ(jvm->host, array.items + i * array.width, &readable);
         i++) {
        const uint64_t item = jvm_item(jvm, &array, i);
        if (item && !visit(context, item))
            return false;
    }
    return true;
}

bool jvm_each_item(const struct jvm *jvm, uint64_t array, jvm_item_visitor *visit, void *context)
{
    return each_of_first(jvm, array, LONGEST_ARRAY, visit, context);
}

bool jvm_each_queued(const struct jvm *jvm, uint64_t queue, jvm_item_visitor *visit, void *context)
{
    const struct queue_class *known = class_of_queue(jvm, queue);
    if (!known)
        return jvm_each_item(jvm, queue, visit_deque, &(struct deque_walk){jvm, visit, context, 0});
    if (known->array)
        return each_of_first(jvm, jvm_ref(jvm, queue, known->array), MOST_QUEUED, visit, context);
    struct jvm_chain chain = {.next = jvm_ref(jvm, queue, known->first_node), .link = "next"};
    for (size_t i = 0; i < MOST_QUEUED && jvm_chain_next(jvm, &chain); i++) {
        const uint64_t item = jvm_ref(jvm, chain.node, "item");
        if (item && !visit(context, item))
            return false;
    }
    return true;
}

struct key_walk {
    const struct jvm *jvm;
    jvm_item_visitor *visit;
    void *context;
};

/* A bin that has become a tree still links its nodes. */
static bool visit_bin(void *context, uint64_t bin)
{
    const struct key_walk *walk = context;
    const uint64_t first = jvm_ref(walk->jvm, bin, "first");
    struct jvm_chain chain = {.next = first ? first : bin, .link = "next"};
    while (jvm_chain_next(walk->jvm, &chain)) {
        const uint64_t key = jvm_ref(walk->jvm, chain.node, "key");
        if (key && !walk->visit(walk->context, key))
            return false;
    }
    return true;
}

bool jvm_each_key(const struct jvm *jvm, uint64_t set, jvm_item_visitor *visit, void *context)
{
    struct key_walk walk = {jvm, visit, context};
    const uint64_t map = jvm_ref(jvm, set, "map");
    return jvm_each_item(jvm, jvm_ref(jvm, map, "table"), visit_bin, &walk) &&
           jvm_each_item(jvm, jvm_ref(jvm, map, "nextTable"), visit_bin, &walk);
}
