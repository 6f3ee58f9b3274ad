#include "diagnose/location.h"

#include "base/file.h"

enum interest { NONE, NATIVE_LIBRARY, SCRIPT_LIBRARY, PROGRAM, SCRIPT };

/* C++ and Go compile much of their library into the program. */
static bool is_of_toolchain(const struct frame *frame)
{
    static const char *const prefixes[] = {
        "std::",    "__gnu_cxx::",       "__gthread", "__cxa_", "runtime.", "runtime/", "internal/",
        "syscall.", "golang.org/x/sys/", "os.",       "net.",   "net/",     "io.",      "bufio.",
        "fmt."};
    /* A template's name begins with its result type. */
    const char *space = memchr(frame->function, ' ', strcspn(frame->function, "<("));
    const char *name = space ? space + 1 : frame->function;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (starts_with(name, prefixes[i]))
            return true;
    }
    return (frame->place.file && starts_with(frame->place.file, "/usr/include/")) ||
           (frame->module && starts_with(frame->module, "libstdc++"));
}

static enum interest interest_of(const struct frame *frame, const char *program,
                                 const char *innermost_module)
{
    if ((frame->flags & (FRAME_INTERNAL | FRAME_GUESSED)) || !frame->function)
        return NONE;
    if (frame_is_script(frame))
        return !frame->place.file ? NONE : frame->flags & FRAME_LIBRARY ? SCRIPT_LIBRARY : SCRIPT;
    if (!frame_is_native(frame))
        return NONE;
    if (same_text(frame->module, program))
        return PROGRAM;
    return same_text(frame->module, innermost_module) ? NONE : NATIVE_LIBRARY;
}

/* Its native frames are the same in every program. */
static bool is_in_runtimes_loop(const struct actor *actor)
{
    const struct loop *loop = snapshot_loop(actor->snapshot, actor->party.tid);
    return actor->thread && loop && !loop->turn;
}

/* A handler that passes the fatal signal on is not where the thread was waiting. */
static size_t first_own_frame(const struct actor *actor)
{
    const struct fatal_signal *fatal = &actor->snapshot->signal;
    if (!actor->frames || !fatal->has_sender || fatal->tid != actor->party.tid ||
        fatal->sender_pid != actor->party.pid)
        return 0;
    for (size_t i = 0; i < actor->frames->count; i++) {
        if (actor->frames->items[i]->flags & FRAME_SIGNAL)
            return i;
    }
    return 0;
}

static const struct frame *best_frame(const struct actor *actor, enum interest *found)
{
    const struct snapshot *snapshot = actor->snapshot;
    const struct loaded_module *first = snapshot->modules.count ? snapshot->modules.items : NULL;
    const char *program = first && first->path ? path_last_component(first->path) : NULL;
    const char *innermost_module = NULL;
    const struct frame *best[SCRIPT + 1] = {0};
    for (size_t i = first_own_frame(actor);
         actor->frames && i < actor->frames->count && !best[SCRIPT]; i++) {
        const struct frame *frame = actor->frames->items[i];
        if (!innermost_module && frame_is_native(frame))
            innermost_module = frame->module;
        const enum interest interest = interest_of(frame, program, innermost_module);
        /* Names are dear to compare in a deep stack, so only a frame that could win is asked. */
        if (interest == NONE || best[interest] ||
            (frame_is_native(frame) && is_of_toolchain(frame)))
            continue;
        /* Every program's outermost frame is its own, and says nothing. */
        if (interest != PROGRAM || i + 1 < actor->frames->count)
            best[interest] = frame;
    }
    if (!best[SCRIPT] && !best[SCRIPT_LIBRARY] && is_in_runtimes_loop(actor))
        return NULL;
    /* Under a script, the program is an interpreter. */
    static const enum interest order[] = {SCRIPT, SCRIPT_LIBRARY, PROGRAM, NATIVE_LIBRARY};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        *found = order[i];
        if (best[*found])
            return best[*found];
    }
    return NULL;
}

struct location location_of(const struct actor *actor)
{
    enum interest interest;
    const struct frame *frame = best_frame(actor, &interest);
    return frame ? frame_location(frame) : (struct location){0};
}

struct location location_in_stack(const struct snapshot *snapshot, const frame_array *frames)
{
    return location_of(&(struct actor){.snapshot = (struct snapshot *)snapshot, .frames = frames});
}

bool is_in_users_code(const struct actor *actor)
{
    enum interest interest;
    return best_frame(actor, &interest) && (interest == SCRIPT || interest == PROGRAM);
}

bool is_at_top_level(const struct actor *actor)
{
    /* A thread's start-up, or a module and its main(), take that many. */
    enum { MOST_OUTER_FRAMES = 4 };
    size_t users = 0;
    size_t outer = 0;
    bool has_left_users_code = false;
    for (size_t i = 0; actor->frames && i < actor->frames->count; i++) {
        const enum interest interest = interest_of(actor->frames->items[i], NULL, NULL);
        if (interest != SCRIPT && interest != SCRIPT_LIBRARY)
            continue;
        outer += users > 0;
        if (outer > MOST_OUTER_FRAMES || (interest == SCRIPT && has_left_users_code))
            return false;
        has_left_users_code |= users && interest == SCRIPT_LIBRARY;
        users += interest == SCRIPT;
    }
    return true;
}
