/*
 * A pyperlstack plugin for Lua 5.4.
 *
 * Lua has no global list of states, and a stripped build no symbol for its bytecode loop. But that
 * loop is by far its largest function, and holds both its state and the record of the call that it
 * is running. So the plugin starts from the native frames, which also gives each run of Lua frames
 * its place among them.
 */
#include "function.h"

#include <kit/lists.h>
#include <kit/text.h>
#include <kit/threads.h>

#include <stdio.h>
#include <stdlib.h>

enum { OLDEST_RELEASE = 3, SMALLEST_LOOP = 8192, LONGEST_IDENT = 256 };

static enum pps_probe_result probe(struct pps_host *host, struct pps_runtime *runtime)
{
    struct pps_symbol ident;
    const struct pps_module *module = host->find_export(host, "lua_ident", &ident);
    if (!module)
        return PPS_ABSENT;
    const char *text = host->read_string(host, ident.address, LONGEST_IDENT);
    char version[sizeof "5.4.100"];
    if (text && sscanf(text, "$LuaVersion: Lua %7[0-9.]", version) == 1)
        runtime->version = host->format(host, PPS_FOR_TARGET, "%s", version);
    if (!runtime->version || !pps_starts_with(version, "5.4.") ||
        strtol(version + strlen("5.4."), NULL, 0) < OLDEST_RELEASE) {
        runtime->problem = "only Lua 5.4.3 and later releases of 5.4 can be read";
        return PPS_UNREADABLE;
    }
    runtime->state = (void *)module;
    return PPS_READY;
}

/* How far the calls of one state, which is a coroutine, have been reported. */
struct cursor {
    pointer innermost;
    pointer next;
    struct pps_stack *segment; /* the last that it has added to */
    struct cursor *other;
};

/* The first call of a Lua function from this one outwards, or 0. */
static pointer skip_c_calls(struct pps_host *host, pointer address, struct call *call)
{
    struct pps_list calls = {.next = address, .link = offsetof(struct call, previous)};
    while (pps_list_next(host, &calls) && PPS_READ(host, calls.node, call)) {
        if (!(call->status & CALL_IS_C))
            return calls.node;
    }
    return 0;
}

struct search {
    struct pps_host *host;
    const struct pps_native_frame *frame;
    struct cursor *found;
};

/* Stops at a state whose next call the frame has at hand too. */
static bool consider_word(void *context, uint64_t word)
{
    static const char cursors_by_state = 0;
    struct search *search = context;
    struct pps_host *host = search->host;
    struct state state;
    struct call call;
    if (!PPS_READ(host, word, &state) || state.tag != TAG_THREAD)
        return true;
    void **cell = pps_cell(host, &cursors_by_state, word);
    if (!*cell)
        *cell = pps_copy(host, &(struct cursor){.innermost = state.call, .next = state.call},
                         sizeof(struct cursor));
    struct cursor *cursor = *cell;
    const pointer running = skip_c_calls(host, cursor->next, &call);
    if (running && pps_frame_has_word(host, search->frame, running))
        search->found = cursor;
    return !search->found;
}

static struct cursor *find_cursor(struct pps_host *host, const struct pps_native_frame *frame)
{
    struct search search = {.host = host, .frame = frame};
    pps_frame_each_word(host, frame, consider_word, &search);
    return search.found;
}

static const char *name_of(struct pps_host *host, const struct call *call,
                           const struct activation *activation)
{
    if (activation->prototype.first_line == 0)
        return "(main chunk)";
    struct call outer;
    struct activation caller;
    const char *name = !(call->status & CALL_IS_TAIL) && PPS_READ(host, call->previous, &outer) &&
                               !(outer.status & (CALL_IS_C | CALL_IS_HOOKED)) &&
                               activation_read(host, &outer, &caller)
                           ? activation_callee_name(host, &caller)
                           : NULL;
    return name ? name
                : pps_format(host, "(function at line %d)", activation->prototype.first_line);
}

/* Reports the calls up to one that entered the loop afresh. False when there are no more. */
static bool report_run(struct pps_host *host, struct cursor *cursor)
{
    struct call call;
    do {
        const pointer address = skip_c_calls(host, cursor->next, &call);
        struct pps_frame *frame = address ? host->add_frame(host, cursor->segment) : NULL;
        if (!frame)
            return false;
        cursor->next = call.previous;
        struct activation activation;
        if (!activation_read(host, &call, &activation)) {
            frame->flags = PPS_FRAME_UNDECODED;
            continue;
        }
        frame->function = name_of(host, &call, &activation);
        frame->file = activation_file(host, &activation);
        frame->line = activation_line(host, &activation);
        /* The loop stores its position only before what may call or fail. */
        frame->flags = address == cursor->innermost ? PPS_FRAME_APPROXIMATE : 0;
    } while (!(call.status & CALL_IS_FRESH));
    return true;
}

static void walk_thread(struct pps_host *host, const struct pps_module *lua,
                        const struct pps_thread *thread)
{
    /* A program with Lua linked in has frames of its own in the same module. */
    const bool is_only_lua =
        pps_starts_with(lua->name, "lua") || pps_starts_with(lua->name, "liblua");
    struct cursor *used = NULL;
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct pps_native_frame *frame = thread->frames[i];
        if (frame->module != lua)
            continue;
        if (is_only_lua)
            host->hide_native(host, thread, i);
        if (frame->function_end - frame->function_start < SMALLEST_LOOP)
            continue;
        struct cursor *cursor = find_cursor(host, frame);
        if (!cursor) {
            if (is_only_lua && !host->retry(host))
                host->warn(host, "lua-state", "Lua frames of thread %d are missing", thread->tid);
            continue;
        }
        if (!cursor->segment) {
            cursor->other = used;
            used = cursor;
        }
        cursor->segment = host->segment_at_frame(host, thread, i);
        report_run(host, cursor);
    }
    /* A yield discards the native frames of the calls that a coroutine was in. */
    for (; used; used = used->other) {
        while (report_run(host, used)) {
        }
    }
}

static void walk(struct pps_host *host, void *state)
{
    const struct pps_thread *thread;
    for (size_t i = 0; (thread = host->thread(host, i)); i++)
        walk_thread(host, state, thread);
}

PPS_LANDMARKS(lua, "lua_ident");

PPS_PLUGIN(lua) = {
    .abi_version = PPS_ABI_VERSION,
    .size = sizeof(struct pps_plugin),
    .name = "lua",
    .unanswered = PPS_WANT_LOCALS | PPS_WANT_TASKS,
    .versions = "Lua 5.4, from 5.4.3",
    .probe = probe,
    .walk = walk,
};
