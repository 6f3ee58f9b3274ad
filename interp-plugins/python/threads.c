#include "threads.h"

#include "classes.h"
#include "containers.h"
#include "cpu.h"
#include "native.h"
#include "previews.h"

#include <inttypes.h>
#include <stdio.h>

enum { LONGEST_ATTRIBUTE = 48, BASE_FRAMES = 8, MOST_NAMES = 1024 };

static const char states_by_address = 0;
static const char states_by_ident = 0;
static const char states_by_tid = 0;
static const char threads_by_ident = 0;
static const char threads_by_inner_tid = 0;

struct py_thread *py_state_at(const struct python *py, uint64_t address)
{
    return *pps_cell(py->host, &states_by_address, address);
}

struct py_thread *py_innermost_state(const struct python *py, const struct pps_thread *thread)
{
    return *pps_cell(py->host, &states_by_tid, (uint64_t)thread->tid);
}

const struct pps_thread *py_thread_with_ident(const struct python *py, uint64_t ident)
{
    return ident != 0 ? *pps_cell(py->host, &threads_by_ident, ident) : NULL;
}

static void index_threads(const struct python *py)
{
    const struct pps_thread *thread = NULL;
    for (size_t i = 0; (thread = py->host->thread(py->host, i)); i++) {
        *pps_cell(py->host, &threads_by_ident, py_cpu_thread_ident(py, thread)) = (void *)thread;
        *pps_cell(py->host, &threads_by_inner_tid, (uint64_t)thread->inner_tid) = (void *)thread;
    }
}

/* Whether the thread's stack shows that it runs the innermost frame of the state. */
static bool runs(const struct python *py, const struct pps_thread *thread,
                 const struct py_thread *state)
{
    const struct py_frame *frame = &state->frames.items[0];
    if (frame->anchor == 0)
        return pps_stack_has_word(py->host, thread, 0, thread->frame_count, frame->address);
    return pps_stack_holds(thread, frame->anchor);
}

static const struct pps_thread *find_thread(const struct python *py, const struct py_thread *state)
{
    const struct pps_thread *recorded = py_thread_with_ident(py, state->ident);
    const uint64_t inner_tid = pps_word(py, state->address, THREAD_NATIVE_ID);
    if (!recorded && inner_tid != 0)
        recorded = *pps_cell(py->host, &threads_by_inner_tid, inner_tid);
    /* A subinterpreter may be run by another thread than the one that its state was made for. */
    const bool may_be_borrowed = state->interpreter->next != NULL;
    if (state->frames.count == 0 || (recorded && (!may_be_borrowed || runs(py, recorded, state))))
        return recorded;

    const struct pps_thread *thread = NULL;
    for (size_t i = 0; (thread = py->host->thread(py->host, i)); i++)
        if ((may_be_borrowed || py_cpu_thread_ident(py, thread) == 0) && runs(py, thread, state))
            return thread;
    return recorded;
}

/* fork() may leave the state of a thread whose ident a new thread then gets. The new one's state
 * comes first in the list. */
static bool is_left_over(const struct python *py, const struct py_thread *state)
{
    for (const struct py_thread *other = py_innermost_state(py, state->thread); other;
         other = other->outer)
        if (other->interpreter == state->interpreter && other->frames.count > 0 &&
            state->frames.count > 0)
            return pps_word(py, state->address, THREAD_NATIVE_ID) !=
                   (uint64_t)state->thread->inner_tid;
    return false;
}

/* Without anchors, newer interpreters count as further in. */
static void attach(const struct python *py, struct py_thread *state)
{
    void **head = pps_cell(py->host, &states_by_tid, (uint64_t)state->thread->tid);
    struct py_thread *first = *head;
    if (!first || first->frames.count == 0) {
        *head = state;
    } else if (state->frames.count > 0) {
        struct py_thread **link = &first;
        while (*link && (*link)->frames.items[0].anchor <= state->frames.items[0].anchor)
            link = &(*link)->outer;
        state->outer = *link;
        *link = state;
        *head = first;
    }
}

void py_add_state(const struct python *py, struct py_thread *state)
{
    *pps_cell(py->host, &states_by_address, state->address) = state;
    attach(py, state);
}

/* While one thread is traced, the frames of the others change, and nobody asks for them. */
static bool is_of_another_thread(const struct python *py, const struct py_thread *state)
{
    if (!(py->host->wants & PPS_WANT_ONE_THREAD) || state->interpreter->next)
        return false;
    const uint64_t ident = py_cpu_thread_ident(py, py->host->thread(py->host, 0));
    return ident != 0 && ident != state->ident;
}

/* Its frames could tell which locks it holds, but of those a sample makes nothing. */
static bool is_left_out_of_sample(const struct python *py, const struct pps_thread *thread)
{
    return thread && !thread->selected &&
           (py->host->wants & (PPS_WANT_STACKS_ONLY | PPS_WANT_TASKS)) == PPS_WANT_STACKS_ONLY;
}

