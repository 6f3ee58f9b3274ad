#include "loops.h"

#include "builtins.h"
#include "classes.h"
#include "containers.h"
#include "futures.h"
#include "locals.h"
#include "members.h"
#include "native.h"

#include <signal.h>
#include <sys/syscall.h>

enum {
    LARGEST_WITNESS = 512,
    /* A uv_loop_t has the time of its current turn between one and two witnesses from its start. */
    LIBUV_LOOP_TAIL = 128,
    /* From a callback of uvloop to the evaluator that runs it. */
    DEEPEST_CALLBACK = 16,
};

static const double nanoseconds_per_second = 1e9;

bool py_may_poll(const struct pps_thread *thread)
{
    switch (thread->syscall) {
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
    case SYS_poll:
    case SYS_select:
#endif
#ifdef SYS_epoll_pwait2
    case SYS_epoll_pwait2:
#endif
    case SYS_epoll_pwait:
    case SYS_ppoll:
    case SYS_pselect6:
        return true;
    default:
        return false;
    }
}

struct pps_wait *py_report_resting_loop(struct python *py, const struct pps_thread *thread,
                                        const char *name)
{
    struct pps_wait *wait = py->host->add_wait(py->host, thread);
    *wait = (struct pps_wait){
        .kind = "event-loop",
        .object = pps_format(py->host, "work for %s", name),
        .others = PPS_OTHERS_ANYONE,
        .flags = PPS_WAIT_IDLE,
    };
    if (thread->selected && !(py->host->wants & PPS_WANT_TASKS))
        py->host->note(py->host, "python-event-loop",
                       "a thread idles in an event loop; --tasks shows what its tasks wait for");
    return wait;
}

/* A plain function's name says little without its module's. */
static const char *library_name(const struct python *py, const struct py_code *code)
{
    const char *file = strrchr(code->file, '/');
    if (!file || file[1] == '_' || strchr(code->qualified_name, '.'))
        return code->qualified_name;
    return pps_format(py->host, "%.*s.%s", (int)strcspn(file + 1, "."), file + 1, code->name);
}

/* The call by which the user's code has left for a library, or else for C. */
static const char *describe_call(struct python *py, const struct py_thread *state)
{
    const struct py_frame *frames = state->frames.items;
    size_t user = 0;
    while (user < state->frames.count && frames[user].code->is_library)
        user++;
    if (user > 0 && user < state->frames.count && state->thread->syscall != PPS_NO_SYSCALL)
        return library_name(py, frames[user - 1].code);
    const char *builtin = py_describe_builtin(py, state);
    return builtin || user == 0 ? builtin : library_name(py, frames->code);
}

struct pps_spell *py_add_turn(struct python *py, const struct py_thread *state,
                              struct pps_loop *loop)
{
    struct pps_spell *turn = py->host->add_spell(py->host, state->thread, loop);
    turn->what = describe_call(py, state);
    return turn;
}

static struct py_loop *new_loop(struct python *py, const struct py_thread *state, uint64_t address)
{
    struct py_loop *loop = pps_allocate(py->host, 1, sizeof *loop);
    *loop = (struct py_loop){.state = state, .address = address, .has_timers = true};
    loop->report = py->host->add_loop(py->host, state->thread);
    loop->report->name = "the asyncio loop";
    return loop;
}

/* The task, or the one that a callback is to resume, if it is running; else 0. */
static uint64_t running_task(struct python *py, uint64_t object, const void *loop)
{
    const enum py_kind kind = py_kind_of(py, object);
    if (kind == PY_BUILTIN)
        object = pps_word(py, object, BUILTIN_SELF);
    else if (kind == PY_METHOD)
        object = pps_word(py, object, METHOD_SELF);
    else if (kind == PY_OTHER && strstr(py_type_of(py, object)->name, "MethWrapper"))
        object = py_first_member(py, object);
    if (!py_is_task(py, object) ||
        py_future_loop(py, object) != ((const struct py_loop *)loop)->address)
        return 0;
    const uint64_t coroutine = py_task_coroutine(py, object);
    const uint64_t frame = pps_has(py, GENERATOR_INLINE_FRAME)
                               ? pps_member(py, coroutine, GENERATOR_INLINE_FRAME)
                               : pps_word(py, coroutine, GENERATOR_FRAME);
    const struct py_frames *frames = &((const struct py_loop *)loop)->state->frames;
    for (size_t i = 0; i < frames->count; i++)
        if (frames->items[i].address == frame)
            return object;
    return 0;
}

