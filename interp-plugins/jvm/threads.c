#include "jvm/threads.h"

#include "jvm/objects.h"

#include <kit/threads.h>

#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>

enum { MOST_THREADS = 1 << 17 };

typedef struct jvm_thread thread_reader(const struct jvm *jvm, uint64_t address);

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

static struct jvm_threads read_array(const struct jvm *jvm, uint64_t list, thread_reader *read)
{
    uint64_t count;
    if (!jvm_read(jvm, list, "ThreadsList::_length", &count) || count > MOST_THREADS)
        return (struct jvm_threads){.is_damaged = list != 0};
    struct jvm_threads threads = {.items = pps_allocate(jvm->host, count, sizeof *threads.items)};
    const uint64_t array = jvm_get(jvm, list, "ThreadsList::_threads");
    for (uint64_t i = 0; i < count && !threads.is_damaged; i++) {
        threads.items[i] = read(jvm, pps_word_at(jvm->host, array + i * PPS_WORD));
        threads.is_damaged = !threads.items[i].os_thread;
        threads.count += !threads.is_damaged;
    }
    return threads;
}

/* It begins with the newest, and is linked before it is counted. */
static struct jvm_threads read_chain(const struct jvm *jvm, thread_reader *read)
{
    const uint64_t count = jvm_global(jvm, "Threads::_number_of_threads");
    if (count > MOST_THREADS)
        return (struct jvm_threads){.is_damaged = true};
    const size_t room = count + 1;
    struct jvm_thread *items = pps_allocate(jvm->host, room, sizeof *items);
    size_t found = 0;
    uint64_t address = jvm_global(jvm, "Threads::_thread_list");
    for (; address && found < room; address = jvm_get(jvm, address, "JavaThread::_next"))
        items[room - ++found] = read(jvm, address);
    return (struct jvm_threads){items + room - found, found, address || found + 1 < count};
}

static struct jvm_threads read_list(const struct jvm *jvm, thread_reader *read)
{
    return jvm_has(jvm, "Threads::_thread_list")
               ? read_chain(jvm, read)
               : read_array(jvm, jvm_global(jvm, "ThreadsSMRSupport::_java_thread_list"), read);
}

struct jvm_link jvm_anchor_of(const struct jvm *jvm, const struct jvm_thread *thread)
{
    return jvm_read_anchor(jvm, jvm_member(jvm, thread->address, "JavaThread::_anchor"));
}

/* ---- For step(), which may come while threads start and end ---- */

/* The list as it last was, in the order of the stacks. It spares each sample, and each traced call,
 * the reading of all threads. */
struct directory {
    uint64_t signature;
    struct jvm_thread *items;
    size_t count;
    size_t capacity;
};

/* Names the tables of the directory, and of the thread that step() has last asked for. */
static const char directories, last_stepped;

/* It changes whenever a thread starts or ends, unless a new one takes an old one's address. */
static uint64_t signature_of_list(const struct jvm *jvm)
{
    const uint64_t list = jvm_global(jvm, "ThreadsSMRSupport::_java_thread_list");
    const uint64_t array = jvm_get(jvm, list, "ThreadsList::_threads");
    const uint64_t count = jvm_get(jvm, list, "ThreadsList::_length");
    uint64_t signature = pps_hash(pps_hash(0, jvm_global(jvm, "Threads::_thread_list")),
                                  jvm_global(jvm, "Threads::_number_of_threads"));
    for (uint64_t i = 0; i < count && i < MOST_THREADS; i++)
        signature = pps_hash(signature, pps_word_at(jvm->host, array + i * PPS_WORD));
    return signature;
}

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

static void renew(const struct jvm *jvm, struct directory *directory)
{
    directory->signature = signature_of_list(jvm);
    const struct jvm_threads threads = read_list(jvm, read_thread);
    directory->count = threads.count;
    if (!threads.count)
        return;
    if (threads.count > directory->capacity) {
        directory->capacity = 2 * threads.count;
        directory->items = jvm->host->allocate(jvm->host, PPS_FOR_TARGET,
                                               directory->capacity * sizeof *threads.items);
    }
    memcpy(directory->items, threads.items, threads.count * sizeof *threads.items);
    qsort(directory->items, threads.count, sizeof *threads.items, compare_stacks);
}

/* NULL unless that address is on its stack. */
static struct jvm_thread *thread_at(const struct jvm *jvm, uint64_t record, uint64_t address)
{
    static const char checked;
    void **known = pps_cell(jvm->host, &checked, record);
    if (!*known) {
        const struct jvm_thread current = read_thread(jvm, record);
        *known = pps_copy(jvm->host, &current, sizeof current);
    }
    struct jvm_thread *thread = *known;
    return pps_range_holds(thread->stack_range, address) ? thread : NULL;
}

static struct jvm_thread *look_up(const struct jvm *jvm, const struct directory *directory,
                                  uint64_t address)
{
    const struct jvm_thread *entry = directory->count
                                         ? bsearch(&address, directory->items, directory->count,
                                                   sizeof *entry, compare_address_with_stack)
                                         : NULL;
    return entry ? thread_at(jvm, entry->address, address) : NULL;
}

/* While one thread is traced, another may replace the list and free it as it is being read. But
 * Java code keeps its thread in a register. Stubs that the JVM calls may have anything there. */