static struct py_thread *read_state(struct python *py, const struct py_interpreter *interpreter,
                                    uint64_t address)
{
    struct py_thread *state = pps_allocate(py->host, 1, sizeof *state);
    *pps_cell(py->host, &states_by_address, address) = state;
    state->address = address;
    state->interpreter = interpreter;
    state->ident = pps_word(py, address, THREAD_IDENT);
    if (is_of_another_thread(py, state))
        return state;
    if (interpreter->label || !is_left_out_of_sample(py, py_thread_with_ident(py, state->ident)))
        state->frames = py_read_thread_frames(py, address);
    state->thread = find_thread(py, state);
    if (state->thread && is_left_over(py, state))
        state->thread = NULL;
    if (state->thread) {
        attach(py, state);
        if (py_cpu_thread_ident(py, state->thread) == 0 && !py_thread_with_ident(py, state->ident))
            *pps_cell(py->host, &threads_by_ident, state->ident) = (void *)state->thread;
    }
    return state;
}

static bool read_interpreters(struct python *py)
{
    static const char seen = 0;
    struct py_interpreter **link = &py->interpreters;
    uint64_t count = 0;
    uint64_t address = 0;
    bool is_whole = PPS_READ(py->host, py->variables.interpreters, &address);
    for (*link = NULL; is_whole && address != 0; link = &(*link)->next, count++) {
        if (!pps_first_visit(py->host, &seen, address))
            return false;
        *link = pps_allocate(py->host, 1, sizeof **link);
        (*link)->address = address;
        is_whole = pps_read_member(py, address, INTERPRETER_NEXT, &address);
    }
    if (count > 1)
        for (struct py_interpreter *each = py->interpreters; each; each = each->next) {
            const uint64_t id =
                pps_has(py, INTERPRETER_ID) ? pps_word(py, each->address, INTERPRETER_ID) : --count;
            each->label = pps_format(py->host, "%" PRIu64, id);
        }
    return is_whole;
}

/* Where the state with that ident was when they were last listed. */
static void **remembered_state(const struct python *py, uint64_t ident)
{
    return py->host->cell(py->host, PPS_FOR_TARGET, &states_by_ident, ident);
}

static void remember_states(const struct python *py, bool are_all)
{
    for (const struct py_thread *each = py->threads; each && are_all; each = each->next)
        *remembered_state(py, each->ident) = NULL;
    for (const struct py_thread *each = py->threads; each; each = each->next) {
        void **cell = remembered_state(py, each->ident);
        const bool has_other = *cell && (uintptr_t)*cell != each->address;
        *cell = (void *)(uintptr_t)(has_other ? PY_SEVERAL_STATES : each->address);
    }
}

static uint64_t remembered_address(const struct python *py, const struct pps_thread *thread)
{
    return (uintptr_t)*remembered_state(py, py_cpu_thread_ident(py, thread));
}

/* Where there is one interpreter. */
static bool is_state_of(const struct python *py, uint64_t address, const struct pps_thread *thread)
{
    return pps_word(py, address, THREAD_INTERPRETER) == py->interpreters->address &&
           pps_word(py, address, THREAD_IDENT) == py_cpu_thread_ident(py, thread);
}

/* Spares a read for each of the other threads. A state that has been freed runs no frames. */
static bool read_remembered_state(struct python *py)
{
    const struct pps_thread *thread = py->host->thread(py->host, 0);
    const uint64_t address = remembered_address(py, thread);
    const struct py_interpreter *only = py->interpreters;
    if (!only || only->next || !is_state_of(py, address, thread))
        return false;
    struct py_thread *state = pps_allocate(py->host, 1, sizeof *state);
    *state = (struct py_thread){.address = address,
                                .interpreter = only,
                                .ident = py_cpu_thread_ident(py, thread),
                                .frames = py_read_thread_frames(py, address),
                                .thread = thread};
    if (state->frames.count == 0 || !runs(py, thread, state))
        return false;
    py_add_state(py, py->threads = state);
    return true;
}

static bool may_run_python(const struct python *py, const struct pps_thread *thread)
{
    bool may = !thread->complete;
    for (size_t i = 0; i < thread->frame_count; i++)
        may |= thread->frames[i]->module == py->module;
    return may;
}

static bool is_listed(const struct py_thread *state)
{
    return state && state->previewed_top == 0;
}

/* Returns the link for the next. */
static struct py_thread **list_state(struct python *py, const struct py_interpreter *interpreter,
                                     uint64_t address, struct py_thread **link)
{
    *link = py_state_at(py, address);
    if (*link)
        py_confirm_preview(py, *link, interpreter);
    else
        *link = read_state(py, interpreter, address);
    return &(*link)->next;
}

/* New states go to the head of the list, so all beyond one that is remembered have been seen too.
 * If the wanted ones among those are where they were, a sample can skip the rest. */