/* ---- asyncio's own loop ---- */

/* Tests replace the clock. */
static bool keeps_real_time(struct python *py, uint64_t loop)
{
    const struct py_type *type = py_type_of(py, loop);
    const char *module = type ? py_class_module(py, type) : NULL;
    return module && pps_starts_with(module, "asyncio.") && !py_attribute(py, loop, "time");
}

/* _run_once() reads the clock, and then runs each callback that is ready. */
static void report_own_turn(struct python *py, struct py_loop *loop, const struct py_frame *round)
{
    struct pps_host *host = py->host;
    const uint64_t clock = py_local(py, round, "end_time");
    double seconds = 0;
    if (py_kind_of(py, clock) != PY_FLOAT || !pps_read_member(py, clock, FLOAT_VALUE, &seconds))
        return;
    loop->is_in_turn = true;
    struct pps_spell *turn = py_add_turn(py, loop->state, loop->report);
    host->add_witness(host, turn, pps_member(py, clock, FLOAT_VALUE), sizeof seconds);
    host->add_witness(host, turn, pps_member(py, round->address, FRAME_SLOTS),
                      py_variable_count(py, round->code) * PPS_WORD);
    /* Its instruction moves on once the callback returns, even if that was the loop's last. */
    host->add_witness(host, turn,
                      pps_has(py, FRAME_INSTRUCTION)
                          ? pps_member(py, round->address, FRAME_INSTRUCTION)
                          : pps_member(py, round->address, FRAME_LAST_INSTRUCTION),
                      sizeof(uint32_t));

    const uint64_t counter = py_local(py, round, "i");
    uint64_t earlier_callbacks = 0;
    if (py_unsigned(py, counter, &earlier_callbacks)) {
        host->add_witness(host, turn, pps_member(py, counter, LONG_DIGITS), sizeof(uint32_t));
        if (earlier_callbacks == 0 && seconds > 0 && seconds < UINT32_MAX &&
            keeps_real_time(py, loop->address))
            turn->since_ns = (uint64_t)(seconds * nanoseconds_per_second);
    }
    const uint64_t task =
        running_task(py, py_field_of(py, py_local(py, round, "handle"), "_callback"), loop);
    loop->report->task = task ? py_task_name(py, task) : NULL;
}

static bool has_items(struct python *py, uint64_t dict, uint64_t count)
{
    return py_kind_of(py, dict) == PY_DICT && py_item_count(py, dict) == count;
}

static void read_own_rest(struct python *py, struct py_loop *loop, const struct py_frame *round)
{
    const uint64_t selector = py_attribute(py, loop->address, "_selector");
    loop->is_asleep = true;
    loop->has_timers = py_kind_of(py, py_local(py, round, "timeout")) != PY_NONE;
    /* Its own wake-up socket is always there. */
    loop->is_silent = !loop->has_timers &&
                      py_deque_of(py, py_attribute(py, loop->address, "_ready")).left == 0 &&
                      has_items(py, py_attribute(py, selector, "_fd_to_key"), 1) &&
                      has_items(py, py_attribute(py, loop->address, "_signal_handlers"), 0);
}

static size_t find_own_round(const struct py_frames *frames)
{
    size_t index = 0;
    while (index < frames->count &&
           !py_frame_is(&frames->items[index], "/asyncio/base_events.py", "_run_once"))
        index++;
    return index;
}

static struct py_loop *find_own_loop(struct python *py, const struct py_thread *state)
{
    const struct py_frame *frames = state->frames.items;
    const size_t index = find_own_round(&state->frames);
    if (index == state->frames.count)
        return NULL;
    struct py_loop *loop = new_loop(py, state, py_local(py, &frames[index], "self"));
    if (index > 0 && py_frame_is(&frames[index - 1], "/asyncio/events.py", "_run"))
        report_own_turn(py, loop, &frames[index]);
    else if (index == 1 && py_frame_is(frames, "/selectors.py", "select") &&
             py_may_poll(state->thread))
        read_own_rest(py, loop, &frames[index]);
    return loop;
}

/* ---- uvloop, which has no Python frames ---- */

static bool is_of_uvloop(const struct pps_native_frame *frame)
{
    return frame->module && pps_starts_with(frame->module->name, "loop.") &&
           strstr(frame->module->path, "/uvloop/");
}

