#include "previews.h"

#include "cpu.h"

static const char previews = 0;
static const char states_by_ident = 0;

struct previews {
    struct py_interpreter interpreter;
    size_t unconfirmed;
};

/* The list may change as it is read, so this only tells where to look. */
static struct previews *begin_previews(const struct python *py)
{
    static const char seen = 0;
    struct previews *all = pps_allocate(py->host, 1, sizeof *all);
    const uint64_t interpreter = pps_word_at(py->host, py->variables.interpreters);
    all->interpreter.address = interpreter;
    if (pps_word(py, interpreter, INTERPRETER_NEXT) != 0)
        return all;
    for (uint64_t address = pps_word(py, interpreter, INTERPRETER_THREADS);
         address != 0 && pps_word(py, address, THREAD_INTERPRETER) == interpreter &&
         pps_first_visit(py->host, &seen, address);
         address = pps_word(py, address, THREAD_NEXT)) {
        void **cell = pps_cell(py->host, &states_by_ident, pps_word(py, address, THREAD_IDENT));
        *cell = (void *)(uintptr_t)(*cell ? PY_SEVERAL_STATES : address);
    }
    return all;
}

struct py_thread *py_preview_state(struct python *py, const struct pps_thread *sleeper)
{
    void **cell = pps_cell(py->host, &previews, 0);
    struct previews *all = *cell = *cell ? *cell : begin_previews(py);
    const uint64_t ident = py_cpu_thread_ident(py, sleeper);
    const uint64_t address = (uintptr_t)*pps_cell(py->host, &states_by_ident, ident);
    if (ident == 0 || address == 0 || address == PY_SEVERAL_STATES || py_state_at(py, address))
        return NULL;
    const uint64_t top = py_top_of(py, address);
    if (pps_word(py, address, THREAD_IDENT) != ident || !py_runs_top(py, sleeper, top))
        return NULL;
    const struct py_frames frames = py_read_thread_frames(py, address);
    if (frames.count == 0 || frames.is_broken)
        return NULL;

    struct py_thread *state = pps_allocate(py->host, 1, sizeof *state);
    *state = (struct py_thread){.interpreter = &all->interpreter,
                                .thread = sleeper,
                                .address = address,
                                .ident = ident,
                                .frames = frames,
                                .previewed_top = top};
    py_add_state(py, state);
    all->unconfirmed++;
    return state;
}

void py_confirm_preview(const struct python *py, struct py_thread *state,
                        const struct py_interpreter *interpreter)
{
    struct previews *all = *pps_cell(py->host, &previews, 0);
    all->unconfirmed -= interpreter->address == all->interpreter.address && !interpreter->label &&
                        pps_word(py, state->address, THREAD_IDENT) == state->ident &&
                        py_top_of(py, state->address) == state->previewed_top;
    state->interpreter = interpreter;
    state->previewed_top = 0;
}

bool py_previews_are_confirmed(const struct python *py)
{
    const struct previews *all = *pps_cell(py->host, &previews, 0);
    if (!all)
        return true;
    /* Another state may have been made for the same thread. */
    bool is_alone = true;
    for (const struct py_thread *state = py->threads; state; state = state->next)
        is_alone &= !state->outer || !(state->is_done || state->outer->is_done);
    return all->unconfirmed == 0 && is_alone;
}