static bool list_older_states(struct python *py, struct py_thread **link)
{
    struct pps_host *host = py->host;
    const struct pps_thread *thread = NULL;
    for (size_t i = 0; (thread = host->thread(host, i)); i++) {
        if (!thread->selected)
            continue;
        const uint64_t address = remembered_address(py, thread);
        const bool is_new = address == 0 && is_listed(py_innermost_state(py, thread));
        if (address == PY_SEVERAL_STATES ||
            !(is_new || is_state_of(py, address, thread) || !may_run_python(py, thread)))
            return false;
    }
    for (size_t i = 0; (thread = host->thread(host, i)); i++) {
        const uint64_t address = thread->selected ? remembered_address(py, thread) : 0;
        if (is_state_of(py, address, thread) && !is_listed(py_state_at(py, address)))
            link = list_state(py, py->interpreters, address, link);
    }
    return true;
}

static bool is_known_and_left_out(const struct python *py, const struct py_thread *state)
{
    return !state->interpreter->label && is_left_out_of_sample(py, state->thread) &&
           remembered_address(py, state->thread) == state->address;
}

static bool read_states(struct python *py)
{
    bool is_whole = true;
    bool may_skip = true;
    struct py_thread **link = &py->threads;
    *link = NULL;
    for (const struct py_interpreter *each = py->interpreters; each; each = each->next) {
        uint64_t address = 0;
        is_whole &= pps_read(py->host, pps_member(py, each->address, INTERPRETER_THREADS), &address,
                             PPS_WORD);
        while (address != 0 && !is_listed(py_state_at(py, address)) &&
               pps_word(py, address, THREAD_INTERPRETER) == each->address) {
            link = list_state(py, each, address, link);
            if (may_skip && is_known_and_left_out(py, py_state_at(py, address))) {
                if (list_older_states(py, link)) {
                    remember_states(py, false);
                    return true;
                }
                may_skip = false;
            }
            address = pps_word(py, address, THREAD_NEXT);
        }
        is_whole &= address == 0;
    }
    if (is_whole && (py->host->wants & PPS_WANT_STACKS_ONLY))
        remember_states(py, true);
    return is_whole;
}

bool py_read_threads(struct python *py)
{
    index_threads(py);
    const bool has_interpreters = read_interpreters(py);
    if (!(py->host->wants & PPS_WANT_ONE_THREAD))
        return read_states(py) && has_interpreters && py_previews_are_confirmed(py);
    const struct pps_thread *thread = py->host->thread(py->host, 0);
    py->threads = NULL;
    if (!may_run_python(py, thread) || read_remembered_state(py))
        return true;
    return (read_states(py) && has_interpreters) || py_innermost_state(py, thread);
}

uint64_t py_find_module(struct python *py, const struct py_interpreter *interpreter,
                        const char *name)
{
    return py_dict_get(py, pps_word(py, interpreter->address, INTERPRETER_MODULES), name);
}

const struct py_frame *py_base_frame(const struct py_thread *state, const char *file_ending,
                                     const char *function)
{
    const size_t count = state->frames.count;
    for (size_t depth = 1; depth <= count && depth <= BASE_FRAMES; depth++)
        if (py_frame_is(&state->frames.items[count - depth], file_ending, function))
            return &state->frames.items[count - depth];
    return NULL;
}

bool py_code_mentions(struct python *py, const struct py_code *code, const char *name)
{
    static const char yes = 0;
    static const char no = 0;
    const void **known = (const void **)pps_cell(py->host, name, code->address);
    if (!*known) {
        const struct pps_array names =
            py_sequence_of(py, py_field_of(py, code->address, "co_names"));
        *known = &no;
        for (uint64_t i = 0; i < names.count && i < MOST_NAMES && *known == &no; i++)
            if (py_string_equals(py, pps_item(py->host, names, i), name))
                *known = &yes;
    }
    return *known == &yes;
}

uint64_t py_private_attribute(struct python *py, uint64_t object, const char *class_name,
                              const char *name)
{
    char attribute[LONGEST_ATTRIBUTE];
    if (py_is_2(py))
        snprintf(attribute, sizeof attribute, "_%s__%s", class_name, name);
    else
        snprintf(attribute, sizeof attribute, "_%s", name);
    return py_attribute(py, object, attribute);
}

void py_name_threads(struct python *py)
{
    /* The main interpreter comes last, so its names stand. */
    for (const struct py_interpreter *each = py->interpreters; each; each = each->next) {
        const uint64_t threading = py_find_module(py, each, "threading");
        struct py_entries active = py_dict_entries(py, py_attribute(py, threading, "_active"));
        uint64_t key = 0;
        uint64_t object = 0;
        while (py_next_entry(py, &active, &key, &object)) {
            uint64_t ident = 0;
            const struct pps_thread *thread =
                py_unsigned(py, key, &ident) ? py_thread_with_ident(py, ident) : NULL;
            /* A stand-in for a thread that C started says less than the kernel's name. */
            if (!thread || is_left_out_of_sample(py, thread) ||
                py_is_instance(py, object, "DummyThread"))
                continue;
            const char *name = py_text(py, py_private_attribute(py, object, "Thread", "name"));
            if (name)
                py->host->name_thread(py->host, thread, name);
        }
    }
}