/* The loop's uv_loop_t, which starts with a pointer back to it; or 0. */
static uint64_t libuv_loop_of(struct python *py, uint64_t loop)
{
    enum { MEMBERS_SEARCHED = 4 };
    const struct pps_array members = py_members_of(py, loop);
    for (uint64_t i = 0; i < MEMBERS_SEARCHED; i++)
        if (pps_word_at(py->host, pps_item(py->host, members, i)) == loop)
            return pps_item(py->host, members, i);
    return 0;
}

static uint64_t as_uvloop(struct python *py, uint64_t word, const void *context)
{
    (void)context;
    return py_is_instance(py, word, "uvloop.loop.Loop") && libuv_loop_of(py, word) ? word : 0;
}

/* `caller` is the native frame of uvloop that has called back. */
static void report_uvloop_turn(struct python *py, struct py_loop *loop, size_t caller)
{
    struct pps_host *host = py->host;
    const struct pps_thread *thread = loop->state->thread;
    const uint64_t libuv_loop = libuv_loop_of(py, loop->address);
    loop->is_in_turn = true;
    struct pps_spell *turn = py_add_turn(py, loop->state, loop->report);
    host->add_witness(host, turn, libuv_loop + LARGEST_WITNESS, LIBUV_LOOP_TAIL);
    /* Within one round, what uvloop's frames have at hand tells one callback from the next. */
    host->add_witness(host, turn, thread->frames[caller]->sp, LARGEST_WITNESS);
    const uint64_t task = py_search_native_frames(
        py, thread, caller > DEEPEST_CALLBACK ? caller - DEEPEST_CALLBACK : 0, caller + 1,
        running_task, loop);
    if (!task)
        return;
    loop->report->task = py_task_name(py, task);
    host->add_witness(host, turn, pps_member(py, py_task_coroutine(py, task), GENERATOR_STATE), 1);
}

static struct py_loop *find_uvloop(struct python *py, const struct py_thread *state)
{
    const struct pps_thread *thread = state->thread;
    size_t end = thread->frame_count;
    while (end > 0 && !is_of_uvloop(thread->frames[end - 1]))
        end--;
    /* Its outermost frames run the loop, up to the evaluator of a callback if it is in one. */
    size_t first = end;
    size_t caller = end;
    for (; first > 0 && !py_is_evaluator(py, thread->frames[first - 1]); first--)
        if (is_of_uvloop(thread->frames[first - 1]))
            caller = first - 1;
    const uint64_t address = py_search_native_frames(py, thread, caller, end, as_uvloop, NULL);
    if (!address)
        return NULL;
    struct py_loop *loop = new_loop(py, state, address);
    if (first > 0)
        report_uvloop_turn(py, loop, caller);
    else
        loop->is_asleep = py_may_poll(thread);
    return loop;
}

/* ---- What started the loop ---- */

static void read_runner(struct python *py, struct py_loop *loop)
{
    const struct py_frames *frames = &loop->state->frames;
    for (size_t i = 0; i < frames->count; i++) {
        const struct py_frame *frame = &frames->items[i];
        if (!loop->main_task && py_frame_is(frame, "/asyncio/base_events.py", "run_until_complete"))
            loop->main_task = py_local(py, frame, "future");
        if (py_frame_is(frame, "/asyncio/runners.py", "_cancel_all_tasks"))
            loop->cancelled_tasks = py_local(py, frame, "to_cancel");
        if (!py_frame_is(frame, "/asyncio/runners.py", "run"))
            continue;
        if (!loop->main_task)
            loop->main_task = py_local(py, frame, "task");
        if (py_is_given(py, py_local(py, frame, "sigint_handler")))
            py->host->discount_handler(py->host, SIGINT);
    }
}

bool py_may_run_loop(const struct py_thread *state)
{
    for (size_t i = 0; i < state->thread->frame_count; i++)
        if (is_of_uvloop(state->thread->frames[i]))
            return true;
    return find_own_round(&state->frames) < state->frames.count;
}

struct py_loop *py_find_loop(struct python *py, const struct py_thread *state)
{
    struct py_loop *loop = find_own_loop(py, state);
    if (!loop)
        loop = find_uvloop(py, state);
    if (!loop)
        return NULL;
    read_runner(py, loop);
    if (loop->is_asleep)
        loop->rest = py_report_resting_loop(py, state->thread, loop->report->name);
    return loop;
}
