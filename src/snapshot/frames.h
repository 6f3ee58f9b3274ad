/* The frames and stacks of a snapshot. */
#ifndef SNAPSHOT_FRAMES_H
#define SNAPSHOT_FRAMES_H

#include "base/array.h"

#define KIND_GC "gc"
#define KIND_KERNEL "kernel"
#define KIND_NATIVE "native"

struct source_place {
    const char *file;
    uint32_t line;
    uint32_t column;
};

struct local {
    const char *name;
    const char *value;
    bool is_argument;
};
typedef ARRAY(struct local) local_array;

enum frame_flag {
    FRAME_INTERNAL = 1 << 0,
    FRAME_INLINED = 1 << 1,
    FRAME_APPROXIMATE = 1 << 2,
    FRAME_UNDECODED = 1 << 3,
    FRAME_UNPLACED = 1 << 4,
    FRAME_SIGNAL = 1 << 5,
    FRAME_BY_FRAME_POINTER = 1 << 6,
    FRAME_GUESSED = 1 << 7,
    FRAME_HAS_PC = 1 << 8,
    FRAME_HAS_OFFSET = 1 << 9,
    FRAME_LIBRARY = 1 << 10,
    FRAME_BY_LINE = 1 << 11,
    FRAME_HANDLER = 1 << 12,
    UNSAVED_FRAME_FLAGS = FRAME_HANDLER,
};

struct frame {
    const char *kind;
    const char *function;
    struct source_place place;
    uint32_t flags;
    const char *module;
    uint64_t pc;
    uint64_t offset; /* from the function's start or, without a function, in the module's file */
    const char *tier;
    const char *detail;
    const char *interpreter;
    const char *source_line;
    struct source_place original;
    const char *original_source_line;
    const char *qualified; /* the function with its receiver, as the runtime prints it */
    local_array locals;
};

/* Innermost first. Equal frames may be one object. */
typedef ARRAY(const struct frame *) frame_array;

/* A stack, and how often it was seen. */
struct counted_stack {
    frame_array frames;
    const char *truncated;
    uint64_t count;
    uint64_t on_cpu; /* of those */
    bool idle;       /* it is where its thread, a helper, waits for work */
};
typedef ARRAY(struct counted_stack) counted_stack_array;

/* Where in the user's own code to look. */
struct location {
    const char *function;
    struct source_place place;
};

static inline bool frame_is_native(const struct frame *frame)
{
    return strcmp(frame->kind, KIND_NATIVE) == 0;
}

static inline bool frame_is_script(const struct frame *frame)
{
    return !frame_is_native(frame) && strcmp(frame->kind, KIND_KERNEL) != 0;
}

/* Whether a native frame without a function can go by its address instead. */
static inline bool frame_has_address(const struct frame *frame)
{
    return (frame->flags & (FRAME_HAS_PC | FRAME_HAS_OFFSET)) && !(frame->flags & FRAME_INLINED);
}

/* Whether two frames are the same call from the same place, whatever their variables hold. */
bool frames_match(const struct frame *a, const struct frame *b);
/* By its source map, if it has one. */
struct location frame_location(const struct frame *frame);
/* The column, where it is worth showing and tells one place from another; otherwise 0. */
uint32_t frame_shown_column(const struct frame *frame);

/* The sums of the counts; the result has no frames. */
struct counted_stack stacks_total(const counted_stack_array *stacks);

#endif