static struct jvm_thread *thread_in_register(const struct jvm *jvm,
                                             const struct pps_native_frame *frame)
{
    enum { R15 = 15, PAGE = 4096, LARGEST_STACK = 1 << 30 };
    struct jvm_thread *thread = pps_register_known(frame->preserved, R15)
                                    ? thread_at(jvm, frame->preserved->value[R15], frame->sp)
                                    : NULL;
    const struct pps_range stack = thread ? thread->stack_range : (struct pps_range){0};
    return (stack.start | stack.end) % PAGE || stack.end - stack.start > LARGEST_STACK ? NULL
                                                                                       : thread;
}

struct jvm_thread *jvm_thread_with_frame(const struct jvm *jvm,
                                         const struct pps_native_frame *frame)
{
    enum { COMPARED, RENEWED }; /* at most once a snapshot each */
    struct pps_host *host = jvm->host;
    void **kept = host->cell(host, PPS_FOR_TARGET, &directories, 0);
    if (!*kept)
        *kept = host->allocate(host, PPS_FOR_TARGET, sizeof(struct directory));
    struct directory *directory = *kept;
    if (pps_first_visit(host, directory, COMPARED) &&
        directory->signature != signature_of_list(jvm))
        directory->count = 0;
    struct jvm_thread *thread = look_up(jvm, directory, frame->sp);
    if (!thread && pps_first_visit(host, directory, RENEWED)) {
        renew(jvm, directory);
        thread = look_up(jvm, directory, frame->sp);
    }
    if (!thread)
        thread = thread_in_register(jvm, frame);
    return *pps_cell(host, &last_stepped, 0) = thread;
}

/* ---- For walk() ---- */

static int32_t tid_of(const struct jvm *jvm, const struct jvm_thread *thread)
{
    return (int32_t)jvm_get(jvm, thread->os_thread, "OSThread::_thread_id");
}

/* It has yet to leave its wait, which in a stopped process or a core it never will. */
static bool has_been_woken(struct pps_host *host, const struct pps_thread *native)
{
    enum { WORD_ADDRESS, OPERATION, EXPECTED };
    const uint64_t *arguments = native->syscall_arguments;
    const int operation = (int)arguments[OPERATION] & FUTEX_CMD_MASK;
    uint32_t word;
    if (native->syscall != SYS_futex)
        return false;
    /* On its way out it unlocks a mutex. */
    if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
        return true;
    return PPS_READ(host, arguments[WORD_ADDRESS], &word) && word != (uint32_t)arguments[EXPECTED];
}

static uint64_t object_in(const struct jvm *jvm, uint64_t address, const char *field,
                          const char *class_name)
{
    const uint64_t object = jvm_root_in(jvm, address, field);
    return jvm_is_a(jvm, object, class_name) ? object : 0;
}

static const char by_tid;

static struct jvm_thread read_whole_thread(const struct jvm *jvm, uint64_t address)
{
    struct jvm_thread thread = read_thread(jvm, address);
    void **unclaimed = pps_cell(jvm->host, &by_tid, (uint32_t)tid_of(jvm, &thread));
    if (!thread.os_thread || !*unclaimed)
        return thread;
    thread.native = *unclaimed;
    *unclaimed = NULL;
    thread.state = (int64_t)jvm_get(jvm, address, "JavaThread::_thread_state");
    thread.anchor = jvm_anchor_of(jvm, &thread);
    thread.pending_monitor = jvm_get(
        jvm, address, "JavaThread::_current_pending_monitor|Thread::_current_pending_monitor");
    thread.watched_monitor = jvm_get(
        jvm, address, "JavaThread::_current_waiting_monitor|Thread::_current_waiting_monitor");
    thread.object = object_in(jvm, address, "JavaThread::_threadObj", "java.lang.Thread");
    thread.mounted = object_in(jvm, address, "JavaThread::_vthread", "java.lang.VirtualThread");
    thread.name = jvm_string(jvm, jvm_ref(jvm, thread.object, "name"));
    thread.has_been_woken =
        jvm_is_examined(jvm, &thread) && has_been_woken(jvm->host, thread.native);
    return thread;
}

static struct jvm_threads read_traced(const struct jvm *jvm)
{
    struct pps_host *host = jvm->host;
    const struct pps_thread *traced = host->thread(host, 0);
    const struct jvm_thread *stepped = *pps_cell(host, &last_stepped, 0);
    if (stepped && tid_of(jvm, stepped) == traced->inner_tid) {
        const struct jvm_thread whole = read_whole_thread(jvm, stepped->address);
        return (struct jvm_threads){.items = pps_copy(host, &whole, sizeof whole), .count = 1};
    }
    bool may_have_java = !traced->complete;
    for (size_t i = 0; i < traced->frame_count; i++)
        may_have_java |= !traced->frames[i]->module;
    return may_have_java ? read_list(jvm, read_whole_thread) : (struct jvm_threads){0};
}

struct jvm_threads jvm_read_threads(const struct jvm *jvm)
{
    struct pps_host *host = jvm->host;
    const struct pps_thread *native;
    for (size_t i = 0; (native = host->thread(host, i)); i++)
        *pps_cell(host, &by_tid, (uint32_t)native->inner_tid) = (void *)native;
    return host->wants & PPS_WANT_ONE_THREAD ? read_traced(jvm) : read_list(jvm, read_whole_thread);
}

bool jvm_thread_is_in(const struct jvm *jvm, const struct jvm_thread *thread, const char *state)
{
    return thread->state == jvm_constant(jvm, state, -1);
}

bool jvm_is_examined(const struct jvm *jvm, const struct jvm_thread *thread)
{
    const uint32_t wants = jvm->host->wants;
    return thread->native->selected || !(wants & PPS_WANT_STACKS_ONLY) || (wants & PPS_WANT_TASKS);
}
