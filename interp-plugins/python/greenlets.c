#include "greenlets.h"

#include "collector.h"
#include "containers.h"
#include "native.h"

#include <inttypes.h>

enum {
    /* From greenlet 2 the object is only a list of weak references, a dictionary and a pointer to
     * its state. */
    THIN_GREENLET_WORDS = 3,
    STATE_WORDS_SEARCHED = 20,
    PARENT_WORDS_SEARCHED = 32,
};

static const char greenlets_by_address = 0;

/* The first words of its state, whose layout its version decides. */
static struct pps_array state_of(struct python *py, uint64_t greenlet, uint64_t limit)
{
    const struct py_type *type = py_type_of(py, greenlet);
    const uint64_t header = (uint64_t)pps_value(py, OBJECT_HEADER_SIZE);
    if (!type)
        return (struct pps_array){0};
    const uint64_t words =
        (pps_word(py, type->built_in->address, TYPE_BASIC_SIZE) - header) / PPS_WORD;
    if (words != THIN_GREENLET_WORDS)
        return (struct pps_array){greenlet + header, words < limit ? words : limit};
    const uint64_t state =
        pps_word_at(py->host, greenlet + header + (THIN_GREENLET_WORDS - 1) * PPS_WORD);
    return (struct pps_array){state, state ? limit : 0};
}

/* A suspended greenlet points to one frame object. A running one points to none. */
static uint64_t saved_frame(struct python *py, uint64_t greenlet)
{
    const struct pps_array state = state_of(py, greenlet, STATE_WORDS_SEARCHED);
    for (uint64_t i = 0; i < state.count; i++) {
        const uint64_t object = pps_item(py->host, state, i);
        if (py_kind_of(py, object) == PY_FRAME && !py_is_freed(py, object))
            return py_frame_of_object(py, object);
    }
    return 0;
}

bool py_greenlet_is_suspended(struct python *py, uint64_t greenlet)
{
    return py_kind_of(py, greenlet) == PY_GREENLET && saved_frame(py, greenlet) != 0;
}

bool py_greenlet_is_child(struct python *py, uint64_t greenlet, uint64_t parent)
{
    const struct pps_array state = state_of(py, greenlet, PARENT_WORDS_SEARCHED);
    for (uint64_t i = 0; i < state.count; i++)
        if (pps_item(py->host, state, i) == parent)
            return true;
    return false;
}

struct py_task *py_greenlet_at(const struct python *py, uint64_t greenlet)
{
    return *pps_cell(py->host, &greenlets_by_address, greenlet);
}

/* All of gevent's are of one class. */
static const char *default_name(struct python *py, uint64_t greenlet,
                                const struct py_frames *frames)
{
    const char *class_name = py_type_of(py, greenlet)->name;
    if (!pps_starts_with(class_name, "gevent."))
        return class_name;
    return pps_format(py->host, "%s at %#" PRIx64,
                      frames->items[frames->count - 1].code->qualified_name, greenlet);
}

static void add_greenlet(struct python *py, struct py_greenlets *found, uint64_t greenlet)
{
    /* Before 3.9 interpreters share their generations. */
    if (py_kind_of(py, greenlet) != PY_GREENLET || py_greenlet_at(py, greenlet))
        return;
    const struct py_frames frames = py_read_chain(py, saved_frame(py, greenlet));
    if (frames.count == 0)
        return;
    const char *name = py_text(py, py_attribute(py, greenlet, "name"));
    const struct py_task task = {
        .next = found->suspended,
        .address = greenlet,
        .name = name ? name : default_name(py, greenlet, &frames),
        .interpreter = found->interpreter,
        .frames = frames,
    };
    *pps_cell(py->host, &greenlets_by_address, greenlet) = found->suspended =
        pps_copy(py->host, &task, sizeof task);
}

void py_find_relatives(struct python *py, struct py_greenlets *found, uint64_t greenlet)
{
    const struct pps_array state = state_of(py, greenlet, PARENT_WORDS_SEARCHED);
    for (uint64_t i = 0; i < state.count; i++)
        if (!py_is_freed(py, pps_item(py->host, state, i)))
            add_greenlet(py, found, pps_item(py->host, state, i));
}

