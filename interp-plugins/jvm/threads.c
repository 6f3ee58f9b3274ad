#include "jvm/threads.h"

#include <kit/threads.h>

#include <stdlib.h>

enum { MOST_THREADS = 1 << 17 };

static struct jvm_thread read_thread(const struct jvm *jvm, uint64_t address)
{
    const uint64_t base = jvm_get(jvm, address, "JavaThread::_stack_base|Thread::_stack_base");
    const uint64_t size = jvm_get(jvm, address, "JavaThread::_stack_size|Thread::_stack_size");
    return (struct jvm_thread){
        .address = address,
        .os_thread = jvm_get(jvm, address, "JavaThread::_osthread|Thread::_osthread"),
        .stack_range = {base - size, base},
    };
}

static struct jvm_threads read_array(const struct jvm *jvm, uint64_t list)
{
    uint64_t count;
    if (!jvm_read(jvm, list, "ThreadsList::_length", &count) || count > MOST_THREADS)
        return (struct jvm_threads){.is_damaged = list != 0};
    struct jvm_threads threads = {.items = pps_allocate(jvm->host, count, sizeof *threads.items)};
    const uint64_t array = jvm_get(jvm, list, "ThreadsList::_threads");
    for (uint64_t i = 0; i < count && !threads.is_damaged; i++) {
        threads.items[i] = read_thread(jvm, pps_word_at(jvm->host, array + i * PPS_WORD));
        threads.is_damaged = !threads.items[i].os_thread;
        threads.count += !threads.is_damaged;
    }
    return threads;
}

/* It begins with the newest, and is linked before it is counted. */
static struct jvm_threads read_chain(const struct jvm *jvm)
{
    const uint64_t count = jvm_global(jvm, "Threads::_number_of_threads");
    if (count > MOST_THREADS)
        return (struct jvm_threads){.is_damaged = true};
    const size_t room = count + 1;
    struct jvm_thread *items = pps_allocate(jvm->host, room, sizeof *items);
    size_t found = 0;
    uint64_t address = jvm_global(jvm, "Threads::_thread_list");
    for (; address && found < room; address = jvm_get(jvm, address, "JavaThread::_next"))
        items[room - ++found] = read_thread(jvm, address);
    return (struct jvm_threads){items + room - found, found, address || found + 1 < count};
}

static struct jvm_threads read_list(const struct jvm *jvm)
{
    return jvm_has(jvm, "Threads::_thread_list")
               ? read_chain(jvm)
               : read_array(jvm, jvm_global(jvm, "ThreadsSMRSupport::_java_thread_list"));
}

/* ---- For step(), which may come while threads start and end ---- */

static int compare_stacks(const void *left, const void *right)
{
    const uint64_t a = ((const struct jvm_thread *)left)->stack_range.start;
    const uint64_t b = ((const struct jvm_thread *)right)->stack_range.start;
    return (a > b) - (a < b);
}

static int compare_address_with_stack(const void *key, const void *item)
{
    const uint64_t address = *(const uint64_t *)key;
    const struct pps_range range = ((const struct jvm_thread *)item)->stack_range;
    return address < range.start ? -1 : address >= range.end;
}

struct jvm_thread *jvm_thread_with_stack(const struct jvm *jvm, uint64_t address)
{
    static const char by_stack;
    void **sorted = pps_cell(jvm->host, &by_stack, 0);
    if (!*sorted) {
        const struct jvm_threads threads = read_list(jvm);
        if (threads.count)
            qsort(threads.items, threads.count, sizeof *threads.items, compare_stacks);
        *sorted = pps_copy(jvm->host, &threads, sizeof threads);
    }
    const struct jvm_threads *threads = *sorted;
    return threads->count ? bsearch(&address, threads->items, threads->count,
                                    sizeof *threads->items, compare_address_with_stack)
                          : NULL;
}

/* ---- For walk() ---- */

struct jvm_threads jvm_read_threads(const struct jvm *jvm)
{
    static const char by_tid;
    struct pps_host *host = jvm->host;
    const struct pps_thread *native;
    for (size_t i = 0; (native = host->thread(host, i)); i++)
        *pps_cell(host, &by_tid, (uint32_t)native->inner_tid) = (void *)native;

    const struct jvm_threads threads = read_list(jvm);
    for (size_t i = 0; i < threads.count; i++) {
        struct jvm_thread *thread = &threads.items[i];
        thread->inner_tid = (int32_t)jvm_get(jvm, thread->os_thread, "OSThread::_thread_id");
        /* Each is given out once. */
        void **cell = pps_cell(host, &by_tid, (uint32_t)thread->inner_tid);
        thread->native = *cell;
        *cell = NULL;
    }
    return threads;
}
