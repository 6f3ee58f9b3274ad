#include "activity.h"

#include "common/text.h"
#include "native.h"

#include <string.h>

static uint64_t gil_of(const struct python *py, const struct py_interpreter *interpreter)
{
    return py_has(py, INTERPRETER_GIL) ? py_word(py, interpreter->address, INTERPRETER_GIL)
                                       : py_member(py, py->variables.runtime, RUNTIME_GIL);
}

const struct py_thread *py_gil_holder(const struct python *py,
                                      const struct py_interpreter *interpreter)
{
    if (!py_has(py, GIL_HOLDER))
        return py_state_at(py, py_word_at(py, py->variables.current_thread));
    const uint64_t gil = gil_of(py, interpreter);
    if ((py_has(py, GIL_ENABLED) && py_int(py, gil, GIL_ENABLED) == 0) ||
        py_int(py, gil, GIL_LOCKED) != 1)
        return NULL;
    return py_state_at(py, py_word(py, gil, GIL_HOLDER));
}

bool py_is_gil_futex(const struct python *py, const struct py_interpreter *interpreter,
                     uint64_t futex)
{
    if (py_has(py, GIL_SIZE))
        return futex - gil_of(py, interpreter) < (uint64_t)py_value(py, GIL_SIZE);
    if (py_is_2(py))
        return futex == py_word_at(py, py->variables.gil_semaphore);
    /* 3.6 has no other static mutex or condition, though a program that embeds it may. */
    return py_range_holds(py->variables.zeroed_data, futex) && py_is_only_python(py->module);
}

struct py_world_stop py_world_stop_in(const struct python *py,
                                      const struct py_interpreter *interpreter)
{
    const uint64_t worlds[] = {py_member(py, interpreter->address, INTERPRETER_WORLD),
                               py_member(py, py->variables.runtime, RUNTIME_WORLD)};
    for (size_t i = 0; i < PY_COUNT(worlds); i++) {
        const struct py_thread *requester =
            py_state_at(py, py_word(py, worlds[i], WORLD_REQUESTER));
        if (requester)
            return (struct py_world_stop){requester, py_member(py, worlds[i], WORLD_EVENT)};
    }
    return (struct py_world_stop){0};
}

uint64_t py_gc_state(const struct python *py, const struct py_interpreter *interpreter)
{
    return py_has(py, INTERPRETER_GC) ? py_member(py, interpreter->address, INTERPRETER_GC)
                                      : py_member(py, py->variables.runtime, RUNTIME_GC);
}

static bool is_collecting(const struct python *py, const struct py_interpreter *interpreter)
{
    if (!py_has(py, GC_COLLECTING))
        return py_int_at(py, py->variables.collecting) != 0;
    return py_int(py, py_gc_state(py, interpreter), GC_COLLECTING) != 0;
}

/* The collector keeps the garbage in lists whose heads are on its stack. That tells it even in a
 * stripped file, and while a finalizer has let go of the GIL. */
static bool holds_garbage_list(struct python *py, const struct pps_native_frame *frame)
{
    const struct py_range stack = py_searchable_stack(frame);
    for (uint64_t head = stack.start; head < stack.end; head += PY_WORD) {
        const uint64_t first = py_word_at(py, head) & ~(uint64_t)PY_GC_LINK_FLAGS;
        if (first != head && first != 0 &&
            (py_word_at(py, first + PY_WORD) & ~(uint64_t)PY_GC_LINK_FLAGS) == head &&
            py_type_of(py, py_member(py, first, GC_HEADER_SIZE)))
            return true;
    }
    return false;
}

static bool is_named_collector(const struct python *py, const struct pps_native_frame *frame)
{
    static const char prefix[] = "gc_collect";
    struct pps_symbol symbol;
    return py->host->symbol_at(py->host, frame->pc - 1, &symbol) &&
           plugin_starts_with(symbol.name, prefix);
}

static bool shows_collector(struct python *py, const struct pps_thread *thread)
{
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct pps_native_frame *frame = thread->frames[i];
        if (frame->module == py->module && !py_is_evaluator(py, frame) &&
            (py_has(py, GC_HEADER_SIZE) ? holds_garbage_list(py, frame)
                                        : is_named_collector(py, frame)))
            return true;
    }
    return false;
}

static const struct py_thread *find_collector(struct python *py,
                                              const struct py_interpreter *interpreter)
{
    const struct py_thread *requester = py_world_stop_in(py, interpreter).requester;
    if (requester)
        return requester;
    bool all_are_unwound = true;
    for (const struct py_thread *state = py->threads; state; state = state->next) {
        if (!state->thread)
            continue;
        if (shows_collector(py, state->thread))
            return state;
        all_are_unwound &= state->thread->selected;
    }
    /* Before it has found any garbage, the collector runs no Python and keeps the GIL. */
    return all_are_unwound ? py_gil_holder(py, interpreter) : NULL;
}

static void flag(const struct python *py, const struct py_thread *state, const char *name)
{
    if (state && state->thread)
        py->host->flag_thread(py->host, state->thread, name);
}

void py_flag_activity(struct python *py)
{
    for (const struct py_interpreter *each = py->interpreters; each; each = each->next) {
        flag(py, py_gil_holder(py, each), "holds-gil");
        flag(py, py_world_stop_in(py, each).requester, "stops-world");
        if (is_collecting(py, each))
            flag(py, find_collector(py, each), "gc");
    }
    flag(py, py_state_at(py, py_word_at(py, py->variables.finalizing)), "finalizing");
}