/* From the newest object to the oldest. */
static void search_generation(struct python *py, struct py_greenlets *found, uint64_t head,
                              size_t *left)
{
    struct pps_list list = {.next = pps_word_at(py->host, head + PPS_WORD),
                            .end = head,
                            .link = PPS_WORD,
                            .tags = PY_GC_LINK_FLAGS};
    /* A collection borrows the backward links. */
    if (*left == SIZE_MAX) {
        list.next = pps_word_at(py->host, head);
        list.link = 0;
    }
    while (*left > 0 && pps_list_next(py->host, &list)) {
        add_greenlet(py, found, pps_member(py, list.node, GC_HEADER_SIZE));
        *left -= *left != SIZE_MAX;
    }
    found->is_partial |= list.is_broken || *left == 0;
}

/* Nothing lists greenlets, so they are looked for among the objects that the collector tracks. */
void py_find_greenlets(struct python *py, struct py_greenlets *found, size_t limit)
{
    found->is_partial = !pps_has(py, GC_HEADER_SIZE);
    if (found->is_partial)
        return;
    py->host->set_searching(py->host, true);
    for (unsigned i = 0; i < PY_GC_GENERATIONS; i++)
        search_generation(py, found, py_gc_generation(py, found->interpreter, i), &limit);
    const uint64_t state = py_gc_state(py, found->interpreter);
    if (state)
        search_generation(py, found, pps_member(py, state, GC_PERMANENT_GENERATION), &limit);
    py->host->set_searching(py->host, false);
}

void py_find_all_greenlets(struct python *py, struct py_greenlets *found)
{
    if (py_find_module(py, found->interpreter, "greenlet") == 0)
        return;
    py_find_greenlets(py, found, SIZE_MAX);
    if (!pps_has(py, GC_HEADER_SIZE))
        py->host->warn(py->host, "python-tasks",
                       "greenlets cannot be listed in a free-threaded Python");
    else if (found->is_partial)
        py->host->warn(py->host, "python-tasks", "some greenlets may be missing");
}

static size_t next_greenlet_frame(const struct pps_thread *thread, size_t index)
{
    for (; index < thread->frame_count; index++) {
        const struct pps_module *module = thread->frames[index]->module;
        if (module && !module->is_program &&
            pps_starts_with(module->name + (module->name[0] == '_'), "greenlet."))
            break;
    }
    return index;
}

bool py_has_greenlet_frame(const struct pps_thread *thread)
{
    return next_greenlet_frame(thread, 0) < thread->frame_count;
}

/* The index of the first native frame beyond those that run the thread's Python frames. */
static size_t end_of_python(const struct python *py, const struct py_thread *innermost)
{
    const struct pps_thread *thread = innermost->thread;
    size_t end = 0;
    for (const struct py_thread *state = innermost; state; state = state->outer) {
        for (size_t i = 0; i < state->frames.count && end < thread->frame_count; i++) {
            const struct py_frame *frame = &state->frames.items[i];
            if (pps_has(py, FRAME_LAST_INSTRUCTION) && py_is_evaluated(py, frame))
                end = py_next_evaluator(py, thread, end) + 1;
            while (end < thread->frame_count && thread->frames[end]->sp <= frame->anchor)
                end++;
        }
    }
    return end;
}

/* A greenlet starts on top of the C stack of the one that first switched to it, and has a chain of
 * Python frames of its own. The library also calls Python in other ways, but then the chain goes on
 * beyond its frames, or the C stack has no more Python in it. */
void py_end_stack_at_greenlet(struct python *py, const struct py_thread *innermost)
{
    const struct pps_thread *thread = innermost->thread;
    if (innermost->frames.is_broken || !py_has_greenlet_frame(thread))
        return;
    py_find_cold_part(py);
    const size_t base = next_greenlet_frame(thread, end_of_python(py, innermost));
    /* With no Python frame, a running thread may be in the middle of a switch. */
    const bool is_settled = innermost->frames.count > 0 || thread->syscall != PPS_NO_SYSCALL;
    if (base < thread->frame_count && is_settled &&
        (!thread->complete || py_next_evaluator(py, thread, base) < thread->frame_count))
        py->host->end_stack(py->host, thread, base);
}
